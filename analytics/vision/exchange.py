"""Tracks as text for other programs, in pixels: `surveil learn`'s CSV, and MOTChallenge rows."""

import numpy as np

from analytics.core.arrays import Array
from analytics.video.frame import Size

CSV_HEADER = "track_id,t,x,y,w,h\n"


def csv_lines(track_id: int, points: Array, size: Size, start: float = 0) -> str:
    table = np.column_stack([start + points["t"], _boxes(points, points["t"], size)])
    return _lines(f"{track_id},%.3f,%.2f,%.2f,%.2f,%.2f\n", table)


def mot_rows(track_id: int, points: Array, size: Size, frames: Array, times: Array) -> Array:
    """For the frames with these numbers, which were shown at these times of the points."""
    boxes = _boxes(points, times, size)
    boxes[:, :2] -= boxes[:, 2:] / 2
    return np.column_stack([frames, np.full(len(frames), track_id), boxes])


def mot_lines(rows: Array) -> str:
    return _lines("%d,%d,%.2f,%.2f,%.2f,%.2f,1,-1,-1,-1\n", rows)


def _boxes(points: Array, times: Array, size: Size) -> Array:
    """Centres and sizes."""
    scales = zip("xywh", size * 2, strict=True)
    return np.column_stack([np.interp(times, points["t"], points[name]) * scale for name, scale in scales])


def _lines(line: str, table: Array) -> str:
    return line * len(table) % tuple(table.ravel().tolist())
