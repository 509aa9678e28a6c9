"""How well objects are followed and labelled: python -m benchmarks.tracks DATA_FOLDER

Scores each tracks/NAME/{video.mp4,gt.txt} in the folder with default settings, also mirrored, cropped and
rescaled, with the folder's models/yolox_nano.onnx and without.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import av
import click
import numpy as np

from analytics.core.arrays import Array
from analytics.simulation import Scene
from analytics.video.files import VideoFile
from analytics.video.frame import Frame
from analytics.vision import exchange
from analytics.vision.detection.detector import Detector
from analytics.vision.pipeline import Pipeline
from analytics.vision.records import Label, Track
from analytics.vision.settings import Settings
from analytics.vision.tracking.tracker import DEFAULTS
from benchmarks import mot

SITE_SECONDS = 600
WORTH_COPYING = 0.3  # a MOTA below this is a failure on any copy
SPENT = 9e5  # the detector's savings, as a lasting crowd leaves them
MARGIN = 0.08  # that is cropped from each side
# As FFmpeg's filters.
COPIES = {
    "as recorded": None,
    "mirrored": ("hflip", ""),
    "cropped": ("crop", f"iw*{1 - 2 * MARGIN}:ih*{1 - 2 * MARGIN}"),
    "rescaled": ("scale", "trunc(iw*0.35)*2:trunc(ih*0.35)*2"),
}


class Result(NamedTuple):
    score: mot.Score
    tracks: int
    labelled: float  # the share of the tracks on people that are labelled so


def truth_rows(scene: Scene) -> Array:
    """A generated scene's truth, as MOTChallenge rows."""
    actors = {actor: number for number, actor in enumerate(scene.actors, start=1)}
    return np.array(
        [
            (frame, actors[actor], *np.multiply(box, scene.size * 2), 1)
            for frame, t in enumerate(scene.times(), start=1)
            for actor, box in scene.boxes(t).items()
        ]
    )


def follow(frames: Iterable[Frame], detector: Detector | None) -> list[Track]:
    pipeline = Pipeline(Settings(), detector=detector)
    found = {it.id: it for frame in frames for it in pipeline.push(frame) if isinstance(it, Track)}
    return list((found | {it.id: it for it in pipeline.flush() if isinstance(it, Track)}).values())


def copied(video: VideoFile, copy: str) -> Iterator[Frame]:
    graph = av.filter.Graph()
    for frame in video.frames():
        if not (change := COPIES[copy]):
            yield frame
            continue
        if not graph.configured:
            source = frame.source
            entry = graph.add_buffer(
                None, source.width, source.height, source.format, time_base=source.time_base
            )
            graph.link_nodes(entry, graph.add(*change), graph.add("buffersink")).configure()
        graph.vpush(frame.source)
        source = graph.vpull()
        yield replace(frame, source=source, size=(source.width, source.height))


def copied_truth(truth: Array, size: tuple[int, int], copy: str) -> Array:
    """In the pixels of the original's size. Whoever is cropped to less than half counts neither way."""
    truth = truth.copy()
    if copy == "mirrored":
        truth[:, 2] = size[0] - truth[:, 2] - truth[:, 4]
    elif copy == "cropped":
        corners = np.column_stack([truth[:, 2:4], truth[:, 2:4] + truth[:, 4:6]])
        corners = (corners - np.multiply(size * 2, MARGIN)) / (1 - 2 * MARGIN)
        inside = corners.clip(0, size * 2)
        whole, seen = ((it[:, 2:] - it[:, :2]).prod(axis=1) for it in (corners, inside))
        truth[:, mot.BOX] = np.column_stack([inside[:, :2], inside[:, 2:] - inside[:, :2]])
        truth[seen < whole / 2, mot.FLAG] = 0
        return truth[seen > 0]
    return truth


def measure(clip: Path, detector: Detector | None, copy: str = "as recorded") -> Result:
    with VideoFile(
        clip / "video.mp4", needed_rate=Settings.analysis_rate, needed_side=Settings.analysis_size
    ) as video:
        found, size, rate = follow(copied(video, copy), detector), video.size, video.rate
    truth = copied_truth(np.loadtxt(clip / "gt.txt", delimiter=",", ndmin=2), size, copy)
    rows = [np.empty((0, 6))]
    for track in found:
        first, last = np.rint(track.points["t"][[0, -1]] * rate)
        frames = np.arange(first, last + 1)
        rows.append(exchange.mot_rows(track.id, track.points, size, frames + 1, frames / rate))
    on_people = [track for track, own in zip(found, rows[1:], strict=True) if mot.identity(truth, own)]
    labelled = Counter(track.label for track in on_people)[Label.PERSON] / max(len(on_people), 1)
    return Result(mot.score(truth, np.concatenate(rows)), len(found), labelled)


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(data: Path) -> None:
    detector = Detector(data / "models" / "yolox_nano.onnx")
    columns = *map(str.capitalize, COPIES), "Savings spent", "Tracks", "People labelled so"
    print("| Clip | Detector |", " | ".join(columns), "|")
    print("|---|---|" + "--:|" * len(columns))
    for clip in sorted(path.parent for path in data.glob("tracks/*/gt.txt")):
        for model in (detector, None):
            results = [measure(clip, model)]
            if results[0].score.mota > WORTH_COPYING:
                results += [measure(clip, model, copy) for copy in list(COPIES)[1:]]
            if model:
                with patch("analytics.vision.stages.DEFAULTS", DEFAULTS._replace(first_credit=SPENT)):
                    results.append(measure(clip, model))
            scores = " | ".join(f"{it.score.mota:.2f} / {it.score.idf1:.2f}" for it in results)
            scores += " |" * (len(COPIES) + 1 - len(results))
            labelled = f"{results[0].labelled:.0%}" if model else ""
            print(
                f"| {clip.name} | {'yes' if model else 'no'} | {scores} | {results[0].tracks} | {labelled} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
