// A camera's saved lines over its picture, with their names.
import { element } from "../page.js";
import { arrow, placed } from "../polygon.js";
import { svg } from "./drawing.js";

export function drawLines(picture, lines) {
  for (const old of picture.querySelectorAll("svg, .arm-name, .forward")) old.remove();
  const strokes = lines.map(({ points, is_arm }) => svg("path", { d: `M${points.join("L")}`, class: is_arm ? "arm" : "arm other" }));
  const names = lines.map(({ name, points: [from, to] }) => {
    const at = from.map((value, axis) => Math.min(Math.max(value + 0.2 * (to[axis] - value), 0.04), 0.96));
    return placed(element("span", { className: "arm-name" }, name), at);
  });
  const over = [svg("svg", { viewBox: "0 0 1 1", preserveAspectRatio: "none", "aria-hidden": true }, ...strokes), ...lines.map(({ points }) => arrow(points, picture)), ...names];
  const image = picture.querySelector("img");
  if (image) image.after(...over);
  else picture.prepend(...over);
}
