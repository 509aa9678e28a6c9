// A journey's page: it plays each part in turn, with a dot on the plan, and sends an operator's verdicts.
import { trackColour } from "../overlay.js";
import { toast } from "../page.js";
import { embedded, sendJson } from "./drawing.js";
import { positionAt } from "./plan.js";

const { parts, paths, plan: described } = embedded("journey");
const player = document.querySelector("#player"), plan = document.querySelector("site-plan");
let playing;

async function play(part, from = part.start) {
  const own = (playing = { part, from, loading: true });
  for (const row of document.querySelectorAll("[data-part]")) row.ariaCurrent = row.dataset.part === String(part.id) || null;
  await htmx.ajax("GET", `/tracks/${part.id}/journey/part?t=${(from - part.start).toFixed(2)}`, player);
  own.loading = false;
}

/** The time on show: in the player, in a replayed path, or in an alarm's clip. */
function now() {
  const video = player.querySelector("video"), replay = player.querySelector("path-replay input");
  const shown = player.querySelector("track-player");
  if (shown) return shown.finished ? Infinity : playing.from + shown.time - shown.at;
  if (replay) return playing.part.start + replay.valueAsNumber;
  if (!video || video.readyState < 3 || video.seeking) return null;
  return video.ended ? Infinity : playing.from + video.currentTime;
}

function follow() {
  requestAnimationFrame(follow);
  const time = playing.loading || playing.over ? null : now(), { part } = playing;
  if (time === null) return;
  const ground = positionAt(paths[part.id] ?? [], time);
  if (ground) plan.dots([{ ground, colour: "#fff" }]);
  if (time < part.end - 0.2) return;
  const next = parts.find(({ end }) => end > part.end + 0.5);
  if (next) return play(next, Math.max(next.start, part.end));
  playing.over = true;
  player.querySelector("track-player")?.play(false);
}

async function judge({ judge: url, same, track, with: one }) {
  const track_ids = one ? [Number(one)] : parts.map(({ id }) => id).filter((id) => id !== Number(track));
  await sendJson(url, "POST", { track_ids, same: JSON.parse(same) });
  // The page stays with the journey, even if it was opened from the part that has just left it.
  if (same === "false" && location.pathname.startsWith(`/tracks/${track}/`)) location.replace(`/tracks/${track_ids[0]}/journey`);
  else location.reload();
}

document.addEventListener("click", ({ target, detail }) => {
  if (target.matches("[data-play]")) play(parts.find(({ id }) => String(id) === target.closest("[data-part]").dataset.part));
  // By the second click of a double click, another suggestion may have taken the first one's place.
  if (target.matches("[data-judge]") && detail < 2) judge(target.dataset).catch((error) => toast(error.message));
});

plan?.show(described);
plan?.layers.paths.append(...Object.values(paths).map((path, n) => plan.line(path, trackColour(n + 1))));
play(parts[0]);
follow();
