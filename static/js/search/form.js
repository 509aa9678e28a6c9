// The question's form. Each change goes into the address, and the answer's parts are fetched again from there.
import "../charts.js";
import "./picker.js";
import { request, toast } from "../page.js";

const form = document.querySelector("#question"), fields = form.elements;
const picker = form.querySelector("place-picker"), answer = document.querySelector("#answer");
const STARTERS = { line: [[0.5, 0.05], [0.5, 0.95]], region: [[0.3, 0.3], [0.7, 0.3], [0.7, 0.7], [0.3, 0.7]] };
const HELP = {
  line: "Drag across the picture to draw a line. Move its ends by dragging, or with the arrow keys.",
  region: "Drag across the picture to draw a region, and drag the middle of a side to add a corner. On a corner, the arrow keys move it, + adds one and Delete removes it.",
};
const SIBLINGS = /\/(search|counts|visits|maps)$/;

function show(page) {
  const figures = JSON.parse(page.querySelector("#figures").textContent) ?? {};
  for (const holder of answer.querySelectorAll("[data-figure]")) {
    const figure = figures[holder.dataset.figure], chart = holder.querySelector("plot-chart");
    holder.hidden = !figure;
    if (figure && JSON.stringify(figure) !== JSON.stringify(chart.figure)) chart.show(figure);
  }
  // The question goes along to the tabs that can answer it.
  const query = new URLSearchParams(location.search);
  for (const own of ["page", "like", "order"]) query.delete(own);
  for (const tab of document.querySelectorAll(".tabs a")) if (SIBLINGS.test(tab.pathname)) tab.search = query;
}

let loading;
async function load({ quietly = false } = {}) {
  if (quietly && loading) return;
  loading?.abort();
  const own = (loading = new AbortController());
  answer.ariaBusy = !quietly;
  try {
    const reply = await fetch(location.href, { signal: own.signal });
    const page = new DOMParser().parseFromString(await reply.text(), "text/html");
    if (!page.querySelector("#answer")) throw new Error("No answer");
    for (const part of answer.querySelectorAll("[data-part]")) {
      const fresh = page.getElementById(part.id).innerHTML, inUse = quietly && part.contains(document.activeElement);
      if (fresh !== part.innerHTML && !inUse) part.innerHTML = fresh;
    }
    show(page);
  } catch {
    if (!own.signal.aborted && !quietly) toast("The answer could not be loaded. Try again.");
  } finally {
    if (loading === own) [loading, answer.ariaBusy] = [null, false];
  }
}

function ask() {
  const query = new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
  history.pushState(null, "", `?${query}`.replaceAll("%2C", ","));
  load();
}

function showPlace(points) {
  picker.set(points);
  const drawn = Boolean(fields.line.value || fields.region.value);
  for (const button of form.querySelectorAll("[data-draw]")) button.ariaPressed = points.length > 0 && button.dataset.draw === picker.tool;
  for (const option of fields.direction.options) if (["forward", "backward"].includes(option.value)) option.disabled = points.length !== 2;
  if (fields.direction.selectedOptions[0].disabled) fields.direction.value = "";
  fields.place.options[0].text = drawn ? "As drawn" : "Anywhere";
  fields.erase.hidden = !points.length;
  if (fields.keep) fields.keep.hidden = !drawn;
  form.querySelector("#drawing-help").textContent = HELP[picker.tool];
}

function setPlace(points, saved = false) {
  fields.line.value = !saved && points.length === 2 ? points.flat() : "";
  fields.region.value = !saved && points.length > 2 ? points.flat() : "";
  showPlace(points);
}

function drawn(points) {
  fields.place.selectedIndex = 0;
  setPlace(points);
  ask();
}

const chosenPoints = () => JSON.parse(fields.place.selectedOptions[0].dataset.points ?? "[]");

picker.addEventListener("drawn", () => {
  const corner = document.activeElement.dataset.corner;
  drawn(picker.points);
  picker.querySelector(`[data-corner="${corner}"]`)?.focus();
});
fields.erase.addEventListener("click", () => drawn([]));
for (const button of form.querySelectorAll("[data-draw]")) {
  button.addEventListener("click", () => {
    drawn(STARTERS[button.dataset.draw]);
    picker.querySelector("[data-corner]").focus();
  });
}

document.addEventListener("change", ({ target }) => {
  if (target.form !== form) return;
  if (target === fields.place) setPlace(chosenPoints(), Boolean(target.value));
  if (target === fields.period) fields.dates.hidden = fields.dates.disabled = Boolean(target.value);
  if (target === fields.order) fields.like.value = target.value ? "" : fields.like.dataset.track;
  if (form.reportValidity()) ask();
});
form.addEventListener("submit", (event) => { event.preventDefault(); ask(); });
answer.addEventListener("refresh", () => load({ quietly: true }));
addEventListener("popstate", () => location.reload());

answer.addEventListener("pick", ({ target, detail: { pointIndex } }) => {
  const edges = target.figure.layout.meta?.edges;
  if (!edges) return;
  const search = new URL(location.href.replace(/\/\w+(\?|$)/, "/search$1"));
  search.searchParams.delete("period");
  ["since", "until"].forEach((name, n) => search.searchParams.set(name, new Date(edges[pointIndex + n] * 1000).toISOString()));
  location.assign(search);
});

answer.addEventListener("click", ({ target }) => {
  const button = target.closest("[data-forget]");
  if (!button || !confirm(`${button.ariaLabel}?`)) return;
  const query = new URLSearchParams(location.search);
  query.delete("place");
  request(button.dataset.forget, { method: "DELETE" }).then(() => location.assign(`?${query}`), (error) => toast(error.message));
});

document.querySelector("#save-place form")?.addEventListener("submit", async (event) => {
  if (event.submitter?.formMethod === "dialog") return;
  event.preventDefault();
  const { action, elements } = event.target, body = JSON.stringify({ name: elements.name.value, points: picker.points });
  try {
    const { id } = await (await request(action, { method: "POST", body, headers: { "Content-Type": "application/json" } })).json();
    const query = new URLSearchParams(location.search);
    for (const name of ["line", "region"]) query.delete(name);
    query.set("place", id);
    location.assign(`?${query}`);
  } catch (error) {
    event.target.querySelector("[role=alert]").textContent = error.message;
  }
});

const numbers = (fields.line.value || fields.region.value).split(",").map(Number);
const pairs = numbers.flatMap((x, n) => (n % 2 === 0 && Number.isFinite(x + numbers[n + 1]) ? [[x, numbers[n + 1]]] : []));
showPlace(pairs.length > 1 ? pairs : chosenPoints());
show(document);
