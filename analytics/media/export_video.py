"""Writes an export's video. This runs in a child process, without Django."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

import av
import cv2
import numpy as np

from analytics.core.arrays import Array
from analytics.jobs import child
from analytics.video.clips import Excerpt, Progress, write_with_clock
from analytics.video.pixels import Size, fit, planes
from analytics.video.redaction import Polygons, black_out_frame

BLUR_CELLS = 32  # across the picture: all the detail that blurring leaves
MASK_SIDE = 320
LINGER = 1.0  # seconds for which a track is blurred before it is found and after it is lost
BLURRED_SCALE, CHOSEN_SCALE = 1.5, 1.2  # of a box, which may miss a head or an arm
REPORT_EVERY = 1.0  # seconds of video
_AMBER = (200, 45, 160)  # in Y, U and V
_AROUND_MOTION = np.ones((11, 11), np.uint8)


class TrackBoxes(NamedTuple):
    points: Array  # rows of t, x, y, w, h, with t in the export's seconds
    chosen: bool

    def corners(self, t: float, size: Size, scale: float = 1) -> tuple[list[int], list[int]]:
        x, y, w, h = (np.interp(t, self.points[:, 0], column) for column in self.points.T[1:])
        centre, half = np.array([x, y]), scale * np.array([w, h]) / 2
        first, last = np.rint(np.array([centre - half, centre + half]) * size).astype(int).tolist()
        return first, last


@dataclass(frozen=True)
class ExportConfig:
    excerpts: Sequence[Excerpt]
    zero: datetime | float
    duration: float
    tracks: Sequence[TrackBoxes]
    boxes: bool
    blur_others: bool
    blur_scene: bool
    hidden: Polygons


def write_export(config: ExportConfig, out: Path) -> Iterator[float]:
    """Gives the share that is done, now and then."""
    return child.reporting(
        lambda report: write_with_clock(config.excerpts, out, config.zero, _Painter(config, report))
    )


class _Painter:
    def __init__(self, config: ExportConfig, report: Progress) -> None:
        self._config, self._report, self._reported = config, report, -np.inf
        self._periods = np.array([track.points[[0, -1], 0] for track in config.tracks]).reshape(-1, 2)
        self._everyone = not any(track.chosen for track in config.tracks)
        # People who are still in view of a live camera have no stored track yet, and some never get one.
        self._motion = cv2.createBackgroundSubtractorMOG2(detectShadows=False)

    def __call__(self, frame: av.VideoFrame, t: float) -> None:
        config = self._config
        if t - self._reported >= REPORT_EVERY:
            self._reported = t
            self._report(min(t / config.duration, 0.99))
        black_out_frame(frame, config.hidden)  # before blurring too, which would spread what they hide
        if config.blur_others or config.blur_scene:
            _blur(frame, self._to_blur(frame, t))
        for track in self._in_view(t) if config.boxes else ():
            if track.chosen or self._everyone:
                _draw_box(frame, track, t)
        black_out_frame(frame, config.hidden)

    def _in_view(self, t: float, margin: float = 0) -> list[TrackBoxes]:
        starts, ends = self._periods.T
        numbers = np.flatnonzero((starts - margin <= t) & (t <= ends + margin)).tolist()
        return [self._config.tracks[n] for n in numbers]

    def _to_blur(self, frame: av.VideoFrame, t: float) -> Array:
        """Where someone else overlaps a chosen track, both are blurred."""
        size = fit((frame.width, frame.height), MASK_SIDE)
        mask = np.full(size[::-1], 255, np.uint8) if self._config.blur_scene else self._moving(frame, size)
        for track in self._in_view(t):
            if track.chosen:
                cv2.rectangle(mask, *track.corners(t, size, CHOSEN_SCALE), 0, cv2.FILLED)
        for track in self._in_view(t, LINGER):
            if not track.chosen:
                cv2.rectangle(mask, *track.corners(t, size, BLURRED_SCALE), 255, cv2.FILLED)
        return mask

    def _moving(self, frame: av.VideoFrame, size: Size) -> Array:
        small = cv2.resize(planes(frame)[0], size, interpolation=cv2.INTER_AREA)
        return np.asarray(cv2.dilate(cv2.medianBlur(self._motion.apply(small), 3), _AROUND_MOTION))


def _blur(frame: av.VideoFrame, mask: Array) -> None:
    cells = fit((frame.width, frame.height), BLUR_CELLS)
    for plane in planes(frame):
        size = plane.shape[::-1]
        blurred = cv2.resize(cv2.resize(plane, cells, interpolation=cv2.INTER_AREA), size)
        np.copyto(plane, blurred, where=cv2.resize(mask, size, interpolation=cv2.INTER_NEAREST) > 0)


def _draw_box(frame: av.VideoFrame, track: TrackBoxes, t: float) -> None:
    for plane, level in zip(planes(frame), _AMBER, strict=True):
        height, width = plane.shape
        cv2.rectangle(plane, *track.corners(t, (width, height)), level, 2 if width == frame.width else 1)
