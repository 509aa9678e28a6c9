// <path-replay src="a track's address" seconds="2"> moves the track's box over the picture inside it.
import { drawMovers, fitted } from "../overlay.js";
import { request, toast } from "../page.js";
import { moverAt } from "../player.js";

class PathReplay extends HTMLElement {
  async connectedCallback() {
    [this.canvas, this.button, this.slider] = ["canvas", "button", "input"].map((tag) => this.querySelector(tag));
    this.t = Number(this.getAttribute("seconds"));
    this.button.onclick = () => this.play(!this.playing);
    this.slider.oninput = () => { this.play(false); this.t = this.slider.valueAsNumber; };
    try {
      this.track = await (await request(this.getAttribute("src"))).json();
    } catch (error) {
      return toast(error.message);
    }
    this.play(!matchMedia("(prefers-reduced-motion)").matches);
    requestAnimationFrame(this.draw);
  }

  play(playing) {
    this.playing = playing;
    this.button.textContent = playing ? "Pause" : "Play";
  }

  draw = (now) => {
    const end = this.track.points.at(-1)[0];
    if (this.playing) this.slider.value = this.t = this.t > end ? 0 : this.t + Math.min((now - (this.drawn ?? now)) / 1000, 0.2);
    this.drawn = now;
    drawMovers(fitted(this.canvas), [moverAt(this.track, Math.min(this.t, end))]);
    if (this.isConnected) requestAnimationFrame(this.draw);
  };
}

customElements.define("path-replay", PathReplay);
