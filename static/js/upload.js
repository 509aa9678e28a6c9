// <footage-drop camera="1">: resumable uploads, one file after another. The server says where each file goes.
import { complaint, csrfHeader, request, toast } from "./page.js";

const CHUNK_BYTES = 32 * 2 ** 20;
const FINGERPRINT_BYTES = 2 ** 16;
const RETRY_DELAYS = [0, 1000, 3000, 5000, ...Array(30).fill(10000)];
const SIGNED_OUT = "You were signed out, so the upload has stopped. Sign in, then drop the same files again: only what is missing is sent.";
const CRC_TABLE = Array.from({ length: 256 }, (_, byte) => Array(8).fill().reduce((crc) => (crc >>> 1) ^ (crc & 1 ? 0xedb88320 : 0), byte));
const byName = new Intl.Collator(undefined, { numeric: true }).compare;

// The queue outlives the element, which is replaced when a drop opens its camera or its import.
const queue = [];
let signedOut = false, total = 0, sent = 0, count = 0, abort = () => {};

/** The same as `video.folders` computes. Browsers offer no hash on a site that is reached without TLS. */
async function fingerprint(file) {
  const bytes = new Uint8Array(await new Blob([file.slice(0, FINGERPRINT_BYTES), file.name]).arrayBuffer());
  let crc = -1;
  for (const byte of bytes) crc = (crc >>> 8) ^ CRC_TABLE[(crc ^ byte) & 255];
  return `${file.size}-${~crc >>> 0}`;
}

async function upload(items, camera) {
  if (!items.length) return;
  await import("../vendor/tus/tus.min.js");
  const files = [];
  for (const { file, name } of items.sort((a, b) => byName(a.name, b.name))) {
    files.push({ name, size: file.size, fingerprint: await fingerprint(file) });
    if (!queue.length) showProgress(files.length / items.length, `Listing ${files.length} of ${items.length}`);
  }
  const reply = await request("/uploads/", { method: "POST", body: JSON.stringify({ camera, files }) });
  const { page, stop, uploads } = await reply.json();
  await open(page);
  const wanted = new Map(items.map(({ file, name }) => [Object.hasOwn(uploads, name) && uploads[name], file]));
  const idle = !queue.length;
  for (const [url, file] of wanted) {
    if (!url || queue.some((it) => it.url === url)) continue;
    queue.push({ file, url, stop });
    total += file.size;
    count += 1;
  }
  if (idle) await drain();
}

/** Shows another page without leaving this one, which would lose the files. */
async function open(url) {
  if (url === location.pathname || url === `/cameras/${document.querySelector("camera-stage")?.getAttribute("camera")}/`) return;
  await htmx.ajax("GET", url, { target: "#main", select: "#main", swap: "outerHTML" });
  history.pushState(null, "", url);
  addEventListener("popstate", () => location.reload());
  await Promise.all(["./stage.js", "./health.js", "./review/lanes.js"].map((module) => import(module)));
}

async function drain() {
  signedOut = false;
  showStopped("");
  for (; queue.length; sent += queue.shift().file.size) {
    if (signedOut || queue[0].stopped) continue;
    await send(queue[0]).catch(({ originalResponse: reply }) => {
      if (!signedOut) toast(`${queue[0].file.name} was not uploaded. ${complaint(reply?.getStatus() ?? 0, reply?.getHeader("Content-Type"), reply?.getBody())}`);
    });
  }
  total = sent = count = 0;
  showProgress();
  showStopped(signedOut ? SIGNED_OUT : "");
}

function send({ file, url }) {
  const onProgress = (bytes) => {
    const share = (sent + bytes) / (total || 1);
    showProgress(share, `Uploading ${count - queue.length + 1} of ${count}, ${Math.floor(share * 100)}%: ${file.name}`);
  };
  return new Promise((onSuccess, onError) => {
    const transfer = new tus.Upload(file, {
      uploadUrl: url, headers: csrfHeader, chunkSize: CHUNK_BYTES, retryDelays: RETRY_DELAYS, storeFingerprintForResuming: false,
      onAfterResponse: (_, reply) => { if ((signedOut = reply.getStatus() === 401)) throw new Error(SIGNED_OUT); },
      onShouldRetry: ({ originalResponse: reply }) => !signedOut && [0, 409, 423, 500, 502, 503, 504].includes(reply?.getStatus() ?? 0),
      onProgress, onSuccess, onError,
    });
    abort = () => transfer.abort().then(onSuccess);
    onProgress(0);
    transfer.start();
  });
}

/** A camera forgets the files that have not arrived. An import lists them, and asks what to do. */
async function stopAll() {
  const urls = new Set(queue.map((item) => Object.assign(item, { stopped: true }).stop).filter(Boolean));
  await abort();
  for (const url of urls) await request(url, { method: "POST" });
}

function showProgress(share = 0, text = "") {
  const panel = document.querySelector("footage-drop [data-progress]");
  if (!panel || (panel.hidden = !text)) return;
  panel.querySelector("progress").value = share;
  panel.querySelector("p").textContent = text;
  panel.querySelector("button").hidden = !queue.length;
}

function showStopped(text) {
  const notice = document.querySelector("footage-drop [role=alert]");
  if (notice) Object.assign(notice, { textContent: text, hidden: !text });
  else if (text) toast(text);
}

const named = (file) => ({ file, name: file.webkitRelativePath || file.name });

async function filesIn(entry) {
  if (entry.name.startsWith(".")) return [];
  if (entry.isFile) return [{ file: await new Promise((done, fail) => entry.file(done, fail)), name: entry.fullPath.slice(1) }];
  const reader = entry.createReader(), found = [];
  for (let more; (more = await new Promise((done, fail) => reader.readEntries(done, fail))).length;) found.push(...more);
  return (await Promise.all(found.map(filesIn))).flat();
}

async function dropped({ items, files }) {
  const entries = [...items].map((item) => item.webkitGetAsEntry());
  return entries.some((entry) => entry?.isDirectory) ? (await Promise.all(entries.filter(Boolean).map(filesIn))).flat() : [...files].map(named);
}

function report(error) {
  if (!queue.length) showProgress();
  showStopped(error.status === 401 ? SIGNED_OUT : error.message);
}

const takesFiles = (event) => document.querySelector("footage-drop") && event.dataTransfer.types.includes("Files");

document.addEventListener("change", ({ target }) => {
  const drop = target.closest("footage-drop");
  if (!drop || target.type !== "file") return;
  upload([...target.files].map(named), drop.getAttribute("camera")).catch(report);
  target.value = "";
});
document.addEventListener("click", ({ target }) => {
  if (target.closest("footage-drop [data-stop]")) stopAll().catch(report);
  if (!target.closest("footage-drop [data-folder]")) return;
  const picker = Object.assign(document.createElement("input"), { type: "file", webkitdirectory: true });
  const camera = target.closest("footage-drop").getAttribute("camera");
  picker.onchange = () => upload([...picker.files].map(named), camera).catch(report);
  picker.click();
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
  dropped(event.dataTransfer).then((items) => upload(items, camera)).catch(report);
});
addEventListener("beforeunload", (event) => queue.some((item) => !item.stopped) && event.preventDefault());
