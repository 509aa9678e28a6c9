"""Stored tracks' speeds and sizes: in real units where their camera is calibrated, and else in words."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from analytics.core.arrays import Array
from analytics.ground.homography import Homography
from analytics.ground.paths import Paths
from analytics.models.ground import Calibration
from analytics.models.tracks import Track
from analytics.tracks import simplified
from analytics.tracks.batches import Batch

# Where each word begins, in per cent of the picture a second, and of its area.
SPEED_WORDS = {0: "Standing", 0.8: "Slow", 3: "Moderate", 12: "Fast", 30: "Very fast"}
SIZE_WORDS = {0: "Tiny", 0.1: "Small", 1: "Medium", 5: "Large", 20: "Very large"}


class Calibrated(NamedTuple):
    camera_id: int
    grounds: tuple[Homography, ...]  # one for each view that it has had
    aspect: float


def calibrated(camera_ids: Collection[int]) -> tuple[Calibrated, ...]:
    rows = Calibration.objects.filter(camera__in=camera_ids).select_related("camera")
    rows = rows.defer("camera__picture", "points").order_by("camera_id")
    return tuple(Calibrated(row.camera_id, row.grounds(), row.camera.aspect) for row in rows)


def in_words(percent: float, words: dict[float, str]) -> str:
    return words[max(start for start in words if start <= percent)]


def paths(batch: Batch, rows: Array) -> Paths:
    """Of those tracks of a batch, in that order."""
    counts = batch.summaries["corners"][rows].astype(np.int64)
    ends = np.concatenate([[0], np.cumsum(counts)])
    chosen = np.repeat(batch.ends[rows] - ends[:-1], counts) + np.arange(ends[-1])
    return Paths(simplified.path(batch.corners[chosen]), ends, batch.summaries["size"][rows])


def on_ground(batch: Batch, cameras: Collection[Calibrated]) -> tuple[Array, Array]:
    """Each track's median speed in km/h and its box's area in square metres, or NaN."""
    speeds, areas = np.full((2, len(batch.summaries)), np.nan)
    for camera_id, grounds, aspect in cameras:
        for ground in grounds:
            rows = np.flatnonzero((batch.cameras == camera_id) & ground.holds(batch.summaries["start"]))
            own = paths(batch, rows)
            speeds[rows], areas[rows] = own.median_speeds(ground), own.areas(ground, aspect)
    return speeds, areas


def ground_of(track: Track) -> Homography | None:
    """None unless its camera is calibrated for the view that it had then."""
    if not (track.camera.ground and track.simplified_path):
        return None
    start = np.array(track.started_at.timestamp() if track.started_at else np.nan)
    return next((it for it in track.camera.calibration.grounds() if it.holds(start)), None)


def speed_kmh(track: Track) -> float | None:
    if not (ground := ground_of(track)):
        return None
    speed = paths(Batch.of(track.simplified_path), np.arange(1)).median_speeds(ground)[0]
    return None if np.isnan(speed) else round(float(speed), 2)


def metres(track: Track) -> dict[str, float]:
    """Its box's median width and height, and the distance that it went. Empty if it is not measured."""
    if not (ground := ground_of(track)):
        return {}
    points, corners = track.points, simplified.path(simplified.read(track.simplified_path)[1])
    across = ground.metres_across(np.column_stack([points["x"], points["y"] + points["h"] / 2]))
    if np.isnan(across).all():
        return {}
    return {
        "width": float(np.nanmedian(across * points["w"])),
        "height": float(np.nanmedian(across * points["h"])) / track.camera.aspect,
        "distance": float(np.nansum(np.hypot(*np.diff(ground.to_ground(corners[:, 1:]), axis=0).T))),
    }
