// Drawing and naming the lines across a junction's arms. Each change is saved at once.
import { request, toast } from "../page.js";
import { embedded, pin, pointIn, sendJson, setPins } from "./drawing.js";
import { drawLines } from "./junction.js";

const editor = document.querySelector("#arms"), picture = editor.querySelector("#junction"), list = editor.querySelector("#list");
const NAMES = ["name", "forward_name", "backward_name"];
let lines = embedded("lines"), saving = Promise.resolve();

/** One after another, so that the last change is the one that stays. */
const queued = (action) => (saving = saving.then(action).catch((error) => toast(error.message)));
const save = (line, changes) => queued(async () => Object.assign(line, await (await sendJson(`/api/places/${line.id}`, "PATCH", changes)).json()));

function drawPins() {
  setPins(picture, lines.flatMap((line) => line.points.map((point, end) => {
    const handle = pin("", point, (to, finished) => {
      line.points = line.points.with(end, to);
      drawLines(picture, lines);
      if (finished) queued(() => sendJson(`/api/places/${line.id}`, "PATCH", { points: line.points }));
    });
    return Object.assign(handle, { ariaLabel: `End ${end + 1} of ${line.name}` });
  })));
}

function addRow(line) {
  const form = list.appendChild(document.querySelector("#line").content.firstChild.cloneNode(true)), fields = form.elements;
  for (const name of NAMES) fields[name].value = line[name];
  fields.is_arm.checked = line.is_arm;
  form.onchange = async ({ target }) => {
    await save(line, { [target.name]: target === fields.is_arm ? target.checked : target.value });
    target[target === fields.is_arm ? "checked" : "value"] = line[target.name];
    drawLines(picture, lines);
  };
  fields.remove.onclick = () => confirm(`Delete “${line.name}”, with any alarm on it?`) && queued(async () => {
    await request(`/api/places/${line.id}`, { method: "DELETE" });
    lines = lines.filter((other) => other !== line);
    form.remove();
    draw();
  });
  return fields;
}

const add = (points) => queued(async () => {
  let number = 1;
  while (lines.some(({ name }) => name === `Arm ${number}`)) number++;
  lines.push(await (await sendJson(editor.dataset.places, "POST", { name: `Arm ${number}`, points, is_arm: true })).json());
  draw();
  addRow(lines.at(-1)).name.select();
});

function draw() {
  drawLines(picture, lines);
  drawPins();
}

picture.classList.add("pins");
picture.style.touchAction = "none";
picture.onpointerdown = (event) => {
  if (event.target !== picture) return;
  const from = pointIn(picture, event);
  let to = from;
  picture.setPointerCapture(event.pointerId);
  picture.onpointermove = (move) => drawLines(picture, [...lines, { name: "", is_arm: true, points: [from, (to = pointIn(picture, move))] }]);
  picture.onlostpointercapture = () => {
    picture.onpointermove = picture.onlostpointercapture = null;
    if (Math.hypot(to[0] - from[0], to[1] - from[1]) > 0.02) add([from, to]);
    else drawLines(picture, lines);
  };
};
editor.querySelector("#add").onclick = () => add([[0.4, 0.5], [0.6, 0.5]]);
lines.forEach(addRow);
draw();
