"""Tracks as paths, resampled into steps of equal length."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import sparse

from analytics.core.arrays import Array
from analytics.core.kernels import kernel
from analytics.vision.records import Label

# A state's columns. The heading is a unit vector; speed and size are logarithms, so ratios are distances.
X, Y, DX, DY, SPEED, SIZE = range(6)
PLACE, HEADING = slice(X, Y + 1), slice(DX, DY + 1)

STEP = 0.12  # of the scene's radius: about 25 steps cross a picture
MAX_STEPS = 256
UPRIGHT = 1.5  # the height of a box over its width
LABELS = [Label.UNKNOWN, *(label for label in Label if label != Label.UNKNOWN)]


def label_codes(names: Iterable[str]) -> Array:
    """Indices into LABELS. A name that is not there is unknown, which is 0."""
    codes = {label.value: code for code, label in enumerate(LABELS)}
    return np.array([codes.get(name.strip().lower(), 0) for name in names], np.uint8)


@dataclass(frozen=True)
class Runs:
    """Where each sequence lies in an array that holds them end to end. None is empty."""

    bounds: Array

    @classmethod
    def of(cls, lengths: Sequence[int] | Array) -> Self:
        return cls(np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)]))

    def __len__(self) -> int:
        return len(self.bounds) - 1

    def __getitem__(self, index: int) -> slice:
        return slice(self.bounds[index], self.bounds[index + 1])

    @property
    def lengths(self) -> Array:
        return np.diff(self.bounds)

    @property
    def first(self) -> Array:
        return self.bounds[:-1]

    @property
    def last(self) -> Array:
        return self.bounds[1:] - 1

    def spread(self, values: Array) -> Array:
        """One value a sequence, repeated for each of its rows."""
        return np.repeat(values, self.lengths, axis=0)

    def sum(self, rows: Array) -> Array:
        size = self.bounds[-1]
        adder = sparse.csr_array((np.ones(size, np.float32), np.arange(size), self.bounds), (len(self), size))
        return adder @ rows  # type: ignore[no-any-return]

    def mean(self, values: Array) -> Array:
        return np.asarray(self.sum(values) / self.lengths)

    def share(self, flags: Array) -> Array:
        """As `mean`, in a quarter of its memory."""
        return np.asarray(np.add.reduceat(flags, self.first, dtype=np.int32) / self.lengths)

    def quantile(self, values: Array, share: float) -> Array:
        """For short sequences, such as a path's steps."""
        _sort_runs(self.bounds, ordered := values.astype(float))
        return np.asarray(ordered[self.first + np.rint(share * (self.lengths - 1)).astype(int)], values.dtype)

    def take(self, chosen: Array) -> tuple["Runs", Array]:
        """The runs of the chosen sequences, and the rows that they are made of."""
        runs = Runs.of(self.lengths[chosen])
        return runs, np.arange(runs.bounds[-1]) + runs.spread(self.first[chosen] - runs.first)


@dataclass(frozen=True)
class Paths:
    """Many tracks' points, in any unit that is the same across and down. A size of 0 is unknown."""

    runs: Runs
    t: Array
    x: Array
    y: Array
    size: Array
    labels: Array  # one for each path; see `label_codes`
    alone: Array | None = None  # for each path, the share of it in which it touched no other; None if all
    upright: Array | None = None  # for each path, the share of it in which its box was UPRIGHT; None if none

    @classmethod
    def of(cls, tracks: Sequence[Array], aspect: float, labels: Iterable[str]) -> Self:
        """From the tracker's points, which run from 0 to 1 on both axes whatever the picture's shape."""
        points = np.concatenate(tracks)
        t, x, y, w, h = (points[name].astype(float) for name in "txywh")
        size = np.sqrt(w * h * aspect).astype(np.float32)
        runs = Runs.of([len(track) for track in tracks])
        upright = runs.share(h > UPRIGHT * w * aspect)
        return cls(runs, t, x * aspect, y, size, label_codes(labels), upright=upright)

    def __len__(self) -> int:
        return len(self.runs)

    def take(self, chosen: Array) -> "Paths":
        runs, rows = self.runs.take(chosen)
        shares = (None if each is None else each[chosen] for each in (self.alone, self.upright))
        return Paths(
            runs, self.t[rows], self.x[rows], self.y[rows], self.size[rows], self.labels[chosen], *shares
        )

    def on_foot(self) -> Array:
        """With no label, what is upright as it crosses the picture: a vehicle is long the way it goes."""
        first, last = self.runs.first, self.runs.last
        crosses = np.abs(self.x[last] - self.x[first]) > np.abs(self.y[last] - self.y[first])
        upright = self.upright is not None and self.upright > 0.5
        people = self.labels == LABELS.index(Label.PERSON)
        return np.asarray(people | ((self.labels == 0) & crosses & upright))

    def with_contacts(self) -> "Paths":
        """For paths on one clock. Boxes that touch may swap their ids."""
        if not self.size.any():
            return self
        order, touching = np.lexsort((self.x, self.t)), np.zeros(len(self.t), bool)
        _find_contacts(order, self.t, self.x, self.y, self.size, touching)
        return replace(self, alone=1 - self.runs.share(touching))

    def jumps(self) -> Array:
        """For each point, whether the box leapt there by more than its size: to another object."""
        moves = np.hypot(np.diff(self.x, prepend=0), np.diff(self.y, prepend=0))
        moves[self.runs.first] = 0
        speeds = moves / np.maximum(np.diff(self.t, prepend=0), 1e-9)
        around = np.maximum(np.roll(speeds, 1), np.roll(speeds, -1))
        return np.asarray((moves > self.size) & (self.size > 0) & (speeds > 4 * around) & (around > 0))

    def chunks(self, size: int = 2000) -> Iterator["Paths"]:
        for start in range(0, len(self), size):
            yield self.take(np.arange(start, min(start + size, len(self))))

    def outlines(self, points: int = 24) -> Array:
        """(paths, points, 2): the same number of points from each path."""
        along = np.linspace(0, 1, points) * (self.runs.lengths[:, None] - 1)
        rows = self.runs.first[:, None] + along.round().astype(int)
        return np.stack([self.x[rows], self.y[rows]], axis=-1)


def sample(count: int, limit: int) -> Array:
    """Up to `limit` of `count` indices, in order, and the same ones every time."""
    return np.sort(np.random.default_rng(0).choice(count, min(count, limit), replace=False))


@dataclass(frozen=True)
class Steps:
    runs: Runs
    states: Array
    swerves: Array  # for each path, how sharply and how often it turned within its steps
    single: Array  # for each path, from 0 to 1: how surely it follows one object
    labels: Array
    on_foot: Array

    def take(self, chosen: Array) -> tuple["Steps", Array]:
        runs, rows = self.runs.take(chosen)
        of_paths = (each[chosen] for each in (self.swerves, self.single, self.labels, self.on_foot))
        return Steps(runs, self.states[rows], *of_paths), rows


@dataclass(frozen=True)
class Scene:
    """The origin and scale that normalise paths, whether they come in pixels, metres or fractions."""

    centre: Array
    radius: float
    step: float
    size: float

    @classmethod
    def around(cls, paths: Paths) -> Self:
        outlines = paths.outlines()
        # A tracker's wild point must not shrink the rest of the scene to a dot.
        outlines = outlines.clip(*np.percentile(outlines, [0.2, 99.8], axis=(0, 1)))
        radius = float(np.sqrt(outlines.var(axis=(0, 1)).sum())) or 1.0
        reach = np.percentile(np.hypot(*np.ptp(outlines, axis=1).T), 90) / radius
        sizes = paths.size[paths.size > 0]
        size = float(np.median(sizes)) if sizes.size else 1.0
        return cls(outlines.mean(axis=(0, 1)), radius, float(np.clip(reach / 8, STEP / 8, STEP)), size)

    def steps(self, paths: Paths) -> Steps:
        jumps = paths.jumps()
        # Turns much tighter than the objects' own size are the jitter of their boxes.
        jitter = 0.4 * self.size / self.radius if paths.size.any() else 0
        runs, fine = self._resample(paths, jumps, float(np.clip(jitter, self.step / 3, self.step)))
        turns = 1 - (fine[:, HEADING] * np.roll(fine[:, HEADING], 1, axis=0)).sum(axis=1)
        turns[runs.first] = 0
        single = (paths.runs.sum(jumps) == 0) * (1.0 if paths.alone is None else paths.alone)
        swerves = np.sqrt(runs.sum(turns**2))
        return Steps(*self._resample(paths, jumps, self.step), swerves, single, paths.labels, paths.on_foot())

    def _resample(self, paths: Paths, jumps: Array, step: float) -> tuple[Runs, Array]:
        places = (np.stack([paths.x, paths.y], axis=1) - self.centre) / self.radius
        sizes = np.log(np.where(paths.size > 0, paths.size / self.size, 1).astype(float))
        # Rounded, so that a clock's large numbers give the same steps as seconds from zero.
        decimals = 14 - int(np.log10(np.abs(paths.t).max() + 1))
        t = (paths.t - paths.runs.spread(paths.t[paths.runs.first])).round(decimals)
        states = np.empty((len(paths) * MAX_STEPS, 6), np.float32)
        bounds = np.zeros(len(paths) + 1, np.int64)
        _resample_paths(paths.runs.bounds, t, places.clip(-1e3, 1e3), sizes, jumps, step, states, bounds)
        return Runs(bounds), states[: bounds[-1]].copy()

    def places(self, states: Array) -> Array:
        """Back in the paths' own unit."""
        return np.asarray(states[:, PLACE] * self.radius + self.centre)


@kernel
def _resample_paths(
    runs: Array, t: Array, at: Array, sizes: Array, jumps: Array, step: float, states: Array, bounds: Array
) -> None:
    """Resample each path into steps of equal straight-line length.

    Jitter on the spot makes no steps, the frame rate does not matter, and the steps of a path still in view
    are the first steps of the finished path.
    """
    row = 0
    for path in range(len(runs) - 1):
        first, last = runs[path], runs[path + 1] - 1
        x, y, since = at[first, 0], at[first, 1], t[first]
        for i in range(first + 1, last + 1):
            if jumps[i]:
                x, y, since = at[i, 0], at[i, 1], t[i]
            ux, uy = at[i, 0] - at[i - 1, 0], at[i, 1] - at[i - 1, 1]
            while np.hypot(at[i, 0] - x, at[i, 1] - y) > step * 1.0001 and row - bounds[path] < MAX_STEPS:
                # Where the line from point i - 1 to point i leaves the circle around (x, y).
                ox, oy = at[i - 1, 0] - x, at[i - 1, 1] - y
                a, b, c = ux * ux + uy * uy, ox * ux + oy * uy, ox * ox + oy * oy - step * step
                share = (np.sqrt(max(b * b - a * c, 0.0)) - b) / a
                dx, dy, now = ox + share * ux, oy + share * uy, t[i - 1] + share * (t[i] - t[i - 1])
                _write_state(states[row], x, y, dx, dy, step, now - since, sizes[i])
                x, y, since, row = x + dx, y + dy, now, row + 1
        if row == bounds[path]:
            dx, dy, middle = at[last, 0] - x, at[last, 1] - y, (first + last) // 2
            _write_state(
                states[row], x, y, dx, dy, step, t[last] - since if last > first else 1.0, sizes[middle]
            )
            row += 1
        bounds[path + 1] = row


@kernel
def _sort_runs(bounds: Array, values: Array) -> None:
    for run in range(len(bounds) - 1):
        for row in range(bounds[run] + 1, bounds[run + 1]):
            value, place = values[row], row
            while place > bounds[run] and values[place - 1] > value:
                values[place] = values[place - 1]
                place -= 1
            values[place] = value


@kernel
def _find_contacts(order: Array, t: Array, x: Array, y: Array, size: Array, touching: Array) -> None:
    """`order` sorts the points by time and then by x, so each is compared with the next few."""
    for place in range(len(order)):
        a = order[place]
        for b in order[place + 1 : place + 9]:
            if t[a] == t[b] and 2 * np.hypot(x[a] - x[b], y[a] - y[b]) < size[a] + size[b]:
                touching[a] = touching[b] = True


@kernel
def _write_state(
    state: Array, x: float, y: float, dx: float, dy: float, step: float, dt: float, size: float
) -> None:
    state[X], state[Y], state[DX], state[DY] = x + dx / 2, y + dy / 2, dx / step, dy / step
    state[SPEED] = np.log(max(np.hypot(dx, dy), step / 4) / max(dt, 1e-9))
    state[SIZE] = size
