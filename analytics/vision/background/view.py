"""Whether the camera has lost its view, why, and when to accept a new one."""

from enum import StrEnum

import cv2
import numpy as np

from analytics.core.arrays import Array, Image
from analytics.vision.background import parameters
from analytics.vision.background.similarity import Similarity, displaced, panned, same_view

NO_VIEW = np.empty((3, 0, 0), np.uint8)


class Fault(StrEnum):
    COVERED = "covered"
    BLINDED = "blinded"
    DEFOCUSED = "defocused"
    TURNED = "turned"
    OBSCURED = "obscured"
    FROZEN = "frozen"
    DAMAGED = "damaged"


class View:
    _away: float
    _steady: float
    _watched: float
    _usual: float
    _candidate: Array
    _former: Array

    def __init__(self) -> None:
        self._away = self._steady = self._watched = 0.0
        self._usual = 0.0  # the share that is usually recognised, which is low in a crowd or heavy noise
        self._candidate = self._former = NO_VIEW

    def fault(
        self, similarity: Similarity, shift: tuple[int, int], picture: Image, background: Image, dt: float
    ) -> Fault | None:
        p = parameters.VIEW
        lost = similarity.recognised < p.lost * self._usual
        gone = lost or panned(similarity, shift, picture, background)
        self._away = self._away + dt if gone or displaced(shift, picture) else 0.0
        if lost:
            return _classify(picture[0], background[0])
        if gone or self._away > p.sway_seconds:
            return Fault.TURNED
        self._candidate, self._watched = NO_VIEW, min(self._watched + dt, p.usual_seconds)
        self._usual += (similarity.recognised - self._usual) * (dt / max(self._watched, dt) if dt else 0)
        return None

    def settled(self, fault: Fault, picture: Image, background: Image, dt: float) -> bool:
        """Whether to take this view from now on. Infrared can change a scene beyond recognition."""
        p = parameters.VIEW
        waits = {Fault.TURNED: p.turned_seconds, Fault.DEFOCUSED: p.defocused_seconds}
        if fault not in waits:  # the others show nothing to analyse
            self._candidate = NO_VIEW
            return False
        if not (self._candidate.size and same_view(picture, self._candidate, self._usual)):
            self._candidate, self._steady = picture, 0.0
        self._steady += dt
        put_back = self._former.size and same_view(picture, self._former)
        night_switch = fault is Fault.TURNED and is_monochrome(picture) != is_monochrome(background)
        if not (put_back or night_switch or self._steady >= waits[fault]):
            return False
        self._candidate, self._former, self._away = NO_VIEW, NO_VIEW if put_back else background, 0.0
        return True


def _classify(luma: Image, known: Image) -> Fault:
    """Quartiles, since captions and borders stay whatever is done to the lens."""
    quartiles = np.percentile([luma[::4, ::4], known[::4, ::4]], [25, 50, 75], (1, 2))
    (low, middle, high), (known_low, known_middle, known_high) = quartiles.T
    blank = high - low < (known_high - known_low) / 3
    if middle > parameters.VIEW.glare and (blank or middle > 1.5 * known_middle):
        return Fault.BLINDED
    if blank and abs(middle - known_middle) > high - low:
        return Fault.COVERED
    return Fault.DEFOCUSED if _detail(luma) < _detail(known) / 2 else Fault.TURNED


def _detail(luma: Image) -> float:
    return cv2.norm(cv2.Laplacian(cv2.pyrDown(luma), cv2.CV_16S))


def is_monochrome(picture: Image) -> bool:
    return bool(np.ptp(picture[1:, ::4, ::4]) <= parameters.VIEW.monochrome)
