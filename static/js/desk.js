// <review-desk> keeps the chosen alarm and the selection while the server redraws the queue, and reviews by key.
import { request, toast } from "./page.js";

const ASKS_FOR_NOTE = { dismiss: "Dismiss", note: "Add a note to" };
const DONE = { acknowledge: "acknowledged", confirm: "confirmed", dismiss: "dismissed", accept: "taken into the background", reopen: "reopened", note: "noted" };
const MOVES_ON = ["confirm", "dismiss", "accept"];
const counted = (count) => (count === 1 ? "1 alarm" : `${count.toLocaleString("en")} alarms`);
const idOf = (node) => Number(node?.closest("[data-alarm]")?.dataset.alarm) || null;

class ReviewDesk extends HTMLElement {
  ticked = new Set();
  everything = null; // the filter and its count, once all that it finds are selected

  get queue() { return this.querySelector("#queue"); }
  get ids() { return [...this.querySelectorAll("[data-alarm]")].map(idOf); }
  get selected() { return this.everything?.count ?? this.ticked.size; }

  connectedCallback() {
    this.panel = this.querySelector("#panel");
    this.filter = this.queue.dataset.filter;
    this.addEventListener("click", (event) => this.clicked(event));
    this.addEventListener("htmx:afterSwap", ({ target }) => target.id === "queue" && this.redrawn());
    this.panel.addEventListener("htmx:responseError", (event) => this.lost(event));
    document.addEventListener("keydown", (event) => this.pressed(event));
    this.choose(Number(this.getAttribute("chosen")) || this.ids[0]);
    if (this.getAttribute("chosen")) this.reveal();
  }

  async choose(id) {
    this.current = id;
    this.mark();
    if (!id) return this.panel.replaceChildren(this.querySelector("#nothing-chosen").content.cloneNode(true));
    this.panel.ariaBusy = true;
    try {
      const html = await (await request(`/alarms/${id}/panel`)).text();
      if (id === this.current) htmx.swap(this.panel, html, { swapStyle: "innerHTML" });
    } catch (error) {
      if (id === this.current) this.choose(null);
      toast(error.message);
    }
    if (!this.current || id === this.current) this.panel.ariaBusy = false;
  }

  /** The alarm on show has gone, with its footage or for a new analysis. */
  lost(event) {
    if (event.detail.xhr.status !== 404) return;
    event.stopPropagation();
    this.choose(null);
  }

  reveal() {
    if (this.panel.offsetLeft === this.queue.offsetLeft) this.panel.scrollIntoView();
  }

  redrawn() {
    const { filter } = this.queue.dataset, { ids } = this;
    this.ticked = new Set(ids.filter((id) => this.ticked.has(id)));
    if (filter !== this.filter) {
      this.filter = filter;
      history.replaceState(null, "", `${this.getAttribute("home")}?${filter}`);
      for (const part of this.querySelectorAll("[data-query]")) part.setAttribute(part.href ? "href" : "src", part.dataset.query + filter);
      this.tick([]);
      if (!ids.includes(this.current)) this.choose(ids[0]);
    } else if (!this.current && ids.length) this.choose(ids[0]);
    this.mark();
  }

  mark() {
    for (const row of this.querySelectorAll("[data-alarm]")) {
      row.querySelector("a").ariaCurrent = idOf(row) === this.current || null;
      for (const box of row.querySelectorAll("input")) box.checked = this.ticked.has(idOf(row));
    }
    const bulk = this.querySelector("#bulk"), page = this.querySelector("#tick-page");
    if (!page) return;
    page.checked = this.ticked.size === this.ids.length;
    bulk.hidden = !this.selected;
    bulk.querySelector("strong").textContent = `${counted(this.selected)} selected`;
    bulk.querySelector("#tick-all").hidden = !page.checked || this.selected >= this.queue.dataset.count;
  }

  tick(ids) {
    this.ticked = new Set(ids);
    this.everything = null;
    this.mark();
  }

  toggle(id) {
    if (!this.ticked.delete(id) && this.ids.includes(id)) this.ticked.add(id);
    this.tick(this.ticked);
  }

  tickEverything() {
    const { count, latest } = this.queue.dataset;
    this.everything = { count: Number(count), matching: { ...Object.fromEntries(new URLSearchParams(this.filter)), up_to: latest } };
    this.mark();
  }

  clicked(event) {
    const { target } = event, button = target.closest("[data-action]");
    if (button) this.review(button.dataset.action, Boolean(button.closest("#bulk")));
    else if (target.id === "tick-page") this.tick(target.checked ? this.ids : []);
    else if (target.id === "tick-all") this.tickEverything();
    else if (target.matches("[data-alarm] input")) this.toggle(idOf(target));
    else if (target.closest("[data-alarm] a") && !(event.ctrlKey || event.metaKey)) {
      event.preventDefault();
      this.choose(idOf(target)).then(() => this.reveal());
    }
  }

  pressed(event) {
    const typing = event.target.closest("select, textarea, dialog[open], input:not([type=checkbox])");
    if (typing || event.ctrlKey || event.metaKey || event.altKey) return;
    const key = event.key.toLowerCase(), inList = event.target.closest("[data-alarm]");
    const step = { j: 1, k: -1, ...(inList && { arrowdown: 1, arrowup: -1 }) }[key];
    const video = this.panel.querySelector("video");
    if (step) this.step(step);
    else if (event.repeat) return; // a held key must not pass verdicts on one alarm after another
    else if (key === "x") this.toggle(this.current);
    else if (key === "escape") this.tick([]);
    else if (key === "p" && video) video.paused ? video.play() : video.pause();
    else if (!this.press(key)) return;
    event.preventDefault();
  }

  /** With a selection, keys act on it; otherwise on the chosen alarm, once it is the one on show. */
  press(key) {
    const part = this.selected ? "#bulk" : `[data-shown="${this.current}"]`;
    const button = this.querySelector(`:is(${part} *, #filters *, #tick-page)[data-key="${CSS.escape(key)}"]`);
    button?.click();
    return button;
  }

  step(by) {
    const id = this.ids[Math.max(this.ids.indexOf(this.current) + by, 0)];
    if (!id) return;
    if (id !== this.current) this.choose(id);
    this.querySelector(`#alarm-${id}`).focus();
  }

  async review(action, inBulk) {
    const { ids, everything } = this, shown = Number(this.panel.firstElementChild.dataset.shown);
    const chosen = inBulk ? [...this.ticked] : [shown];
    const note = ASKS_FOR_NOTE[action] ? await this.askNote(action, inBulk ? counted(this.selected) : "this alarm") : "";
    if (note === null) return;
    const which = inBulk && everything ? { matching: everything.matching } : { ids: chosen };
    try {
      const reply = await request("/api/alarms/reviews", { method: "POST", body: JSON.stringify({ action, note, ...which }) });
      if (inBulk) toast(`${counted((await reply.json()).reviewed)} ${DONE[action]}.`, "good");
    } catch (error) {
      return toast(error.message);
    }
    if (inBulk) this.tick([]);
    const next = MOVES_ON.includes(action) && chosen.includes(this.current) && following(ids, chosen, this.current);
    if (next) this.choose(next);
    for (const part of this.querySelectorAll(next ? "#queue" : "#queue, #watcher")) part.dispatchEvent(new Event("refresh"));
  }

  /** Resolves to null if the operator thinks better of it. */
  askNote(action, what) {
    const dialog = this.querySelector("#noting"), { note } = dialog.querySelector("form").elements;
    dialog.querySelector("h2").textContent = `${ASKS_FOR_NOTE[action]} ${what}`;
    dialog.querySelector(".primary").textContent = action === "note" ? "Save" : "Dismiss";
    Object.assign(note, { value: "", required: action === "note", placeholder: action === "note" ? "" : "Optional: why it needs no action" });
    dialog.returnValue = "";
    dialog.showModal();
    return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue ? note.value : null)));
  }
}

/** The next alarm down the list that was not just reviewed, or else the nearest above. */
function following(ids, reviewed, current) {
  const at = ids.indexOf(current), spared = (id) => !reviewed.includes(id);
  return ids.slice(at + 1).find(spared) ?? ids.slice(0, at).findLast(spared);
}

customElements.define("review-desk", ReviewDesk);
