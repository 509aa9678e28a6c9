"""Tracks as text for other programs, in pixels: `surveil learn`'s CSV, and MOTChallenge rows."""

import numpy as np

from analytics.core import decimals
from analytics.core.arrays import Array
from analytics.video.frame import Size

CSV_HEADER = "track_id,t,x,y,w,h\n"


def csv_lines(track_id: int | Array, points: Array, size: Size, start: float | Array = 0) -> str:
    """For the points of several tracks at once, give an id and a start for each point."""
    table = np.empty((len(points), 6))
    table[:, 0] = track_id
    for column, name in enumerate("txywh", 1):
        table[:, column] = points[name]
    table[:, 1] += start
    table[:, 2:] *= size * 2
    return decimals.lines(table, (0, 3, 2, 2, 2, 2))


def mot_rows(track_id: int, points: Array, size: Size, frames: Array, times: Array) -> Array:
    """For the frames with these numbers, which were shown at these times of the points."""
    x, y, w, h = (np.interp(times, points["t"], points[name]) for name in "xywh")
    boxes = np.column_stack([x - w / 2, y - h / 2, w, h]) * (size * 2)
    return np.column_stack([frames, np.full(len(frames), track_id), boxes])


def mot_lines(rows: Array) -> str:
    return decimals.lines(rows, (0, 0, 2, 2, 2, 2)).replace("\n", ",1,-1,-1,-1\n")
