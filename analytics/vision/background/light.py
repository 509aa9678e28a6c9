"""Light that changes in one part of the picture: clouds, headlights, soft shadows.

Objects have outlines and light has none. The picture is cut into cells, and light spreads from the cells
that are plainly background through every neighbour that is the background at a similar gain.
"""

import numpy as np

from analytics.core.arrays import Array, Image
from analytics.core.kernels import pixel_kernel, rule
from analytics.vision.background import parameters

f32 = np.float32
CELL = 4
# What is measured in each cell, of the picture (seen) and of the background (known).
SEEN, KNOWN, SEEN_VARIANCE, KNOWN_VARIANCE, COVARIANCE, TINT = MEASURES = range(6)
UNLIKE, LIKE, LIT = range(3)

DARK = f32(8)  # a little under black, so that ratios stay bounded in the darkest cells
GREY = f32(128)
AROUND = 6  # cells
STRIP = 64  # pixels


def measure_cells(picture: Image, background: Image) -> Array:
    bands, across = picture.shape[1] // CELL, picture.shape[2] // CELL
    cells = np.empty((len(MEASURES), bands, across), f32)
    _measure(picture, background, np.empty((9, picture.shape[2]), f32), np.empty((9, across), f32), cells)
    return cells


def level(picture: Image, background: Image, cells: Array, strictness: float = 1.0) -> Image:
    """Move each pixel as near to the background as the gains around it allow."""
    gains, kinds = np.empty(cells.shape[1:], f32), np.empty(cells.shape[1:], np.uint8)
    p = parameters.LIGHT
    _classify(cells.reshape(len(MEASURES), -1), p, gains.ravel(), kinds.ravel())
    _spread(
        gains.ravel(),
        kinds.ravel(),
        cells.shape[2],
        f32(1 + p.step * strictness),
        np.empty(kinds.size + 1, np.int32),
    )
    _fill_in(gains, kinds)
    levelled = picture.copy()
    _level(levelled, background, gains, p, np.empty((2, cells.shape[2] + 2), f32), np.empty((2, STRIP), f32))
    return levelled


@rule
def _cell_mean(sums: Array, row: int, x: int) -> f32:
    total = sums[row, CELL * x] + sums[row, CELL * x + 1] + sums[row, CELL * x + 2] + sums[row, CELL * x + 3]
    return f32(total * f32(1 / CELL**2))


@pixel_kernel
def _measure(picture: Image, background: Image, sums: Array, means: Array, cells: Array) -> None:
    for band in range(cells.shape[1]):
        for x in range(picture.shape[2]):
            s = k = ss = kk = sk = f32(0)
            for row in range(CELL):
                seen = f32(picture[0, CELL * band + row, x]) - DARK
                known = f32(background[0, CELL * band + row, x]) - DARK
                s, k = s + seen, k + known
                ss, kk, sk = ss + seen * seen, kk + known * known, sk + seen * known
            sums[0, x], sums[1, x], sums[2, x], sums[3, x], sums[4, x] = s, k, ss, kk, sk
        for c in range(1, 3):
            for x in range(picture.shape[2]):
                # Video keeps colour for every second row only.
                s = f32(picture[c, CELL * band, x]) + f32(picture[c, CELL * band + 2, x])
                k = f32(background[c, CELL * band, x]) + f32(background[c, CELL * band + 2, x])
                sums[4 + c, x], sums[6 + c, x] = f32(2) * s - f32(CELL) * GREY, f32(2) * k - f32(CELL) * GREY
        for row in range(9):
            for x in range(cells.shape[2]):
                means[row, x] = _cell_mean(sums, row, x)
        for x in range(cells.shape[2]):
            s, k = means[0, x], means[1, x]
            cells[SEEN_VARIANCE, band, x] = means[2, x] - s * s
            cells[KNOWN_VARIANCE, band, x] = means[3, x] - k * k
            cells[COVARIANCE, band, x] = means[4, x] - s * k
            s, k = max(s, f32(1)), max(k, f32(1))
            cells[SEEN, band, x], cells[KNOWN, band, x] = s, k
            # Colour may or may not have scaled with the light.
            u, v, known_u, known_v = means[5, x], means[6, x], means[7, x], means[8, x]
            plain = (u - known_u) ** 2 + (v - known_v) ** 2
            cells[TINT, band, x] = min(plain, (u - s / k * known_u) ** 2 + (v - s / k * known_v) ** 2)


@pixel_kernel
def _classify(cells: Array, p: parameters.Light, gains: Array, kinds: Image) -> None:
    """A cell is LIKE the background at some gain, and plainly LIT if unchanged or if its texture shows."""
    for i in range(len(kinds)):
        seen, known, variance = cells[SEEN, i], cells[KNOWN, i], cells[SEEN_VARIANCE, i]
        ratio, change = seen / known, abs(seen - known)
        misfit = variance - f32(2) * ratio * cells[COVARIANCE, i] + ratio * ratio * cells[KNOWN_VARIANCE, i]
        noise, tint = p.noise + p.noise_share * seen, p.tint + p.tint_share * change
        like = (misfit < noise * noise + p.misfit * variance) & (cells[TINT, i] < tint * tint)
        unchanged = change < p.leak + p.unchanged * known
        textured = (cells[KNOWN_VARIANCE, i] > p.texture * p.texture) & (
            misfit < f32(2) * p.misfit * variance
        )
        gains[i] = known / seen if change > p.leak else f32(1)
        kinds[i] = (LIT if unchanged | textured else LIKE) if like & (ratio > p.min_gain) else UNLIKE


@pixel_kernel
def _spread(gains: Array, kinds: Image, width: int, step: f32, stack: Array) -> None:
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
                if not (0 <= j < len(kinds) and max(gains[i], gains[j]) < step * min(gains[i], gains[j])):
                    continue
                if kinds[j] == (LIKE if was_lit else LIT):
                    reached = j if was_lit else i
                    kinds[reached], stack[depth] = LIT, reached
                    depth += 1
                    if not was_lit:
                        break


@pixel_kernel
def _fill_in(gains: Array, kinds: Image) -> None:
    """Under an object the light cannot be seen, so it is taken from the lit cells around."""
    bands, across = kinds.shape
    for y in range(bands):
        for x in range(across):
            if kinds[y, x] == LIT:
                continue
            total = count = f32(0.5)
            for row in (y - AROUND, y - AROUND // 2, y, y + AROUND // 2, y + AROUND):
                for column in (x - AROUND, x, x + AROUND):
                    at = np.uint32(min(max(row, 0), bands - 1)), np.uint32(min(max(column, 0), across - 1))
                    total, count = total + f32(kinds[at] == LIT) * gains[at], count + f32(kinds[at] == LIT)
            gains[y, x] = total / count


@rule
def _gains_around(gains: Array, band: int, extremes: Array) -> None:
    """The lowest and the highest in each 3 x 3 cells along a band."""
    above, row, below = gains[max(band - 1, 0)], gains[band], gains[min(band + 1, len(gains) - 1)]
    lowest, highest, across = extremes[0], extremes[1], len(row)
    for x in range(across):
        lowest[x + 1], highest[x + 1] = min(above[x], row[x], below[x]), max(above[x], row[x], below[x])
    lowest[0], highest[0] = lowest[1], highest[1]
    lowest[across + 1], highest[across + 1] = lowest[across], highest[across]
    for x in range(across):
        lowest[x] = min(lowest[x], lowest[x + 1], lowest[x + 2])
        highest[x] = max(highest[x], highest[x + 1], highest[x + 2])


@pixel_kernel
def _level(
    picture: Image, background: Image, gains: Array, p: parameters.Light, extremes: Array, bounds: Array
) -> None:
    """In place, strip by strip, skipping those where the light is as it was."""
    (bands, across), (_, height, width) = gains.shape, picture.shape
    for band in range((height + CELL - 1) // CELL):
        _gains_around(gains, min(band, bands - 1), extremes)
        for strip in range((width + STRIP - 1) // STRIP):
            left, length, widest = strip * STRIP, min(STRIP, width - strip * STRIP), f32(0)
            for j in range((length + CELL - 1) // CELL):
                at = np.uint32(min(left // CELL + j, across - 1))
                low, high = extremes[0, at], extremes[1, at]
                widest = max(widest, f32(1) - low, high - f32(1))
                for k in range(CELL):
                    bounds[0, CELL * j + k], bounds[1, CELL * j + k] = low, high
            if widest < p.slight:
                continue
            for y in range(CELL * band, min(CELL * band + CELL, height)):
                for c in range(3):
                    _level_row(
                        picture[c, y, left:], background[c, y, left:], bounds, length, f32(p.leak), c > 0
                    )


@rule
def _level_row(row: Image, background: Image, bounds: Array, length: int, leak: f32, chroma: bool) -> None:
    zero = GREY if chroma else DARK
    for x in range(length):
        seen, known = f32(row[x]) - zero, f32(background[x]) - zero
        one, other = seen * bounds[0, x], seen * bounds[1, x]
        third = seen if chroma else one  # colour need not have scaled
        aim = min(max(seen, known - leak), known + leak)
        value = min(max(aim, min(one, other, third)), max(one, other, third)) + zero
        row[x] = np.int32(min(max(value + f32(0.5), f32(0)), f32(255)))
