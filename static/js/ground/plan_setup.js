// Choosing the plan's picture and giving its scale.
import { element, request } from "../page.js";
import { pin, pointIn, setPins } from "./drawing.js";

const MAX_SIDE = 2400, MAX_BYTES = 2.4e6;
const form = document.querySelector("#plan-setup"), fields = form.elements, problem = form.querySelector("[role=alert]");
const picture = form.querySelector("#picture"), image = picture.querySelector("img");
let spots = [], chosen;

/** As a JPEG that is small enough to send, whatever the file's own size and format. */
async function shrunk(file) {
  const bitmap = await createImageBitmap(file), scale = Math.min(MAX_SIDE / Math.max(bitmap.width, bitmap.height), 1);
  const canvas = element("canvas", { width: bitmap.width * scale, height: bitmap.height * scale });
  const context = Object.assign(canvas.getContext("2d"), { fillStyle: "#fff", imageSmoothingQuality: "high" });
  context.fillRect(0, 0, canvas.width, canvas.height);
  context.drawImage(bitmap, 0, 0, canvas.width, canvas.height);
  for (let quality = 0.9; ; quality -= 0.2) {
    const blob = await new Promise((resolve) => canvas.toBlob(resolve, "image/jpeg", quality));
    if (blob.size < MAX_BYTES || quality < 0.2) return blob;
  }
}

function measure() {
  fields.between.disabled = spots.length < 2;
  if (spots.length < 2 || !fields.between.value) return;
  const [[ax, ay], [bx, by]] = spots;
  fields.width_m.value = (fields.between.value / Math.hypot(bx - ax, (by - ay) * image.naturalHeight / image.naturalWidth)).toFixed(2);
}

const finish = (sent) => sent.then(() => location.reload(), (error) => (problem.textContent = error.message));
const fit = () => image.naturalWidth && picture.style.setProperty("--aspect", image.naturalWidth / image.naturalHeight);
image.onload = fit;
fit();

fields.file.onchange = async () => {
  chosen = await shrunk(fields.file.files[0]).catch(() => null);
  problem.textContent = chosen ? "" : "This file is not a picture that the browser can open. Save it as a JPEG or PNG.";
  if (!chosen) return void (fields.file.value = "");
  Object.assign(image, { src: URL.createObjectURL(chosen), hidden: false });
  picture.querySelector(".empty")?.remove();
};
picture.onclick = (event) => {
  if (image.hidden) return;
  spots = [...spots.slice(0, spots.length % 2), pointIn(picture, event)];
  setPins(picture, spots.map((spot, n) => pin(n + 1, spot, (to) => ((spots[n] = to), measure()))));
  measure();
};
fields.between.oninput = measure;
fields.remove?.addEventListener("click", () => confirm("Remove the picture? Calibrations stay.") && finish(request(form.action, { method: "DELETE" })));
form.onsubmit = (event) => {
  event.preventDefault();
  const body = new FormData();
  body.set("width_m", fields.width_m.value);
  if (chosen) body.set("file", chosen, "plan.jpg");
  finish(request(form.action, { method: "POST", body }));
};
