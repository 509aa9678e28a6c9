"""A frozen picture: a camera that had sensor noise has none, even from one keyframe to the next.

Between keyframes an encoder may repeat a still scene exactly, so only keyframes can prove a freeze.
"""

import cv2
import numpy as np

from analytics.core.arrays import Array, Image
from analytics.vision.background import parameters

STRIDE = 4  # pixels between samples


class Freeze:
    seconds: float  # since the last sign of life
    _last: Array
    _last_key: Array
    _waited: float
    _noisy_checks: int
    _key_repeated: bool

    def __init__(self) -> None:
        self._last = self._last_key = np.empty(0, np.uint8)
        self.seconds = self._waited = 0.0
        self._noisy_checks, self._key_repeated = 0, False

    @property
    def present(self) -> bool:
        p = parameters.FREEZE
        return self._noisy_checks >= p.min_noisy and self._key_repeated and self.seconds >= p.seconds

    def update(self, picture: Image, mask: Image, keyframe: bool, dt: float) -> None:
        self.seconds, self._waited = self.seconds + dt, self._waited + dt
        if not keyframe and self._waited < parameters.FREEZE.interval:
            return
        sample = picture[0, ::STRIDE, ::STRIDE].copy()
        # A keyframe is quantised afresh, so it differs from the frame before even when frozen.
        earlier = self._last_key if keyframe else self._last
        if earlier.size:
            self._check(cv2.absdiff(sample, earlier), mask[::STRIDE, ::STRIDE], keyframe)
        self._last, self._last_key, self._waited = sample, sample if keyframe else self._last_key, 0.0

    def _check(self, change: Array, mask: Image, keyframe: bool) -> None:
        """Only objects count as motion: a burnt-in clock may tick on over a frozen picture."""
        p, noise = parameters.FREEZE, np.count_nonzero(change > 1) / change.size
        self._noisy_checks += int(noise > p.noisy)
        if noise > p.quiet or (change & mask).max() > p.motion:
            self.seconds, self._key_repeated = 0.0, False
        elif keyframe:
            self._key_repeated = True
