// <camera-tuner> saves a camera's settings, and plays recent video as the saved and the changed ones analyse it.
import { layerName } from "./live.js";
import { element, request, toast } from "./page.js";
import { unpack } from "./socket.js";

const STEP = 0.25; // seconds between a preview's pictures
const STAGES = {
  picture: "What is tracked, with the mask laid over it.",
  levelled: "The picture once changes of exposure and light have been evened out.",
  background: "The scene as it has been learned. Whatever shows here is no longer found.",
  difference: "How unlike the background each pixel is. Sensitivity sets how much is enough.",
  changed: "The pixels that differ enough, before shadows and specks are cleaned away.",
  mask: "What the tracker is given. Each object should be one white shape, with black around it.",
  long: "What differs from the long-term background: moving, left or taken.",
  short: "What differs from the short-term background: moving just now.",
  evidence: "How long something has been new and still. A left or taken object grows brighter.",
};
const pause = (seconds) => new Promise((resolve) => setTimeout(resolve, seconds * 1000));
const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
const json = async (url, method, body) => (await request(url, { method, body: body && JSON.stringify(body) })).json();

class CameraTuner extends HTMLElement {
  part = (selector) => this.querySelector(selector);
  get inputs() { return [...this.form.querySelectorAll("input")]; }
  get settings() { return Object.fromEntries(this.inputs.map((input) => [input.name, input.valueAsNumber])); }

  connectedCallback() {
    this.form = this.part("form");
    this.seen = Object.fromEntries(this.inputs.map((input) => [input.name, Number(input.defaultValue)]));
    this.moment = this.part("#moment");
    this.form.onsubmit = (event) => (event.preventDefault(), event.submitter.value === "save" ? this.save() : this.start());
    this.form.oninput = () => this.compare();
    this.form.addEventListener("invalid", ({ target }) => target.closest("details")?.setAttribute("open", ""), true);
    this.part("#usual").onclick = () => (this.inputs.forEach((input) => (input.value = input.dataset.usual)), this.compare());
    this.part("#play").onclick = () => this.setPlaying(!this.playing);
    this.moment.oninput = () => this.setPlaying(false);
    const source = this.part("#source");
    if (source) (source.onchange = () => (this.part("#start").hidden = !source.value))();
  }

  compare() {
    this.part("#stale").hidden = JSON.stringify(this.settings) === this.previewed;
  }

  /** Only what was changed here is saved, so a colleague's other changes stay. One to the same setting takes a second try. */
  async save() {
    const { seen } = this, url = this.getAttribute("settings");
    const changes = Object.entries(this.settings).filter(([name, value]) => value !== seen[name]);
    try {
      this.seen = await json(url, "PATCH", { ...Object.fromEntries(changes), seen });
      for (const input of this.inputs) input.value = this.seen[input.name];
      toast("The settings are saved.", "good");
    } catch (error) {
      const stored = error.status === 409 && await json(url).catch(() => null);
      if (stored) for (const [name] of changes) seen[name] = stored[name];
      toast(error.status === 409 ? `${error.message} Save again to overrule them.` : error.message);
    }
  }

  showOnly(id) {
    for (const name of ["idle", "working", "failure", "outcome"]) this.part(`#${name}`).hidden = name !== id;
  }

  async start() {
    const turn = (this.turn = Symbol()), isCurrent = () => turn === this.turn, { settings } = this;
    const where = { footage_id: this.part("#source").value || null, start_s: this.part("#start input").value || null };
    this.part("progress").removeAttribute("value");
    this.showOnly("working");
    this.part("#working").scrollIntoView({ block: "nearest" });
    try {
      const preview = await this.finished(await json(this.getAttribute("previews"), "POST", { settings, ...where }), isCurrent);
      if (!isCurrent()) return;
      this.previewed = JSON.stringify(settings);
      this.summarise(preview.outcomes);
      await this.play(preview, isCurrent);
    } catch (error) {
      if (!isCurrent()) return;
      this.part("#failure").textContent = error.message;
      this.showOnly("failure");
    }
  }

  async finished(preview, isCurrent) {
    while (preview.status === "working") {
      if (preview.progress) this.part("progress").value = preview.progress;
      await pause(0.4);
      if (!isCurrent()) return null;
      preview = await json(`/api/previews/${preview.id}`);
    }
    if (preview.error) throw new Error(preview.error);
    return preview;
  }

  summarise(outcomes) {
    for (const [side, { tracks, alarms, size, frame_ms }] of Object.entries(outcomes)) {
      const facts = [counted(tracks, "track"), counted(alarms.length, "alarm"), `${size.join(" × ")} pixels`, `${frame_ms.toFixed(1)} ms a frame`];
      this.part(`[data-side=${side}] figcaption`).textContent = facts.join(" · ");
    }
    Object.assign(this.moment, { max: outcomes.trial.times.at(-1), value: 0 });
    this.setPlaying(!matchMedia("(prefers-reduced-motion)").matches);
    this.compare();
    this.showOnly("outcome");
  }

  setPlaying(playing) {
    this.playing = playing;
    this.part("#play").textContent = playing ? "Pause" : "Play";
  }

  async play(preview, isCurrent) {
    for (let drawn; isCurrent(); ) {
      const t = this.moment.valueAsNumber, playing = this.playing && !document.hidden;
      await Promise.all([pause(playing ? STEP : 0.03), t === drawn || this.draw(preview, (drawn = t))]);
      if (playing && this.playing) this.moment.value = t + STEP > this.moment.max ? 0 : t + STEP;
    }
  }

  async draw({ id, outcomes }, t) {
    const [saved, trial] = await Promise.all(["saved", "trial"].map(async (side) => {
      const number = Math.max(outcomes[side].times.findLastIndex((time) => time < t + STEP), 0);
      return unpack(await (await request(`/api/previews/${id}/${side}/${number}`)).arrayBuffer());
    }));
    this.part("[data-side=saved] live-view").show(saved);
    this.part("[data-side=trial] live-view").show(trial);
    if (!this.part("#stages button")) this.offerStages(trial.pictures);
    for (const view of this.querySelectorAll("#stages live-view")) view.show(trial);
  }

  offerStages(pictures) {
    const layers = new Set([...Object.keys(STAGES), ...Object.keys(pictures)].filter((layer) => layer in pictures));
    for (const layer of layers) {
      const view = element("live-view", { className: "screen", ariaHidden: true });
      view.setAttribute("layer", layer);
      view.toggleAttribute("bare");
      this.part("#stages").append(element("button", { value: layer, onclick: () => this.chooseStage(layer) }, view, layerName(layer)));
    }
    this.chooseStage("picture");
  }

  chooseStage(layer) {
    for (const button of this.part("#stages").children) button.ariaPressed = button.value === layer;
    this.part("#about-stage").textContent = STAGES[layer] ?? "";
    for (const view of this.querySelectorAll(".sides live-view")) {
      view.setAttribute("layer", layer);
      view.toggleAttribute("tint", layer === "picture");
      view.draw();
    }
  }
}

customElements.define("camera-tuner", CameraTuner);
