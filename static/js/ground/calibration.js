// The calibration page: points in the camera's picture, and either their places on the plan or a rectangle's sides.
import "./plan.js";
import { element, request, toast } from "../page.js";
import { embedded, pin, pointIn, sendJson, setPins } from "./drawing.js";

function start(form) {
  const setup = embedded("setup"), fields = form.elements, outcome = form.querySelector("#outcome");
  const picture = form.querySelector("#picture"), plan = form.querySelector("site-plan"), table = form.querySelector("tbody");
  let { points } = setup, turn;
  const onPlan = () => fields.method.value === "plan";

  function body() {
    if (onPlan()) return { points: points.filter(({ image, ground }) => image && ground), on_plan: true };
    const [a, b] = [fields.first, fields.second].map((input) => input.valueAsNumber), corners = [[0, 0], [a, 0], [a, b], [0, b]];
    return { points: a > 0 && b > 0 ? points.slice(0, 4).map(({ image }, n) => ({ image, ground: corners[n] })) : [], on_plan: false };
  }

  function nextStep() {
    const n = points.findIndex(({ image, ground }) => !image || (onPlan() && !ground));
    if (n >= 0) return `Click point ${n + 1} ${points[n].image ? "on the plan" : "in the picture"}.`;
    if (points.length < 4) return `Click point ${points.length + 1} in the picture. It takes four${onPlan() ? " or more" : ""}.`;
    return body().points.length ? "" : "Give the rectangle's two sides.";
  }

  function report(text, tone = "", fit = null) {
    Object.assign(outcome, { textContent: text, className: `notice ${tone}` });
    fields.save.disabled = !fit;
    picture.querySelector("path").setAttribute("d", fit?.grid.lines.map((ends) => `M${ends.join("L")}`).join("") ?? "");
    picture.querySelector(".caption").textContent = fit ? `Squares of ${fit.grid.spacing_m} m` : "";
    [...table.rows].forEach((row, n) => (row.cells[3].textContent = fit && points.length > 4 ? `${fit.errors_m[n]?.toFixed(2)} m` : ""));
  }

  async function check() {
    const own = (turn = Symbol());
    if (nextStep()) return report(nextStep());
    try {
      const fit = await (await sendJson(`${form.action}/preview`, "POST", body())).json();
      const error = points.length > 4 ? `The points fit to within ${fit.error_m.toFixed(2)} m on average.` : `Four points always fit exactly${onPlan() ? ": add a fifth to see the error" : ""}.`;
      if (own === turn) report(`${error} Check that the grid lies flat on the ground.`, fit.error_m > 0.5 ? "warn" : "good", fit);
    } catch (error) {
      if (own === turn) report(error.message, "bad");
    }
  }

  const remove = (point) => ((points = points.filter((other) => other !== point)), draw());

  function pins(side, toShare, fromShare) {
    return points.flatMap((point, n) => {
      const moved = (to, finished) => { point[side] = fromShare(to); if (finished) drawTable(), check(); };
      return point[side] ? [pin(n + 1, toShare(point[side]), moved, () => remove(point))] : [];
    });
  }

  const drawPlanPins = () => setPins(plan, pins("ground", (ground) => plan.share(ground), (share) => plan.metres(share)));

  function drawTable() {
    table.replaceChildren(...points.map((point, n) => {
      const inputs = ["east", "north"].map((name, axis) => element("input", { type: "number", step: "any", ariaLabel: `Point ${n + 1}, ${name}`, value: point.ground?.[axis] ?? "" }));
      const onchange = () => {
        point.ground = inputs.every((input) => input.value) ? inputs.map((input) => input.valueAsNumber) : null;
        drawPlanPins();
        check();
      };
      const button = element("button", { type: "button", className: "small quiet", ariaLabel: `Remove point ${n + 1}`, onclick: () => remove(point) }, "×");
      return element("tr", { onchange }, ...[String(n + 1), ...inputs, "", button].map((cell, column) => element("td", { className: column > 2 ? "number" : "" }, cell)));
    }));
  }

  function draw() {
    for (const part of form.querySelectorAll("[data-method]")) part.hidden = part.dataset.method !== fields.method.value;
    setPins(picture, pins("image", (image) => image, (share) => share));
    drawPlanPins();
    drawTable();
    check();
  }

  function add(side, value) {
    const waiting = points.find((point) => !point[side]);
    if (waiting) waiting[side] = value;
    else if (onPlan() || points.length < 4) points.push({ [side]: value });
    draw();
  }

  picture.onclick = (event) => add("image", pointIn(picture, event));
  plan.onclick = (event) => add("ground", plan.metres(pointIn(plan, event)));
  fields.add.onclick = () => (add("image", [0.5, 0.5]), picture.querySelector(".pin:last-child").focus());
  fields.restart.onclick = () => ((points = []), draw());
  fields.first.oninput = fields.second.oninput = check;
  for (const radio of fields.method) {
    radio.onchange = () => {
      // A rectangle's metres mean nothing on the plan.
      points = points.filter(({ image }) => image).slice(0, 4).map(({ image }) => ({ image }));
      draw();
    };
  }
  fields.remove.onclick = () => confirm("Remove this camera's calibration?") && request(form.action, { method: "DELETE" }).then(() => location.reload(), (error) => toast(error.message));
  form.onsubmit = async (event) => {
    event.preventDefault();
    try {
      await sendJson(form.action, "PUT", body());
      toast("Saved. It applies to stored tracks too.", "good");
      fields.remove.hidden = false;
      document.querySelector("#stale")?.remove();
    } catch (error) {
      toast(error.message);
    }
  };

  fields.method.value = setup.on_plan ? "plan" : "rectangle";
  if (!setup.on_plan) [fields.first.value, fields.second.value] = points[2].ground;
  plan.show(setup.plan);
  draw();
}

document.querySelectorAll("#calibration").forEach(start);
