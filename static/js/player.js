// <track-player tracks="address" seconds="12"> draws a file's tracks over the <video> inside it.
import { drawMovers, fitted } from "./overlay.js";
import { element, request } from "./page.js";

const WINDOW = 60; // seconds of tracks that the server gives at a time
const TRAIL = 3;

/** Where a track of [t, x, y, w, h] points is at a time, or null if it is out of view. */
export function moverAt({ id, label, points }, t) {
  const next = points.findIndex((point) => point[0] >= t);
  if (next < 0 || t < points[0][0] - 0.05) return null;
  const a = points[Math.max(next - 1, 0)], b = points[next], share = b[0] > a[0] ? (t - a[0]) / (b[0] - a[0]) : 0;
  const now = a.map((value, column) => value + (b[column] - value) * share), [, x, y, w, h] = now;
  const trail = [...points.slice(0, next).filter((point) => point[0] > t - TRAIL), now].map(([, x, y, , h]) => [x, y + h / 2]);
  return { id, label, box: [x - w / 2, y - h / 2, w, h], trail };
}

class TrackPlayer extends HTMLElement {
  windows = new Map();

  connectedCallback() {
    this.video = this.querySelector("video");
    this.canvas = this.appendChild(element("canvas", { ariaHidden: true }));
    this.video.currentTime = Number(this.getAttribute("seconds"));
    this.video.onerror = () => this.replaceChildren(element("div", { className: "empty" }, "This browser cannot play the file."));
    this.addEventListener("refresh", () => this.reload());
    this.draw();
  }

  /** An analysis has stored more tracks. Those on show stay until the new ones have come. */
  reload() {
    const start = Math.floor(this.video.currentTime / WINDOW) * WINDOW;
    this.windows = new Map([[start, this.tracksAt(start)]]);
    this.load(start);
  }

  load(start) {
    request(`${this.getAttribute("tracks")}?t=${start}`).then((reply) => reply.json()).then(
      ({ tracks }) => { this.windows.set(start, tracks); this.drawn = null; },
      () => setTimeout(() => this.windows.delete(start), 3000),
    );
  }

  tracksAt(t) {
    const start = Math.floor(t / WINDOW) * WINDOW;
    if (!this.windows.has(start)) {
      this.windows.set(start, []);
      this.load(start);
    }
    return this.windows.get(start);
  }

  draw = () => {
    if (!this.isConnected) return;
    const t = this.video.currentTime, view = `${t} ${this.clientWidth}`;
    if (view !== this.drawn) {
      this.drawn = view;
      const only = Number(this.closest("[data-only-track]")?.dataset.onlyTrack);
      const tracks = this.tracksAt(t).flatMap((track) => (!only ? [track] : track.id === only ? [{ ...track, label: "This track" }] : []));
      const inView = tracks.map((track) => moverAt(track, t)).filter(Boolean);
      drawMovers(fitted(this.canvas), inView);
      this.dataset.inView = inView.length;
      if (t + 5 < this.video.duration) this.tracksAt(t + 5);
    }
    requestAnimationFrame(this.draw);
  };
}

customElements.define("track-player", TrackPlayer);
