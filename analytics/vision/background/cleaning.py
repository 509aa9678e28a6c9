"""From each pixel's distance from the background to the silhouettes of objects."""

import cv2
import numpy as np

from analytics.core.arrays import Array, Image
from analytics.core.kernels import pixel_kernel, rule
from analytics.vision.background.mixture import MATCH, STEPS
from analytics.vision.background.outlines import MARGIN, SCENERY, SPECK, judge_blobs
from analytics.vision.background.shadows import without_shadows

# In the mixture's steps, at the middle sensitivity.
ALONE, TOGETHER, CERTAIN = 4.25 * STEPS, 3.6 * STEPS, 8 * STEPS
AROUND = 5  # pixels a side, for support and for closing gaps
EDGE, JUMP = 12, 12  # levels
JUMP_SECONDS = 0.075  # from one frame to the next at a high rate, even objects arrive gradually


class Cleaner:
    """`objects` still have their shadows, which must not be learned either; `mask` has not."""

    objects: Image
    mask: Image
    _arrived: Image
    _earlier: Image
    _waited: float

    def __init__(self, background: Image, strictness: float) -> None:
        _, height, width = background.shape
        self.objects, self.mask, self._arrived = np.zeros((3, height, width), np.uint8)
        self._earlier, self._waited = background, 0.0
        self._limits = np.array([ALONE, TOGETHER * AROUND**2, CERTAIN, JUMP, EDGE]) * strictness
        self._sheet, self._spare = np.zeros(
            (2, height + 2 * MARGIN, (width + 2 * MARGIN + 7) // 8 * 8), np.uint8
        )
        self.blobs = self._sheet[MARGIN : MARGIN + height, MARGIN : MARGIN + width]
        self._columns = np.empty(width + AROUND - 1, np.uint16)
        self._outline = np.empty((2 * self._sheet.size, 3), np.int16)
        self._boxes = np.empty((height * width // SPECK + 1, 4), np.int64)

    def threshold(self, distances: Image, watched: Image) -> float:
        """Mark what has changed. Gives the share of the picture by which that exceeds the last objects."""
        self._sheet.fill(0)
        _threshold(distances, watched, self._limits, self._columns, self._sheet)
        changed = _close(self._sheet.ravel(), self._spare.ravel(), self._sheet.shape[1])
        return float((changed - cv2.countNonZero(self.objects)) / distances.size)

    def separate(
        self, picture: Image, background: Image, distances: Image, dt: float, stale: float
    ) -> Array | None:
        """Find the objects among the changes. Gives where the scenery itself has changed, if it has."""
        # Quickly changing light makes jumps and edges of its own.
        jump, edge = self._limits[3:] * min(1 + 2 * stale, 2)
        pictures = picture.reshape(3, -1), self._earlier.reshape(3, -1), background.reshape(3, -1)
        marks = distances.ravel(), self.objects.ravel(), self._arrived.ravel()
        _note_arrivals(*pictures, *marks, np.uint8(MATCH), np.int16(jump))
        self._waited += dt
        if self._waited >= JUMP_SECONDS:
            self._earlier, self._waited = picture, 0.0
        self.objects = np.zeros(distances.shape, np.uint8)
        evidence = picture, background, self._arrived, edge
        count, scenery = judge_blobs(self._sheet, *evidence, self._outline, self._boxes, self.objects)
        self.mask = without_shadows(self.objects, self._boxes[:count], picture, background)
        return cv2.dilate((self.blobs == SCENERY).view(np.uint8), np.ones((3, 3))) > 0 if scenery else None


@pixel_kernel
def _threshold(distances: Image, watched: Image, limits: Array, columns: Array, sheet: Image) -> None:
    """A pixel needs its neighbours' support, and none counts for much: that drops rain and noise."""
    (height, width), half = distances.shape, AROUND // 2
    alone, together, certain = np.uint8(limits[0]), np.uint16(limits[1]), np.uint8(limits[2])
    for y in range(height):
        farthest = np.uint8(0)
        for x in range(width):
            farthest = max(farthest, distances[y, x])
        if farthest < alone:
            continue
        for x in range(width):
            total = np.uint16(0)
            for j in range(AROUND):
                total = np.uint16(total + min(distances[min(max(y + j - half, 0), height - 1), x], certain))
            columns[x + half] = total
        for j in range(half):
            columns[j], columns[width + half + j] = columns[half], columns[width + half - 1]
        for x in range(width):
            total = np.uint16(0)
            for j in range(AROUND):
                total = np.uint16(total + columns[x + j])
            changed = (total > together) & (distances[y, x] >= alone)
            sheet[y + MARGIN, x + MARGIN] = watched[y, x] & (255 * changed)


@pixel_kernel
def _sweep(source: Image, target: Image, step: int, grow: bool) -> None:
    """Dilate or erode along rows or columns. The sheet's margins let it be taken as one long row."""
    a, b, c, d, e = source, source[step:], source[2 * step :], source[3 * step :], source[4 * step :]
    middle = target[2 * step :]
    for i in range(len(e)):
        middle[i] = a[i] | b[i] | c[i] | d[i] | e[i] if grow else a[i] & b[i] & c[i] & d[i] & e[i]


@pixel_kernel
def _close(sheet: Image, spare: Image, width: int) -> int:
    for sweep in range(4):
        across = sweep % 2 == 0
        _sweep(sheet if across else spare, spare if across else sheet, 1 if across else width, sweep < 2)
    count = np.uint32(0)
    for i in range(len(sheet)):
        count = np.uint32(count + (sheet[i] & 1))
    return int(count)


@rule
def _apart(one: Image, other: Image, i: int) -> np.int16:
    y = np.uint8(max(one[0, i], other[0, i]) - min(one[0, i], other[0, i]))
    u = np.uint8(max(one[1, i], other[1, i]) - min(one[1, i], other[1, i]))
    v = np.uint8(max(one[2, i], other[2, i]) - min(one[2, i], other[2, i]))
    return np.int16(y + u + v)


@pixel_kernel
def _note_arrivals(
    picture: Image,
    earlier: Image,
    background: Image,
    distances: Image,
    objects: Image,
    arrived: Image,
    match: np.uint8,
    least: np.int16,
) -> None:
    """Objects arrive at a pixel with a jump, where light fades in. The mark lasts while the pixel differs."""
    for i in range(len(arrived)):
        jump = _apart(picture, earlier, i)
        sudden = (jump > least) & (np.int16(jump + jump) > _apart(picture, background, i))
        arrived[i] = (distances[i] >= match) & (sudden | ((arrived[i] | objects[i]) > 0))
