"""The mapping from a camera's picture, from 0 to 1, to flat ground, in metres east and north."""

import math
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from analytics.core.arrays import Array
from analytics.core.errors import InputError

MIN_POINTS, MAX_POINTS = 4, 1000
HORIZON_MARGIN = 0.04  # of the picture; nearer to the horizon, a pixel is too much ground
MIN_THICKNESS = 0.01  # the points' spread across their main axis, over that along it
MAX_ERROR = 0.25  # of the points' spread on the ground


@dataclass(frozen=True)
class Homography:
    entries: tuple[float, ...]  # row by row, scaled so that w is positive below the horizon
    period: tuple[float, float] = (-math.inf, math.inf)  # Unix time in which the camera had this view

    @cached_property
    def matrix(self) -> Array:
        return np.reshape(self.entries, (3, 3))

    @property
    def min_w(self) -> float:
        return HORIZON_MARGIN * math.hypot(*self.entries[6:8])

    def to_ground(self, points: Array) -> Array:
        """For rows of x and y. NaN near or above the horizon."""
        mapped = points @ self.matrix[:, :2].T + self.matrix[:, 2]
        return np.asarray(mapped[:, :2] / np.where(mapped[:, 2:] > self.min_w, mapped[:, 2:], np.nan))

    def to_picture(self, points: Array) -> Array:
        return np.asarray(cv2.perspectiveTransform(points[None], np.linalg.inv(self.matrix))[0])

    def holds(self, times: Array) -> Array:
        """An unknown time, NaN, counts only if the view has never changed."""
        since, until = self.period
        always = math.isinf(since) and math.isinf(until)
        return np.where(np.isnan(times), always, (times >= since) & (times < until))

    def metres_across(self, points: Array) -> Array:
        """What the picture's whole width would measure at the distance of each of these points."""
        step = np.array([1e-3, 0])
        return np.asarray(
            np.linalg.norm(self.to_ground(points + step) - self.to_ground(points), axis=1) * 1e3
        )

    def footprint(self, reach: float = 4.0) -> Array:
        """The outline of the ground in view, up to `reach` times as far away as its nearest corner."""
        corners = np.array([(0, 0), (1, 0), (1, 1), (0, 1)], float)
        w = corners @ self.matrix[2, :2] + self.matrix[2, 2]
        above = w - max(1.01 * self.min_w, w.max() / reach)
        outline = []
        for n in range(4):
            if above[n - 1] * above[n] < 0:
                share = above[n - 1] / (above[n - 1] - above[n])
                outline.append(corners[n - 1] + share * (corners[n] - corners[n - 1]))
            if above[n] >= 0:
                outline.append(corners[n])
        return self.to_ground(np.reshape(outline, (-1, 2)))

    def grid(self, lines: int = 40) -> tuple[float, Array]:
        """A round spacing in metres, and the two ends in the picture of each grid line."""
        outline = self.footprint()
        spacing = next((it for it in (1, 2, 5, 10, 20, 50) if np.ptp(outline, axis=0).max() < it * lines), 0)
        spacing = spacing or round(np.ptp(outline, axis=0).max() / lines, -1)
        ends = [chord for axis in (0, 1) for chord in _chords(outline, axis, spacing)]
        return spacing, self.to_picture(np.reshape(ends, (-1, 2))).reshape(-1, 2, 2) if ends else np.zeros(0)


def fit(image: Array, ground: Array) -> Homography:
    """By least squares on the ground, from rows of matching points."""
    if not MIN_POINTS <= len(image) <= MAX_POINTS:
        raise InputError(f"A calibration takes {MIN_POINTS} to {MAX_POINTS:,} points, not {len(image)}.")
    if not ((image >= 0) & (image <= 1)).all():
        raise InputError("Points in the picture run from 0 to 1, from its top left corner.")
    for points, where in ((image, "in the picture"), (ground, "on the ground")):
        if _collinear(points):
            raise InputError(f"Too many of the points lie on one line {where}. Spread them over an area.")
    # Centred, since OpenCV rounds to single precision, which a map's coordinates do not survive.
    centred, _ = cv2.findHomography(image - image.mean(axis=0), ground - ground.mean(axis=0))
    crossed = InputError("The points are crossed: their order in the picture is not that on the ground.")
    if centred is None:
        raise crossed
    matrix = _shift(ground.mean(axis=0)) @ centred @ _shift(-image.mean(axis=0))
    if (image @ matrix[2, :2] + matrix[2, 2] <= 0).any():
        raise crossed
    found = Homography(tuple(matrix.ravel().tolist()))
    misses = errors(found, image, ground)
    if np.isnan(misses).any():
        raise InputError("A point is too near the horizon to measure. Choose a nearer one.")
    if np.sqrt(np.mean(misses**2)) > MAX_ERROR * np.linalg.norm(ground.std(axis=0)):
        raise crossed
    return found


def errors(homography: Homography, image: Array, ground: Array) -> Array:
    """In metres, for each point. Four points always fit exactly."""
    return np.asarray(np.linalg.norm(homography.to_ground(image) - ground, axis=1))


def _collinear(points: Array) -> bool:
    """If no four are in general position, more than the identity maps them onto themselves."""
    axes, spreads, _ = np.linalg.svd(points - points.mean(axis=0), full_matrices=False)
    if spreads[1] <= MIN_THICKNESS * spreads[0]:
        return True
    whitened = np.column_stack([axes * math.sqrt(len(points)), np.ones(len(points))])
    zeros = np.zeros_like(whitened)
    equations = np.block(
        [[whitened, zeros, -whitened[:, :1] * whitened], [zeros, whitened, -whitened[:, 1:2] * whitened]]
    )
    values = np.linalg.svd(equations, compute_uv=False)
    return bool(values[7] < MIN_THICKNESS * values[0])


def _shift(by: Array) -> Array:
    return np.array([[1, 0, by[0]], [0, 1, by[1]], [0, 0, 1]])


def _chords(outline: Array, axis: int, spacing: float) -> list[Array]:
    """Where each grid line across one axis enters and leaves a convex outline."""
    following, chords = np.roll(outline, -1, axis=0), []
    along, next_along = outline[:, axis], following[:, axis]
    for value in np.arange(math.ceil(along.min() / spacing), along.max() / spacing) * spacing:
        cut = (along <= value) != (next_along <= value)
        if cut.sum() == 2:
            shares = (value - along[cut]) / (next_along - along)[cut]
            chords.append(outline[cut] + shares[:, None] * (following - outline)[cut])
    return chords
