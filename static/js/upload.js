// <footage-drop camera="1">: resumable uploads, one file after another. With no camera, a drop makes one.
import { complaint, csrfHeader, request, toast } from "./page.js";

const CHUNK_BYTES = 32 * 2 ** 20;
const RETRY_DELAYS = [0, 1000, 3000, 5000, ...Array(30).fill(10000)];
const byName = new Intl.Collator(undefined, { numeric: true }).compare;

// The queue outlives the element, which is replaced when a drop on the home page opens its new camera.
const queue = [];
const SIGNED_OUT = "You were signed out, so the upload has stopped. Sign in, then drop the same files again: only what is missing is sent.";
let signedOut = false, total = 0, sent = 0, count = 0;

async function upload(files, camera) {
  if (!files.length) return;
  await import("../vendor/tus/tus.min.js");
  const endpoint = `/cameras/${await open(camera)}/uploads`;
  const items = await Promise.all(files.sort((a, b) => byName(a.name, b.name)).map(async (file) => {
    const [earlier] = await new tus.Upload(file, { endpoint }).findPreviousUploads();
    return { file, endpoint, earlier };
  }));
  // Files that are dropped again after an interruption still belong with those that got through.
  const batch = items.find((item) => item.earlier)?.earlier.metadata.batch ?? newBatch();
  const idle = !queue.length;
  queue.push(...items.map((item) => ({ ...item, batch })));
  total += files.reduce((sum, file) => sum + file.size, 0);
  count += files.length;
  if (idle) await drain();
}

// crypto.randomUUID is missing on a site that is reached without TLS.
const newBatch = () => [...crypto.getRandomValues(new Uint8Array(16))].map((byte) => byte.toString(16).padStart(2, "0")).join("");

/** Shows the camera's page without leaving this one, which would lose the files. */
async function open(camera) {
  if (camera && camera === document.querySelector("footage-drop")?.getAttribute("camera")) return camera;
  const url = camera ? `/cameras/${camera}/` : (await request("/cameras/new", { method: "POST" })).url;
  await htmx.ajax("GET", url, { target: "#main", select: "#main", swap: "outerHTML" });
  history.pushState(null, "", url);
  addEventListener("popstate", () => location.reload());
  await Promise.all(["./stage.js", "./health.js", "./review/lanes.js"].map((module) => import(module)));
  return url.match(/cameras\/(\d+)/)[1];
}

async function drain() {
  const finished = [];
  let whole = true;
  signedOut = false;
  showStopped("");
  for (; queue.length; sent += queue.shift().file.size) {
    if (signedOut) continue;
    await send(queue[0]).then((transfer) => finished.push(transfer), ({ originalResponse: reply }) => {
      whole = false;
      if (!signedOut) toast(`${queue[0].file.name} was not uploaded. ${complaint(reply?.getStatus() ?? 0, reply?.getHeader("Content-Type"), reply?.getBody())}`);
    });
  }
  total = sent = count = 0;
  showProgress(0);
  showStopped(signedOut ? SIGNED_OUT : "");
  // Remembered until all are in, so that dropping them again sends only what is missing.
  if (whole) await Promise.all(finished.map(forget));
}

async function forget(transfer) {
  for (const { urlStorageKey } of await transfer.findPreviousUploads()) await transfer.options.urlStorage.removeUpload(urlStorageKey);
}

function send({ file, endpoint, earlier, batch }) {
  return new Promise((resolve, onError) => {
    const transfer = new tus.Upload(file, {
      endpoint, headers: csrfHeader, metadata: { filename: file.name, batch },
      chunkSize: CHUNK_BYTES, retryDelays: RETRY_DELAYS,
      // Thrown, because tus would answer a refusal by forgetting how far the file had got.
      onAfterResponse: (_, reply) => { if ((signedOut = reply.getStatus() === 401)) throw new Error(SIGNED_OUT); },
      onShouldRetry: ({ originalResponse: reply }) => !signedOut && [0, 409, 423, 500, 502, 503, 504].includes(reply?.getStatus() ?? 0),
      onProgress: showProgress, onSuccess: () => resolve(transfer), onError,
    });
    showProgress(0);
    if (earlier) transfer.resumeFromPreviousUpload(earlier);
    transfer.start();
  });
}

function showProgress(bytes) {
  const panel = document.querySelector("footage-drop [data-progress]");
  if (!panel || (panel.hidden = !queue.length)) return;
  const share = (sent + bytes) / (total || 1);
  panel.querySelector("progress").value = share;
  panel.querySelector("p").textContent = `Uploading ${count - queue.length + 1} of ${count}, ${Math.floor(share * 100)}%: ${queue[0].file.name}`;
}

function showStopped(text) {
  const notice = document.querySelector("footage-drop [role=alert]");
  if (notice) Object.assign(notice, { textContent: text, hidden: !text });
  else if (text) toast(text);
}

async function filesIn(entry) {
  if (entry.isFile) return entry.name.startsWith(".") ? [] : [await new Promise((done, fail) => entry.file(done, fail))];
  const reader = entry.createReader(), found = [];
  for (let more; (more = await new Promise((done, fail) => reader.readEntries(done, fail))).length;) found.push(...more);
  return (await Promise.all(found.map(filesIn))).flat();
}

async function dropped({ items, files }) {
  const entries = [...items].map((item) => item.webkitGetAsEntry());
  return entries.some((entry) => entry?.isDirectory) ? (await Promise.all(entries.filter(Boolean).map(filesIn))).flat() : [...files];
}

const takesFiles = (event) => document.querySelector("footage-drop") && event.dataTransfer.types.includes("Files");
const report = (error) => toast(error.message);

document.addEventListener("change", ({ target }) => {
  const drop = target.closest("footage-drop");
  if (!drop || target.type !== "file") return;
  upload([...target.files], drop.getAttribute("camera")).catch(report);
  target.value = "";
});
document.addEventListener("dragover", (event) => {
  if (!takesFiles(event)) return;
  event.preventDefault();
  document.body.classList.add("dragging");
});
document.addEventListener("dragleave", () => document.body.classList.remove("dragging"));
document.addEventListener("drop", (event) => {
  if (!takesFiles(event)) return;
  event.preventDefault();
  document.body.classList.remove("dragging");
  const camera = event.target.closest("[data-drop-camera]")?.dataset.dropCamera ?? document.querySelector("footage-drop").getAttribute("camera");
  dropped(event.dataTransfer).then((files) => upload(files, camera)).catch(report);
});
addEventListener("beforeunload", (event) => queue.length && event.preventDefault());
