// The one player of uploads and recordings. Its markup is in templates/player.html.
import { drawMovers, fitted } from "./overlay.js";
import { element, request, siteTime } from "./page.js";

const WINDOW = 60; // seconds of tracks that the server gives at a time
const TRAIL = 3, NEAR = 0.1, MAX_DRIFT = 0.4, LOAD_AHEAD = 9, USUAL_EXPORT = 60; // seconds
const MAX_FAILURES = 3; // unplayable pieces in a row that are passed over
const HAS_H264 = document.createElement("video").canPlayType('video/mp4; codecs="avc1.42E01E"');
const UNPLAYABLE = HAS_H264 ? "This video cannot be played." : "This browser cannot play H.264 video. On Linux, install FFmpeg and restart it.";
const KEYS = { ArrowLeft: -5, ArrowDown: -5, ArrowRight: 5, ArrowUp: 5 };

/** Where a track of [t, x, y, w, h] points is at a time, or null if it is out of view. */
export function moverAt({ id, label, points }, t) {
  const next = points.findIndex((point) => point[0] >= t);
  if (next < 0 || t < points[0][0] - 0.05) return null;
  const a = points[Math.max(next - 1, 0)], b = points[next], share = b[0] > a[0] ? (t - a[0]) / (b[0] - a[0]) : 0;
  const now = a.map((value, column) => value + (b[column] - value) * share), [, x, y, w, h] = now;
  const trail = [...points.slice(0, next).filter((point) => point[0] > t - TRAIL), now].map(([, x, y, , h]) => [x, y + h / 2]);
  return { id, label, box: [x - w / 2, y - h / 2, w, h], trail };
}

/**
 * <track-player> plays a camera's uploads and recordings from `at`, between `since` and `until`, with their tracks.
 * Times are Unix seconds, or with `footage` that file's seconds. The server names one piece of video at a time, and
 * the next is loaded while this one plays. It fires `time` as it goes, and `finished` at the end.
 */
class TrackPlayer extends HTMLElement {
  windows = new Map();
  failures = 0;

  connectedCallback() {
    [this.at, this.since, this.until] = ["at", "since", "until"].map((name) => Number(this.getAttribute(name)));
    const parts = [".screen", "canvas", ".empty", "button", "input", ".number", "select"];
    [this.screen, this.canvas, this.notice, this.button, this.slider, this.clock, this.speed] = parts.map((it) => this.querySelector(it));
    this.follows = this.hasAttribute("follows");
    this.playing = this.hasAttribute("autoplay");
    Object.assign(this.slider, { min: 0, max: this.until - this.since });
    this.button.onclick = () => this.toggle();
    if (!this.follows) this.screen.onclick = () => this.toggle();
    this.speed.onchange = () => this.apply();
    this.slider.oninput = () => this.scrub(this.since + this.slider.valueAsNumber);
    this.slider.onchange = () => (this.time = this.since + this.slider.valueAsNumber);
    this.slider.onkeydown = (event) => KEYS[event.key] && (event.preventDefault(), (this.time += KEYS[event.key]));
    this.addEventListener("refresh", () => this.reloadTracks());
    this.apply();
    this.time = this.at;
    this.draw();
  }

  get time() {
    return this.piece ? this.piece.zero + this.piece.video.currentTime : this.asked;
  }

  set time(time) {
    [this.scrubbed, this.finished] = [null, false];
    time = Math.min(Math.max(time, this.since), this.until);
    if (this.holds(time)) this.piece.video.currentTime = time - this.piece.zero;
    else this.open(time);
  }

  holds(time) {
    return this.piece && time >= this.piece.zero && time < this.piece.end;
  }

  /** While the slider is dragged, no other piece is asked for. */
  scrub(time) {
    if (this.holds(time)) this.time = time;
    this.scrubbed = time;
  }

  toggle() {
    if (!this.playing && (this.finished || this.time > this.until - NEAR)) this.time = this.at < this.until - NEAR ? this.at : this.since;
    this.play(!this.playing);
  }

  play(playing = true) {
    this.playing = playing;
    this.apply();
    this.fire("time");
  }

  apply() {
    this.button.textContent = this.playing ? "Pause" : "Play";
    const video = this.piece?.video;
    if (!video) return;
    video.playbackRate = this.speed.value;
    if (!this.playing) video.pause();
    else if (!video.ended) video.play().catch(() => {});
  }

  /** Keeps in step with another player that began at the same moment. */
  follow(leader) {
    const time = this.at + leader.time - leader.at, { piece } = this;
    if (this.loading) return;
    const isEarly = piece && time < piece.zero - NEAR;
    if (time < this.asked - MAX_DRIFT && !this.holds(time) || time > piece?.end + MAX_DRIFT) return this.open(time);
    if (!piece) return;
    this.say(isEarly ? "No video yet" : "");
    if (this.holds(time) && Math.abs(this.time - time) > MAX_DRIFT && !piece.video.seeking) this.time = time;
    [this.speed.value, this.playing] = [leader.speed.value, leader.playing && !leader.loading && !isEarly];
    this.apply();
  }

  /** The first piece from a time on, once its video shows that time. It has no video if there is none. */
  async fetchPiece(time) {
    const piece = await this.ask("piece", time).catch((error) => ({ error: error.message }));
    if (!piece.src) return piece;
    const video = element("video", { muted: true, playsInline: true, preload: "auto", ariaLabel: "The camera's video", src: piece.src });
    video.currentTime = piece.start - piece.zero;
    await new Promise((settled) => (video.onloadeddata = video.onerror = settled));
    return { ...piece, video };
  }

  async open(time, coming = this.fetchPiece(time)) {
    const own = (this.loading = {}), slow = setTimeout(() => own === this.loading && this.say("Getting the video ready…"), 400);
    this.piece?.video.pause();
    [this.piece, this.asked, this.finished] = [null, time, false];
    const piece = await coming;
    clearTimeout(slow);
    if (own !== this.loading || !this.isConnected) return;
    if (piece.waiting) {
      this.say("Getting the video ready…");
      return setTimeout(() => own === this.loading && this.isConnected && this.open(time), 1000);
    }
    this.loading = null;
    if (piece.video?.error && this.failures++ < MAX_FAILURES) return this.open(piece.end);
    if (piece.video && !piece.video.error) return this.show(piece);
    this.say(piece.error || (this.failures ? UNPLAYABLE : this.querySelector("video") && !this.follows ? "" : "No video of this moment is kept."));
    this.finish();
  }

  show(piece) {
    const { video } = piece, isShown = () => this.piece === piece;
    let next;
    [this.piece, this.failures] = [piece, 0];
    this.querySelector("video")?.remove();
    this.screen.prepend(video);
    this.say("");
    video.onplay = () => isShown() && !video.paused && !this.playing && this.play();
    video.ontimeupdate = () => {
      if (!isShown()) return;
      if (this.time >= this.until && this.playing && piece.end > this.until + NEAR) return this.finish();
      if (piece.end - this.time < LOAD_AHEAD * video.playbackRate && this.playing) next ??= this.fetchPiece(piece.end);
      this.fire("time");
    };
    video.onended = () => isShown() && this.open(piece.end, next?.then((it) => (it.video ? it : this.fetchPiece(piece.end))));
    // Its file has expired, or a new privacy zone has closed it. The same fault again would loop, so it skips a little.
    video.onerror = () => isShown() && this.open(this.time + 1);
    this.apply();
    this.fire("time");
  }

  finish() {
    this.finished = true;
    this.play(false);
    this.fire("finished");
  }

  say(text) {
    Object.assign(this.notice, { textContent: text, hidden: !text });
  }

  fire(name) {
    this.dispatchEvent(new Event(name, { bubbles: true }));
  }

  async ask(what, at) {
    const query = new URLSearchParams({ at, until: this.until, footage: this.getAttribute("footage") });
    return (await request(`${this.getAttribute("src")}${what}?${query}`)).json();
  }

  /** An analysis has stored more tracks. Those on show stay until the new ones have come. */
  reloadTracks() {
    const start = Math.floor(this.time / WINDOW) * WINDOW;
    this.windows = new Map([[start, this.tracksAt(start)]]);
    this.loadTracks(start);
  }

  loadTracks(start) {
    this.ask("boxes", start).then(
      ({ tracks }) => { this.windows.set(start, tracks); this.drawn = null; },
      () => setTimeout(() => this.windows.delete(start), 3000),
    );
  }

  tracksAt(t) {
    const start = Math.floor(t / WINDOW) * WINDOW;
    if (!this.windows.has(start)) {
      this.windows.set(start, []);
      this.loadTracks(start);
    }
    return this.windows.get(start);
  }

  draw = () => {
    if (!this.isConnected) return;
    const t = this.time, view = `${t} ${this.clientWidth} ${this.scrubbed} ${Boolean(this.piece)}`;
    if (view !== this.drawn) {
      this.drawn = view;
      const only = Number(this.getAttribute("track"));
      const tracks = this.tracksAt(t).flatMap((track) => (!only ? [track] : track.row === only ? [{ ...track, label: "This track" }] : []));
      const inView = this.piece ? tracks.map((track) => moverAt(track, t)).filter(Boolean) : [];
      drawMovers(fitted(this.canvas), inView);
      this.dataset.inView = inView.length;
      this.tracksAt(Math.min(t + 5, this.until));
      this.showTime(this.scrubbed ?? t);
    }
    requestAnimationFrame(this.draw);
  };

  showTime(t) {
    const footage = this.getAttribute("footage"), zero = this.getAttribute("zero"), track = this.getAttribute("track");
    const clock = footage && !zero ? new Date(1000 * Math.max(t, 0)).toISOString().slice(11, 19) : siteTime.format(1000 * (Number(zero) + t));
    this.slider.value = t - this.since;
    this.slider.ariaValueText = this.clock.textContent = clock;
    const start = Math.floor(track ? this.since : t), duration_s = Math.ceil(Math.min(this.until - start, track ? Infinity : USUAL_EXPORT)) || 1;
    const from = footage ? { footage_id: footage, start_s: start } : { since: new Date(1000 * start).toISOString() };
    const link = this.querySelector("a");
    if (link) link.search = new URLSearchParams({ ...from, duration_s, track_ids: track });
  }
}

customElements.define("track-player", TrackPlayer);
