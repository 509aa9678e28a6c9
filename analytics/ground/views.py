"""One camera's tracks, as matching across cameras needs them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from analytics.core.arrays import Array
from analytics.ground.homography import Homography
from analytics.ground.paths import Paths

CHUNK = 20_000  # pairs of appearances in memory at a time


@dataclass(frozen=True)
class View:
    camera_id: int
    ground: Homography | None  # onto the plan that the views share
    aspect: float
    ids: Array
    starts: Array  # on the camera's own clock
    paths: Paths
    families: Array  # tracks of different families are seldom one object; 0 is unknown
    looks: Array  # a unit row for each track's appearance, or zeros

    @cached_property
    def ends(self) -> Array:
        return np.asarray(self.starts + self.paths.durations)

    @cached_property
    def sizes(self) -> Array:
        """In metres: about 1 for a person, and 2.5 for a car."""
        assert self.ground
        return np.nan_to_num(np.sqrt(self.paths.areas(self.ground, self.aspect)), nan=1)

    def feet(self, rows: Array, times: Array) -> Array:
        return self.paths.at(rows, times - self.starts[rows])

    def places(self, rows: Array, times: Array) -> Array:
        """Metres east and north, or NaN."""
        assert self.ground
        return self.ground.to_ground(self.feet(rows, times))


def spans(firsts: Array, counts: Array) -> tuple[Array, Array]:
    """All the numbers of many ranges: which range each is of, and the number."""
    owners = np.repeat(np.arange(len(counts)), counts)
    return owners, np.arange(len(owners)) + (firsts - np.cumsum(counts) + counts)[owners]


def within(times: Array, since: Array, until: Array) -> tuple[Array, Array]:
    """Each pair of an interval and a time that falls in it, as their positions."""
    order = np.argsort(times, kind="stable")
    first, last = (np.searchsorted(times[order], edge) for edge in (since, until))
    intervals, places = spans(first, np.maximum(last - first, 0))
    return intervals, order[places]


def moments(since: Array, until: Array, step: float, most: int) -> tuple[Array, Array, Array]:
    """Times spread over each interval: which interval each is of, the time, and the seconds it stands for."""
    counts = np.ceil((until - since) / step).clip(0, most).astype(int)
    owners, numbers = spans(np.zeros(len(counts), int), counts)
    seconds = (until - since)[owners] / counts[owners]
    return owners, since[owners] + (numbers + 0.5) * seconds, seconds


def differ(one: View, rows: Array, other: View, other_rows: Array) -> Array:
    own, theirs = one.families[rows], other.families[other_rows]
    return np.asarray((own != theirs) & (own > 0) & (theirs > 0))


def similarity(one: View, rows: Array, other: View, other_rows: Array) -> Array:
    """From 0 to 1, or NaN where an appearance is not known."""
    products = np.zeros(len(rows))
    for first in range(0, len(rows), CHUNK):
        some = slice(first, first + CHUNK)
        products[some] = np.einsum("ij,ij->i", one.looks[rows[some]], other.looks[other_rows[some]])
    return np.where(products > 0, products, np.nan)
