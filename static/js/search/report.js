import "../charts.js";
import "../review/lanes.js";

const chart = document.querySelector("plot-chart");
chart?.show(JSON.parse(document.querySelector("#figure").textContent));
document.querySelector("#print")?.addEventListener("click", () => print());
// Plotly keeps its width from the screen, which would run off the paper.
const resize = (layout) => chart?.plot.data && window.Plotly.relayout(chart.plot, layout);
addEventListener("beforeprint", () => resize({ width: 660 }));
addEventListener("afterprint", () => resize({ width: null, autosize: true }));
