// <camera-health> keeps a live camera's picture bright only while its pictures and its worker's reports both keep coming.
const NO_REPORT_MS = 4500; // a worker reports every two seconds
const NO_PICTURE_MS = 3000;
const LABELS = {
  online: "Online", dropping: "Dropping frames", impaired: "Cannot see properly", connecting: "Connecting",
  offline: "Offline", paused: "Paused", stalled: "Not analysed", lost: "Not live",
};

export const setText = (element, text) => !element || element.textContent === text || (element.textContent = text);

/** Without a `status` attribute the camera has no stream, and nothing is shown. */
export class CameraHealth extends HTMLElement {
  connectedCallback() {
    this.health = Object.fromEntries(["status", "problem", "warning"].map((name) => [name, this.getAttribute(name)]));
    this.reported = performance.now();
    this.pictured = -Infinity;
    this.listening = new AbortController();
    document.addEventListener("surveil", ({ detail }) => this.hear(detail), { signal: this.listening.signal });
    this.addEventListener("frame", () => (this.pictured = performance.now()));
    this.timer = setInterval(() => this.draw(), 250);
    this.draw();
  }

  disconnectedCallback() {
    this.listening.abort();
    clearInterval(this.timer);
  }

  hear(detail) {
    const isOwn = detail.event === "health" && String(detail.camera) === this.getAttribute("camera");
    if (isOwn) this.health = detail;
    if (isOwn || detail.event === "resync") this.reported = performance.now();
  }

  get state() {
    const { status, dropping, warning } = this.health;
    if (document.documentElement.dataset.link === "lost") return "lost";
    if (status !== "paused" && performance.now() - this.reported > NO_REPORT_MS) return "stalled";
    if (status !== "online") return status;
    return warning ? "impaired" : dropping ? "dropping" : status;
  }

  draw() {
    if (!this.health.status) return;
    const { state } = this, { problem, warning, rate } = this.health, badge = this.querySelector(".badge.health");
    const isWorking = ["online", "dropping", "impaired"].includes(state);
    this.classList.toggle("dead", !isWorking || performance.now() - this.pictured > NO_PICTURE_MS);
    if (badge) badge.className = `badge health ${state}`;
    setText(badge, state !== "online" ? LABELS[state] : rate === 0 ? "Learning the scene" : rate ? `Online · ${Math.round(rate)} fps` : "Online");
    const cause = state === "connecting" || state === "offline" ? problem : "";
    setText(this.querySelector(".trouble"), isWorking ? "Waiting for a picture" : cause || LABELS[state]);
    setText(this.querySelector(".impairment"), state === "impaired" ? warning : "");
  }
}

customElements.define("camera-health", CameraHealth);
