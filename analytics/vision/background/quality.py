"""Video that cannot be analysed well: smeared or green frames, and too few frames."""

import math
from collections import deque
from statistics import median

import cv2
import numpy as np

from analytics.core.arrays import Array, Image
from analytics.vision.background import parameters

INTERVALS = 7  # the median of these gives the frame rate, so that a gap does not lower it


class Quality:
    """`warnings` sum up a whole recording, and `problems` are those of the moment, for a live camera."""

    _good_row: Array  # the bottom row of the last frame that was not smeared
    _good_plain: bool  # whether it had no stripes
    _striped_seconds: float  # of all such frames
    _smeared_seconds: float
    _damaged_share: float
    _intervals: deque[float]
    _slow_seconds: float
    _slow_interval: float
    _seconds: float

    def __init__(self) -> None:
        self._good_row, self._striped_seconds = np.empty(0, np.uint8), 0.0
        self._good_plain, self._intervals = False, deque(maxlen=INTERVALS)
        self._smeared_seconds = self._damaged_share = 0.0
        self._slow_seconds = self._slow_interval = self._seconds = 0.0

    def is_damaged(self, picture: Image, flagged: bool, interval: float) -> bool:
        """`flagged` is the decoder's verdict. A recorder that encodes damaged frames again hides it."""
        p, step = parameters.QUALITY, self._time(interval)
        smeared = not flagged and self._is_smeared(picture, step)
        self._smeared_seconds += step * smeared
        rate = -math.expm1(-step / p.damaged_seconds)
        self._damaged_share += rate * ((flagged or smeared) - self._damaged_share)
        return flagged or smeared

    def _time(self, interval: float) -> float:
        """Returns the usual time between frames."""
        if not 0 < interval < math.inf:
            return 0.0
        self._intervals.append(interval)
        step = median(self._intervals)
        if len(self._intervals) <= INTERVALS // 2:
            return 0.0
        self._seconds += step
        if self._is_slow():
            self._slow_seconds, self._slow_interval = self._slow_seconds + step, step
        return step

    def _is_slow(self) -> bool:
        return bool(self._seconds) and median(self._intervals) > parameters.QUALITY.max_interval

    def _is_smeared(self, picture: Image, step: float) -> bool:
        """A frame that loses its end is filled to the bottom with its last good row, or with green."""
        p = parameters.QUALITY
        band = picture[:, -max(int(p.band * picture.shape[1]), 2) :]
        across, down = _distance(band[0, :, 1:], band[0, :, :-1]), _distance(band[0, 1:], band[0, :-1])
        if across + down < p.streaks and band[1].max() < p.green_u and band[2].max() < p.green_v:
            return True
        striped, row = across > max(p.streaks, p.streak_ratio * down), band[0, -1]
        # The scene itself may be striped. A smear begins with new stripes, over most of the width.
        suspect = striped and self._good_plain and self._striped_seconds < p.striped_seconds
        if suspect and np.median(cv2.absdiff(row, self._good_row)) > p.smear:
            return True
        self._good_row, self._striped_seconds = row.copy(), self._striped_seconds + step * striped
        self._good_plain = not striped
        return False

    @property
    def problems(self) -> list[str]:
        problems = [_too_slow(self._slow_interval)] if self._is_slow() else []
        if self._damaged_share > parameters.QUALITY.damaged_share:
            problems.append("Many frames arrive damaged, and cannot be analysed. Check the camera's network.")
        return problems

    @property
    def warnings(self) -> list[str]:
        slow = self._slow_seconds > min(parameters.QUALITY.slow_seconds, self._seconds / 2)
        warnings = [_too_slow(self._slow_interval)] if slow else []
        if self._smeared_seconds:
            warnings.append(
                f"The picture is smeared or green for {self._smeared_seconds:.1f} s in all, "
                "and was not analysed then."
            )
        return warnings


def _distance(one: Array, other: Array) -> float:
    return cv2.norm(one, other, cv2.NORM_L1) / one.size


def _too_slow(interval: float) -> str:
    return (
        f"At {1 / interval:.2g} frames a second, the frame rate is too low to track: objects will be missed "
        "or confused. Use 5 or more, in the camera and in its analysis rate."
    )
