// The home page. A tile is bright only while both its pictures and its worker's reports keep coming.
import { chime, remembered } from "./sound.js";

const NO_REPORT_MS = 4500; // a worker reports every two seconds
const NO_PICTURE_MS = 3000;
const ALARMED_MS = 15000;
const LABELS = {
  online: "Online", dropping: "Dropping frames", connecting: "Connecting", offline: "Offline",
  paused: "Paused", stalled: "Not analysed", lost: "Not live",
};

const tiles = () => [...document.querySelectorAll("wall-tile")];
const tileOf = (camera) => document.querySelector(`wall-tile[camera="${camera}"]`);
const setText = (element, text) => element.textContent === text || (element.textContent = text);
const masksShown = remembered("masks", true, (shown) => tiles().forEach((tile) => tile.tint?.(shown)));

class WallTile extends HTMLElement {
  connectedCallback() {
    this.health = { status: this.getAttribute("status"), problem: this.getAttribute("problem") };
    this.reported = performance.now();
    this.pictured = this.alarmed = -Infinity;
    this.addEventListener("frame", () => (this.pictured = performance.now()));
    this.tint(masksShown());
    this.draw();
  }

  tint(shown) { this.querySelector("live-view").toggleAttribute("tint", shown); }

  report(health) {
    Object.assign(this, { health, reported: performance.now() });
    this.draw();
  }

  get state() {
    const { status, dropping } = this.health;
    if (document.documentElement.dataset.link === "lost") return "lost";
    if (status !== "paused" && performance.now() - this.reported > NO_REPORT_MS) return "stalled";
    return status === "online" && dropping ? "dropping" : status;
  }

  draw() {
    this.classList.toggle("alarmed", performance.now() - this.alarmed < ALARMED_MS);
    if (!this.health.status) return; // it has only recordings
    const { state } = this, { problem, rate } = this.health, badge = this.querySelector(".badge");
    const isWorking = state === "online" || state === "dropping";
    this.classList.toggle("dead", !isWorking || performance.now() - this.pictured > NO_PICTURE_MS);
    badge.className = `badge ${state}`;
    setText(badge, state !== "online" ? LABELS[state] : rate === 0 ? "Learning the scene" : rate ? `Online · ${Math.round(rate)} fps` : "Online");
    const cause = state === "connecting" || state === "offline" ? problem : "";
    setText(this.querySelector(".trouble"), isWorking ? "Waiting for a picture" : cause || LABELS[state]);
  }
}

/** It keeps the wall's time, and so stops when a dropped file turns the page into a camera's. */
class StallBanner extends HTMLElement {
  connectedCallback() { this.timer = setInterval(() => drawAll(this), 250); }

  disconnectedCallback() { clearInterval(this.timer); }
}

function drawAll(banner) {
  for (const tile of tiles()) tile.draw();
  const stalled = tiles().filter((tile) => tile.health.status && tile.state === "stalled");
  const which = stalled.length > 3 ? `${stalled.length} cameras` : stalled.map((tile) => tile.getAttribute("name")).join(", ");
  banner.hidden = !stalled.length;
  setText(banner, `The analysis has stalled. No alarm can be raised for ${which}.`);
}

function alarm(camera) {
  if (!tileOf(camera)) return;
  tileOf(camera).alarmed = performance.now();
  chime();
}

document.addEventListener("surveil", ({ detail }) => {
  if (detail.event === "health") tileOf(detail.camera)?.report(detail);
  if (detail.event === "alarms" && detail.raised && detail.live) alarm(detail.camera);
  if (detail.event === "resync") for (const tile of tiles()) tile.reported = performance.now();
});

customElements.define("wall-tile", WallTile);
customElements.define("stall-banner", StallBanner);
