"""Between views that do not overlap: which track that began is the one that ended.

With no labels, it learns the travel times from each exit to each entrance by expectation maximisation. Until
it has seen some, an object is expected to go straight on over the plan.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import permutations

import numpy as np
from scipy.ndimage import gaussian_filter1d

from analytics.core.arrays import Array
from analytics.ground import views
from analytics.ground.paths import WINDOW
from analytics.ground.views import View

MIN_GAP, MAX_GAP = -2.0, 120.0  # seconds from an exit to an entrance, by clocks that may differ
CELLS = 3  # each picture has this many exits and entrances across, and as many down
BINS = 48  # of travel time, which widen as it grows
GUESS_WEIGHT = 6.0  # how many learned crossings count as much as going straight on
ROUNDS = 4
ALIKE = 0.88  # a similarity that speaks neither for nor against
ALIKE_STEP = 0.03  # the rise in it that makes a match e times as likely
OTHER_FAMILY = 0.03  # the odds left to a person and a car


@dataclass(frozen=True)
class Transitions:
    """Each pair of a track that ended and one that began soon after in another view."""

    left: Array  # ids
    came: Array
    gaps: Array  # seconds
    similarities: Array
    chances: Array  # that they are one object


def rank(seen: Sequence[View], camera_id: int) -> Transitions:
    """Those to and from one camera."""
    parts = [
        _pairs(*pair) for pair in permutations(seen, 2) if sum(it.camera_id == camera_id for it in pair) == 1
    ]
    if not sum(len(part[0]) for part in parts):
        return Transitions(*np.zeros((5, 0)))
    left, came, gaps, similarities, odds, guesses = map(np.concatenate, zip(*parts, strict=True))
    ids = np.concatenate([view.ids for view in seen])
    order = np.argsort(ids)
    exits, entrances = (order[np.searchsorted(ids[order], column)] for column in (left, came))
    gates_out, gates_in = (_gates(seen, end) for end in (1, 0))
    seconds = np.ptp(np.concatenate([view.starts for view in seen])) + MAX_GAP
    # The rate at which tracks begin at each entrance anyway, and how many have left by each exit.
    odds = odds / (np.bincount(gates_in)[gates_in[entrances]] / seconds)
    others = np.bincount(gates_out)[gates_out[exits]] - 1
    routes = np.unique(gates_out[exits] * len(seen) * CELLS**2 + gates_in[entrances], return_inverse=True)[1]
    chances = _assign(odds * guesses, exits, entrances)
    for _ in range(ROUNDS):
        densities = (GUESS_WEIGHT * guesses + _usual(routes, gaps, chances)) / (GUESS_WEIGHT + others)
        chances = _assign(odds * densities, exits, entrances)
    return Transitions(left, came, gaps, similarities, chances)


def _pairs(one: View, other: View) -> tuple[Array, ...]:
    rows, later = views.within(other.starts, one.ends + MIN_GAP, one.ends + MAX_GAP)
    in_order = other.starts[later] > one.starts[rows]
    rows, later = rows[in_order], later[in_order]
    gaps, similarities = other.starts[later] - one.ends[rows], views.similarity(one, rows, other, later)
    odds = np.exp((np.nan_to_num(similarities, nan=ALIKE) - ALIKE).clip(-0.2) / ALIKE_STEP)
    odds *= np.where(views.differ(one, rows, other, later), OTHER_FAMILY, 1)
    guesses = 0.1 / MAX_GAP * np.exp(-gaps / MAX_GAP) + _straight_on(one, rows, other, later, gaps)
    return one.ids[rows], other.ids[later], gaps, similarities, odds, guesses


def _straight_on(one: View, rows: Array, other: View, later: Array, gaps: Array) -> Array:
    """The density of each gap, for an object that keeps about its speed and heading."""
    if not (one.ground and other.ground):
        return np.zeros(len(gaps))
    going = one.paths.velocities(one.ground, rows, one.paths.durations[rows] - WINDOW / 2)
    coming = other.paths.velocities(other.ground, later, np.full(len(later), WINDOW / 2))
    way = other.places(later, other.starts[later]) - one.places(rows, one.ends[rows])
    distance, speed = np.linalg.norm(way, axis=1), np.linalg.norm([going, coming], axis=2).mean(axis=0)
    expected = distance / speed.clip(0.3)
    spread = 0.7 + 0.2 * expected
    ahead = ((going + coming) * way).sum(axis=1) / (2 * speed * distance).clip(1e-9)
    density = (1 + ((gaps - expected) / spread) ** 2 / 3) ** -2 / (2.7 * spread)  # Student's t
    return np.asarray(np.nan_to_num(0.5 * density * np.exp(4 * (ahead - 1))))


def _gates(seen: Sequence[View], end: int) -> Array:
    """For each track of all the views, a number for the part of its picture in which it began or ended."""
    gates = []
    for number, view in enumerate(seen):
        feet = view.paths.corners[view.paths.ends[1:] - 1 if end else view.paths.ends[:-1], 1:]
        column, row = (feet * CELLS).astype(int).clip(0, CELLS - 1).T
        gates.append((number * CELLS + row) * CELLS + column)
    return np.concatenate(gates)


def _usual(routes: Array, gaps: Array, chances: Array) -> Array:
    """How many of the other crossings of each pair's route took as long as it did, for each second."""
    floor = MIN_GAP - 4
    scale = BINS / np.log((MAX_GAP - floor) / (MIN_GAP - floor))
    bins = (scale * np.log((gaps - floor) / (MIN_GAP - floor))).astype(int).clip(0, BINS - 1)
    counts = np.bincount(routes * BINS + bins, chances, (routes.max() + 1) * BINS).reshape(-1, BINS)
    own = gaussian_filter1d(np.ones(1), 1.2, mode="constant")[0] * chances
    near = gaussian_filter1d(counts, 1.2, mode="constant")[routes, bins] - own
    return np.asarray(near.clip(0) * scale / (gaps - floor))


def _assign(odds: Array, exits: Array, entrances: Array) -> Array:
    """Each pair's chance when a track has one successor at most, by belief propagation (Williams and Lau)."""
    free = np.ones(len(odds))
    for _ in range(15):
        wanted = odds * free
        claims = odds / (1 + (np.bincount(exits, wanted)[exits] - wanted).clip(0))
        free = 1 / (1 + (np.bincount(entrances, claims)[entrances] - claims).clip(0))
    wanted = odds * free
    return np.asarray(wanted / (1 + np.bincount(exits, wanted)[exits]))
