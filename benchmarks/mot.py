"""The CLEAR MOT and identity measures, and line crossings, on MOTChallenge rows."""

from collections import Counter
from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

from analytics.core.arrays import Array

FRAME, ID, BOX, FLAG = 0, 1, slice(2, 6), 6
MIN_OVERLAP = 0.5


class Score(NamedTuple):
    mota: float
    idf1: float
    misses: int
    false_boxes: int
    switches: int


def score(truth: Array, found: Array) -> Score:
    """A box that matches a row flagged 0 counts neither way."""
    partners: dict[float, float] = {}
    together: Counter[tuple[float, float]] = Counter()
    wanted = given = matched = switches = 0
    for frame in np.union1d(truth[:, FRAME], found[:, FRAME]):
        real, boxes = _scored(truth[truth[:, FRAME] == frame], found[found[:, FRAME] == frame])
        overlap = _overlaps(real, boxes)
        together.update((real[i, ID], boxes[j, ID]) for i, j in np.argwhere(overlap))
        kept = np.array([partners.get(person, np.nan) for person in real[:, ID]])[:, None] == boxes[:, ID]
        for i, j in _pairs(overlap * (1 + 1000 * kept)):
            switches += partners.get(real[i, ID], boxes[j, ID]) != boxes[j, ID]
            partners[real[i, ID]] = boxes[j, ID]
            matched += 1
        wanted, given = wanted + len(real), given + len(boxes)
    misses, false_boxes = wanted - matched, given - matched
    mota = 1 - (misses + false_boxes + switches) / wanted
    return Score(mota, 2 * _best_identities(together) / (wanted + given), misses, false_boxes, int(switches))


def identity(truth: Array, rows: Array) -> float | None:
    """Whom one track's rows are on for more than half of their frames."""
    hits: Counter[float] = Counter()
    for row in rows:
        real = truth[(truth[:, FRAME] == row[FRAME]) & (truth[:, FLAG] != 0)]
        hits.update(real[_overlaps(real, row[None])[:, 0] > 0, ID])
    return next((who for who, count in hits.most_common(1) if count > len(rows) / 2), None)


def _scored(real: Array, boxes: Array) -> tuple[Array, Array]:
    ignored = [j for i, j in _pairs(_overlaps(real, boxes)) if not real[i, FLAG]]
    return real[real[:, FLAG] != 0], np.delete(boxes, ignored, axis=0)


def _overlaps(real: Array, boxes: Array) -> Array:
    """Intersection over union, or 0 where it is too little for a match."""
    one, other = real[:, None, BOX], boxes[None, :, BOX]
    ends = np.minimum(one[..., :2] + one[..., 2:], other[..., :2] + other[..., 2:])
    shared = (ends - np.maximum(one[..., :2], other[..., :2])).clip(0).prod(axis=2)
    overlap = shared / (one[..., 2:].prod(axis=2) + other[..., 2:].prod(axis=2) - shared)
    return np.where(overlap >= MIN_OVERLAP, overlap, 0)


def _pairs(worth: Array) -> list[tuple[int, int]]:
    return [(i, j) for i, j in zip(*linear_sum_assignment(worth, maximize=True), strict=True) if worth[i, j]]


def _best_identities(together: Counter[tuple[float, float]]) -> float:
    """The boxes that are right if each true identity is given one track for good."""
    people, tracks = {person for person, _ in together}, {track for _, track in together}
    frames = np.array([[together[person, track] for track in tracks] for person in people], ndmin=2)
    return float(sum(frames[pair] for pair in _pairs(frames)))


def crossings(rows: Array, axis: int, at: float) -> int:
    """How often a box's bottom centre passes a line across the picture, by a tenth of its size or more."""
    count = 0
    for track in np.unique(rows[:, ID]):
        own = rows[rows[:, ID] == track]
        left, top, width, height = own[np.argsort(own[:, FRAME]), BOX].T
        beyond = (left + width / 2, top + height)[axis] - at
        sides = np.sign(beyond[abs(beyond) > 0.1 * np.sqrt(width * height)])
        count += int(np.count_nonzero(np.diff(sides)))
    return count
