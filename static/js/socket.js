// The page's one websocket. Each server event fires `surveil:<name>` on the body, and `surveil` on the document.
const SILENCE_MS = 4000;
const SIGNED_OUT = 4401;

const viewers = new Set();
let socket, silence, wasLost = false;

/** A viewer has `camera`, `inspects` (it wants every layer) and `show(frame)`. Returns the way to stop. */
export function watch(viewer) {
  viewers.add(viewer);
  queueMicrotask(sendSubscriptions);
  return () => { viewers.delete(viewer); queueMicrotask(sendSubscriptions); };
}

let lastSubscriptions;
function sendSubscriptions() {
  const cameras = (list) => [...new Set(list.map((viewer) => viewer.camera))];
  const wanted = document.hidden ? [] : [...viewers];
  const subscriptions = JSON.stringify({ watch: cameras(wanted), inspect: cameras(wanted.filter((viewer) => viewer.inspects)) });
  if (subscriptions !== lastSubscriptions && socket?.readyState === WebSocket.OPEN) socket.send((lastSubscriptions = subscriptions));
}

function fire(detail) {
  document.body.dispatchEvent(new CustomEvent(`surveil:${detail.event}`, { detail }));
  document.dispatchEvent(new CustomEvent("surveil", { detail }));
}

export function setLink(state) {
  document.documentElement.dataset.link = state === "live" ? "live" : "lost";
  document.querySelector("#link-lost").hidden = state !== "lost";
  document.querySelector("#signed-out").hidden = state !== "signed-out";
}

/** A packet from `live.packet`, with its pictures decoded. */
export async function unpack(buffer) {
  let offset = 4 + new DataView(buffer).getUint32(0);
  const frame = JSON.parse(new TextDecoder().decode(buffer.slice(4, offset)));
  const decoded = frame.pictures.map(async ([name, size]) => [name, await createImageBitmap(new Blob([buffer.slice(offset, (offset += size))]))]);
  return { ...frame, pictures: Object.fromEntries(await Promise.all(decoded)) };
}

async function showFrame(from, buffer) {
  const frame = await unpack(buffer);
  try {
    for (const viewer of [...viewers]) if (viewer.camera === frame.camera) viewer.show(frame);
  } finally {
    if (from.readyState === WebSocket.OPEN) from.send(JSON.stringify({ ack: frame.camera }));
  }
}

function expectMessage() {
  clearTimeout(silence);
  silence = setTimeout(lose, SILENCE_MS);
}

async function lose({ code } = {}) {
  clearTimeout(silence);
  socket.onclose = socket.onmessage = socket.onopen = null;
  socket.close();
  wasLost = true;
  // A refused handshake does not say why, so ask where a page would lead.
  const wasSignedOut = !document.querySelector("#signed-out").hidden;
  setLink(code === SIGNED_OUT || wasSignedOut ? "signed-out" : "lost");
  const probe = await fetch("/", { method: "HEAD", redirect: "manual", signal: AbortSignal.timeout(3000) }).catch(() => null);
  if (probe?.type === "opaqueredirect") setLink("signed-out");
  setTimeout(connect, 1500);
}

function connect() {
  socket = new WebSocket(`${location.origin.replace("http", "ws")}/ws/`);
  socket.binaryType = "arraybuffer";
  socket.onclose = lose;
  socket.onopen = () => {
    lastSubscriptions = null;
    sendSubscriptions();
    setLink("live");
    // Rows may have changed between the page's rendering and now.
    fire({ event: "resync", wasLost });
  };
  socket.onmessage = ({ data }) => {
    expectMessage();
    typeof data === "string" ? fire(JSON.parse(data)) : showFrame(socket, data);
  };
  expectMessage();
}

document.addEventListener("visibilitychange", sendSubscriptions);
connect();
