// <digest-player> makes the player inside it skip all but the stretches that its buttons name.
import "../player.js";

class DigestPlayer extends HTMLElement {
  connectedCallback() {
    this.buttons = [...this.querySelectorAll("[data-start]")];
    this.player = this.querySelector("track-player");
    this.addEventListener("time", () => this.skip());
    this.addEventListener("click", ({ target }) => {
      const start = target.closest("[data-start]")?.dataset.start;
      if (!start) return;
      this.player.time = Number(start);
      this.player.play();
    });
  }

  /** The one that is playing, or else the next. */
  stretchAt(t) {
    return this.buttons.find((button) => t < button.dataset.end);
  }

  skip() {
    const { player } = this, current = this.stretchAt(player.time);
    for (const button of this.buttons) button.ariaCurrent = button === current;
    if (player.playing && player.time < current?.dataset.start - 0.1) player.time = Number(current.dataset.start);
  }
}

customElements.define("digest-player", DigestPlayer);
