"""Whether a blob is an object. Each cue is typical of one kind of change that is not, and adds a penalty.

Light fades in, has a soft outline, and keeps the ground's texture. Foliage, balloons, trembling edges and
burnt-in clocks only rearrange what the background has close by, and do so again and again.
"""

import math

import numpy as np

from analytics.core.arrays import Array, Image
from analytics.core.kernels import pixel_kernel, rule
from analytics.vision.background import parameters
from analytics.vision.background.outlines import Blobs, contrast

(
    OUTLINED,  # share of the outline that is an edge in the picture and not in the background
    VACATED,  # by how much more of it is the other way round, as with a ghost
    CRISP,  # how much more the picture has changed just inside the outline than just outside
    ARRIVED,  # share of the outline that changed with a jump
    CORRELATION,  # of the picture with the background
    SWAYED,  # share of the change along the outline that a shift of one pixel explains
    NOVEL,  # share of the change that also changes the histogram of the blob's surroundings
    CLUTTER,  # how often its pixels have flickered lately, over its thickness
    THREAD,  # high for a wire or a spider's web
    LASTING,  # share of it that was an object in the last frame
    BRIGHTER,  # levels above the background; this and the next are for `snow.py`
    OVERLAP,  # share of it that had changed in the last frame too
) = COLUMNS = range(12)
SURROUNDINGS = 5  # pixels
NOISE = 3.0  # levels, added to denominators
SAMPLED_SIDE = 16  # larger blobs are sampled sparsely
_RAMPS = np.array(parameters.CUES)


def measure(
    blobs: Blobs, picture: Image, background: Image, history: Image, clutter: Array, edge: float
) -> Array:
    """A row of cues for each blob. `history` marks where an object arrived, and what changed last frame."""
    cues = np.zeros((len(blobs.table), len(COLUMNS)))
    _measure(*blobs, picture, background, history, clutter, edge, np.empty(256, np.int64), cues)
    return cues


def are_objects(cues: Array) -> Array:
    verdicts = np.empty(len(cues), bool)
    _weigh(cues, _RAMPS, parameters.THRESHOLD.lasting, verdicts)
    return verdicts


@pixel_kernel
def _weigh(cues: Array, ramps: Array, lasting: float, verdicts: Array) -> None:
    for index in range(len(cues)):
        penalty = 0.0
        for cue in range(len(ramps)):
            usual, decisive = ramps[cue, 0], ramps[cue, 1]
            penalty += max((cues[index, cue] - usual) / (decisive - usual), 0.0)
        verdicts[index] = penalty < 1 + lasting * min(2 * cues[index, LASTING], 1.0)


@pixel_kernel
def _measure(
    table: Array,
    runs: Array,
    probes: Array,
    picture: Image,
    background: Image,
    history: Image,
    clutter: Array,
    edge: float,
    histogram: Array,
    cues: Array,
) -> None:
    for index in range(len(table)):
        blob, row = table[index], cues[index]
        step, thickness = 1 + int(math.sqrt(blob.area) / SAMPLED_SIDE), blob.area / blob.perimeter
        _along_outline(probes[blob.probe : blob.probe_end], picture, background, history[0], edge, row)
        _inside(runs[blob.run : blob.run_end], step, picture[0], background[0], history[1], clutter, row)
        row[NOVEL] = _novelty(blob, step, picture[0], background[0], histogram)
        row[VACATED] -= row[OUTLINED]
        row[CLUTTER], row[THREAD] = row[CLUTTER] / thickness, blob.perimeter / thickness**2


@rule
def _beyond_neighbours(picture: Image, background: Image, x: int, y: int) -> np.int64:
    """The contrast of a pixel with the range of the background's 3 x 3 pixels around it."""
    total = np.int64(0)
    for c in range(3):
        low, high, level = np.int64(255), np.int64(0), np.int64(picture[c, y, x])
        for row in range(max(y - 1, 0), min(y + 2, picture.shape[1])):
            for column in range(max(x - 1, 0), min(x + 2, picture.shape[2])):
                known = np.int64(background[c, row, column])
                low, high = min(low, known), max(high, known)
        total += (2 if c else 1) * max(low - level, level - high, np.int64(0))
    return total


@rule
def _along_outline(
    probes: Array, picture: Image, background: Image, arrived: Image, edge: float, cues: Array
) -> None:
    share = 1 / max(len(probes), 1)
    for j in range(len(probes)):
        x, y, outer_x, outer_y = probes[j, 0], probes[j, 1], probes[j, 2], probes[j, 3]
        now = contrast(picture, x, y, picture, outer_x, outer_y)
        before = contrast(background, x, y, background, outer_x, outer_y)
        inside = contrast(picture, x, y, background, x, y)
        outside = contrast(picture, outer_x, outer_y, background, outer_x, outer_y)
        cues[OUTLINED] += share * (now > 1.5 * before + edge)
        cues[VACATED] += share * (before > 1.5 * now + edge)
        cues[CRISP] += share * (inside - outside) / (inside + outside + NOISE)
        cues[ARRIVED] += share * arrived[y, x]
        cues[SWAYED] += share * (1 - _beyond_neighbours(picture, background, x, y) / (inside + NOISE))


@rule
def _inside(
    runs: Array, step: int, luma: Image, background: Image, changed: Image, clutter: Array, cues: Array
) -> None:
    s = k = ss = kk = sk = overlap = lasting = flicker = 0.0
    count = 0
    for run in range(0, len(runs), step):
        y = runs[run, 0]
        for x in range(runs[run, 1], runs[run, 2], step):
            seen, known = float(luma[y, x]), float(background[y, x])
            count, s, k = count + 1, s + seen, k + known
            ss, kk, sk = ss + seen * seen, kk + known * known, sk + seen * known
            overlap, lasting = overlap + (changed[y, x] > 0), lasting + (changed[y, x] == 255)
            flicker += clutter[y, x]
    s, k = s / count, k / count
    spread = math.sqrt((ss / count - s * s + NOISE**2) * (kk / count - k * k + NOISE**2))
    cues[CORRELATION], cues[BRIGHTER] = (sk / count - s * k) / spread, s - k
    cues[OVERLAP], cues[LASTING], cues[CLUTTER] = overlap / count, lasting / count, flicker / count


@rule
def _novelty(blob: np.record, step: int, luma: Image, background: Image, histogram: Array) -> float:
    """The earth mover's distance between the two histograms, over the pixel-by-pixel distance."""
    histogram[:] = 0
    (height, width), by_pixel = luma.shape, 0
    for y in range(max(blob.y - SURROUNDINGS, 0), min(blob.y + blob.h + SURROUNDINGS, height), step):
        for x in range(max(blob.x - SURROUNDINGS, 0), min(blob.x + blob.w + SURROUNDINGS, width), step):
            histogram[luma[y, x]] += 1
            histogram[background[y, x]] -= 1
            by_pixel += int(abs(np.int64(luma[y, x]) - np.int64(background[y, x])))
    surplus = by_histogram = 0
    for level in range(256):
        surplus += histogram[level]
        by_histogram += abs(surplus)
    return (by_histogram + 1) / (by_pixel + 1)
