// <zone-editor src="address"> lists a camera's zones, and changes one at a time through the API.
import { element, request } from "./page.js";
import { arrow, centre, placed, rectangle, shape } from "./polygon.js";
import "./schedule.js";

const HINTS = {
  line: "Drag the line or its ends to where feet and wheels pass. The arrow points forward.",
  drawing: "Click or tap each corner, then the first one again.",
  shaping: "Drag the shape, a corner, or a dot between two. By keyboard: Tab to one, arrows move it (Shift for far), + adds, Delete removes.",
};
const WAITLESS = ["ignore", "privacy", "line"];
const NEW_LINE = [[0.5, 0.2], [0.5, 0.9]];
const MARGIN = 0.2; // of a vehicle's size, round the zone that is offered for it

const limit = document.querySelector("#zone-form [name=limit]");
const limitOf = (zone) => Math.round(10 * zone.speed_limit_kmh / limit.dataset.kmh) / 10;

class ZoneEditor extends HTMLElement {
  zones = [];
  part = (selector) => this.querySelector(selector);

  connectedCallback() {
    this.form = this.part("form");
    this.fields = this.form.elements;
    this.polygon = this.part("polygon-input");
    const buttons = {
      "new-zone": () => this.open({ kind: "intrusion", polygon: [] }),
      rectangle: () => (this.polygon.edit(rectangle(0.35, 0.35, 0.3, 0.3)), this.polygon.focus()),
      finish: () => this.polygon.finish(),
      "add-corner": () => this.polygon.add(),
      "remove-corner": () => this.polygon.removeChosen(),
      cancel: () => this.close(),
      delete: () => confirm(`Delete the zone ${this.zone.name}?`) && this.send("DELETE"),
    };
    for (const [id, action] of Object.entries(buttons)) this.part(`#${id}`).onclick = action;
    this.fields.kind.onchange = () => (this.suggest(), this.fitShape());
    this.fields.place.onchange = () => this.savedLine && (this.polygon.edit(this.savedLine), this.suggest());
    this.polygon.onchange = () => this.showTools();
    this.form.onsubmit = (event) => (event.preventDefault(), this.save());
    addEventListener("beforeunload", (event) => this.zone && JSON.stringify(this.draft) !== this.opened && event.preventDefault());
    this.load().then(() => this.takeOffer());
  }

  async load() {
    try {
      this.zones = (await (await request(this.getAttribute("src"))).json()).items;
      this.show();
    } catch (error) {
      this.part(".zones").replaceChildren(element("li", { className: "notice bad" }, error.message));
    }
  }

  /** A file's page links here with the box of a vehicle that stopped, and Counts with a saved line. */
  takeOffer() {
    const query = new URLSearchParams(location.search), box = query.get("no_parking")?.split(",").map(Number);
    const line = [...this.fields.place.options].find(({ value }) => value && value === query.get("place"));
    if (box?.length === 4 && box.every(Number.isFinite)) {
      const [x, y, w, h] = box;
      this.open({ kind: "no_parking", polygon: rectangle(x - w * MARGIN, y - h * MARGIN, w * (1 + 2 * MARGIN), h * (1 + 2 * MARGIN)) });
    } else if (line) {
      const place_id = Number(line.value);
      this.open(this.zones.find((zone) => zone.place_id === place_id) ?? { kind: "line", place_id, polygon: JSON.parse(line.dataset.points) });
    }
    history.replaceState(null, "", location.pathname);
  }

  show() {
    this.part("#zone-list").hidden = Boolean(this.zone);
    this.form.hidden = this.polygon.hidden = this.part("#shape-tools").hidden = !this.zone;
    this.part("#unzoned").hidden = this.zones.some((zone) => zone.kind === "watch");
    this.part(".zones").replaceChildren(...this.zones.map((zone) => this.entry(zone)));
    this.part(".saved-zones").replaceChildren(...this.zones.filter((zone) => zone !== this.zone).flatMap((zone) => this.outline(zone)));
  }

  about(zone) {
    const kind = this.part(`option[value=${zone.kind}]`).text + (WAITLESS.includes(zone.kind) ? "" : ` after ${zone.wait} s`);
    const labels = zone.labels.map((label) => this.part(`[data-labels] [value=${label}]`).parentElement.textContent).join(", ");
    return [kind, zone.direction, zone.speed_limit_kmh && `over ${limitOf(zone)} ${limit.dataset.unit}`, labels, zone.hours].filter(Boolean).join(" · ");
  }

  entry(zone) {
    const button = element("button", { onclick: () => this.open(zone) }, zone.name, element("span", { className: "muted small" }, this.about(zone)));
    button.dataset.kind = zone.kind;
    return element("li", {}, button);
  }

  outline(zone) {
    const svg = Object.assign(shape(zone.polygon), { ariaHidden: true, onclick: () => this.open(zone) });
    svg.dataset.kind = zone.kind;
    return [svg, ...(zone.kind === "line" ? [arrow(zone.polygon, this.part(".screen"))] : []), placed(element("span", { className: "ellipsis" }, zone.name), centre(zone.polygon))];
  }

  open(zone) {
    const { kind, name, wait, place, direction, labels } = this.fields;
    this.zone = zone;
    this.seen = zone.version;
    this.suggested = null;
    limit.value = limitOf(zone) || "";
    [kind.value, name.value, place.value, direction.value] = [zone.kind, zone.name ?? "", zone.place_id ?? "", zone.direction ?? ""];
    for (const box of labels) box.checked = zone.labels?.includes(box.value);
    this.complain("");
    this.suggest();
    wait.value = zone.wait ?? wait.value;
    this.part("weekly-schedule").periods = zone.schedule ?? [];
    this.polygon.edit(zone.polygon);
    this.form.querySelector("h2").textContent = zone.id ? "Change the zone" : "New zone";
    this.part("#delete").hidden = !zone.id;
    this.opened = JSON.stringify(this.draft);
    this.show();
    (zone.polygon.length ? this.polygon : this.part("#rectangle")).focus({ preventScroll: true });
    this.part(".screen").scrollIntoView({ block: "nearest" });
  }

  /** A kind brings its usual wait, and a name unless the operator has given one. */
  suggest() {
    const { kind, name, wait } = this.fields, option = kind.selectedOptions[0];
    const count = this.zones.filter((zone) => zone.kind === kind.value).length;
    const isLine = kind.value === "line", place = this.fields.place;
    const usual = isLine ? (place.value ? place.selectedOptions[0].text : `Line ${count + 1}`) : `${option.text} zone ${count + 1}`;
    if (!name.value || name.value === this.suggested) name.value = this.suggested = usual;
    wait.value = option.dataset.wait;
    wait.closest("label").hidden = WAITLESS.includes(kind.value);
    this.part("#zone-labels").hidden = !("byLabel" in option.dataset);
    this.part("#zone-hours").hidden = kind.value === "privacy";
    for (const field of this.querySelectorAll("[data-for-lines]")) field.hidden = !isLine;
    this.part("#purpose").textContent = option.dataset.purpose;
    this.polygon.dataset.kind = kind.value;
  }

  /** A line cannot serve as a region, nor a region as a line. */
  fitShape() {
    const isLine = this.fields.kind.value === "line";
    if (isLine !== this.polygon.isLine) this.polygon.edit(isLine ? NEW_LINE : []);
  }

  get savedLine() {
    return JSON.parse(this.fields.place.selectedOptions[0]?.dataset.points ?? "null");
  }

  showTools() {
    const { drawing, corners, isLine } = this.polygon, hint = HINTS[isLine ? "line" : drawing ? "drawing" : "shaping"];
    if (String(corners) !== String(this.savedLine)) this.fields.place.value = "";
    if (this.part("#hint").textContent !== hint) this.part("#hint").textContent = hint;
    const offered = { rectangle: !corners.length, finish: drawing && corners.length >= 3, "add-corner": !drawing && !isLine, "remove-corner": corners.length > (drawing ? 0 : 3) };
    for (const [id, offer] of Object.entries(offered)) this.part(`#${id}`).hidden = !offer;
  }

  get draft() {
    const { kind, name, wait, schedule, place, direction } = this.fields;
    return {
      kind: kind.value, name: name.value, wait: Number(wait.value), schedule: this.part("#zone-hours").hidden ? [] : JSON.parse(schedule.value), polygon: this.polygon.corners,
      labels: this.part("#zone-labels").hidden ? [] : new FormData(this.form).getAll("labels"), exact: true,
      speed_limit_kmh: kind.value === "line" ? limit.value * limit.dataset.kmh : 0,
      place_id: Number(place.value) || null, direction: kind.value === "line" ? direction.value : "",
    };
  }

  complain(text) {
    this.form.querySelector("[role=alert]").textContent = text;
  }

  save() {
    if (this.polygon.corners.length < 3 && !this.polygon.isLine) return this.complain("Draw the zone on the picture first: it needs at least three corners.");
    this.send(this.zone.id ? "PUT" : "POST", JSON.stringify({ ...this.draft, seen: this.seen }));
  }

  async send(method, body) {
    this.form.inert = true;
    try {
      await request(this.zone.id ? `/api/zones/${this.zone.id}${body ? "" : `?seen=${this.seen}`}` : this.getAttribute("src"), { method, body });
      await this.load();
      this.part(".screen img")?.setAttribute("src", `${this.part(".screen img").src.split("?")[0]}?${Date.now()}`); // privacy zones change it
      this.close();
    } catch (error) {
      this.complain(this.zone.id && [404, 409].includes(error.status) ? await this.catchUp() : error.message);
    }
    this.form.inert = false;
  }

  /** A colleague's newer version is drawn beside the draft, and replaced only at the second try. */
  async catchUp() {
    await this.load();
    const stored = this.zones.find(({ id }) => id === this.zone.id);
    this.seen = stored?.version;
    if (!stored) {
      this.zone = { ...this.zone, id: null };
      this.part("#delete").hidden = true;
      return "Someone has deleted this zone since you opened it. Save again to bring it back.";
    }
    return `Someone has changed this zone since you opened it, to “${stored.name}”: ${this.about(stored)}. Theirs is drawn beside yours. Do this again to overrule them.`;
  }

  close() {
    this.zone = null;
    this.show();
    this.part("#new-zone").focus();
  }
}

customElements.define("zone-editor", ZoneEditor);
