// <site-plan> draws the site from above: its picture or a grid, and each camera's field of view.
// Its layers are drawn in a box 1000 wide; `at` gives the place in it of metres east and north.
import { element } from "../page.js";
import { centre, placed } from "../polygon.js";
import { svg } from "./drawing.js";

const WIDTH = 1000;

class SitePlan extends HTMLElement {
  show({ picture, bounds, cameras }) {
    const [west, south, width, height] = (this.bounds = bounds), tall = (this.tall = WIDTH * height / width);
    const spacing = [1, 2, 5, 10, 20, 50, 100, 1000].find((metres) => Math.max(width, height) < 30 * metres) ?? Math.round(width / 10);
    const steps = (from, length) => Array.from({ length: length / spacing + 1 }, (_, n) => (Math.ceil(from / spacing) + n) * spacing);
    const grid = [...steps(west, width).map((east) => `M${this.at([east, 0])[0]} 0V${tall}`), ...steps(south, height).map((north) => `M0 ${this.at([0, north])[1]}H${WIDTH}`)];
    this.layers = Object.fromEntries(["heat", "views", "flow", "paths", "alarms", "dots"].map((name) => [name, svg("g", { class: name })]));
    this.layers.views.append(...cameras.map(({ view, stale }) => svg("polygon", { points: view.map((corner) => this.at(corner)).join(" "), class: stale ? "stale" : "" })));
    const ground = picture ? svg("image", { href: picture, width: WIDTH, height: tall, preserveAspectRatio: "none" }) : svg("path", { class: "squares", d: grid.join("") });
    const names = cameras.map(({ name, view, stale }) => {
      const [x] = this.share(centre(view)), top = Math.min(...view.map((corner) => this.share(corner)[1]));
      return placed(element("span", { className: "name" }, stale ? `${name} (turned)` : name), [x, Math.max(top, 0)]);
    });
    const scale = element("span", { className: "scale", style: `width: ${100 * 2 * spacing / width}%` }, `${2 * spacing} m`);
    this.classList.add("screen");
    this.style.setProperty("--aspect", width / height);
    this.replaceChildren(svg("svg", { viewBox: `0 0 ${WIDTH} ${tall}`, role: "group", "aria-label": "The site from above" }, ground, ...Object.values(this.layers)), ...names, scale);
  }

  /** From 0 to 1 across and down. */
  share([east, north]) {
    const [west, south, width, height] = this.bounds;
    return [(east - west) / width, 1 - (north - south) / height];
  }

  metres([x, y]) {
    const [west, south, width, height] = this.bounds;
    return [west + x * width, south + (1 - y) * height].map((value) => Math.round(value * 100) / 100);
  }

  at(ground) {
    const [x, y] = this.share(ground);
    return [x * WIDTH, y * this.tall];
  }

  /** A line of no length, which its round ends turn into a dot of the same size on any screen. */
  dots(dots) {
    this.layers.dots.replaceChildren(...dots.flatMap(({ ground, colour }) => {
      const d = `M${this.at(ground)}h0`;
      return [svg("path", { d, class: "halo" }), svg("path", { d, stroke: colour })];
    }));
  }

  line(path, colour) {
    return svg("polyline", { points: path.map(([, ...ground]) => this.at(ground)).join(" "), stroke: colour });
  }
}

/** Where a path of [time, east, north] is at a time, if it has begun and not ended. */
export function positionAt(path, time) {
  const after = path.findIndex(([t]) => t >= time);
  if (after < 1) return null;
  const [[t0, ...from], [t1, ...to]] = path.slice(after - 1, after + 1);
  return from.map((value, axis) => value + (to[axis] - value) * (time - t0) / (t1 - t0));
}

customElements.define("site-plan", SitePlan);
