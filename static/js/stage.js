// <camera-stage> shows the live analysis while there is one, and then the player, until the user chooses.
import "./player.js";

const LIVE_LINGERS_MS = 2500;
const files = () => document.querySelector("#files").dataset;

class CameraStage extends HTMLElement {
  connectedCallback() {
    this.panel = this.querySelector("[data-panel=playback]");
    this.listening = new AbortController();
    const on = (target, name, handler, capture) => target.addEventListener(name, handler, { signal: this.listening.signal, capture });
    on(document, "click", (event) => this.clicked(event));
    on(this, "play-file", ({ detail }) => this.play(detail.footage, detail.seconds));
    on(this, "frame", () => this.sawFrame());
    on(this, "play", () => (this.chosen = true), true);
    on(document, "choose", (event) => this.playMoment(event));
    on(this, "finished", () => this.playFollowing());
    on(this, "time", ({ target }) => this.markTime(target));
    on(this, "htmx:afterSettle", ({ target }) => target === this.panel && this.autoplay && this.player?.play());
    on(this, "htmx:afterSettle", () => this.playingOn && this.querySelector("[data-unplayable]") && this.playFollowing());
    // Nothing is replaced under an open dialog or menu, or it would close and lose what was typed.
    on(this, "htmx:beforeSwap", (event) => this.holdsStill(event));
    on(this, "close", () => this.catchUp(), true);
    on(this, "toggle", () => this.catchUp(), true);
    this.timer = setInterval(() => this.settle(), 500);
    if (this.hasAttribute("footage")) this.play(this.getAttribute("footage"), this.getAttribute("seconds"));
    else this.settle();
  }

  disconnectedCallback() {
    this.listening.abort();
    clearInterval(this.timer);
  }

  get player() {
    return this.querySelector("track-player");
  }

  clicked(event) {
    const link = event.target.closest("[data-play]"), button = event.target.closest("button[data-show]");
    if (event.target.closest("[data-dialog]")) {
      this.chosen = true;
      this.player?.play(false);
    } else if (link && !(event.ctrlKey || event.metaKey)) {
      event.preventDefault();
      this.play(link.dataset.play, link.dataset.seconds ?? 0);
    } else if (button) {
      this.chosen = true;
      this.show(button.dataset.show);
    }
  }

  holdsStill(event) {
    if (!event.detail.target.querySelector("dialog[open], .menu[open]")) return;
    event.preventDefault();
    this.behind = true;
  }

  catchUp() {
    if (!this.behind || this.querySelector("dialog[open], .menu[open]")) return;
    this.behind = false;
    this.querySelector("#file-facts")?.dispatchEvent(new Event("refresh"));
  }

  sawFrame() {
    this.lastFrame = Date.now();
    if (this.chosen) return;
    this.footage = null; // its results may be about to change
    this.show("live");
  }

  settle() {
    const quiet = !(Date.now() - this.lastFrame < LIVE_LINGERS_MS) && files().busy === "0";
    if (quiet && !this.chosen && !this.hasAttribute("streaming") && files().playable) this.show("playback");
  }

  show(name) {
    for (const panel of this.querySelectorAll("[data-panel]")) panel.hidden = panel.dataset.panel !== name;
    for (const button of this.querySelectorAll("[data-show]")) button.ariaPressed = button.dataset.show === name;
    if (name === "live") this.player?.play(false);
    else if (!this.footage && files().playable) this.load(files().playable, 0);
  }

  load(footage, seconds) {
    this.footage = String(footage);
    htmx.ajax("GET", `/footage/${footage}/player?t=${seconds}`, { target: this.panel, source: this.panel });
  }

  /** While playing on, a file that cannot be played is passed over. */
  play(footage, seconds, playingOn = false) {
    this.playingOn = playingOn === true;
    this.chosen = this.autoplay = true;
    if (this.footage === String(footage) && this.player) Object.assign(this.player, { time: Number(seconds) }).play();
    else this.load(footage, seconds);
    this.show("playback");
    history.replaceState(null, "", `/footage/${footage}/?t=${Number(seconds)}`);
    if (!this.playingOn) this.scrollIntoView({ block: "nearest" });
  }

  /** A click on the timeline. For an upload, the server answers with `play-file` instead of a player. */
  playMoment(event) {
    event.preventDefault();
    this.chosen = this.autoplay = true;
    this.footage = "recording";
    htmx.ajax("GET", `/cameras/${this.getAttribute("camera")}/player?${event.detail}`, { target: this.panel, source: this.panel });
    this.querySelector("[role=group]").hidden = false;
    this.show("playback");
    this.scrollIntoView({ block: "nearest" });
  }

  markTime(player) {
    const footage = player.getAttribute("footage"), zeros = JSON.parse(document.querySelector("#file-zeros")?.textContent ?? "{}");
    const zero = footage ? parseFloat(player.getAttribute("zero")) : 0;
    document.querySelector("time-lanes:not([elapsed])")?.mark(zero + player.time);
    document.querySelector("time-lanes[elapsed]")?.mark(zeros[footage] + player.time);
  }

  playFollowing() {
    const next = this.querySelector("#next-file")?.dataset;
    if (next && !this.querySelector("dialog[open], .menu[open]")) this.play(next.play, next.seconds, true);
  }
}

customElements.define("camera-stage", CameraStage);
