// Loaded by every signed-in page.
import "./charts.js";
import "./live.js";
import "./upload.js";
import { complaint, csrfHeader, throttled, toast } from "./page.js";
import { setLink } from "./socket.js";

const on = (name, handler) => document.addEventListener(name, handler);

on("htmx:configRequest", ({ detail }) => Object.assign(detail.headers, csrfHeader));
on("htmx:responseError", ({ detail: { xhr } }) => {
  if (xhr.status === 401) setLink("signed-out");
  else toast(complaint(xhr.status, xhr.getResponseHeader("Content-Type"), xhr.responseText));
});
on("htmx:sendError", ({ detail }) => detail.requestConfig.verb === "get" || toast(complaint(0)));

// What a part asked for by itself is out of date once that part has been replaced, and would undo the user's choice.
on("htmx:beforeSwap", ({ detail }) => {
  const { verb, elt, triggeringEvent } = detail.requestConfig;
  if (verb === "get" && !elt.isConnected && !triggeringEvent?.isTrusted) detail.shouldSwap = false;
});

on("click", ({ target }) => {
  for (const menu of document.querySelectorAll(".menu[open]")) if (!menu.contains(target)) menu.open = false;
  const opener = target.closest("[data-dialog]");
  if (opener) document.getElementById(opener.dataset.dialog).showModal();
  target.closest("[data-close-dialog]")?.closest("dialog").close();
});

// The detector misses people, so a filter for them includes unknown objects until that is unticked.
document.addEventListener("change", ({ target }) => {
  if (target.matches("[data-labels] [value=person]:checked")) target.closest("[data-labels]").querySelector("[value=unknown]").checked = true;
}, true);

let scrolled = [];
on("htmx:beforeSwap", () => (scrolled = [...document.querySelectorAll("[data-keep-scroll]")].map((list) => [list.id, list.scrollTop])));
on("htmx:afterSwap", () => scrolled.forEach(([id, top]) => document.getElementById(id)?.scrollTo({ top })));

// An element with refresh-on="alarms tracks" gets a `refresh` event when the server announces one of those,
// for the page's camera if it has one, and after a lost connection.
const refreshers = new Map();
on("surveil", ({ detail: { event, camera } }) => {
  const own = document.querySelector("main [data-camera]")?.dataset.camera;
  if (camera && own && String(camera) !== own) return;
  if (!refreshers.has(event)) {
    const selector = event === "resync" ? "[refresh-on]" : `[refresh-on~="${event}"]`;
    const refresh = () => {
      for (const part of document.querySelectorAll(selector)) {
        // A part that is being replaced would take the event with it, so ask again later.
        if (part.classList.contains("htmx-request")) refreshers.get(event)();
        else part.dispatchEvent(new Event("refresh"));
      }
    };
    refreshers.set(event, throttled(refresh, event === "tracks" ? 3000 : 500));
  }
  refreshers.get(event)();
});

for (const link of document.querySelectorAll(".links [aria-current]")) link.parentElement.scrollLeft = link.getBoundingClientRect().right - innerWidth / 2 - link.offsetWidth / 2;
