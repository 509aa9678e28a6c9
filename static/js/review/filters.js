// The filters of Review and Find. Each change goes into the address, and the results are fetched from there.
import { element } from "../page.js";

const form = document.querySelector("#filters"), fields = form.elements;
const firstTimes = new Map([fields.since, fields.until].map((input) => [input, input.value]));

function nameCameras() {
  const names = [...form.querySelectorAll("[name=camera]:checked")].map((box) => box.labels[0].textContent);
  const summary = form.querySelector("#cameras summary span");
  if (summary) summary.textContent = names.length > 1 ? `${names.length} cameras` : names[0] ?? "All cameras";
}

function showDates(shown) {
  fields.dates.hidden = fields.dates.disabled = !shown;
  const axis = document.querySelector("#axis")?.dataset;
  if (shown && axis) [fields.since.value, fields.until.value] = [axis.since, axis.until];
}

form.addEventListener("change", ({ target }) => {
  if (target.name === "period") showDates(!target.value);
  if (target.name === "period" && !target.value) return;
  nameCameras();
  // A year that is still being typed is not a date.
  if (!/^0/.test(target.type === "datetime-local" ? target.value : "")) htmx.trigger(form, "ask");
});
form.addEventListener("submit", (event) => { event.preventDefault(); htmx.trigger(form, "ask"); });

form.addEventListener("htmx:configRequest", ({ detail: { formData } }) => {
  for (const [name, value] of [...formData]) if (!value) formData.delete(name);
  // An input cannot hold an offset, without which an hour is ambiguous when the clocks go back.
  for (const [input, value] of firstTimes) if (formData.has(input.name) && input.value === value) formData.set(input.name, input.dataset.exact);
  const labels = formData.getAll("label");
  if (labels.includes("person") && !labels.includes("unknown")) formData.set("exact", true);
});

// A refused query comes back as a page that gives the reason.
document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  if (detail.requestConfig.elt === form && detail.xhr.status === 400) Object.assign(detail, { shouldSwap: true, isError: false });
});
// The last results belong to other filters, so they must not stay on show.
for (const failure of ["htmx:sendError", "htmx:responseError"]) {
  form.addEventListener(failure, () => {
    const again = element("button", { className: "small", onclick: () => htmx.trigger(form, "ask") }, "Try again");
    document.querySelector("#results").replaceChildren(element("p", { className: "notice bad row spread", role: "alert" }, "The results could not be loaded.", again));
  });
}
nameCameras();
