// <digest-player> skips the video inside it over all but the stretches that its buttons name.
import "../player.js";

class DigestPlayer extends HTMLElement {
  connectedCallback() {
    this.buttons = [...this.querySelectorAll("[data-start]")];
    // A video's events do not bubble, and the video itself comes later.
    this.addEventListener("timeupdate", ({ target }) => this.skip(target), true);
    this.addEventListener("play", ({ target }) => {
      if (!this.stretchAt(target.currentTime)) target.currentTime = this.buttons[0].dataset.start;
    }, true);
    this.addEventListener("click", ({ target }) => {
      const start = target.closest("[data-start]")?.dataset.start, video = this.querySelector("video");
      if (!start || !video) return;
      video.currentTime = start;
      video.play();
    });
  }

  /** The one that is playing, or else the next. */
  stretchAt(t) {
    return this.buttons.find((button) => t < button.dataset.end);
  }

  skip(video) {
    const current = this.stretchAt(video.currentTime);
    video.playbackRate = this.querySelector("#speed").value;
    for (const button of this.buttons) button.ariaCurrent = button === current;
    if (video.paused || video.seeking) return;
    if (!current) video.pause();
    else if (video.currentTime < current.dataset.start - 0.1) video.currentTime = current.dataset.start;
  }
}

customElements.define("digest-player", DigestPlayer);
