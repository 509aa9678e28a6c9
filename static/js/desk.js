// <review-desk> keeps the chosen alarm and the selection while the server redraws the queue, and reviews by key.
import { request, toast } from "./page.js";

const ASKS_FOR_NOTE = { dismiss: "Dismiss", note: "Add a note to" };
const DONE = { acknowledge: "acknowledged", confirm: "confirmed", dismiss: "dismissed", accept: "taken into the background", reopen: "reopened", note: "noted" };
const MOVES_ON = ["confirm", "dismiss", "accept"];
const counted = (count) => (count === 1 ? "1 alarm" : `${count.toLocaleString("en")} alarms`);
const idOf = (node) => Number(node?.closest("[data-alarm]")?.dataset.alarm) || null;

class ReviewDesk extends HTMLElement {
  ticked = new Set();
  asked = 0;
  answered = {};
  everything = null; // the filter and its count, once all that it finds are selected

  get queue() { return this.querySelector("#queue"); }
  get ids() { return [...this.querySelectorAll("[data-alarm]")].map(idOf); }
  get shown() { return Number(this.querySelector("[data-shown]")?.dataset.shown); }
  get selected() { return this.everything?.count ?? this.ticked.size; }

  connectedCallback() {
    this.panel = this.querySelector("#panel");
    this.filter = this.queue.dataset.filter;
    this.query = `${this.filter}&page=${this.queue.dataset.page}`;
    const filters = this.querySelector("#filters");
    this.addEventListener("click", (event) => this.clicked(event));
    this.addEventListener("refresh", () => this.loadQueue());
    this.panel.addEventListener("refresh", () => this.updatePanel());
    filters.onchange = filters.onsubmit = (event) => (event.preventDefault(), this.loadQueue(new URLSearchParams(new FormData(filters))));
    document.addEventListener("keydown", (event) => this.pressed(event));
    this.choose(Number(this.getAttribute("chosen")) || this.ids[0]);
    if (this.getAttribute("chosen")) this.reveal();
  }

  /** A change is announced only once, so each asks again, and a late answer never replaces a newer one. */
  async fetchPart(name, address) {
    const turn = ++this.asked, reply = await fetch(address, { redirect: "error" }).catch(() => null), html = await reply?.text();
    if (!reply || turn < this.answered[name]) return {};
    this.answered[name] = turn;
    return { status: reply.status, html };
  }

  async loadQueue(query = this.query) {
    const turned = query !== this.query;
    this.query = query;
    const { status, html } = await this.fetchPart("queue", `/alarms/queue?${query}`);
    if (status === 400) toast(html);
    if (status !== 200) return;
    const top = this.querySelector("#queue-rows")?.scrollTop, focused = this.queue.querySelector(":focus")?.id;
    this.queue.outerHTML = html;
    this.redrawn();
    this.querySelector("#queue-rows")?.scrollTo({ top: turned ? 0 : top });
    if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
  }

  choose(id) {
    this.current = id;
    this.mark();
    this.panel.ariaBusy = Boolean(id);
    if (!id) this.panel.replaceChildren(this.querySelector("#nothing-chosen").content.cloneNode(true));
    return this.updatePanel();
  }

  async updatePanel() {
    const id = this.current;
    if (!id) return;
    const { status, html } = await this.fetchPart("panel", `/alarms/${id}/panel`);
    if (id !== this.current) return;
    if (status === 404) return this.choose(null); // it went with its footage, or for a new analysis
    if (status !== 200) return;
    this.panel.ariaBusy = false;
    if (this.shown === id) replaceChanged(this.panel, html);
    else this.panel.innerHTML = html;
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
    else if (target.matches("#queue nav button")) this.loadQueue(`${this.filter}&page=${target.value}`);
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
    const { ids, everything, shown } = this;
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
    else this.updatePanel();
    this.loadQueue();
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

/** The rest stays, so that a clip plays on while colleagues review. */
function replaceChanged(panel, html) {
  for (const part of new DOMParser().parseFromString(html, "text/html").querySelectorAll("[data-changes]")) {
    const old = panel.querySelector(`#${part.id}`);
    if (!old.isEqualNode(part)) old.outerHTML = part.outerHTML;
  }
}

/** The next alarm down the list that was not just reviewed, or else the nearest above. */
function following(ids, reviewed, current) {
  const at = ids.indexOf(current), spared = (id) => !reviewed.includes(id);
  return ids.slice(at + 1).find(spared) ?? ids.slice(0, at).findLast(spared);
}

customElements.define("review-desk", ReviewDesk);
