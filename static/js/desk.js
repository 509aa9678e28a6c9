// <review-desk> keeps the chosen alarm and the selection while the server redraws the queue, and reviews by key.
import { toast } from "./page.js";
import { Reviewer, counted } from "./reviewer.js";

const MOVES_ON = ["confirm", "dismiss", "accept", "raise"];
// After a verdict the next alarm takes its place, and a second press within this time was not meant for it.
const PAUSE_MS = 400;
const idOf = (node) => Number(node?.closest("[data-alarm]")?.dataset.alarm) || null;

class ReviewDesk extends HTMLElement {
  ticked = new Set();
  asked = 0;
  answered = {};
  everything = null; // the filter and its count, once all that it finds are selected
  place = []; // the list as it was when it last held the chosen alarm
  pausedUntil = 0;

  get queue() { return this.querySelector("#queue"); }
  get ids() { return [...this.querySelectorAll("[data-alarm]")].map(idOf); }
  get shown() { return Number(this.querySelector("[data-shown]")?.dataset.shown); }
  get summary() { return this.querySelector("#summary")?.dataset; }
  get selected() { return this.everything?.count ?? this.ticked.size; }
  get paused() { return this.reviewer.busy || performance.now() < this.pausedUntil; }

  connectedCallback() {
    this.panel = this.querySelector("#panel");
    this.filter = this.queue.dataset.filter;
    this.query = `${this.filter}&page=${this.queue.dataset.page}`;
    this.reviewer = new Reviewer(this);
    const filters = this.querySelector("#filters");
    this.addEventListener("click", (event) => this.clicked(event));
    this.addEventListener("refresh", () => this.loadQueue());
    this.panel.addEventListener("refresh", () => this.updatePanel());
    filters.onchange = filters.onsubmit = (event) => (event.preventDefault(), this.loadQueue(new URLSearchParams(new FormData(filters))));
    document.addEventListener("keydown", (event) => this.pressed(event));
    this.choose(Number(this.getAttribute("chosen")) || this.ids[0]);
    const rows = this.querySelector("#queue-rows"), row = this.querySelector(`#alarm-${this.current}`);
    if (row) rows.scrollTop = row.offsetTop - rows.offsetTop - rows.clientHeight / 2;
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

  turnTo(page) {
    return this.loadQueue(`${this.filter}&page=${page}`);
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
    if (this.shown !== id) return void (this.panel.innerHTML = html);
    const { state } = this.summary;
    replaceChanged(this.panel, html);
    if (this.summary.state !== state && !this.reviewer.busy) this.pause(); // a colleague's verdict, not yet read
  }

  reveal() {
    if (this.panel.offsetLeft === this.queue.offsetLeft) this.panel.scrollIntoView();
  }

  redrawn() {
    const { filter } = this.queue.dataset, { ids } = this;
    this.ticked = new Set(ids.filter((id) => this.ticked.has(id)));
    if (filter !== this.filter) {
      this.filter = filter;
      for (const part of this.querySelectorAll("[data-query]")) part.setAttribute(part.href ? "href" : "src", part.dataset.query + filter);
      this.tick([]);
      if (!ids.includes(this.current)) this.choose(ids[0]);
    } else if (!this.current && ids.length) this.choose(ids[0]);
    this.mark();
  }

  mark() {
    if (this.ids.includes(this.current)) this.place = this.ids;
    const { page } = this.queue.dataset, path = this.getAttribute("home") + (this.current ? `${this.current}/` : "");
    history.replaceState(null, "", `${path}?${this.filter}${page === "1" ? "" : `&page=${page}`}`);
    for (const row of this.querySelectorAll("[data-alarm]")) {
      row.querySelector("a").ariaCurrent = idOf(row) === this.current || null;
      for (const box of row.querySelectorAll("input")) box.checked = this.ticked.has(idOf(row));
    }
    this.markSelection();
  }

  markSelection() {
    const bulk = this.querySelector("#bulk"), page = this.querySelector("#tick-page");
    if (!page) return;
    page.checked = this.ticked.size === this.ids.length;
    bulk.hidden = !this.selected;
    bulk.querySelector("strong").textContent = `${counted(this.selected)} selected`;
    bulk.querySelector("#tick-all").hidden = !page.checked || this.selected >= this.queue.dataset.count;
  }

  tick(ids) {
    if (!this.selected) this.seenWhenTicked = this.queue.dataset.seen;
    this.ticked = new Set(ids);
    this.everything = null;
    this.mark();
  }

  toggle(id) {
    this.tick(this.ids.filter((each) => this.ticked.has(each) !== (each === id)));
  }

  tickEverything() {
    const { count, latest } = this.queue.dataset;
    this.everything = { count: Number(count), matching: { ...Object.fromEntries(new URLSearchParams(this.filter)), up_to: latest } };
    this.mark();
  }

  clicked(event) {
    const { target } = event, button = target.closest("[data-action]");
    if (button) event.detail > 1 || this.review(button);
    else if (target.matches("#queue nav button")) this.turnTo(target.value);
    else if (target.id === "tick-page") this.tick(target.checked ? this.ids : []);
    else if (target.id === "tick-all") this.tickEverything();
    else if (target.id === "show-others") this.showOthers();
    else if (target.matches("[data-alarm] input")) this.toggle(idOf(target));
    else if (target.closest("[data-alarm] a") && !(event.ctrlKey || event.metaKey)) {
      event.preventDefault();
      this.pausedUntil = 0;
      this.choose(idOf(target)).then(() => this.reveal());
    }
  }

  showOthers() {
    const { possible } = this.querySelector("#filters").elements;
    possible.value = possible.value ? "" : "true";
    possible.form.requestSubmit();
  }

  pressed(event) {
    if (event.target.closest("textarea, dialog[open]") || event.ctrlKey || event.metaKey || event.altKey) return;
    const key = event.key.toLowerCase(), inList = event.target.closest("[data-alarm]");
    const step = { j: 1, k: -1, ...(inList && { arrowdown: 1, arrowup: -1 }) }[key];
    const video = this.panel.querySelector("video");
    if (step) this.step(step);
    else if (event.target.closest("select, input:not([type=checkbox])") || event.repeat) return;
    else if (key === "x") this.toggle(this.current);
    else if (key === "escape") this.tick([]);
    else if (key === "p" && video) video.paused ? video.play() : video.pause();
    else if (key === "u") this.reviewer.undo();
    else if (this.paused && !this.selected && key.length === 1) this.hurried(key === "m");
    else if (!this.press(event.shiftKey && key === "c" ? "shift+c" : key)) return;
    event.preventDefault();
  }

  pause() {
    this.pausedUntil = performance.now() + PAUSE_MS;
  }

  /** A note that is begun now is for the alarm just reviewed. Other keys may be the rest of a sentence. */
  hurried(wantsNote) {
    if (wantsNote && this.reviewer.target) this.reviewer.review("note", this.reviewer.target);
    else this.pause();
  }

  /** With a selection, keys act on it; otherwise on the chosen alarm, once it is the one on show. */
  press(key) {
    const part = this.selected ? "#bulk" : `[data-shown="${this.current}"]`;
    const button = this.querySelector(`:is(${part} *, #filters *, #tick-page)[data-key="${CSS.escape(key)}"]`);
    button?.click();
    return button;
  }

  /** The next row up or down from where the chosen alarm is, or was. */
  neighbour(by, passOver = []) {
    const { ids } = this, order = by > 0 ? this.place : this.place.toReversed(), at = order.indexOf(this.current);
    const next = order.slice(at + 1).find((id) => ids.includes(id) && !passOver.includes(id));
    if (at < 0) return ids[0];
    if (next || by < 0) return next;
    // Rows that moved up from the next page.
    return ids.slice(ids.findLastIndex((id) => order.includes(id)) + 1).find((id) => !passOver.includes(id));
  }

  async findNext(by, passOver) {
    const page = this.querySelector(by > 0 ? "#page-on" : "#page-back")?.value, next = this.neighbour(by, passOver);
    if (next || !page) return next;
    await this.turnTo(page);
    return this.ids.at(by > 0 ? 0 : -1);
  }

  async step(by) {
    this.pausedUntil = 0;
    const id = this.neighbour(by) ?? (await this.findNext(by));
    if (id && id !== this.current) this.choose(id);
    this.querySelector(`#alarm-${this.current}`)?.focus();
  }

  review(button) {
    const { action } = button.dataset, inBulk = button.closest("#bulk");
    if (inBulk ? this.reviewer.busy : this.paused) return this.hurried(action === "note");
    if (!inBulk && this.shown !== this.current) return;
    const target = inBulk
      ? { ids: [...this.ticked], matching: this.everything?.matching, seen: this.seenWhenTicked, name: counted(this.selected), bulk: true }
      : { ids: [this.shown], seen: this.summary.seen, name: this.summary.name };
    this.reviewer.review(action, target, "withNote" in button.dataset);
  }

  /** The reviewer calls these. */
  saving(action) {
    if (MOVES_ON.includes(action)) this.pause();
  }

  async saved(action, { ids, bulk }) {
    const was = this.current, movesOn = MOVES_ON.includes(action) && ids.includes(was), { place } = this;
    if (bulk) this.tick([]);
    await this.loadQueue();
    if (action === "undo") return this.choose(ids[0]);
    if (!movesOn || this.current !== was) return this.updatePanel();
    this.place = place; // a verdict can move its alarm down the list
    await this.choose((await this.findNext(1, ids)) ?? this.neighbour(-1, ids) ?? was);
  }
}

/** The rest stays, so that a clip plays on while colleagues review. */
function replaceChanged(panel, html) {
  for (const part of new DOMParser().parseFromString(html, "text/html").querySelectorAll("[data-changes]")) {
    const old = panel.querySelector(`#${part.id}`);
    if (old && !old.isEqualNode(part)) old.outerHTML = part.outerHTML;
  }
}

customElements.define("review-desk", ReviewDesk);
