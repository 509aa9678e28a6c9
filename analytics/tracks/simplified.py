"""A track in about a hundred bytes: a few measures, and the corners of the path that its feet took."""

import numpy as np

from analytics.core.arrays import Array

# `size` is the box's share of the picture; `dx` and `dy` lead from the first corner to the last.
MEASURES = np.dtype([*((name, "<f4") for name in ("speed", "size", "dx", "dy")), ("corners", "<u4")])
CORNER = np.dtype([("t", "<f4"), ("x", "<u2"), ("y", "<u2")])
STEPS = 65536  # of a corner's x and y across the picture

TOLERANCE = 0.004  # of the picture, between the simplified path and the track at any one moment
STILL = 0.008  # pictures a second; anything slower is standing


def simplify(points: Array) -> bytes:
    """Packs the measures and corners of an array of `vision.records.POINT`."""
    feet = np.column_stack([points["x"], points["y"] + points["h"] / 2]).clip(0, 1).astype(float)
    times = points["t"] - points["t"][0]
    kept = _corners(times, feet)
    times, feet = times[kept], feet[kept]
    corners = np.empty(len(kept), CORNER)
    corners["t"] = times
    corners["x"], corners["y"] = np.minimum(feet * STEPS, STEPS - 1).T
    measures = (_speed(times, feet), np.median(points["w"] * points["h"]), *(feet[-1] - feet[0]), len(kept))
    return np.array(measures, MEASURES).tobytes() + corners.tobytes()


def read(data: bytes | memoryview) -> tuple[np.void, Array]:
    return np.frombuffer(data, MEASURES, 1)[0], np.frombuffer(data, CORNER, offset=MEASURES.itemsize)


def path(corners: Array) -> Array:
    """Rows of t, x and y."""
    return np.column_stack([corners["t"], (corners["x"] + 0.5) / STEPS, (corners["y"] + 0.5) / STEPS])


def _corners(times: Array, feet: Array) -> Array:
    """Douglas and Peucker's splitting, on distances at equal times so that a wait is kept.

    Each round splits every stretch at once, so the rounds are few even for a long track.
    """
    kept = np.zeros(len(times), bool)
    kept[[0, -1]] = True
    while True:
        corners = np.flatnonzero(kept)
        error = np.hypot(*(np.interp(times, times[corners], axis[corners]) - axis for axis in feet.T))
        worst = np.maximum.reduceat(error, corners)[np.cumsum(kept) - 1]
        splits = (error == worst) & (error > TOLERANCE) & ~kept
        if not splits.any():
            return corners
        kept |= splits


def _speed(times: Array, feet: Array) -> float:
    """While it moves, so that a car that parks is not called slow."""
    seconds, lengths = np.diff(times), np.hypot(*np.diff(feet, axis=0).T)
    moving = lengths > STILL * seconds
    return float(lengths[moving].sum() / max(seconds[moving].sum(), 1e-3))
