// The query's form. Each change goes into the address, and the results' parts are fetched again from there.
import "../charts.js";
import "./picker.js";
import { element, request, reveal, toast } from "../page.js";

const form = document.querySelector("#query"), fields = form.elements;
const picker = form.querySelector("place-picker"), answer = document.querySelector("#answer"), complaint = document.querySelector("#complaint");
const firstTimes = new Map([fields.since, fields.until].map((input) => [input, input.value]));
const STARTERS = { line: [[0.5, 0.05], [0.5, 0.95]], region: [[0.3, 0.3], [0.7, 0.3], [0.7, 0.7], [0.3, 0.7]] };
const HELP = {
  line: "Drag across the picture to draw a line. Move its ends by dragging, or with the arrow keys.",
  region: "Drag across the picture to draw a region, and drag the middle of a side to add a corner. On a corner, the arrow keys move it, + adds one and Delete removes it.",
};
const SIBLINGS = /\/(search|counts|visits|speeds|maps)$/;

function show(page) {
  const figures = JSON.parse(page.querySelector("#figures").textContent) ?? {};
  for (const holder of answer.querySelectorAll("[data-figure]")) {
    const figure = figures[holder.dataset.figure], chart = holder.querySelector("plot-chart");
    holder.hidden = !figure;
    if (figure && JSON.stringify(figure) !== JSON.stringify(chart.figure)) chart.show(figure);
  }
  // The query goes along to the tabs that can run it.
  const query = new URLSearchParams(location.search);
  for (const own of ["page", "like", "appearance", "order"]) query.delete(own);
  for (const tab of document.querySelectorAll(".tabs a")) if (SIBLINGS.test(tab.pathname)) tab.search = query;
}

/** The last results belong to other filters, so they must not stay on show. */
function fail() {
  for (const part of answer.querySelectorAll("[data-part]")) part.replaceChildren();
  for (const holder of answer.querySelectorAll("[data-figure]")) holder.hidden = true;
  const again = element("button", { className: "small", onclick: () => load() }, "Try again");
  complaint.append(element("p", { className: "notice bad row spread" }, "The results could not be loaded.", again));
  reveal(complaint);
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
    if (!page.querySelector("#answer")) throw new Error("No results");
    for (const part of answer.querySelectorAll("[data-part]")) {
      const fresh = page.getElementById(part.id).innerHTML, inUse = quietly && part.contains(document.activeElement);
      if (fresh !== part.innerHTML && !inUse) part.innerHTML = fresh;
    }
    show(page);
    if (!quietly) reveal(complaint.firstElementChild);
  } catch {
    if (!own.signal.aborted && !quietly) fail();
  } finally {
    if (loading === own) [loading, answer.ariaBusy] = [null, false];
  }
}

function ask() {
  const query = new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
  // An input cannot hold an offset, without which an hour is ambiguous when the clocks go back.
  for (const [input, value] of firstTimes) if (query.has(input.name) && input.value === value) query.set(input.name, input.dataset.exact);
  const labels = query.getAll("label");
  if (labels.includes("person") && !labels.includes("unknown")) query.set("exact", true);
  history.pushState(null, "", `?${query}`.replaceAll("%2C", ","));
  load();
}

function showPlace(points) {
  picker.set(points);
  const drawn = Boolean(fields.line.value || fields.region.value);
  for (const button of form.querySelectorAll("[data-draw]")) button.ariaPressed = points.length > 0 && button.dataset.draw === picker.tool;
  for (const select of [fields.heading, fields.direction]) {
    for (const option of select.options) if (["forward", "backward"].includes(option.value)) option.disabled = points.length !== 2;
    if (select.selectedOptions[0].disabled) select.value = "";
  }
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
  // Visits lists each crossing or entry, as the bars count them; Search would list each track only once.
  const query = new URLSearchParams(location.search);
  for (const name of ["period", "page", ...(pointIndex ? ["ongoing"] : [])]) query.delete(name);
  ["since", "until"].forEach((name, n) => query.set(name, new Date(Math.round(edges[pointIndex + n] * 1000)).toISOString()));
  location.assign(`visits?${query}`);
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
  if (event.target.ariaBusy) return;
  event.target.ariaBusy = true;
  try {
    const { id } = await (await request(action, { method: "POST", body, headers: { "Content-Type": "application/json" } })).json();
    const query = new URLSearchParams(location.search);
    for (const name of ["line", "region"]) query.delete(name);
    query.set("place", id);
    location.assign(`?${query}`);
  } catch (error) {
    event.target.querySelector("[role=alert]").textContent = error.message;
    event.target.ariaBusy = null;
  }
});

const numbers = (fields.line.value || fields.region.value).split(",").map(Number);
const pairs = numbers.flatMap((x, n) => (n % 2 === 0 && Number.isFinite(x + numbers[n + 1]) ? [[x, numbers[n + 1]]] : []));
showPlace(pairs.length > 1 ? pairs : chosenPoints());
show(document);
