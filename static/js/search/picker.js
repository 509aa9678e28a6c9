// <place-picker> draws and edits a line or a region over a picture, by pointer or keyboard.
// `points` are [x, y] from 0 to 1: two for a line, more for a region. It fires `drawn` after each edit.
import { element } from "../page.js";
import { arrow } from "../polygon.js";

const MAX_CORNERS = 64;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const clamp = (value) => Math.round(Math.min(Math.max(value, 0), 1) * 1000) / 1000;
const at = ([x, y]) => `left: ${x * 100}%; top: ${y * 100}%`;
const between = ([ax, ay], [bx, by]) => [clamp((ax + bx) / 2), clamp((ay + by) / 2)];

class PlacePicker extends HTMLElement {
  points = [];
  tool = "line";

  connectedCallback() {
    this.addEventListener("pointerdown", this.press);
    this.addEventListener("keydown", this.key);
    new ResizeObserver(() => this.draw()).observe(this);
  }

  set(points) {
    this.points = points;
    if (points.length) this.tool = points.length === 2 ? "line" : "region";
    this.draw();
  }

  pointOf({ clientX, clientY }) {
    const { left, top, width, height } = this.getBoundingClientRect();
    return [clamp((clientX - left) / width), clamp((clientY - top) / height)];
  }

  press = (event) => {
    const before = this.points, [x0, y0] = this.pointOf(event), { corner, after } = event.target.dataset;
    const shaped = ([x, y]) => {
      if (corner) return before.with(corner, [x, y]);
      if (after) return before.toSpliced(Number(after) + 1, 0, [x, y]);
      if (this.tool === "line") return Math.hypot(x - x0, y - y0) > 0.02 ? [[x0, y0], [x, y]] : before;
      return Math.min(Math.abs(x - x0), Math.abs(y - y0)) > 0.01 ? [[x0, y0], [x, y0], [x, y], [x0, y]] : before;
    };
    this.setPointerCapture(event.pointerId);
    this.onpointermove = (move) => this.set(shaped(this.pointOf(move)));
    this.onlostpointercapture = () => {
      this.onpointermove = null;
      if (this.points !== before) this.finish(corner);
    };
  };

  key = (event) => {
    const corner = Number(event.target.dataset.corner), point = this.points[corner], move = ARROWS[event.key];
    const isRegion = this.points.length > 2, step = event.shiftKey ? 0.05 : 0.01;
    if (move) this.points = this.points.with(corner, point.map((value, axis) => clamp(value + move[axis] * step)));
    else if (["Delete", "Backspace"].includes(event.key) && this.points.length > 3) this.points = this.points.toSpliced(corner, 1);
    else if (event.key === "+" && isRegion && this.points.length < MAX_CORNERS) this.points = this.points.toSpliced(corner + 1, 0, this.middles[corner]);
    else return;
    event.preventDefault();
    this.finish(Math.min(corner, this.points.length - 1));
  };

  finish(corner) {
    this.draw();
    this.querySelector(`[data-corner="${corner}"]`)?.focus();
    this.dispatchEvent(new Event("drawn"));
  }

  get middles() {
    return this.points.map((point, n) => between(point, this.points[(n + 1) % this.points.length]));
  }

  draw() {
    const outline = this.points.flat().map(Number).join(" ");
    this.innerHTML = `<svg viewBox="0 0 1 1" preserveAspectRatio="none" aria-hidden="true"><polygon class="halo" points="${outline}"/><polygon points="${outline}"/></svg>`;
    if (this.points.length === 2) this.append(arrow(this.points, this));
    else if (this.points.length < MAX_CORNERS) this.middles.forEach((point, n) => (this.appendChild(element("i", { style: at(point) })).dataset.after = n));
    this.points.forEach((point, n) => {
      const ariaLabel = `Corner ${n + 1}, at ${Math.round(point[0] * 100)}% across and ${Math.round(point[1] * 100)}% down`;
      this.appendChild(element("button", { type: "button", ariaLabel, style: at(point) })).dataset.corner = n;
    });
  }
}

customElements.define("place-picker", PlacePicker);
