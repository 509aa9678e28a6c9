// <time-lanes start="" end="" href="">: a drag zooms in, and a click shows that camera at that time.
// An `elapsed` one counts seconds from zero, and cannot be zoomed.
import { siteTime } from "../page.js";

const MIN_DRAG = 6; // pixels
const SNAP = 4; // pixels within which a click chooses a track
const MIN_SECONDS = 5;

class TimeLanes extends HTMLElement {
  connectedCallback() {
    [this.start, this.end] = ["start", "end"].map((name) => Number(this.getAttribute(name)));
    [this.over, this.range, this.label, this.playhead] = [".over", ".range", "output", ".playhead"].map((it) => this.querySelector(it));
    this.elapsed = this.hasAttribute("elapsed");
    this.onpointerdown = (event) => this.press(event);
    this.onpointermove = (event) => this.move(event);
    this.onpointerup = (event) => this.release(event);
    this.onpointerleave = this.onpointercancel = () => this.forget();
  }

  share({ clientX }) {
    const { left, width } = this.over.getBoundingClientRect();
    return Math.min(Math.max((clientX - left) / width, 0), 1);
  }

  timeAt(share) { return this.start + share * (this.end - this.start); }

  press(event) {
    const lane = event.target.closest(".lane");
    if (!lane || event.button || event.target.closest("a")) return;
    this.pressed = { share: this.share(event), x: event.clientX, camera: lane.dataset.lane };
    this.setPointerCapture(event.pointerId);
  }

  move(event) {
    if (!this.pressed && !event.target.closest(".lane")) return this.forget();
    const share = this.share(event), from = this.pressed?.share ?? share;
    Object.assign(this.range.style, { left: `${100 * Math.min(from, share)}%`, width: `${100 * Math.abs(share - from)}%` });
    Object.assign(this.label.style, { left: `${100 * share}%`, translate: `${-100 * share}%` });
    this.label.value = this.elapsed ? new Date(1000 * this.timeAt(share)).toISOString().slice(11, 19) : siteTime.format(1000 * this.timeAt(share));
    this.range.hidden = this.label.hidden = false;
  }

  release(event) {
    const { pressed } = this, share = this.share(event);
    this.forget();
    if (!pressed) return;
    if (Math.abs(event.clientX - pressed.x) >= MIN_DRAG && !this.elapsed) return this.zoom(...[pressed.share, share].sort((a, b) => a - b).map((it) => this.timeAt(it)));
    const within = (SNAP * (this.end - this.start)) / this.over.clientWidth;
    const detail = `camera=${pressed.camera}&at=${this.timeAt(share).toFixed(1)}&within=${within.toFixed(1)}${this.elapsed ? "&elapsed=true" : ""}`;
    // Where no viewer takes it, Review does.
    if (this.dispatchEvent(new CustomEvent("choose", { detail, bubbles: true, cancelable: true }))) location.assign(`${this.getAttribute("href")}#${detail}`);
  }

  zoom(since, until) {
    const url = new URL(this.getAttribute("href"), location), iso = (seconds) => new Date(1000 * seconds).toISOString().replace(".000", "");
    url.searchParams.delete("period");
    url.searchParams.set("since", iso(Math.floor(since)));
    url.searchParams.set("until", iso(Math.ceil(Math.max(until, since + MIN_SECONDS))));
    location.assign(url);
  }

  forget() {
    this.pressed = null;
    this.range.hidden = this.label.hidden = true;
  }

  /** Marks the Unix time that is playing. */
  mark(time) {
    const share = (time - this.start) / (this.end - this.start);
    this.playhead.hidden = !(share >= 0 && share <= 1);
    this.playhead.style.left = `${100 * share}%`;
  }
}

customElements.define("time-lanes", TimeLanes);
