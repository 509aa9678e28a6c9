"""Turning movements: by which arm of a junction each track came in, and by which it went out."""

from collections.abc import Sequence

import numpy as np

from analytics.core.arrays import Array
from analytics.tracks.batches import Batch
from analytics.vision.records import Polygon

UNSEEN = -1  # in place of an arm's number
# `t` is from the track's start: when it came in, or else went out, or else began.
MOVEMENT = np.dtype([("row", "i8"), ("origin", "i8"), ("destination", "i8"), ("t", "f8")])


def assign(batch: Batch, rows: Array, arms: Sequence[Polygon]) -> Array:
    """A `MOVEMENT` for each of those tracks: from its first crossing inwards to its last one outwards."""
    count = len(batch.summaries)
    came, went = np.full((len(arms), count), np.inf), np.full((len(arms), count), -np.inf)
    for number, (arm, inward) in enumerate(zip(arms, inward_ways(arms), strict=True)):
        met = batch.meet(rows, arm)
        into, out = met[met["way"] == inward], met[met["way"] != inward]
        np.minimum.at(came[number], into["row"], into["t"])
        np.maximum.at(went[number], out["row"], out["t"])
    first, last = came[:, rows].min(axis=0), went[:, rows].max(axis=0)
    found = np.zeros(len(rows), MOVEMENT)
    found["row"] = rows
    found["origin"] = np.where(np.isfinite(first), came[:, rows].argmin(axis=0), UNSEEN)
    left = np.isfinite(last) & ((last > first) | np.isinf(first))
    found["destination"] = np.where(left, went[:, rows].argmax(axis=0), UNSEEN)
    found["t"] = np.where(np.isfinite(first), first, np.maximum(last, 0))
    return found


def inward_ways(arms: Sequence[Polygon]) -> list[int]:
    """For each arm's line, the way across it that leads to the middle of them all."""
    starts, ends = np.transpose(arms, (1, 0, 2))
    (ux, uy), (px, py) = (ends - starts).T, (np.mean(arms, axis=(0, 1)) - starts).T
    return [1 if side > 0 else -1 for side in px * uy - py * ux]


def bearings(arms: Sequence[Polygon]) -> Array:
    """Each arm's angle from the middle, clockwise from the right, undoing the ground's foreshortening."""
    offsets = np.mean(arms, axis=1) - np.mean(arms, axis=(0, 1))
    if len(arms) > 2:
        offsets = offsets / offsets.std(axis=0).clip(1e-6)
    return np.asarray(np.arctan2(offsets[:, 1], offsets[:, 0]))
