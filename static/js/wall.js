// The home page: a tile for each camera, and a banner while any of them is not being analysed.
import { CameraHealth, setText } from "./health.js";
import { chime, remembered } from "./sound.js";

const ALARMED_MS = 15000;

const tiles = () => [...document.querySelectorAll("wall-tile")];
const masksShown = remembered("masks", true, (shown) => tiles().forEach((tile) => tile.tint?.(shown)));

class WallTile extends CameraHealth {
  connectedCallback() {
    super.connectedCallback();
    this.tint(masksShown());
  }

  tint(shown) { this.querySelector("live-view").toggleAttribute("tint", shown); }

  hear(detail) {
    super.hear(detail);
    if (detail.event !== "alarms" || !detail.raised || !detail.live || String(detail.camera) !== this.getAttribute("camera")) return;
    this.alarmed = performance.now();
    chime();
  }

  draw() {
    super.draw();
    this.classList.toggle("alarmed", performance.now() - this.alarmed < ALARMED_MS);
  }
}

class StallBanner extends HTMLElement {
  connectedCallback() { this.timer = setInterval(() => this.draw(), 250); }

  disconnectedCallback() { clearInterval(this.timer); }

  draw() {
    const stalled = tiles().filter((tile) => tile.health.status && tile.state === "stalled");
    const which = stalled.length > 3 ? `${stalled.length} cameras` : stalled.map((tile) => tile.getAttribute("name")).join(", ");
    this.hidden = !stalled.length;
    setText(this, `The analysis has stalled. No alarm can be raised for ${which}.`);
  }
}

const steps = document.querySelector("#next-steps");
if (steps) {
  steps.hidden = Boolean(localStorage.getItem("steps-hidden"));
  steps.querySelector("#hide-steps").onclick = () => localStorage.setItem("steps-hidden", (steps.hidden = true));
}

customElements.define("wall-tile", WallTile);
customElements.define("stall-banner", StallBanner);
