"""Noticing that the camera itself moves, since every method here needs a fixed one."""

import cv2
import numpy as np

from analytics.core.arrays import Array, Image
from analytics.vision.background import parameters

KEPT, LAG = 4, 2  # checks: a tile is in place if it is as in any kept one that is at least LAG old
RECENT = 10  # checks
_SMALL, _TILE = (64, 48), 8


class Drift:
    """Passers-by and light change some of the picture's detail; only a moving camera changes all of it."""

    _details: Array
    _moved: Array
    _due: float
    _noticed: float

    def __init__(self) -> None:
        self._details = np.zeros((KEPT, *_SMALL[::-1]), np.float32)
        self._moved = np.zeros(RECENT, bool)
        self._due = -np.inf
        self._noticed = np.nan

    @property
    def warnings(self) -> list[str]:
        if np.isnan(self._noticed):
            return []
        return [
            f"The camera appears to pan, zoom or travel (noticed {self._noticed:.0f} s in). "
            "Surveil needs a fixed camera, so tracks and alarms are unreliable while it moves."
        ]

    def update(self, t: float, picture: Image) -> None:
        if t < self._due or not np.isnan(self._noticed):
            return
        detail = _detail(picture[0])
        if self._due == -np.inf:
            self._details[:] = detail
        self._due = t + parameters.DRIFT.interval - 0.01
        self._moved = np.append(self._moved[1:], _has_moved(self._details[: KEPT + 1 - LAG], detail))
        self._details = np.concatenate([self._details[1:], detail[None]])
        if self._moved.sum() >= parameters.DRIFT.moved_in:
            self._noticed = t


def _detail(luma: Image) -> Array:
    twice = cv2.resize(luma, (2 * _SMALL[0], 2 * _SMALL[1]))
    small = cv2.resize(twice, _SMALL).astype(np.float32)
    # Coarse enough that a mount shaking in the wind leaves it the same.
    return np.asarray(cv2.blur(small, (3, 3)) - cv2.blur(small, (7, 7)))


def _has_moved(earlier: Array, now: Array) -> bool:
    was, became, shared = _by_tile(earlier * earlier), _by_tile(now * now), _by_tile(earlier * now)
    p = parameters.DRIFT
    textured = np.minimum(was.max(axis=0), became) > p.texture**2
    same = (shared > p.same * np.sqrt(was * became)).any(axis=0)
    return bool(textured.sum() >= p.min_tiles and same[textured].mean() < p.in_place)


def _by_tile(products: Array) -> Array:
    stacked = products.reshape(-1, _SMALL[0])
    means = cv2.resize(stacked, None, fx=1 / _TILE, fy=1 / _TILE, interpolation=cv2.INTER_AREA)
    return np.asarray(means.reshape(*products.shape[:-2], -1))
