"""Left and taken objects, beside the paper's method alone: python -m benchmarks.static DATA_FOLDER

Scores each static/NAME/{video.mp4,events.json} in the folder, and its quiet clips, with a wait of 10 s.
"""

import json
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from unittest.mock import patch

import click
import cv2
import numpy as np

from analytics.core.arrays import Array, Image
from analytics.video.files import VideoFile
from analytics.vision.background.foreground import WARMUP_SECONDS, analysis_size
from analytics.vision.background.warmup import median
from analytics.vision.pipeline import Pipeline
from analytics.vision.report import Report
from analytics.vision.settings import Settings
from analytics.vision.stationary import StaticObjects
from analytics.vision.stationary.changes import SMALLEST
from analytics.vision.stationary.dual import DualForeground
from analytics.vision.stationary.regions import Patch, patches, solid
from analytics.vision.stationary.stage import shrink

SETTINGS = Settings(static_after=10)
QUIET = ("tracks/pets09", "masks/office", "masks/highway", "masks/canoe", "masks/illumination")
PAPER_RATE = 5  # frames a second

Alarm = dict[str, Any]  # as in alarms.json


@dataclass
class Score:
    found: int
    false: int


def surveil(path: Path) -> tuple[list[Alarm], float]:
    """What `surveil analyze` raises, and the CPU time of this stage over that of all the rest."""
    update, spent = StaticObjects.update, [0.0]

    def timed(*arguments: Any) -> Any:
        start = time.thread_time()
        incidents = update(*arguments)
        spent[0] += time.thread_time() - start
        return incidents

    start = time.process_time()
    with (
        VideoFile(path, needed_rate=SETTINGS.analysis_rate) as video,
        patch.object(StaticObjects, "update", timed),
    ):
        report = Report(video)
        for record in report.analyse(Pipeline(SETTINGS), lambda share: None):
            report.add(record)
    return list(report.alarms.values()), spent[0] / (time.process_time() - start - spent[0])


def paper(path: Path) -> list[Alarm]:
    """An alarm for each connected region of full evidence, until its evidence has gone. It knows no kinds."""
    with VideoFile(path) as video:
        scale, samples = np.tile(video.size, 2), list(_sampled(video))
    dual = DualForeground(
        median([picture for t, picture in samples if t < WARMUP_SECONDS]), SETTINGS.static_after
    )
    nowhere = np.zeros(dual.evidence.shape, bool)
    alarms: list[Alarm] = []
    lasting: list[tuple[Patch, Alarm]] = []
    for t, picture in samples:
        dual.update(picture, picture, 1 / PAPER_RATE, nowhere)
        for region, alarm in lasting:
            alarm["cleared_s"] = t if region.share(dual.evidence > 0) < 0.25 else None
        lasting = [(region, alarm) for region, alarm in lasting if alarm["cleared_s"] is None]
        for region in patches(solid(dual.evidence >= SETTINGS.static_after), SMALLEST):
            known = next((alarm for old, alarm in lasting if old.overlap(region)), None)
            if not known:
                known = {"kind": None, "raised_s": t, "cleared_s": None}
                alarms.append(known)
                lasting.append((region, known))
            if t < known["raised_s"] + 2:  # A region's pixels do not all fill up at once.
                known["box"] = (scale * region.box(nowhere.shape)).tolist()
    return alarms


def _sampled(video: VideoFile) -> Iterator[tuple[float, Image]]:
    due = 0.0
    for frame in video.frames():
        if frame.t >= due:
            due += 1 / PAPER_RATE
            yield frame.t, shrink(frame.yuv(analysis_size(video.size, SETTINGS)))


def overlap(a: Array, b: Array) -> float:
    shared = np.prod(np.maximum(np.minimum(a[:2] + a[2:], b[:2] + b[2:]) - np.maximum(a[:2], b[:2]), 0))
    return float(shared / (np.prod(a[2:]) + np.prod(b[2:]) - shared))


def finds(alarm: Alarm, event: dict[str, Any]) -> bool:
    end, cleared = event["end_s"], alarm["cleared_s"]
    return (
        alarm["kind"] in (event["kind"], None)
        and overlap(np.array(alarm["box"]), np.array(event["box"])) >= 0.3
        and -3 <= alarm["raised_s"] - event["alone_s"] <= 15
        and (end is None or (cleared is not None and abs(cleared - end) <= 5))
    )


def score(alarms: list[Alarm], labels: dict[str, Any]) -> Score:
    rest = [alarm for alarm in alarms if alarm["kind"] in (*labels["kinds"], None)]
    count = len(rest)
    for event in labels["events"]:
        if match := next((alarm for alarm in rest if finds(alarm, event)), None):
            rest.remove(match)
    return Score(count - len(rest), sum(_watched(alarm["box"], labels["watch"]) for alarm in rest))


def _watched(box: list[float], polygon: list[list[float]] | None) -> bool:
    centre = box[0] + box[2] / 2, box[1] + box[3] / 2
    return not polygon or cv2.pointPolygonTest(np.array(polygon, np.float32), centre, False) >= 0


def clips(data: Path) -> Iterator[tuple[Path, dict[str, Any]]]:
    for path in sorted(data.glob("static/*/events.json")):
        yield path.with_name("video.mp4"), json.loads(path.read_text())
    for path in (data / name / "video.mp4" for name in QUIET):
        if path.exists():
            yield path, {"kinds": ["abandoned", "removed"], "watch": None, "events": []}


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(data: Path) -> None:
    if first := next(clips(data), None):
        surveil(first[0])  # compiles the kernels
    print("| Clip | Events | Found | False alarms | Paper alone: found | false alarms | Time added |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    totals = np.zeros(5, int)
    for path, labels in clips(data):
        alarms, added = surveil(path)
        ours, theirs = score(alarms, labels), score(paper(path), labels)
        counts = (len(labels["events"]), ours.found, ours.false, theirs.found, theirs.false)
        totals += counts
        print(f"| {path.parent.name} | {' | '.join(map(str, counts))} | {added:.0%} |")
    print(f"| **all** | {' | '.join(map(str, totals))} | |")
    for path in sorted(data.glob("speed/*.mp4")):
        print(f"\nOn {path.name} this stage adds {surveil(path)[1]:.0%} to the CPU time of the analysis.")
    print(
        "\nThe events are model-labelled. One is found by an alarm of its kind with IoU 0.3, raised from 3 s "
        "before it is alone to 15 s after, and cleared within 5 s of its end. The paper's alarms have no "
        "kind, so they count for any."
    )


if __name__ == "__main__":
    main()
