"""Noticing that the camera itself moves, since every method here needs a fixed one."""

import cv2
import numpy as np

from analytics.arrays import Array, Image, State

CHECK_SECONDS = 1.0
LAG = 2  # checks
# One turn of the camera, or one change of light, spoils no more than LAG + 1 checks.
RECENT, MOVED_IN = 10, 5
_SMALL, _TILES = (64, 48), (8, 6)


class Drift:
    """Passers-by and light change some of the picture's detail; only a moving camera changes all of it."""

    def __init__(self) -> None:
        self._details = np.zeros((LAG, *_SMALL[::-1]), np.float32)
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
        self._due = t + CHECK_SECONDS - 0.01
        self._moved = np.append(self._moved[1:], _has_moved(self._details[0], detail))
        self._details = np.concatenate([self._details[1:], detail[None]])
        if self._moved.sum() >= MOVED_IN:
            self._noticed = t

    def state(self) -> State:
        return {"details": self._details, "moved": self._moved, "times": np.array([self._due, self._noticed])}

    def restore(self, state: State) -> None:
        self._details, self._moved = state["details"].copy(), state["moved"]
        self._due, self._noticed = state["times"].tolist()


def _detail(luma: Image) -> Array:
    twice = cv2.resize(luma, (2 * _SMALL[0], 2 * _SMALL[1]))
    small = cv2.resize(twice, _SMALL).astype(np.float32)
    # Coarse enough that a mount shaking in the wind leaves it the same.
    return np.asarray(cv2.blur(small, (3, 3)) - cv2.blur(small, (7, 7)))


def _has_moved(before: Array, now: Array) -> bool:
    was, became, shared = (
        cv2.resize(product, _TILES, interpolation=cv2.INTER_AREA)
        for product in (before * before, now * now, before * now)
    )
    textured = np.minimum(was, became) > 4
    same = shared > 0.7 * np.sqrt(was * became)
    return bool(textured.sum() >= 8 and same[textured].mean() < 0.3)
