"""Refit the weights of the score for left, taken and parked objects.

    python -m benchmarks.static_fit DATA_FOLDER PLANTED_FOLDER

Runs the stage alone, with no tracks, on real, planted and generated clips, and rewrites `weights.py`. Footage
that is paused, or starts paused, adds people and vehicles that stand, and the ghosts of those that go.
"""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple
from unittest.mock import patch

import av
import click
import numpy as np
from scipy.optimize import minimize

from analytics.core.arrays import Array, Image
from analytics.video.files import VideoFile
from analytics.video.frame import Frame
from analytics.video.pixels import fit, to_encodable
from analytics.vision.background.foreground import WARMUP_SECONDS, analysis_size
from analytics.vision.detection.detector import Detector
from analytics.vision.records import AlarmRecord, Kind
from analytics.vision.stationary import StationaryObjects, weights
from analytics.vision.stationary.cues import Cues
from analytics.vision.stationary.objects import StationaryObject
from analytics.vision.stationary.parameters import TICK
from analytics.vision.stationary.regions import box_iou
from analytics.vision.stationary.score import direction_cues, oriented
from benchmarks.static import NOTHING, SET_ASIDE, SETTINGS, VARIANTS, Labels, varied_labels
from tests.vision.stationary.stories import STORIES

ROADS = ("avenue", "highway", "highwayi", "junction", "kerb", "traffic")
PAUSED_FOR = round(10 / TICK)
# Whether a cue counts for or against an object and a vehicle, and about how much. 0 may do either.
SIGNS = {
    "outline": (1, 1), "stands_out": (1, 1), "contrast": (1, 1), "sharp": (1, 1), "opaque": (1, 1),
    "bright": (-1, 0), "see_through": (-1, -1), "surrounded": (-1, -1), "continues_above": (-1, -1),
    "upright": (-1, -1), "flat": (-1, 0), "ragged": (-1, -1), "cut_off": (-1, -1), "trimmed": (-1, -1),
    "small": (-1, -1), "stir": (-1, -1), "flood": (-1, -1), "person": (-2, -2), "vehicle": (-2, 2),
    "small_for_row": (1, -1), "carrier_taller": (1, -1), "carrier_larger": (1, -1), "carrier_huge": (-1, -1),
    "arrived": (1, 1), "departed": (1, -1), "went": (-1, -1), "went_unvisited": (-1, -1),
    "went_unknown": (-1, -1), "bias": (0, 0),
}  # fmt: skip
PRIOR, RIDGE = 2.5, 0.1  # Weights are drawn to this size: the examples are few, and planted ones too crisp.
UNSCORED = (
    "a thing moved aside",
    "an owner who paces",
    "an owner who returns",
)  # objects, that raise no alarm
NEITHER, OBJECT, VEHICLE = range(3)


class Clip(NamedTuple):
    name: str
    scene: str
    frames: Callable[[], Iterable[Frame]]  # one for each tick
    labels: Labels
    weight: float = 1


@dataclass
class Example:
    clip: str
    scene: str
    t: float
    box: list[float]
    cues: Cues
    classes: tuple[int, ...]  # that it may be of
    came: bool | None
    weight: float


@dataclass
class Run:
    alarms: dict[int, AlarmRecord] = field(default_factory=dict)
    examples: list[Example] = field(default_factory=list)


def decode(path: Path) -> Sequence[Image]:
    """A picture for each tick, in I420."""
    pictures: list[Image] = []
    with VideoFile(path, needed_rate=1 / TICK) as video:
        width, height = fit(video.size, 768)
        for frame in video.frames():
            while len(pictures) * TICK <= frame.t + 0.02:
                pictures.append(to_encodable(frame.source, (width // 2 * 2, height // 2 * 2)).to_ndarray())
    return pictures


def played(pictures: Sequence[Image], order: Iterable[int], variant: str = "as it is") -> Iterator[Frame]:
    for tick, index in enumerate(order):
        source = av.VideoFrame.from_ndarray(np.asarray(pictures[index]), "yuv420p")
        yield VARIANTS[variant].frame(Frame(tick, tick * TICK, (source.width, source.height), source))


def recorded(path: Path, scene: str, variants: Iterable[str]) -> Iterator[Clip]:
    pictures, events = decode(path), path.with_name("events.json")
    labels = json.loads(events.read_text()) if events.exists() else NOTHING
    with VideoFile(path) as video:
        size = video.size
    for variant in variants:

        def frames(variant: str = variant) -> Iterator[Frame]:
            return played(pictures, range(len(pictures)), variant)

        yield Clip(f"{path.parent.name} {variant}", scene, frames, varied_labels(labels, variant, size))


def paused(path: Path) -> Iterator[Clip]:
    pictures, scene = decode(path), path.parent.name
    for stop in np.linspace(0, len(pictures), min(len(pictures) // 20, 5) + 2).astype(int)[1:-1].tolist():
        stands = [*[max(stop - 28, 0)] * 8, *range(max(stop - 28, 0), stop), *[stop] * PAUSED_FOR]
        leaves = [*[stop] * PAUSED_FOR, *range(stop, min(stop + PAUSED_FOR, len(pictures)))]
        for name, order in (("stands", stands), ("leaves", leaves)):
            yield Clip(
                f"{scene} {name} {stop}", scene, lambda order=order: played(pictures, order), NOTHING, 0.5
            )


def generated() -> Iterator[Clip]:
    for name, make in STORIES.items():
        story = make()
        events = [
            {"kind": alarm.kind, "alone_s": alarm.alone, "end_s": alarm.gone, "box": story.box(alarm)}
            for alarm in story.alarms
        ]
        times = np.arange(0, story.scene.seconds, TICK).tolist()
        labels = NOTHING | {"events": events}
        yield Clip(name, "generated", lambda story=story, times=times: story.scene.frames(times), labels)


def clips(data: Path, planted: Path, set_aside: bool = False) -> Iterator[Clip]:
    for path in sorted(planted.glob("*/events.json")):
        if ((scene := path.parent.name.rsplit("_", 1)[0]) in SET_ASIDE) == set_aside:
            yield from recorded(path.with_name("video.mp4"), scene, ["as it is"])
    for path in sorted(data.glob("*/*/video.*")):
        scene, static = path.parent.name, path.parent.parent.name == "static"
        if (scene in SET_ASIDE) == set_aside and scene != "mot16_09":
            yield from recorded(path, scene.split("_")[0], VARIANTS if static else ["as it is"])
            yield from () if static else paused(path)
    yield from () if set_aside else generated()


def run(clip: Clip, detector: Detector | None) -> Run:
    result, frames = Run(), list(clip.frames())
    size = analysis_size(frames[0].size, SETTINGS)
    warmup = [frame for frame in frames if frame.t < WARMUP_SECONDS]
    stage = StationaryObjects(SETTINGS, (), [it.yuv(size) for it in warmup], [it.t for it in warmup])
    examples: dict[StationaryObject, list[Example]] = {}
    with patch("analytics.vision.stationary.stage.yuv_to_jpeg"), patch.object(Frame, "jpeg"):
        for frame in frames:
            source = frame if frame.t >= WARMUP_SECONDS else None
            for alarm in stage.update(frame.t, frame.yuv(size), source, list, detector=detector):
                result.alarms[alarm.id] = alarm
            for it in stage.scene.objects:
                if it.measured == frame.t and it.fixed and it.clock > 3 and not it.company:
                    examples.setdefault(it, []).extend(_example(clip, frame.t, stage.box(it), it))
    result.examples = [some[-1] for some in examples.values() if some]
    return result


def _example(clip: Clip, t: float, box: Any, it: StationaryObject) -> Iterator[Example]:
    """None for what may be part of an event. Its object together with its owner is not one."""
    cues, classes, came, weight = it.cues(), (NEITHER,), None, clip.weight * min(it.clock / 8, 1)
    if clip.scene in (*ROADS, "generated"):
        classes = (
            (VEHICLE,)
            if cues.get("vehicle_now", 0) > 0.3 and cues["came_outline"] > 0
            else (NEITHER, VEHICLE)
        )
    stops = [
        stop | {"kind": Kind.PARKED, "alone_s": stop["since_s"]} for stop in clip.labels.get("stops", ())
    ]
    overlap, event = max(
        ((box_iou(box, event["box"]), event) for event in clip.labels["events"] + stops),
        key=lambda pair: pair[0],
        default=(0, {}),
    )
    if overlap > 0.4 and event["alone_s"] + 2 < t < (event["end_s"] or np.inf):
        classes, came = (VEHICLE if event["kind"] == Kind.PARKED else OBJECT,), event["kind"] != Kind.REMOVED
        weight = 1 if clip.labels.get("labels") == "generated" else 1.5
    elif (overlap and np.prod(box[2:]) < 1.8 * np.prod(event["box"][2:])) or clip.name in UNSCORED:
        return
    yield Example(clip.name, clip.scene, t, list(box), cues, classes, came, weight)


def undetected(cues: Cues) -> Cues:
    return {name: value for name, value in cues.items() if not name.endswith(("_now", "_before"))}


def regression(rows: list[list[float]], allowed: Array, weight: Array, signs: Array) -> Array:
    """Multinomial, with the first class as the reference. An example may be of any class that it allows."""
    x = np.array(rows)

    def loss(flat: Array) -> tuple[float, Array]:
        odds = np.column_stack([np.ones(len(x)), np.exp(x @ flat.reshape(signs.shape))])
        total, right = odds.sum(axis=1), (odds * allowed).sum(axis=1)
        slope = x.T @ ((odds / total[:, None] - odds * allowed / right[:, None])[:, 1:] * weight[:, None])
        off = flat - PRIOR * signs.ravel()
        ridge = RIDGE * np.abs(signs).clip(0.05, 1).ravel() * off
        return float(weight @ np.log(total / right) + ridge @ off), slope.ravel() + 2 * ridge

    bounds = [(0 if sign > 0 else -20, 0 if sign < 0 else 20) for sign in signs.ravel()]
    return np.asarray(minimize(loss, np.zeros(signs.size), jac=True, bounds=bounds).x.reshape(signs.shape))


def refit(examples: list[Example]) -> None:
    """Every example counts twice, with and without the detector's cues."""
    pairs = [(it, cues) for it in examples for cues in (it.cues, undetected(it.cues))]
    known = [(it.came, direction_cues(cues)) for it, cues in pairs if it.came is not None]
    allowed = np.array([(not came, came) for came, _ in known])
    fitted = regression(
        [list(cues.values()) for _, cues in known], allowed, np.ones(len(known)), np.ones((3, 1))
    )
    weights.DIRECTION = dict(zip(known[0][1], fitted[:, 0].round(2).tolist(), strict=True))

    rows = [[oriented(cues)[name] for name in SIGNS] for _, cues in pairs]
    allowed = np.array([[each in it.classes for each in range(3)] for it, _ in pairs])
    weight = np.array([it.weight / 2 for it, _ in pairs])
    fitted = regression(rows, allowed, weight, np.array(list(SIGNS.values())))
    table = np.column_stack([fitted, np.array(rows)[allowed[:, OBJECT]].mean(axis=0)])
    weights.SCORE = dict(zip(SIGNS, map(tuple, table.round(2).tolist()), strict=True))


def write_weights() -> None:
    def table(name: str, rows: dict[str, Any]) -> str:
        return "".join([f"{name} = {{\n", *(f'    "{cue}": {row},\n' for cue, row in rows.items()), "}\n"])

    Path(weights.__file__).write_text(
        '"""Fitted weights, as written by `python -m benchmarks.static_fit`."""\n\n'
        "# For the log-odds that it came rather than went.\n" + table("DIRECTION", weights.DIRECTION)
        + "# For the log-odds of an object and of a vehicle, and the cue's mean for an object.\n"
        + table("SCORE", weights.SCORE)
    )  # fmt: skip


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("planted", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(data: Path, planted: Path) -> None:
    detector = Detector(data / "models" / "yolox_nano.onnx")
    examples = [example for clip in clips(data, planted) for example in run(clip, detector).examples]
    refit(examples)
    write_weights()
    print(f"Fitted to {len(examples)} examples from {len({it.scene for it in examples})} scenes.")


if __name__ == "__main__":
    main()
