"""From each pixel's distance from the background to the silhouettes of objects."""

import cv2
import numpy as np

from analytics.core.arrays import Array, Image
from analytics.core.kernels import pixel_kernel, rule
from analytics.vision.background import cues, parameters
from analytics.vision.background.ghosts import Ghosts
from analytics.vision.background.mixture import STEPS
from analytics.vision.background.outlines import MARGIN, Canvas
from analytics.vision.background.shadows import without_shadows
from analytics.vision.background.snow import Snow

AROUND = 5  # pixels a side, for support and for closing gaps
ARRIVED, CHANGED = range(2)


class Cleaner:
    """`objects` still have their shadows, which must not be learned either; `mask` has not."""

    objects: Image
    mask: Image
    ghosts: Ghosts
    _snow: Snow
    _history: Image
    _clutter: Array
    _missed: Array
    _earlier: Image
    _since_earlier: float
    _since_check: float

    def __init__(self, background: Image, strictness: float) -> None:
        _, height, width = background.shape
        self.objects, self.mask = np.zeros((2, height, width), np.uint8)
        self.ghosts, self._snow, self._strictness = Ghosts(background), Snow(), strictness
        self._history = np.zeros((2, height, width), np.uint8)
        self._clutter, self._missed = np.zeros((height, width), np.float32), np.zeros((height, width), bool)
        self._earlier, self._since_earlier, self._since_check = background, 0.0, 0.0
        p = parameters.THRESHOLD
        self._limits = np.array([p.alone, p.together * AROUND**2, p.cap]) * STEPS * strictness
        self._match, self._edge = np.uint8(parameters.MIXTURE.match * STEPS), p.edge * strictness
        self._canvas = Canvas(height, width)
        self._spare, self._columns = self._canvas.padded.copy(), np.empty(width + AROUND - 1, np.uint16)

    @property
    def changed(self) -> Image:
        """White for objects, and grey for other blobs."""
        return np.asarray(self._history[CHANGED])

    def threshold(self, distances: Image, watched: Image) -> float:
        """Mark what has changed. Returns the share of the picture by which that exceeds the last objects."""
        canvas = self._canvas.padded
        canvas.fill(0)
        _threshold(distances, watched, self._limits, self._columns, canvas)
        changed = _close(canvas.ravel(), self._spare.ravel(), canvas.shape[1])
        return float((changed - cv2.countNonZero(self.objects)) / distances.size)

    def separate(
        self, picture: Image, background: Image, distances: Image, dt: float, new_light: bool
    ) -> None:
        """Find the objects among the changes."""
        self._note_arrivals(picture, background, distances, dt)
        if new_light:  # what has faded in beside an object must not join it
            closed = cv2.morphologyEx(self._history[ARRIVED], cv2.MORPH_CLOSE, np.ones((AROUND, AROUND)))
            self._canvas.inside[:] *= np.asarray(closed, np.uint8)
        blobs = self._canvas.trace(parameters.THRESHOLD.min_area)
        measured = cues.measure(blobs, picture, background, self._history, self._clutter, self._edge)
        kept = cues.are_objects(measured) & ~self._snow.flakes(blobs.table["area"], measured, dt)
        self.objects = blobs.paint(kept, np.zeros(distances.shape, np.uint8))
        np.bitwise_or(self._canvas.inside, self.objects, out=self._history[CHANGED])
        self.mask = without_shadows(self.objects, blobs.table.compress(kept), picture, background)

    def _note_arrivals(self, picture: Image, background: Image, distances: Image, dt: float) -> None:
        p = parameters.THRESHOLD
        pictures = picture.reshape(3, -1), self._earlier.reshape(3, -1), background.reshape(3, -1)
        arrived, jump = self._history[ARRIVED].ravel(), np.int16(p.jump * self._strictness)
        _mark_arrivals(*pictures, distances.ravel(), arrived, self._match, jump)
        self._since_earlier += dt
        if self._since_earlier >= p.jump_seconds:
            self._earlier, self._since_earlier = picture, 0.0

    def review(self, picture: Image, background: Image, distances: Image, dt: float) -> Array | None:
        """A few times a second, update the clutter map, and return the flat indices of any ghosts."""
        self._since_check += dt
        if self._since_check < parameters.GHOSTS.interval:
            return None
        dt, self._since_check, missed = self._since_check, 0.0, distances >= self._match
        flickered = (missed > self._missed) & (self.objects == 0)
        rate = min(dt / parameters.THRESHOLD.clutter_seconds, 1)
        cv2.accumulateWeighted(flickered.view(np.uint8), self._clutter, rate)
        self._missed = missed
        return self.ghosts.find(picture, background, self.changed, self.objects, self._edge, dt)


@pixel_kernel
def _threshold(distances: Image, watched: Image, limits: Array, columns: Array, canvas: Image) -> None:
    """A pixel needs its neighbours' support, and none counts for much: that drops rain and noise."""
    (height, width), half = distances.shape, AROUND // 2
    alone, together, cap = np.uint8(limits[0]), np.uint16(limits[1]), np.uint8(limits[2])
    for y in range(height):
        farthest = np.uint8(0)
        for x in range(width):
            farthest = max(farthest, distances[y, x])
        if farthest < alone:
            continue
        for x in range(width):
            total = np.uint16(0)
            for j in range(AROUND):
                total = np.uint16(total + min(distances[min(max(y + j - half, 0), height - 1), x], cap))
            columns[x + half] = total
        for j in range(half):
            columns[j], columns[width + half + j] = columns[half], columns[width + half - 1]
        for x in range(width):
            total = np.uint16(0)
            for j in range(AROUND):
                total = np.uint16(total + columns[x + j])
            changed = (total > together) & (distances[y, x] >= alone)
            canvas[y + MARGIN, x + MARGIN] = watched[y, x] & (255 * changed)


@pixel_kernel
def _sweep(source: Image, target: Image, step: int, grow: bool) -> None:
    """Dilate or erode along rows or columns. The canvas's margins let it be taken as one long row."""
    a, b, c, d, e = source, source[step:], source[2 * step :], source[3 * step :], source[4 * step :]
    middle = target[2 * step :]
    for i in range(len(e)):
        middle[i] = a[i] | b[i] | c[i] | d[i] | e[i] if grow else a[i] & b[i] & c[i] & d[i] & e[i]


@pixel_kernel
def _close(canvas: Image, spare: Image, width: int) -> int:
    for sweep in range(4):
        across = sweep % 2 == 0
        _sweep(canvas if across else spare, spare if across else canvas, 1 if across else width, sweep < 2)
    count = np.uint32(0)
    for i in range(len(canvas)):
        count = np.uint32(count + (canvas[i] & 1))
    return int(count)


@rule
def _apart(one: Image, other: Image, i: int) -> np.int16:
    y = np.uint8(max(one[0, i], other[0, i]) - min(one[0, i], other[0, i]))
    u = np.uint8(max(one[1, i], other[1, i]) - min(one[1, i], other[1, i]))
    v = np.uint8(max(one[2, i], other[2, i]) - min(one[2, i], other[2, i]))
    return np.int16(y + u + v)


@pixel_kernel
def _mark_arrivals(
    picture: Image,
    earlier: Image,
    background: Image,
    distances: Image,
    arrived: Image,
    match: np.uint8,
    min_jump: np.int16,
) -> None:
    """Objects arrive at a pixel with a jump, where light fades in. The mark lasts while the pixel differs."""
    for i in range(len(arrived)):
        jump = _apart(picture, earlier, i)
        sudden = (jump > min_jump) & (np.int16(jump + jump) > _apart(picture, background, i))
        arrived[i] = (distances[i] >= match) & (sudden | (arrived[i] > 0))
