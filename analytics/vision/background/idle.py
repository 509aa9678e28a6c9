"""Most frames of most cameras show nothing new, and can keep the last frame's mask."""

import numpy as np

from analytics.core.arrays import Array, Image
from analytics.core.kernels import pixel_kernel
from analytics.vision.background import parameters

CELL = 4  # pixels a side


class Idle:
    _analysed: Image
    _waited: float
    _empty_seconds: float
    _outdated: bool

    def __init__(self, picture: Image, strictness: float) -> None:
        self._analysed, self._waited, self._empty_seconds, self._outdated = picture, 0.0, 0.0, True
        self._strictness, self._sums = strictness, np.empty(picture.shape[2], np.int16)

    def skips(self, picture: Image, dt: float) -> bool:
        """Compares with the last frame that was not skipped, so that slow changes add up."""
        self._waited += dt
        p = parameters.IDLE
        limits = p.empty if self._empty_seconds > p.empty_after else p.occupied
        if self._outdated or self._waited >= limits.seconds:
            return False
        change = int(limits.change * self._strictness * CELL**2)
        return not _differs(picture, self._analysed, change, limits.cells, self._sums)

    def take(self, picture: Image) -> float:
        """Note a frame that is to be analysed. Returns the seconds since the last one."""
        waited, self._analysed, self._waited, self._outdated = self._waited, picture, 0.0, False
        self._empty_seconds += waited
        return waited

    def note_objects(self) -> None:
        self._empty_seconds = 0.0

    def wake(self) -> None:
        """Do not skip the next frame, since the last mask is out of date."""
        self._outdated = True


@pixel_kernel
def _differs(picture: Image, other: Image, change: int, max_cells: int, sums: Array) -> bool:
    """Cells are tried at every offset along a row, so each counts CELL times."""
    count, limit = 0, np.int16(change)
    for band in range(picture.shape[1] // CELL):
        for c in range(3):
            for x in range(len(sums)):
                total = np.int16(0)
                for row in range(CELL):
                    y = CELL * band + row
                    total = np.int16(total + np.int16(picture[c, y, x]) - np.int16(other[c, y, x]))
                sums[x] = total
            found = np.int16(0)
            for x in range(len(sums) - CELL + 1):
                total = np.int16(sums[x] + sums[x + 1] + sums[x + 2] + sums[x + 3])
                found = np.int16(found + (abs(total) > limit))
            count += int(found)
        if count > CELL * max_cells:
            return True
    return False
