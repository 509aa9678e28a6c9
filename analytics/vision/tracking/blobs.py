"""Connected components of a mask, found on runs of pixels since most of a mask is empty."""

import numpy as np

from analytics.core.arrays import Array, Image
from analytics.core.kernels import pixel_kernel, rule

# A blob is a row of these, in pixels. Right and bottom lie just outside it.
LEFT, TOP, RIGHT, BOTTOM, AREA = range(5)
USUAL = 5  # if it could be one usual object, its area as a share of that; or else 0
CUT = 6  # whether it was cut from a larger blob
COLUMNS = 7
MAX_BLOBS = 256
# A run is a row, a first and a last column, and the run it is joined to.
_ROW, _START, _STOP, _PARENT = range(4)


def find_blobs(mask: Image, smallest: float) -> Array:
    """The 8-connected regions of at least `smallest` pixels; the largest, if there are too many to follow."""
    height, width = mask.shape
    flat = mask.reshape(-1)
    runs = np.empty((height * (width // 2 + 1), 4), np.int32)
    count = _find_runs(flat, flat[: flat.size // 8 * 8].view(np.uint64), width, runs)
    blobs = np.zeros((count, COLUMNS))
    blobs = blobs[: _gather(runs, smallest, blobs)]
    return blobs[np.argsort(-blobs[:, AREA])[:MAX_BLOBS]] if len(blobs) > MAX_BLOBS else blobs


@pixel_kernel
def _find_runs(pixels: Image, words: Array, width: int, runs: Array) -> int:
    count = above = at = 0
    while at < pixels.size:
        while at % 8 == 0 and at < 8 * words.size and words[at >> 3] == 0:
            at += 8
        if at == pixels.size or pixels[at] == 0:
            at += 1
            continue
        row = at // width
        start = at - row * width
        while at < (row + 1) * width and pixels[at]:
            at += 1
        stop = at - row * width
        runs[count, _ROW], runs[count, _START], runs[count, _STOP] = row, start, stop
        runs[count, _PARENT] = count
        while runs[above, _ROW] < row - 1 or (runs[above, _ROW] < row and runs[above, _STOP] < start):
            above += 1
        touching = above
        while runs[touching, _ROW] < row and runs[touching, _START] <= stop:
            first, second = _root(runs, touching), _root(runs, count)
            runs[max(first, second), _PARENT] = min(first, second)
            touching += 1
        count += 1
    return count


@rule
def _root(runs: Array, run: int) -> int:
    while runs[run, _PARENT] != run:
        runs[run, _PARENT] = runs[runs[run, _PARENT], _PARENT]
        run = runs[run, _PARENT]
    return run


@pixel_kernel
def _gather(runs: Array, smallest: float, blobs: Array) -> int:
    """Sum each region into the row of its first run, then move those that are large enough to the front."""
    for run in range(len(blobs)):
        blob = blobs[_root(runs, run)]
        blobs[run, LEFT], blobs[run, TOP] = runs[run, _START], runs[run, _ROW]
        blobs[run, RIGHT] = blobs[run, AREA] = 0
        blob[LEFT] = min(blob[LEFT], runs[run, _START])
        blob[RIGHT] = max(blob[RIGHT], runs[run, _STOP])
        blob[BOTTOM] = runs[run, _ROW] + 1
        blob[AREA] += runs[run, _STOP] - runs[run, _START]
    count = 0
    for run in range(len(blobs)):
        if blobs[run, AREA] >= max(smallest, 1):
            for column in range(COLUMNS):
                blobs[count, column] = blobs[run, column]
            count += 1
    return count
