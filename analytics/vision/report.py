"""Analysing one recording into a folder of plain files, with no server or database."""

import json
from array import array
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import numpy as np

from analytics.core.arrays import Array, Image
from analytics.video.playlist import Playlist
from analytics.vision import exchange
from analytics.vision.detection.model import Status
from analytics.vision.pipeline import Pipeline
from analytics.vision.records import AlarmRecord, Box, Kind, Label, Record, Snapshot, Stay, Track


class Report:
    """The newest record of each track and alarm, less its pictures, so that a long file stays light."""

    def __init__(self, video: Playlist, detector: Status | None = None) -> None:
        self._video, self._detector = video, detector
        self._scale = np.tile(video.size, 2)
        self._indices, self._times = array("q"), array("d")
        self.tracks: dict[int, Array] = {}
        self.objects: dict[int, tuple[Label, str]] = {}  # label and colours
        self.alarms: dict[tuple[Kind, int], dict[str, Any]] = {}
        self.possible: dict[tuple[Kind, int], dict[str, Any]] = {}

    def add(self, record: Record) -> None:
        if isinstance(record, Track):
            self.tracks[record.id] = record.points
            self.objects[record.id] = record.label, " ".join(record.colours)
        elif isinstance(record, AlarmRecord):
            key = record.kind, record.id
            self.possible.pop(key, None)
            (self.possible if record.possible else self.alarms)[key] = self._alarm(record)

    def analyse(self, pipeline: Pipeline, progress: Callable[[float], None]) -> Iterator[Record]:
        for frame in self._video.frames():
            self._indices.append(frame.index)
            self._times.append(frame.t)
            yield from pipeline.push(frame)
            progress(self._video.progress)
        yield from pipeline.flush()

    def write(self, out: Path, pipeline: Pipeline) -> None:
        with (out / "tracks.txt").open("w") as file:
            file.writelines(map(exchange.mot_lines, self._by_frame()))
        with (out / "tracks.csv").open("w") as file:
            file.write(exchange.CSV_HEADER)
            for number, points in sorted(self.tracks.items()):
                file.write(exchange.csv_lines(number, points, self._video.size))
        with (out / "objects.csv").open("w") as file:
            file.write("track_id,label,colours\n")
            file.writelines(
                f"{number},{label},{colours}\n" for number, (label, colours) in sorted(self.objects.items())
            )
        _write_json(out / "alarms.json", sorted(self.alarms.values(), key=lambda alarm: alarm["raised_s"]))
        _write_json(out / "summary.json", self.summary(pipeline))

    def summary(self, pipeline: Pipeline) -> dict[str, Any]:
        video = self._video
        return {
            "frames": video.frame_count,
            "duration_s": round(video.seconds, 3),
            "width": video.size[0],
            "height": video.size[1],
            "complete": video.complete,
            "warnings": video.warnings + pipeline.warnings,
            "recorded_at": video.recorded_at and video.recorded_at.isoformat(),
            "tracks": len(self.tracks),
            "labels": dict(Counter(label for label, _ in self.objects.values()).most_common()),
            "detector": self._detector and asdict(self._detector),
            "alarms": len(self.alarms),
            "stays": [self._stay(stay) for stay in pipeline.stays()],
            "possible": list(self.possible.values()),
        }

    def _alarm(self, alarm: AlarmRecord) -> dict[str, Any]:
        return {
            "kind": alarm.kind.value,
            "since_s": _seconds(alarm.since),
            "raised_s": _seconds(alarm.raised),
            "cleared_s": _seconds(alarm.cleared),
            "box": alarm.box and self._pixels(alarm.box),
            "reason": alarm.reason,
            "track_id": None if alarm.track_id is None else int(alarm.track_id),
            "label": alarm.label,
            "candidates": list(alarm.candidates),
        }

    def _stay(self, stay: Stay) -> dict[str, Any]:
        return {
            "box": self._pixels(stay.box),
            "since_s": _seconds(stay.since),
            "seconds": _seconds(stay.seconds),
            "wait_s": _seconds(stay.wait),
        }

    def _pixels(self, box: Box) -> list[float]:
        return [round(float(value), 1) for value in box * self._scale]

    def _by_frame(self) -> Iterator[Array]:
        indices, times = np.array(self._indices, float), np.array(self._times)
        tables = [np.empty((0, 6))]
        for number, points in sorted(self.tracks.items()):
            first, last = np.rint(np.interp(points["t"][[0, -1]], times, indices))
            frames = np.arange(first, last + 1)
            shown = np.interp(frames, indices, times)
            tables.append(exchange.mot_rows(number, points, self._video.size, frames, shown))
        rows = np.concatenate(tables)
        yield from np.array_split(rows[np.argsort(rows[:, 0], kind="stable")], len(rows) // 10_000 + 1)


def write_report(
    video: Playlist,
    pipeline: Pipeline,
    out: Path,
    masks: bool,
    progress: Callable[[float], None],
    detector: Status | None = None,
) -> dict[str, Any]:
    """Analyse the video into `out`, and give its summary. With `masks`, the pipeline takes every frame."""
    out.mkdir(parents=True, exist_ok=True)
    report = Report(video, detector)
    with ExitStack() as stack:
        add_mask = masks and stack.enter_context(_mask_video(out / "masks.mkv", video.rate))
        for record in report.analyse(pipeline, progress):
            report.add(record)
            if add_mask and isinstance(record, Snapshot):
                add_mask(record.mask)
    report.write(out, pipeline)
    return report.summary(pipeline)


@contextmanager
def _mask_video(path: Path, rate: float) -> Iterator[Callable[[Image], None]]:
    """At a steady rate, or tools that read it would repeat frames to fill the recording's gaps."""
    with av.open(f"file:{path}", "w", "matroska") as output:
        stream = output.add_stream("ffv1", Fraction(rate).limit_denominator(1001), pix_fmt="gray")
        stream.codec_context.thread_count = 1

        def add(mask: Image) -> None:
            if not stream.codec_context.is_open:
                stream.height, stream.width = mask.shape
            output.mux(stream.encode(av.VideoFrame.from_ndarray(mask, "gray")))

        yield add
        output.mux(stream.encode(None))


def _write_json(path: Path, content: object) -> None:
    path.write_text(json.dumps(content, indent=2) + "\n")


def _seconds(seconds: float | None) -> float | None:
    return None if seconds is None else round(float(seconds), 3)
