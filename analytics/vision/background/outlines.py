"""Connected blobs, each as its filled rows and as points across its outline.

Blobs are traced on a canvas, which has an empty margin and a width of whole 64-bit words. OpenCV's contours
do the same job, but finding and filling them cost a quarter of the whole mask and held the GIL.
"""

from typing import NamedTuple

import numpy as np

from analytics.core.arrays import Array, Image
from analytics.core.kernels import pixel_kernel, rule

MARGIN = 4
ROW_END, TRACED = 1, 64  # on the canvas, where only untraced pixels have the top bit
TOP_BITS = np.uint64(0x8080808080808080)
DOWN, RIGHT, UP, LEFT = range(4)
BLOB = np.dtype(
    [
        (name, np.int64)
        for name in ("x", "y", "w", "h", "area", "perimeter", "run", "run_end", "probe", "probe_end")
    ]
)


class Blobs(NamedTuple):
    table: Array  # of BLOB; each has a slice of the runs and of the probes
    runs: Array  # y, first x, end x; holes are filled
    probes: Array  # x and y two pixels inside the outline, then two pixels outside

    def paint(self, chosen: Array, image: Image, value: int = 255) -> Image:
        _paint(self.table, chosen, self.runs, value, image)
        return image


class Canvas:
    """Fill `inside` with 0, and 128 or more for blobs. What `trace` returns holds until its next call."""

    def __init__(self, height: int, width: int) -> None:
        self.padded = np.zeros((height + 2 * MARGIN, (width + 2 * MARGIN + 7) // 8 * 8), np.uint8)
        self.inside = self.padded[MARGIN : MARGIN + height, MARGIN : MARGIN + width]
        size = self.padded.size
        self._steps = np.empty((2 * size, 3), np.int16)
        self._blobs = Blobs(
            np.empty(size // 4, BLOB), np.empty((size, 3), np.int16), np.empty((size, 4), np.int16)
        )

    def trace(self, min_area: float) -> Blobs:
        height, width = self.inside.shape
        count = _trace(self.padded, height, width, float(min_area), self._steps, *self._blobs)
        return Blobs(self._blobs.table[:count], self._blobs.runs, self._blobs.probes)


@rule
def contrast(one: Image, x: int, y: int, other: Image, other_x: int, other_y: int) -> np.int64:
    """Between two pixels. Colour counts double, since its range is narrower."""
    total = np.int64(0)
    for c in range(3):
        total += (2 if c else 1) * abs(np.int64(one[c, y, x]) - np.int64(other[c, other_y, other_x]))
    return total


@pixel_kernel
def _trace(
    canvas: Image,
    height: int,
    width: int,
    min_area: float,
    steps: Array,
    table: Array,
    runs: Array,
    probes: Array,
) -> int:
    words, count, run, probe = canvas.view(np.uint64), 0, 0, 0
    for y in range(len(words)):
        for word in range(words.shape[1]):
            for x in range(8 * word, 8 * word + 8 if words[y, word] & TOP_BITS else 0):
                if canvas[y, x] <= TRACED:
                    continue
                blob = table[count]
                blob.perimeter = _walk(canvas, x, y, steps)
                blob.run, blob.probe = run, probe
                _fill(steps[: blob.perimeter], canvas, blob, runs)
                if blob.area >= min_area:
                    blob.probe_end = _probe(steps[: blob.perimeter], height, width, probes, probe)
                    count, run, probe = count + 1, blob.run_end, blob.probe_end
    return count


@rule
def _walk(canvas: Image, x: int, y: int, steps: Array) -> int:
    """Anticlockwise along the sides of pixels, from a blob's first. A step is a pixel and a heading."""
    first_x, first_y, heading, dx, dy, length = x, y, DOWN, 0, 1, 0
    while True:
        steps[length, 0], steps[length, 1], steps[length, 2] = x - MARGIN, y - MARGIN, heading
        length += 1
        if heading == UP:
            canvas[y, x] = ROW_END
        if canvas[y + dy + dx, x + dx - dy]:  # ahead and to the right
            x, y, heading, dx, dy = x + dx - dy, y + dy + dx, (heading + 3) % 4, -dy, dx
        elif canvas[y + dy, x + dx]:
            x, y = x + dx, y + dy
        else:
            heading, dx, dy = (heading + 1) % 4, dy, -dx
        if x == first_x and y == first_y and heading == DOWN:
            return length


@rule
def _fill(steps: Array, canvas: Image, blob: np.record, runs: Array) -> None:
    """Each step down starts a run, which crosses any holes to its marked end."""
    left, top, right, bottom, area, run = canvas.shape[1], len(canvas), 0, 0, 0, blob.run
    for j in range(len(steps)):
        if steps[j, 2] != DOWN:
            continue
        start, y = steps[j, 0], steps[j, 1]
        row, stop = canvas[y + MARGIN, MARGIN:], start + 1
        while row[stop - 1] != ROW_END:
            stop += 1
        row[start:stop] = TRACED
        runs[run, 0], runs[run, 1], runs[run, 2] = y, start, stop
        left, top, right, bottom = min(left, start), min(top, y), max(right, stop), max(bottom, y + 1)
        area, run = area + stop - start, run + 1
    blob.x, blob.y, blob.w, blob.h, blob.area, blob.run_end = left, top, right - left, bottom - top, area, run


@rule
def _probe(steps: Array, height: int, width: int, probes: Array, count: int) -> int:
    """At every second step, except along the picture's border, which is not the blob's outline."""
    right, bottom = width - 1, height - 1
    for j in range(0, len(steps), 2):
        x, y = steps[j - 2, 0], steps[j - 2, 1]
        if not (0 < x < right and 0 < y < bottom):
            continue
        dx, dy = steps[j, 1] - steps[j - 4, 1], steps[j - 4, 0] - steps[j, 0]
        dx, dy = min(max(dx, -2), 2), min(max(dy, -2), 2)
        probes[count, 0], probes[count, 1] = min(max(x + dx, 0), right), min(max(y + dy, 0), bottom)
        probes[count, 2], probes[count, 3] = min(max(x - dx, 0), right), min(max(y - dy, 0), bottom)
        count += 1
    return count


@pixel_kernel
def _paint(table: Array, chosen: Array, runs: Array, value: int, image: Image) -> None:
    for index in range(len(table)):
        for run in range(table[index].run, table[index].run_end if chosen[index] else 0):
            image[runs[run, 0], runs[run, 1] : runs[run, 2]] = value
