import "../charts.js";

const chart = document.querySelector("plot-chart"), day = document.querySelector("#day");
chart?.show(JSON.parse(document.querySelector("#figure").textContent));
document.querySelector("#print").addEventListener("click", () => print());
// Plotly keeps its width from the screen, which would run off the paper.
const resize = (layout) => chart?.plot.data && window.Plotly.relayout(chart.plot, layout);
addEventListener("beforeprint", () => resize({ width: 660 }));
addEventListener("afterprint", () => resize({ width: null, autosize: true }));
// Typing a date fires `change` at every digit, so only a date from the calendar is followed at once.
let typing = false;
day.addEventListener("keydown", () => (typing = true));
day.addEventListener("pointerdown", () => (typing = false));
day.addEventListener("change", () => typing || day.form.requestSubmit());
