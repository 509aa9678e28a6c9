"""How large things usually are at each row of the picture, learned from the objects that pass."""

import numpy as np

from analytics.core.arrays import Array
from analytics.vision.tracking.hypotheses import TEMPLATE_ROWS
from analytics.vision.tracking.parameters import Parameters

MAX_SAMPLES = 1024
_ID, _FOOT, _WIDTH, _HEIGHT, _AREA, _UPPER = range(6)


class Sizes:
    """On flat ground size is linear in the row of the feet, so one slope serves people and vehicles alike."""

    _samples: Array
    _unfitted: int
    slope: float
    usual: Array

    def __init__(self, rows: int, parameters: Parameters) -> None:
        self._rows, self._p = rows, parameters
        self._samples = np.zeros((0, 6))
        self._unfitted = 0
        self.slope = 0.0  # scale is 1 at the middle row, and grows by this over the picture's height
        self.scales = self._scales()
        # Width, height, area and upper area at the middle row, of upright things and of others; 0 if unknown.
        self.usual = np.zeros((2, 4))

    @property
    def knows_people(self) -> bool:
        return bool(self.usual[0].all()) and len(self._samples) >= self._p.min_people_samples

    def learn(self, objects: Array) -> None:
        """Takes objects that are moving and seen whole."""
        self._samples = np.concatenate([self._samples, measures(objects)])[-MAX_SAMPLES:]
        self._unfitted += len(objects)
        if self._unfitted >= max(self._p.min_size_samples, len(self._samples) / 4):
            self._unfitted = 0
            self._fit_slope()
            self.scales = self._scales()
            self._fit_usual()

    def _fit_slope(self) -> None:
        """From how each object grew as it went, which does not depend on what it is."""
        samples = self._samples[np.argsort(self._samples[:, _ID], kind="stable")]
        early, late = samples[:-2], samples[2:]
        row, next_row = early[:, _FOOT] / self._rows - 0.5, late[:, _FOOT] / self._rows - 0.5
        moved = abs(late[:, _FOOT] - early[:, _FOOT]) > self._p.min_row_change * early[:, _HEIGHT] + 2
        lever = early[:, _HEIGHT] * next_row - late[:, _HEIGHT] * row
        usable = (early[:, _ID] == late[:, _ID]) & moved & (lever != 0)
        if usable.sum() >= self._p.min_size_samples:
            growth = late[usable, _HEIGHT] - early[usable, _HEIGHT]
            self.slope = float(np.clip(np.median(growth / lever[usable]), 0, self._p.max_slope))

    def _scales(self) -> Array:
        return np.maximum(1 + self.slope * np.linspace(-0.5, 0.5, self._rows + 1), 0.05)

    def relative(self, samples: Array) -> Array:
        """The sizes that these would have at the middle row."""
        scale = self.scales[samples[:, _FOOT, None].astype(int).clip(0, self._rows)]
        return np.asarray(samples[:, _WIDTH:] / scale ** (1, 1, 2, 2))

    def _fit_usual(self) -> None:
        sizes = self.relative(self._samples)
        upright = self._samples[:, _HEIGHT] > self._p.person_shape * self._samples[:, _WIDTH]
        for kind, own in enumerate((upright, ~upright)):
            enough = own.sum() >= max(self._p.min_size_samples, len(own) * self._p.min_kind_share)
            self.usual[kind] = _usual(sizes[own], self._p.size_spread) if enough else 0

    def after_restore(self) -> None:
        self.scales = self._scales()


def measures(objects: Array) -> Array:
    width, height = objects["w"], objects["h"]
    upper = objects["template"][:, : TEMPLATE_ROWS // 3, :, 3].mean(axis=(1, 2)) * width * height / 3
    return np.array([objects["id"], objects["y"] + height / 2, width, height, objects["area"], upper + 1]).T


def _usual(sizes: Array, spread: float) -> Array:
    """The median size, if most are near it."""
    median = np.median(sizes, axis=0)
    alike = (abs(sizes / median - 1)[:, :3] < spread).all(axis=1)
    return np.asarray(median * (alike.mean() >= 0.5))
