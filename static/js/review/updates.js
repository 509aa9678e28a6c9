// Review follows new tracks and alarms. Pictures that someone is working through change only when they ask.
import { request, throttled } from "../page.js";

const EVERY_MS = 5000;
const $ = (selector, root = document) => root.querySelector(selector);
const listed = (root) => [...root.querySelectorAll("#found, #choices > .row h2, .alarms .match")].map((it) => it.textContent).join();

let newer; // results that wait to be shown

function replace(selector, page) {
  const fresh = $(selector, page);
  $(selector).replaceWith(fresh);
  htmx.process(fresh);
}

async function update() {
  if (document.hidden) return document.addEventListener("visibilitychange", soon, { once: true });
  const results = $("#results"), reply = await request(location.pathname + location.search).catch(() => null);
  const page = new DOMParser().parseFromString(await reply?.text().catch(() => "") ?? "", "text/html");
  if (!$("#choices", page) || !results.isConnected || !$("#choices")) return;
  const isInUse = $("#viewer:not([hidden]), #choices:focus-within") || scrollY > $("#choices").offsetTop;
  if (!$("#timeline") || !$("#timeline", page)) return isInUse || replace("#results", page);
  if (!$("time-lanes").pressed && !$("#timeline:focus-within")) replace("#timeline", page);
  if (!isInUse) return replace("#choices", page);
  newer = page;
  $("#newer").hidden = listed(page) === listed(document);
}

const soon = throttled(update, EVERY_MS);
document.addEventListener("surveil", ({ detail }) => (["tracks", "alarms"].includes(detail.event) || detail.wasLost) && soon());
document.addEventListener("click", ({ target }) => {
  if (target.id !== "newer") return;
  target.hidden = true;
  const chosen = $("#choices .match[aria-current]")?.dataset.show;
  replace("#choices", newer);
  $(`#choices .match[data-show="${chosen}"]`)?.setAttribute("aria-current", "true");
});
