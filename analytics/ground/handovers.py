"""Where views overlap, tracks that are in the same place at the same time are one object."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations, product
from typing import NamedTuple

import numpy as np

from analytics.core.arrays import Array
from analytics.ground import views
from analytics.ground.views import View

MAX_OFFSET = 3.0  # seconds by which two cameras' clocks may differ
OFFSET_STEP = 0.1
OFFSET_PAIRS = 400  # of tracks, from which it is estimated
STEP, MAX_STEPS = 0.25, 120  # two tracks are compared this often, in seconds, and at most so many times
SLACK, SLACK_BY_SIZE = 0.5, 0.6  # how far apart two cameras may place one object: metres, and of its size
CUT_WEIGHT = 0.3  # of a moment at which a box is cut by the picture's edge
MIN_AGREEMENT = 0.5  # the mean closeness while both are seen
MIN_EVIDENCE = 0.25  # seconds of closeness
SIDE_BY_SIDE = 1.0  # seconds; two tracks that one camera sees together for longer are two objects


class Handover(NamedTuple):
    strength: float
    first: int  # tracks' ids
    second: int


class Extent(NamedTuple):
    camera_id: int
    start: float
    end: float


def find(seen: Sequence[View]) -> list[Handover]:
    pairs = ((one, other) for one, other in combinations(seen, 2) if one.camera_id != other.camera_id)
    return [found for pair in pairs if _overlap(*pair) for found in _between(*pair)]


def join(
    handovers: Iterable[Handover], extents: Mapping[int, Extent], apart: Iterable[tuple[int, int]] = ()
) -> list[list[int]]:
    """Journeys, each as its tracks' ids in the order of their starts. The strongest hand-overs go first.

    Unless its strength is infinite, one is skipped if it would join tracks that are `apart`, or that one
    camera saw side by side.
    """
    journeys: dict[int, list[int]] = {}
    rejected = {frozenset(pair) for pair in apart}
    for strength, first, second in sorted(handovers, reverse=True):
        one, other = journeys.get(first, [first]), journeys.get(second, [second])
        pairs = product(one, other) if strength < np.inf else ()
        if one is other or any({a, b} in rejected or _side_by_side(extents[a], extents[b]) for a, b in pairs):
            continue
        journeys.update(dict.fromkeys(both := one + other, both))
    distinct = (ids for track_id, ids in journeys.items() if track_id == ids[0])
    return [sorted(ids, key=lambda track_id: (extents[track_id].start, track_id)) for ids in distinct]


def clock_offset(one: View, other: View, rows: Array, other_rows: Array) -> float:
    """The seconds by which the other's clock is ahead: those at which these pairs of tracks agree best."""
    some = slice(None, None, len(rows) // OFFSET_PAIRS + 1)

    def best(offsets: Array) -> float:
        agreements = [_compare(one, other, rows[some], other_rows[some], offset) for offset in offsets]
        totals = np.array([(evidence * agreement**2).sum() for evidence, agreement in agreements])
        return float(offsets[np.argmax(totals * (1 - 0.02 * abs(offsets)))])

    rough = best(np.arange(-MAX_OFFSET, MAX_OFFSET + 0.01, 2.5 * OFFSET_STEP))
    return best(rough + OFFSET_STEP * np.arange(-2, 3))


def _between(one: View, other: View) -> list[Handover]:
    rows, other_rows = _concurrent(one, other)
    if not len(rows):
        return []
    evidence, agreement = _compare(one, other, rows, other_rows, clock_offset(one, other, rows, other_rows))
    agreement = agreement * np.where(views.differ(one, rows, other, other_rows), 0.6, 1)
    kept = (evidence >= MIN_EVIDENCE) & (agreement >= MIN_AGREEMENT)
    columns = (np.sqrt(evidence) * agreement**2)[kept], one.ids[rows[kept]], other.ids[other_rows[kept]]
    return list(map(Handover, *(column.tolist() for column in columns)))


def _concurrent(one: View, other: View) -> tuple[Array, Array]:
    """The rows of tracks that may have been in view at the same time. Of each pair, one begins first."""
    rows, later = views.within(other.starts, one.starts, one.ends + MAX_OFFSET)
    earlier, more_rows = views.within(one.starts, np.nextafter(other.starts, np.inf), other.ends + MAX_OFFSET)
    return np.concatenate([rows, more_rows]), np.concatenate([later, earlier])


def _compare(one: View, other: View, rows: Array, other_rows: Array, offset: float) -> tuple[Array, Array]:
    """For each pair, while both are seen: the seconds for which they are close, and what share that is."""
    since = np.maximum(one.starts[rows], other.starts[other_rows] - offset)
    until = np.minimum(one.ends[rows], other.ends[other_rows] - offset)
    pairs, times, seconds = views.moments(since, until, STEP, MAX_STEPS)
    own, theirs = rows[pairs], other_rows[pairs]
    feet, their_feet = one.feet(own, times), other.feet(theirs, times + offset)
    assert one.ground and other.ground
    distances = np.linalg.norm(one.ground.to_ground(feet) - other.ground.to_ground(their_feet), axis=1)
    cut = one.paths.is_cut(own, feet) | other.paths.is_cut(theirs, their_feet)
    slack = SLACK + SLACK_BY_SIZE * np.minimum(one.sizes[own], other.sizes[theirs])
    weights = np.where(np.isnan(distances), 0, seconds * np.where(cut, CUT_WEIGHT, 1))
    closeness = np.nan_to_num(1 / (1 + (distances / slack) ** 2) ** 1.5)
    evidence = np.bincount(pairs, weights * closeness, len(rows))
    return evidence, evidence / np.bincount(pairs, weights, len(rows)).clip(1e-9)


def _overlap(one: View, other: View) -> bool:
    """Whether their tracks' bounds on the ground do."""
    bounds = []
    for view in (one, other):
        places = view.ground.to_ground(view.paths.corners[:, 1:]) if view.ground else np.zeros((0, 2))
        places = places[~np.isnan(places[:, 0])]
        bounds.append((places.min(axis=0, initial=np.inf) - 1, places.max(axis=0, initial=-np.inf) + 1))
    (low, high), (other_low, other_high) = bounds
    return bool((low < other_high).all() and (other_low < high).all())


def _side_by_side(one: Extent, other: Extent) -> bool:
    together = min(one.end, other.end) - max(one.start, other.start)
    return one.camera_id == other.camera_id and together > SIDE_BY_SIDE
