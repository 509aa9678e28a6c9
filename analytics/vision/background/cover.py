"""A cover over more than half of the lens: one featureless region, where the view used to have edges."""

import cv2
import numpy as np

from analytics.core.arrays import Array, Image
from analytics.vision.background import parameters
from analytics.vision.background.view import is_monochrome

SIZE = (64, 48)
NEIGHBOURS = np.ones((3, 3), np.uint8)
MIN_GAIN = 0.25


class Cover:
    """It keeps its own reference view, since the background soon learns a cover."""

    present: bool
    view: Image  # the last picture with no cover
    _reference: Array  # each pixel's level and detail
    _monochrome: bool
    _waited: float

    def __init__(self, picture: Image) -> None:
        self.reset(picture)

    def reset(self, picture: Image) -> None:
        self.present, self.view, self._waited = False, picture, 0.0
        self._reference, self._monochrome = _measure(picture), is_monochrome(picture)

    def update(self, picture: Image, dt: float) -> None:
        p = parameters.COVER
        self._waited += dt
        if self._waited < p.interval:
            return
        if not self.present and is_monochrome(picture) != self._monochrome:  # night mode changes every edge
            self.reset(picture)
        measured, leniency = _measure(picture), p.release if self.present else 1
        area, edges = self._hidden(measured[1])
        self.present = area > leniency * p.area and edges > leniency * p.edges
        rate = self._waited / (p.covered_seconds if self.present else p.seconds)
        self._reference += min(rate, 1) * (measured - self._reference)
        self.view, self._waited = self.view if self.present else picture, 0.0

    def _hidden(self, detail: Array) -> tuple[float, float]:
        """The shares of the view, and of its edges, that lie in the largest flat region."""
        p, (known_level, known_detail) = parameters.COVER, self._reference
        edges, view = known_detail > p.edge, (known_level > p.black) | (known_detail > p.flat)
        if not edges.any():
            return 0.0, 0.0
        # Dimmer light weakens every edge alike, so the best-kept ones tell what flat is.
        gains = np.sort(detail[edges] / known_detail[edges])
        flat = view & (detail < p.flat * min(max(gains[int(0.9 * len(gains))], MIN_GAIN), 1))
        if np.count_nonzero(flat) <= p.release * p.area * np.count_nonzero(view):
            return 0.0, 0.0
        regions = cv2.connectedComponents(flat.view(np.uint8), connectivity=4)[1]
        largest = flat & (regions == np.bincount(regions[flat], minlength=1).argmax())
        return float(largest.sum() / view.sum()), float(largest[edges].mean())


def _measure(picture: Image) -> Array:
    small = cv2.resize(cv2.resize(picture[0], (2 * SIZE[0], 2 * SIZE[1])), SIZE)
    return np.array([small, cv2.morphologyEx(small, cv2.MORPH_GRADIENT, NEIGHBOURS)], np.float32)
