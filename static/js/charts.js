// <plot-chart src="..." empty="..."> draws the Plotly figure at an address in the page's colours, and draws it
// again on `refresh` or a new `src`. A click on it fires `pick` with Plotly's point. A `lazy` one is drawn
// only while it is on the screen.
import { element, request } from "./page.js";

const CONFIG = { responsive: true, displaylogo: false, displayModeBar: false, showSendToCloud: false };
const AXIS = { gridcolor: "var(--line)", linecolor: "var(--line)", zeroline: false, automargin: true, ticklabelstandoff: 4, title: { standoff: 8, font: { size: 12 } } };
const TEMPLATE = {
  layout: {
    font: { family: "Inter, system-ui, sans-serif", size: 12, color: "var(--muted)" },
    paper_bgcolor: "#0000", plot_bgcolor: "#0000",
    margin: { l: 8, r: 8, t: 8, b: 8 },
    colorway: ["var(--accent)", "#e8833a", "#5b8def", "#c765d6", "#d9b33c", "#e5606b", "#69b95a", "#8b97a5"],
    hoverlabel: { bgcolor: "var(--surface)", bordercolor: "var(--line)", font: { color: "var(--text)" } },
    legend: { orientation: "h", y: 1.02, yanchor: "bottom" },
    xaxis: { ...AXIS, showgrid: false }, yaxis: AXIS,
  },
};

let loading;
/** Plotly is large, so only a page that draws a chart loads it. */
export const plotly = () => (loading ??= new Promise((resolve, reject) => {
  document.head.append(element("script", { src: "/static/plotly/plotly.min.js", onload: () => resolve(window.Plotly), onerror: reject }));
}));

function themed(figure) {
  const style = getComputedStyle(document.documentElement);
  return JSON.parse(JSON.stringify(figure).replace(/"var\((--[\w-]+)\)"/g, (_, name) => JSON.stringify(style.getPropertyValue(name))));
}

const onScreen = new IntersectionObserver((entries) => {
  for (const { target, isIntersecting } of entries) {
    target.outOfSight = !isIntersecting;
    target.draw();
  }
}, { rootMargin: "-40px" });

class PlotChart extends HTMLElement {
  static observedAttributes = ["src"];
  plot = element("div", { className: "plot" });
  note = element("div", { className: "empty" }, "Loading…");

  connectedCallback() {
    this.role = "figure";
    this.replaceChildren(this.plot, this.note);
    this.addEventListener("refresh", this.load);
    document.addEventListener("theme", this.draw);
    this.outOfSight = this.hasAttribute("lazy");
    if (this.outOfSight) onScreen.observe(this);
  }

  disconnectedCallback() {
    onScreen.unobserve(this);
    document.removeEventListener("theme", this.draw);
    window.Plotly?.purge(this.plot);
  }

  attributeChangedCallback() {
    this.outdated = true;
    this.load();
  }

  load = async () => {
    const turn = (this.turn = Symbol());
    try {
      const figure = await (await request(this.getAttribute("src"))).json();
      if (turn === this.turn) await this.show(figure);
    } catch (error) {
      if (turn !== this.turn || !this.outdated) return;
      // The figure on show is of the last address, and would be read as this one's.
      [this.figure, this.plot.hidden, this.note.hidden] = [null, true, false];
      this.removeAttribute("drawn");
      this.note.textContent = `The chart could not be loaded. ${error.message ?? ""}`;
    }
  };

  show(figure) {
    this.figure = figure;
    this.outdated = false;
    return this.draw();
  }

  draw = async () => {
    if (!this.figure || (this.outOfSight && this.figure.data.length)) return;
    const { data, layout } = themed({ data: this.figure.data, layout: { template: TEMPLATE, uirevision: "kept", ...this.figure.layout } });
    this.plot.hidden = !data.length;
    if (data.length) {
      await (await plotly()).react(this.plot, data, layout, CONFIG);
      this.plot.removeAllListeners("plotly_click");
      this.plot.on("plotly_click", ({ points }) => this.dispatchEvent(new CustomEvent("pick", { detail: points[0], bubbles: true })));
    }
    this.note.textContent = this.getAttribute("empty") ?? "Nothing to show yet.";
    this.note.hidden = this.toggleAttribute("drawn", data.length > 0);
  };
}

customElements.define("plot-chart", PlotChart);
