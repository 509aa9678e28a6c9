"""Light that changes in one part of the picture: clouds, headlights, soft shadows.

Objects have outlines and light has none. The picture is cut into cells, and light spreads from the cells
that are plainly background through every neighbour that is the background at a similar gain.
"""

import cv2
import numpy as np

from analytics.arrays import Array, Image
from analytics.kernels import kernel, loose_kernel, rule

f32 = np.float32
CELL = 4
# What is measured in each cell, of the picture (seen) and of the background (known).
SEEN, KNOWN, SEEN_VARIANCE, KNOWN_VARIANCE, COVARIANCE, TINT = MEASURES = range(6)
UNLIKE, LIKE, LIT = range(3)

DARK = f32(8)  # a little under black, so that ratios stay tame in the darkest cells
GREY = f32(128)
NOISE, NOISE_SHARE = f32(2.5), f32(0.04)
TEXTURE = f32(4**2)
TINT_NOISE = f32(4)
DEEPEST_SHADE = f32(0.25)
STEP = f32(1.15)  # the most that gain may differ between neighbours
LET_THROUGH = f32(2)  # levels; the background must go on learning the real light
AROUND = (15, 15)
NEIGHBOURS = np.ones((3, 3), np.uint8)


def measure_cells(picture: Image, background: Image) -> Array:
    cells = np.empty((len(MEASURES), picture.shape[1] // CELL, picture.shape[2] // CELL), f32)
    _measure(picture, background, np.empty((9, picture.shape[2]), f32), cells)
    return cells


def level(picture: Image, background: Image, cells: Array) -> Image:
    """Move each pixel as near to the background as the gains around it allow."""
    gains, levelled = _gains(cells), np.empty_like(picture)
    bounds = np.empty((2, picture.shape[2]), f32)
    _level(picture, background, cv2.erode(gains, NEIGHBOURS), cv2.dilate(gains, NEIGHBOURS), bounds, levelled)
    return levelled


def _gains(cells: Array) -> Array:
    """Under an object the light cannot be seen, so it is taken from the cells around."""
    gains, kinds = cells[KNOWN] / cells[SEEN], np.empty(cells.shape[1:], np.uint8)
    _classify(cells.reshape(len(MEASURES), -1), kinds.ravel())
    _spread(gains.ravel(), kinds.ravel(), kinds.shape[1], np.empty(kinds.size, np.int32))
    lit = kinds == LIT
    shares = lit.astype(f32)
    around = (cv2.blur(gains * shares, AROUND) + 0.02) / (cv2.blur(shares, AROUND) + 0.02)
    return np.where(lit, gains, around)


@rule
def _cell_mean(sums: Array, row: int, x: int) -> f32:
    total = sums[row, CELL * x] + sums[row, CELL * x + 1] + sums[row, CELL * x + 2] + sums[row, CELL * x + 3]
    return f32(total * f32(1 / CELL**2))


@loose_kernel
def _measure(picture: Image, background: Image, sums: Array, cells: Array) -> None:
    for band in range(cells.shape[1]):
        for x in range(picture.shape[2]):
            s = k = ss = kk = sk = f32(0)
            for row in range(CELL):
                seen = f32(picture[0, CELL * band + row, x]) - DARK
                known = f32(background[0, CELL * band + row, x]) - DARK
                s, k, ss, kk, sk = (
                    s + seen,
                    k + known,
                    ss + seen * seen,
                    kk + known * known,
                    sk + seen * known,
                )
            sums[0, x], sums[1, x], sums[2, x], sums[3, x], sums[4, x] = s, k, ss, kk, sk
        for c in range(1, 3):
            for x in range(picture.shape[2]):
                # Video keeps colour for every second row only.
                s = f32(picture[c, CELL * band, x]) + f32(picture[c, CELL * band + 2, x])
                k = f32(background[c, CELL * band, x]) + f32(background[c, CELL * band + 2, x])
                sums[4 + c, x], sums[6 + c, x] = f32(2) * s - f32(CELL) * GREY, f32(2) * k - f32(CELL) * GREY
        for row in range(9):
            for x in range(cells.shape[2]):
                sums[row, x] = _cell_mean(sums, row, x)
        for x in range(cells.shape[2]):
            s, k = sums[0, x], sums[1, x]
            cells[SEEN_VARIANCE, band, x] = sums[2, x] - s * s
            cells[KNOWN_VARIANCE, band, x] = sums[3, x] - k * k
            cells[COVARIANCE, band, x] = sums[4, x] - s * k
            s, k = max(s, f32(1)), max(k, f32(1))
            cells[SEEN, band, x], cells[KNOWN, band, x] = s, k
            # Colour may or may not have scaled with the light.
            u, v, known_u, known_v = sums[5, x], sums[6, x], sums[7, x], sums[8, x]
            plain = (u - known_u) ** 2 + (v - known_v) ** 2
            cells[TINT, band, x] = min(plain, (u - s / k * known_u) ** 2 + (v - s / k * known_v) ** 2)


@loose_kernel
def _classify(cells: Array, kinds: Image) -> None:
    """A cell is LIKE the background at some gain, and plainly LIT if unchanged or if its texture shows."""
    for i in range(len(kinds)):
        seen, known, variance = cells[SEEN, i], cells[KNOWN, i], cells[SEEN_VARIANCE, i]
        ratio, change = seen / known, abs(seen - known)
        misfit = variance - f32(2) * ratio * cells[COVARIANCE, i] + ratio * ratio * cells[KNOWN_VARIANCE, i]
        noise, tint = NOISE + NOISE_SHARE * seen, TINT_NOISE + f32(0.05) * change
        like = (misfit < noise * noise + f32(0.1) * variance) & (cells[TINT, i] < tint * tint)
        unchanged = change < LET_THROUGH + f32(0.03) * known
        textured = (cells[KNOWN_VARIANCE, i] > TEXTURE) & (misfit < f32(0.2) * variance)
        kinds[i] = (LIT if unchanged | textured else LIKE) if like & (ratio > DEEPEST_SHADE) else UNLIKE


@kernel
def _spread(gains: Array, kinds: Image, width: int, stack: Array) -> None:
    """Few cells are LIKE, so they look for a lit neighbour rather than the other way round."""
    for start in range(len(kinds)):
        if kinds[start] != LIKE:
            continue
        stack[0], depth = start, 1
        while depth:
            depth -= 1
            i = stack[depth]
            x, was_lit = i % width, kinds[i] == LIT
            for j in (i - width, i + width, i - 1 if x else -1, i + 1 if x + 1 < width else -1):
                if not (0 <= j < len(kinds) and max(gains[i], gains[j]) < STEP * min(gains[i], gains[j])):
                    continue
                if kinds[j] == (LIKE if was_lit else LIT):
                    reached = j if was_lit else i
                    kinds[reached], stack[depth] = LIT, reached
                    depth += 1
                    if not was_lit:
                        break


@loose_kernel
def _level(
    picture: Image, background: Image, least: Array, most: Array, bounds: Array, levelled: Image
) -> None:
    bands, across = least.shape
    for y in range(picture.shape[1]):
        if y % CELL == 0 and y // CELL < bands:
            band = y // CELL
            for x in range(across):
                for j in range(CELL):
                    bounds[0, CELL * x + j], bounds[1, CELL * x + j] = least[band, x], most[band, x]
            for x in range(CELL * across, picture.shape[2]):
                bounds[0, x], bounds[1, x] = bounds[0, x - 1], bounds[1, x - 1]
        for c in range(3):
            zero = GREY if c else DARK
            for x in range(picture.shape[2]):
                seen, known = f32(picture[c, y, x]) - zero, f32(background[c, y, x]) - zero
                one, other = seen * bounds[0, x], seen * bounds[1, x]
                third = seen if c else one  # colour need not have scaled
                aim = min(max(seen, known - LET_THROUGH), known + LET_THROUGH)
                value = min(max(aim, min(one, other, third)), max(one, other, third)) + zero
                levelled[c, y, x] = np.int32(min(max(value + f32(0.5), f32(0)), f32(255)))
