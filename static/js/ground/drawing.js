// What the calibration, the plan and the traffic study draw with.
import { element, request } from "../page.js";
import { placed } from "../polygon.js";

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const inside = (value) => Math.round(Math.min(Math.max(value, 0), 1) * 1e4) / 1e4;

export const embedded = (id) => JSON.parse(document.getElementById(id).textContent);
export const sendJson = (url, method, body) => request(url, { method, body: JSON.stringify(body), headers: { "Content-Type": "application/json" } });

export function svg(tag, attributes = {}, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

/** From 0 to 1 across and down an element. */
export function pointIn(node, { clientX, clientY }) {
  const { left, top, width, height } = node.getBoundingClientRect();
  return [inside((clientX - left) / width), inside((clientY - top) / height)];
}

/** A numbered point in its parent, which a pointer or the arrow keys move. `moved(point, finished)` is told. */
export function pin(text, point, moved, removed) {
  const button = placed(element("button", { type: "button", className: "pin", ariaLabel: `Point ${text}` }, element("span", {}, text)), point);
  const move = (to, finished) => (placed(button, (point = to)), moved(to, finished));
  button.onclick = (event) => event.stopPropagation();
  button.onpointerdown = (event) => {
    button.setPointerCapture(event.pointerId);
    button.onpointermove = (drag) => move(pointIn(button.parentElement, drag), false);
  };
  button.onlostpointercapture = () => ((button.onpointermove = null), move(point, true));
  button.onkeydown = (event) => {
    const way = ARROWS[event.key], step = event.shiftKey ? 0.02 : 0.002;
    if (way) move(point.map((value, axis) => inside(value + way[axis] * step)), true);
    else if (event.key === "Delete") removed?.();
    else return;
    event.preventDefault();
  };
  return button;
}

export function setPins(parent, pins) {
  for (const old of parent.querySelectorAll(".pin")) old.remove();
  parent.append(...pins);
}
