"""Most frames of most cameras show nothing new, and can keep the last frame's mask."""

import numpy as np

from analytics.core.arrays import Array, Image
from analytics.core.kernels import pixel_kernel
from analytics.vision.background import parameters

CELL = 4  # pixels a side


class Idle:
    _analysed: Image
    _waited: float
    _max_wait: float

    def __init__(self, picture: Image, strictness: float) -> None:
        self._analysed, self._waited, self._max_wait = picture, 0.0, 0.0
        self._limit = int(parameters.IDLE.change * strictness * CELL**2)
        self._sums = np.empty(picture.shape[2], np.int16)

    def skips(self, picture: Image, dt: float) -> bool:
        """Compares with the last frame that was not skipped, so that slow changes add up."""
        self._waited += dt
        recent = self._waited < self._max_wait
        return recent and not _differs(picture, self._analysed, self._limit, self._sums)

    def take(self, picture: Image) -> float:
        """Note a frame that is analysed. Returns the seconds since the last one."""
        waited, self._analysed, self._waited = self._waited, picture, 0.0
        self._max_wait = parameters.IDLE.max_seconds
        return waited

    def wake(self, within: float = 0.0) -> None:
        """Analyse a frame within this many seconds of the last, even if nothing changes."""
        self._max_wait = min(self._max_wait, within)


@pixel_kernel
def _differs(picture: Image, other: Image, limit: int, sums: Array) -> bool:
    for c in range(3):
        for band in range(picture.shape[1] // CELL):
            for x in range(len(sums)):
                total = np.int16(0)
                for row in range(CELL):
                    y = CELL * band + row
                    total = np.int16(total + np.int16(picture[c, y, x]) - np.int16(other[c, y, x]))
                sums[x] = total
            largest = np.int16(0)
            for x in range(len(sums) - CELL + 1):
                largest = max(
                    largest, np.int16(abs(np.int16(sums[x] + sums[x + 1] + sums[x + 2] + sums[x + 3])))
                )
            if largest > limit:
                return True
    return False
