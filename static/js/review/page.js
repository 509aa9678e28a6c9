// Review and Find: choosing a picture shows it in the viewer, and the keyboard steps through the pictures.
import "./filters.js";
import "./lanes.js";
import "../search/replay.js";
import { element, request } from "../page.js";

const HELD_KEY_MS = 180; // while an arrow key repeats, nothing is loaded
const $ = (selector) => document.querySelector(selector);
const cards = () => [...document.querySelectorAll("#choices .match")];
const current = () => $("#choices .match[aria-current]");

let loading, timer;

function select(card) {
  current()?.removeAttribute("aria-current");
  card?.setAttribute("aria-current", "true");
}

/** `what` is the viewer's query, which the address keeps after its #. */
async function show(what) {
  const viewer = $("#viewer");
  if (!viewer) return;
  loading?.abort();
  const own = (loading = new AbortController());
  viewer.hidden = false;
  viewer.ariaBusy = true;
  history.replaceState(history.state, "", `#${what}`);
  try {
    const html = await (await request(`${viewer.dataset.src}?${what}`, { signal: own.signal })).text();
    releaseVideos();
    htmx.swap(viewer, html, { swapStyle: "innerHTML" });
    const shown = viewer.firstElementChild.dataset;
    $("time-lanes")?.mark(Number(shown.time));
    if (!timer) select(cards().find((card) => card.dataset.show.split("&")[0] === shown.showing));
    reveal(viewer);
  } catch (error) {
    if (own.signal.aborted) return;
    const button = element("button", { className: "small", onclick: close }, "Close");
    viewer.replaceChildren(element("p", { className: "notice bad row spread", role: "alert" }, error.message, button));
  }
  viewer.ariaBusy = false;
}

/** A video that is only removed keeps its connection, and a browser has just six to a site. */
function releaseVideos() {
  for (const video of document.querySelectorAll("#viewer video")) {
    video.removeAttribute("src");
    video.load();
  }
}

/** Scrolls no further than it takes to show the whole viewer. */
function reveal(viewer) {
  const { top, height } = viewer.getBoundingClientRect(), hidden = top + Math.max(height, 0.7 * innerHeight) - innerHeight;
  if (hidden > 0 && getComputedStyle(viewer).position === "sticky") scrollBy(0, Math.min(hidden + 12, top - 12));
}

function close() {
  const viewer = $("#viewer:not([hidden])");
  if (!viewer) return;
  loading?.abort();
  clearTimeout(timer);
  timer = null;
  viewer.hidden = true;
  releaseVideos();
  viewer.replaceChildren();
  if (!document.activeElement.closest("#filters")) current()?.focus();
  $("time-lanes")?.mark(NaN);
  history.replaceState(history.state, "", location.pathname + location.search);
}

function choose(card, delay = 0) {
  if (!card) return;
  select(card);
  card.focus({ preventScroll: true });
  loading?.abort();
  clearTimeout(timer);
  timer = setTimeout(() => {
    timer = null;
    show(card.dataset.show);
    card.scrollIntoView({ block: "nearest" });
  }, delay);
  card.scrollIntoView({ block: "nearest" });
  if (cards().slice(-12).includes(card)) $("#grid .more")?.click();
}

/** The card that is `across` places on, or else the nearest one in the row that is `down` from this one. */
function neighbour(across, down) {
  const all = cards(), from = current();
  if (!from) return all[0];
  if (across) return all[all.indexOf(from) + across];
  const place = (card) => { const box = card.getBoundingClientRect(); return { card, x: box.left + box.width / 2, y: box.top }; };
  const here = place(from), onward = (down > 0 ? all : all.toReversed()).map(place).filter(({ y }) => (y - here.y) * down > 10);
  const row = onward.filter(({ y }) => Math.abs(y - onward[0].y) < 10);
  return row.sort((a, b) => Math.abs(a.x - here.x) - Math.abs(b.x - here.x))[0]?.card;
}

function togglePlaying() {
  const video = $("#chosen video[controls]");
  if (!video) $("#chosen button")?.click();
  else if (video.paused) video.play().catch(() => {});
  else video.pause();
}

// The other cameras follow the chosen one's clock.
document.addEventListener("time", () => {
  const chosen = $("#chosen track-player");
  if (!chosen?.piece) return;
  $("time-lanes")?.mark(Number($("#viewer > div").dataset.time) + chosen.time - chosen.at);
  for (const other of document.querySelectorAll(".others track-player")) other.follow(chosen);
});

const STEPS = { ArrowRight: [1, 0], ArrowLeft: [-1, 0], ArrowDown: [0, 1], ArrowUp: [0, -1] };

document.addEventListener("keydown", (event) => {
  const { key, target } = event, isOpen = $("#viewer:not([hidden])");
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  // After a click on a filter, the arrows should still step through its results.
  const isClicked = target.matches("[type=checkbox], [type=radio]") && target === clicked;
  if (key === "Escape") return $(".menu[open]") ? $(".menu[open]").removeAttribute("open") : close();
  if (target.matches("input, select, textarea, video") && !isClicked) return;
  const link = $(`[data-key="${CSS.escape(key.toLowerCase())}"]`);
  if (STEPS[key] && (isOpen || current() || STEPS[key][0])) choose(neighbour(...STEPS[key]), event.repeat ? HELD_KEY_MS : 0);
  else if (key === " " && isOpen && !target.matches("button, summary, input")) togglePlaying();
  else if (link) link.click();
  else return;
  event.preventDefault();
});

let clicked;
document.addEventListener("pointerdown", ({ target }) => (clicked = target));
document.addEventListener("click", (event) => {
  const link = event.target.closest("[data-show]"), button = event.target.closest("[data-step], [data-close]");
  if (button) return button.dataset.step ? choose(neighbour(Number(button.dataset.step), 0)) : close();
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  if (link.matches("#choices .match")) choose(link);
  else show(link.dataset.show);
});
document.addEventListener("choose", (event) => { event.preventDefault(); show(event.detail); });
$("#filters").addEventListener("ask", close);

// A further page repeats its first heading, and any tracks that newer ones have pushed along.
document.addEventListener("htmx:afterSwap", () => {
  const seen = new Set();
  for (const item of document.querySelectorAll("#grid > [id]")) if (seen.size === seen.add(item.id).size) item.remove();
});

if (location.hash.includes("=")) addEventListener("load", () => show(location.hash.slice(1)));
