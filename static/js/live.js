// <live-view camera="1"> draws a camera's frames as they are analysed; <live-layers> offers each stage.
import { drawMovers, fitted } from "./overlay.js";
import { element, siteTime } from "./page.js";
import { watch } from "./socket.js";

const LAYER_NAMES = {
  picture: "Picture and tracks", mask: "Mask", background: "Learned background",
  long: "Long-term foreground", short: "Short-term foreground", evidence: "Evidence",
};

export const layerName = (layer) => LAYER_NAMES[layer] ?? layer[0].toUpperCase() + layer.slice(1).replaceAll("_", " ");

/** Without a `camera` attribute, a viewer shows only what it is given. */
class Viewer extends HTMLElement {
  connectedCallback() {
    this.camera = Number(this.getAttribute("camera"));
    if (this.camera) this.stop = watch(this);
  }

  disconnectedCallback() { this.stop?.(); }
}

/** Attributes: `layer` (picture by default), `tint` to lay the mask over it, `bare` for no tracks or time. */
class LiveView extends Viewer {
  get inspects() { return this.clientWidth > 700; } // at that size the analysed picture is a blur

  show(frame) {
    if (!this.canvas) {
      this.canvas = element("canvas", { role: "img", ariaLabel: "Live analysis" });
      this.caption = element("span", { className: "caption" });
      this.replaceChildren(this.canvas, this.caption);
    }
    this.frame = frame;
    this.draw();
    this.dataset.frames = Number(this.dataset.frames ?? 0) + 1;
    this.dispatchEvent(new CustomEvent("frame", { detail: frame, bubbles: true }));
  }

  draw() {
    const { pictures, active_tracks, time, seconds } = this.frame;
    this.style.setProperty("--aspect", pictures.picture.width / pictures.picture.height);
    const context = fitted(this.canvas), { width, height } = this.canvas;
    if (this.hasAttribute("tint")) tint(context, pictures.mask);
    context.drawImage(pictures[this.getAttribute("layer")] ?? pictures.picture, 0, 0, width, height);
    context.globalCompositeOperation = "source-over";
    if (this.hasAttribute("bare")) return;
    drawMovers(context, active_tracks);
    this.caption.textContent = time ? siteTime.format(time * 1000) : new Date(seconds * 1000).toISOString().slice(11, 19);
  }
}

function tint(context, mask) {
  const { width, height } = context.canvas;
  context.drawImage(mask, 0, 0, width, height);
  Object.assign(context, { globalCompositeOperation: "multiply", fillStyle: "#0b8f7d" });
  context.fillRect(0, 0, width, height);
  context.globalCompositeOperation = "screen";
}

/** One button for each layer, which shows it in the <live-view> before its <details>. */
class LiveLayers extends Viewer {
  inspects = true;

  /** The layers cost the server time, so they are asked for only while their <details> is open. */
  connectedCallback() {
    const details = this.closest("details");
    details.ontoggle = () => {
      this.stop?.();
      if (details.open) super.connectedCallback();
      else this.firstElementChild?.click();
    };
    details.ontoggle();
  }

  show(frame) {
    for (const layer of Object.keys(frame.pictures)) if (!this.querySelector(`[layer="${layer}"]`)) this.add(layer, frame);
  }

  add(layer, frame) {
    const view = element("live-view", { className: "screen" });
    for (const [name, value] of Object.entries({ camera: this.camera, layer, bare: "" })) view.setAttribute(name, value);
    const button = element("button", { ariaPressed: layer === "picture", onclick: () => this.choose(button, layer) }, view, layerName(layer));
    this.append(button);
    view.show(frame);
  }

  choose(chosen, layer) {
    for (const button of this.children) button.ariaPressed = button === chosen;
    const view = this.closest("details").previousElementSibling.querySelector("live-view");
    view.setAttribute("layer", layer);
    view.draw();
  }
}

customElements.define("live-view", LiveView);
customElements.define("live-layers", LiveLayers);
