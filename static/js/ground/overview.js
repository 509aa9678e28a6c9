// The plan's page: its layers, and dots that move live or replay the period.
import "./period.js";
import { trackColour } from "../overlay.js";
import { request, siteTime, toast } from "../page.js";
import { centre } from "../polygon.js";
import { watch } from "../socket.js";
import { embedded, svg } from "./drawing.js";
import { positionAt } from "./plan.js";

const STRETCH = 300, TRAIL = 4; // seconds of paths that are fetched at a time, and that a dot draws behind it
const SAME_OBJECT = 2, STALE_MS = 2000; // metres between two cameras' live dots, and how long a frame is shown

function toGround({ matrix: m, min_w }, x, y) {
  const w = m[6] * x + m[7] * y + m[8];
  return w > min_w ? [(m[0] * x + m[1] * y + m[2]) / w, (m[3] * x + m[4] * y + m[5]) / w] : null;
}

function drawAlarms(plan, alarms) {
  plan.layers.alarms.replaceChildren(...alarms.map(({ id, reason, raised_at, ground }) => {
    const title = svg("title", {}, `${siteTime.format(new Date(raised_at))}: ${reason}`), size = Math.max(7000 / plan.clientWidth, 5);
    return svg("a", { href: `/alarms/${id}/` }, title, svg("path", { d: `M${plan.at(ground)}m0 ${-size}l${size} ${1.7 * size}h${-2 * size}z` }));
  }));
}

function drawMaps(plan, { heat, arrows }) {
  const most = Math.max(...arrows.map(({ tracks }) => tracks));
  plan.layers.heat.append(svg("image", { href: heat, width: 1000, height: plan.tall, preserveAspectRatio: "none" }));
  plan.layers.flow.append(...arrows.map(({ x, y, degrees, tracks }) => svg("path", {
    d: "M-9 4H9m-5-3.5l5 3.5-5 3.5", stroke: `hsl(${degrees + 180} 90% 70%)`,
    transform: `translate(${1000 * x} ${plan.tall * y}) rotate(${degrees}) scale(${0.4 + 0.7 * Math.sqrt(tracks / most)})`,
  })));
}

function liveDots(cameras, frames) {
  const dots = [];
  for (const camera of cameras) {
    const frame = frames.get(camera.id), others = [...dots];
    for (const { id, box: [left, top, width, height] } of performance.now() - frame?.at < STALE_MS ? frame.tracks : []) {
      const ground = toGround(camera, left + width / 2, top + height);
      const twin = ground && others.findIndex((dot) => Math.hypot(dot.ground[0] - ground[0], dot.ground[1] - ground[1]) < SAME_OBJECT);
      if (ground && twin < 0) dots.push({ ground, colour: trackColour(id) });
      else if (ground) others.splice(twin, 1);
    }
  }
  return dots;
}

function start(section) {
  const described = embedded("plan"), plan = section.querySelector("site-plan"), [first, last] = described.extent ?? [0, 0];
  const [live, play, slider, pace, clock] = ["#live", "#play", ".scrubber", "#pace", "#clock"].map((part) => section.querySelector(part));
  const cameras = described.cameras.filter(({ stale }) => !stale), frames = new Map(), stretches = new Map();
  let time = first, playing = false, watching = [], drawnAt;

  /** Null while they are on their way. */
  function pathsAt(moment) {
    const number = Math.floor(moment / STRETCH);
    if (!stretches.has(number)) {
      const [since, until] = [number, number + 1].map((edge) => new Date(edge * STRETCH * 1000).toISOString());
      stretches.set(number, null);
      if (stretches.size > 8) stretches.delete(stretches.keys().next().value);
      request(`${section.dataset.paths}?${new URLSearchParams({ since, until, demo: described.demo, limit: 10000 })}`)
        .then(async (reply) => stretches.set(number, (await reply.json()).items), (error) => (stretches.set(number, []), toast(error.message)));
    }
    return stretches.get(number);
  }

  function replay(seconds) {
    const paths = pathsAt(time);
    if (playing && paths) time = Math.min(time + seconds * pace.value, last);
    if (playing && time + 30 < last) pathsAt(time + 30);
    if (time >= last) setPlaying(false);
    const present = (paths ?? []).map((each) => ({ ...each, ground: positionAt(each.path, time) })).filter(({ ground }) => ground);
    const journeys = [...Map.groupBy(present, ({ journey }) => journey)];
    plan.dots(journeys.map(([id, parts]) => ({ ground: centre(parts.map(({ ground }) => ground)), colour: trackColour(id) })));
    plan.layers.paths.replaceChildren(...present.map(({ journey, path, ground }) => {
      const tail = positionAt(path, time - TRAIL), between = path.filter(([t]) => t > time - TRAIL && t < time);
      return plan.line([...(tail ? [[0, ...tail]] : []), ...between, [0, ...ground]], trackColour(journey));
    }));
    slider.value = time - first;
    clock.textContent = paths ? siteTime.format(time * 1000) : "Loading…";
  }

  function draw(at) {
    requestAnimationFrame(draw);
    if (at - drawnAt < 60) return;
    if (watching.length) {
      plan.dots(liveDots(cameras, frames));
      clock.textContent = [...frames.values()].some((frame) => at - frame.at < STALE_MS) ? "Now" : "No camera on the plan is live";
    } else if (described.extent) replay(Math.min((at - drawnAt) / 1000 || 0, 0.5));
    drawnAt = at;
  }

  function setPlaying(on) {
    play.textContent = (playing = on) ? "Pause" : "Play";
  }

  function setLive(on) {
    for (const stop of watching) stop();
    const show = ({ camera, active_tracks }) => frames.set(camera, { tracks: active_tracks, at: performance.now() });
    watching = on ? cameras.map(({ id }) => watch({ camera: id, show })) : [];
    live.ariaPressed = on;
    plan.dots([]);
    plan.layers.paths.replaceChildren();
    if (on) setPlaying(false);
  }

  function showLayers() {
    for (const box of section.querySelectorAll("#layers input")) plan.layers[box.value].style.display = box.checked ? "" : "none";
  }

  plan.show(described);
  drawMaps(plan, described);
  drawAlarms(plan, described.alarms);
  showLayers();
  slider.max = last - first;
  section.querySelector("#layers").onchange = showLayers;
  live.onclick = () => setLive(!watching.length);
  play.onclick = () => (setLive(false), (time = time >= last ? first : time), setPlaying(!playing));
  slider.oninput = () => (setLive(false), (time = first + slider.valueAsNumber));
  section.addEventListener("refresh", async () => {
    const asked = new URLSearchParams([...new FormData(document.querySelector("main form")), ["limit", 200]].filter(([, value]) => value));
    const reply = await request(`/api/plan/alarms?${asked}`).catch(() => null);
    if (reply) drawAlarms(plan, (await reply.json()).items);
  });
  if (described.live) setLive(true);
  else setPlaying(Boolean(described.extent) && !matchMedia("(prefers-reduced-motion)").matches);
  requestAnimationFrame(draw);
}

document.querySelectorAll("#overview").forEach(start);
