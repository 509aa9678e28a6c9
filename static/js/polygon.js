// <polygon-input most="100"> lies over a picture, and takes a polygon or a line from a mouse, a finger or the keyboard.
// Its `corners` run from 0 to 1. It fires `change` when they, or whether it is still `drawing`, have changed.
import { element, toast } from "./page.js";

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const STEP = 0.005, LONG_STEP = 0.05;
const inside = (value) => Math.round(Math.min(Math.max(value, 0), 1) * 1e4) / 1e4;

export const centre = (corners) => [0, 1].map((axis) => corners.reduce((sum, corner) => sum + corner[axis], 0) / corners.length);
export const placed = (node, [x, y]) => (Object.assign(node.style, { left: `${x * 100}%`, top: `${y * 100}%` }), node);
export const rectangle = (x, y, w, h) => [[x, y], [x + w, y], [x + w, y + h], [x, y + h]].map((corner) => corner.map(inside));

/** An SVG that fills its parent, with one polygon in it. */
export function shape(corners) {
  const [svg, polygon] = ["svg", "polygon"].map((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));
  svg.setAttribute("viewBox", "0 0 1 1");
  svg.setAttribute("preserveAspectRatio", "none");
  polygon.setAttribute("points", corners.join(" "));
  svg.append(polygon);
  return svg;
}

/** Points the way across a line that counts as forward, over an element of the picture's size. */
export function arrow([[ax, ay], [bx, by]], { clientWidth, clientHeight }) {
  const made = placed(element("b", { className: "forward" }), [(ax + bx) / 2, (ay + by) / 2]);
  made.style.rotate = `${Math.atan2((ax - bx) * clientWidth, (by - ay) * clientHeight)}rad`;
  return made;
}

class PolygonInput extends HTMLElement {
  corners = [];
  chosen = 0;

  get drawing() { return this.hasAttribute("drawing"); }
  get isLine() { return this.corners.length === 2 && !this.drawing; }

  connectedCallback() {
    this.onpointerdown = (event) => event.button || this.grab(event);
    this.onpointermove = (event) => this.drag(event);
    this.onpointerup = this.onpointercancel = () => (this.held = null);
    this.onkeydown = (event) => this.pressed(event);
    this.addEventListener("focusin", ({ target }) => target.corner === undefined || this.choose(target.corner));
  }

  /** With no corners, each click adds one until the shape is finished. */
  edit(corners) {
    this.toggleAttribute("drawing", !corners.length);
    Object.assign(this, { corners: structuredClone(corners), chosen: 0 });
    this.build();
  }

  finish() {
    if (this.corners.length >= 3) this.edit(this.corners);
  }

  build() {
    const handles = this.corners.map((_, corner) => element("button", { type: "button", corner }));
    const gaps = this.drawing || this.isLine ? [] : this.corners.map(() => element("button", { type: "button", className: "between", tabIndex: -1, ariaHidden: true }));
    this.whole = Object.assign(shape([]), { role: "application", ariaLabel: "The whole shape: the arrows move it" });
    this.whole.setAttribute("tabindex", "0");
    this.replaceChildren(this.whole, ...gaps, ...handles);
    Object.assign(this, { handles, gaps });
    this.choose(this.chosen);
    this.draw();
  }

  draw() {
    this.whole.firstChild.setAttribute("points", this.corners.join(" "));
    this.querySelector(".forward")?.remove();
    if (this.isLine) this.append(arrow(this.corners, this.parentElement));
    this.gaps.forEach((gap, after) => placed(gap, this.between(after)));
    this.handles.forEach((handle, index) => {
      const [x, y] = this.corners[index].map((value) => Math.round(value * 100));
      placed(handle, this.corners[index]).ariaLabel = `Corner ${index + 1}, ${x}% across and ${y}% down`;
    });
    this.dispatchEvent(new Event("change", { bubbles: true }));
  }

  choose(index) {
    this.chosen = index;
    this.handles.forEach((handle, other) => (handle.ariaCurrent = other === index || null));
  }

  focus() { (this.handles[this.chosen] ?? this.whole).focus({ preventScroll: true }); }

  between(after) {
    return centre([this.corners[after], this.corners[(after + 1) % this.corners.length]]).map(inside);
  }

  add(after = this.chosen, corner = this.between(after)) {
    const most = Number(this.getAttribute("most"));
    if (this.corners.length >= most) return void toast(`A zone can have at most ${most} corners.`);
    this.corners.splice((this.chosen = after + 1), 0, corner);
    this.build();
    this.focus();
    return [this.chosen];
  }

  removeChosen() {
    if (this.corners.length <= (this.drawing ? 0 : 3)) return;
    this.corners.splice(this.chosen, 1);
    this.chosen = Math.max(this.chosen - 1, 0);
    this.build();
    this.focus();
  }

  /** The shape keeps its form at the picture's edge. */
  move(indices, by) {
    const room = by.map((step, axis) => {
      const values = indices.map((index) => this.corners[index][axis]);
      return Math.min(Math.max(step, -Math.min(...values)), 1 - Math.max(...values));
    });
    for (const index of indices) this.corners[index] = this.corners[index].map((value, axis) => inside(value + room[axis]));
    this.draw();
  }

  pointOf({ clientX, clientY }) {
    const { left, top, width, height } = this.getBoundingClientRect();
    return [(clientX - left) / width, (clientY - top) / height];
  }

  grab(event) {
    const point = this.pointOf(event), indices = this.grabbed(event.target, point);
    if (!indices) return;
    event.preventDefault();
    this.setPointerCapture(event.pointerId);
    this.held = { indices, offset: point.map((value, axis) => value - this.corners[indices[0]][axis]) };
  }

  grabbed(target, point) {
    const last = this.corners.length - 1;
    if (this.drawing && last >= 2 && [0, last].includes(target.corner)) return this.finish();
    if (target.corner !== undefined) return target.focus({ preventScroll: true }), [target.corner];
    if (this.drawing) return this.add(last, point.map(inside));
    if (target.matches(".between")) return this.add(this.gaps.indexOf(target));
    return target.matches("polygon") && [...this.corners.keys()];
  }

  drag(event) {
    if (!this.held) return;
    const { indices, offset } = this.held;
    this.move(indices, this.pointOf(event).map((value, axis) => value - offset[axis] - this.corners[indices[0]][axis]));
  }

  pressed(event) {
    const { key, target, shiftKey } = event, indices = target.corner === undefined ? [...this.corners.keys()] : [target.corner];
    if (ARROWS[key]) this.move(indices, ARROWS[key].map((way) => way * (shiftKey ? LONG_STEP : STEP)));
    else if (key === "Delete" || key === "Backspace") this.removeChosen();
    else if (["+", "=", "Insert"].includes(key) && !this.drawing && !this.isLine) this.add();
    else if (key === "Enter" && this.drawing) this.finish(), this.focus();
    else return;
    event.preventDefault();
  }
}

customElements.define("polygon-input", PolygonInput);
