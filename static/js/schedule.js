// <weekly-schedule> edits the [weekday, first minute, end minute] periods that its hidden input holds as JSON.
const MINUTE = 60_000, DAY_MINUTES = 1440;
const inputs = (row, type) => [...row.querySelectorAll(`[type=${type}]`)];

class WeeklySchedule extends HTMLElement {
  connectedCallback() {
    this.input = this.querySelector("[type=hidden]");
    this.rows = this.querySelector("[data-periods]");
    this.oninput = () => this.read();
    this.onclick = ({ target }) => {
      if (target.closest("[data-add]")) this.addRow().querySelector("input").focus();
      if (target.closest("[data-remove]")) {
        target.closest(".period").remove();
        this.querySelector("[data-add]").focus();
      }
      this.read();
    };
    this.periods = this.periods;
  }

  get periods() { return JSON.parse(this.input.value); }

  set periods(periods) {
    this.rows.replaceChildren();
    for (const alike of Map.groupBy(periods, ([, start, end]) => `${start} ${end}`).values()) {
      const row = this.addRow();
      inputs(row, "checkbox").forEach((box, day) => (box.checked = alike.some((period) => period[0] === day)));
      inputs(row, "time").forEach((time, side) => (time.valueAsNumber = (alike[0][side + 1] % DAY_MINUTES) * MINUTE));
    }
    this.read();
  }

  addRow() {
    return this.rows.appendChild(document.importNode(this.querySelector("template").content.firstElementChild, true));
  }

  read() {
    this.input.value = JSON.stringify([...this.rows.children].flatMap(periodsOf));
    this.querySelector("[data-always]").hidden = this.rows.children.length > 0;
  }
}

function periodsOf(row) {
  const [start, end] = inputs(row, "time").map((time) => time.valueAsNumber / MINUTE), boxes = inputs(row, "checkbox");
  const periods = boxes.flatMap((box, day) => (box.checked ? [[day, start, end]] : []));
  // With no day there would be no period, and a schedule without any means always.
  boxes[0].setCustomValidity(periods.length ? "" : "Choose at least one day.");
  row.querySelector("[data-span]").textContent = start === end ? "24 hours" : end < start ? "next day" : "";
  return periods;
}

customElements.define("weekly-schedule", WeeklySchedule);
