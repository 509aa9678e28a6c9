"""Many tracks' paths as a few arrays, and their speeds and sizes on the ground."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from analytics.core.arrays import Array
from analytics.ground.homography import Homography
from analytics.ground.units import KMH_PER_MS

WINDOW = 1.5  # seconds over which a speed is taken, so that a box's wobble averages out
MIN_SPEED = 1.0  # km/h; anything slower is standing
EDGE_WEIGHT = 0.05


@dataclass(frozen=True)
class Paths:
    corners: Array  # rows of t from the track's start, and the x and y of its feet in the picture
    ends: Array  # track n's corners are from ends[n] to ends[n + 1]
    sizes: Array  # each track's box, as a share of the picture's area

    @classmethod
    def single(cls, corners: Array, size: float) -> "Paths":
        return cls(corners - (corners[0, 0], 0, 0), np.array([0, len(corners)]), np.array([size]))

    @cached_property
    def rows(self) -> Array:
        """Each corner's track."""
        return np.repeat(np.arange(len(self.sizes)), np.diff(self.ends))

    @cached_property
    def durations(self) -> Array:
        return np.asarray(self.corners[self.ends[1:] - 1, 0])

    @cached_property
    def _clock(self) -> tuple[Array, Array]:
        """The tracks laid end to end in time, so that one interpolation serves all: starts, and corners."""
        starts = np.cumsum(self.durations + 1) - self.durations
        return starts, starts[self.rows] + self.corners[:, 0]

    def at(self, rows: Array, t: Array) -> Array:
        """Where those tracks' feet were in the picture at those times."""
        if not len(rows):
            return np.zeros((0, 2))
        starts, clock = self._clock
        moments = starts[rows] + np.clip(t, 0, self.durations[rows])
        return np.column_stack([np.interp(moments, clock, self.corners[:, axis]) for axis in (1, 2)])

    def is_cut(self, rows: Array, feet: Array) -> Array:
        """Whether the box may reach past the picture's edge, so that its bottom centre is not the feet."""
        x, y = feet.T
        return np.asarray((np.minimum(x, 1 - x) < np.sqrt(self.sizes[rows]) / 2) | (y > 0.99))

    def velocities(self, ground: Homography, rows: Array, t: Array, window: Array | float = WINDOW) -> Array:
        """In metres a second, about those times. NaN where the ground is not measured."""
        since, until = (np.clip(t + side * window / 2, 0, self.durations[rows]) for side in (-1, 1))
        moved = ground.to_ground(self.at(rows, until)) - ground.to_ground(self.at(rows, since))
        return np.asarray(moved / np.where(until > since, until - since, np.nan)[:, None])

    def speeds_at(self, ground: Homography, rows: Array, t: Array, window: Array | float = WINDOW) -> Array:
        """In km/h."""
        return np.asarray(np.linalg.norm(self.velocities(ground, rows, t, window), axis=1) * KMH_PER_MS)

    def median_speeds(self, ground: Homography) -> Array:
        """In km/h, over the time for which each track moved; 0 if it only stood, and NaN if unmeasured."""
        rows, t, seconds = self._legs()
        # A window that reached into a cut stretch would be slowed by it, so long legs use their own time.
        speeds = self.speeds_at(
            ground, rows, t, np.maximum(seconds, np.minimum(WINDOW, self.durations[rows] / 4))
        )
        weights = seconds * np.where(self.is_cut(rows, self.at(rows, t)), EDGE_WEIGHT, 1)
        moving, count = speeds >= MIN_SPEED, len(self.sizes)
        medians = _medians(rows[moving], speeds[moving], weights[moving], count)
        measured = np.bincount(rows, ~np.isnan(speeds), count) > 0
        return np.where(measured, np.nan_to_num(medians), np.nan)

    def areas(self, ground: Homography, aspect: float) -> Array:
        """Each box in square metres, as if it stood upright half-way through the track."""
        middles = self.at(np.arange(len(self.sizes)), self.durations / 2)
        return np.asarray(self.sizes * ground.metres_across(middles) ** 2 / aspect)

    def _legs(self) -> tuple[Array, Array, Array]:
        """The track, middle time and seconds of each stretch between two corners."""
        seconds = np.diff(self.corners[:, 0])
        legs = np.flatnonzero((np.diff(self.rows) == 0) & (seconds > 0))
        return self.rows[legs], self.corners[legs, 0] + seconds[legs] / 2, seconds[legs]


def _medians(rows: Array, values: Array, weights: Array, count: int) -> Array:
    """Each row's weighted median, or NaN."""
    if not len(rows):
        return np.full(count, np.nan)
    order = np.lexsort((values, rows))
    totals = np.bincount(rows, weights, count)
    middles = np.searchsorted(np.cumsum(weights[order]), np.cumsum(totals) - totals / 2)
    return np.where(totals > 0, values[order][middles.clip(max=len(rows) - 1)], np.nan)
