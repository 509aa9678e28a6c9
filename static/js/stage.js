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
    on(document, "pick", ({ target, detail }) => target.closest("#timeline") && this.play(...detail.customdata));
    on(this, "frame", () => this.sawFrame());
    on(this, "play", () => (this.chosen = true), true);
    on(this, "ended", () => this.playFollowing(), true);
    on(this, "loadedmetadata", ({ target }) => this.autoplay && target.play().catch(() => {}), true);
    this.timer = setInterval(() => this.settle(), 500);
    if (this.hasAttribute("footage")) this.play(this.getAttribute("footage"), this.getAttribute("seconds"));
    else this.settle();
  }

  disconnectedCallback() {
    this.listening.abort();
    clearInterval(this.timer);
  }

  clicked(event) {
    const link = event.target.closest("[data-play]"), button = event.target.closest("[data-show]");
    if (link && !(event.ctrlKey || event.metaKey)) {
      event.preventDefault();
      this.play(link.dataset.play, link.dataset.seconds ?? 0);
    } else if (button) {
      this.chosen = true;
      this.show(button.dataset.show);
    }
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
    if (name === "live") this.querySelector("video")?.pause();
    else if (!this.footage && files().playable) this.load(files().playable, 0);
  }

  load(footage, seconds) {
    this.footage = String(footage);
    htmx.ajax("GET", `/footage/${footage}/player?t=${seconds}`, { target: this.panel, source: this.panel });
  }

  play(footage, seconds) {
    this.chosen = this.autoplay = true;
    const video = this.footage === String(footage) && this.querySelector("video");
    if (video) Object.assign(video, { currentTime: seconds }).play().catch(() => {});
    else this.load(footage, seconds);
    this.show("playback");
    history.replaceState(null, "", `/footage/${footage}/?t=${Number(seconds)}`);
    this.scrollIntoView({ block: "nearest" });
  }

  playFollowing() {
    const following = this.querySelector("track-player").getAttribute("following");
    if (following) this.play(following, 0);
  }
}

customElements.define("camera-stage", CameraStage);
