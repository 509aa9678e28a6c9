"""Undo the small shifts of a camera on a swaying mount."""

import numpy as np

from analytics.core.arrays import Array, Image
from analytics.core.kernels import pixel_kernel, rule
from analytics.vision.background import parameters

f32 = np.float32


def find_shift(luma: Image, background: Image, p: parameters.Shake = parameters.SHAKE) -> tuple[int, int]:
    """Sums of rows and columns propose a shift. Large objects can fool them, so the pixels must agree."""
    reach = min(round(p.reach * luma.shape[1]), min(luma.shape) // 4)
    (columns, rows), (known_columns, known_rows) = _profiles(luma), _profiles(background)
    dx, dy = _offset(columns, known_columns, reach), _offset(rows, known_rows, reach)
    if not (dx or dy):
        return 0, 0
    error, rows_gained = _compare(luma, background, dx, dy, reach, parameters.SHAKE.gain)
    # On plain ground, one object that sets off could carry the total alone, but not many rows.
    return (dx, dy) if error < p.gain and rows_gained > p.min_rows else (0, 0)


def shifted(image: Image, dx: int, dy: int, border: Image) -> Image:
    """The image moved by whole pixels, with `border` showing where it no longer reaches."""
    if not (dx or dy):
        return image
    height, width = image.shape[-2:]
    result = border.copy()
    result[..., _span(dy, height), _span(dx, width)] = image[..., _span(-dy, height), _span(-dx, width)]
    return result


def _span(shift: int, length: int) -> slice:
    return slice(max(shift, 0), length + min(shift, 0))


def _profiles(luma: Image) -> tuple[Array, Array]:
    columns, rows = np.zeros(luma.shape[1], np.int32), np.empty(luma.shape[0], np.int32)
    _project(luma, columns, rows)
    return columns, rows


@pixel_kernel
def _project(luma: Image, columns: Array, rows: Array) -> None:
    for y in range(len(rows)):
        total = np.int32(0)
        for x in range(len(columns)):
            total = np.int32(total + luma[y, x])
            columns[x] += luma[y, x]
        rows[y] = total


@pixel_kernel
def _offset(profile: Array, known: Array, reach: int) -> int:
    """Slopes are compared, since light changes the levels."""
    best, least, there = 0, 1 << 62, known[reach:]
    for shift in range(-reach, reach + 1):
        here, cost = profile[reach + shift :], abs(shift)
        for i in range(len(profile) - 2 * reach - 1):
            cost += abs(here[i + 1] - here[i] - there[i + 1] + there[i])
        if cost < least:
            best, least = shift, cost
    return best


@rule
def _misfit(luma: Image, background: Image, y: int, dx: int, dy: int, reach: int) -> tuple[f32, f32]:
    """How far the diagonal slopes differ along a row, and the slopes themselves."""
    row, below = luma[y + dy, reach + dx :], luma[y + dy + 1, reach + dx :]
    known_row, known_below = background[y, reach:], background[y + 1, reach:]
    misfit, slopes = f32(0), f32(1)
    for x in range(luma.shape[1] - 2 * reach - 2):
        for side in range(0, 3, 2):
            seen = f32(row[x + 1]) - f32(below[x + side])
            known = f32(known_row[x + 1]) - f32(known_below[x + side])
            misfit, slopes = misfit + abs(seen - known), slopes + abs(seen) + abs(known)
    return misfit, slopes


@pixel_kernel
def _compare(
    luma: Image, background: Image, dx: int, dy: int, reach: int, gain: float
) -> tuple[float, float]:
    """The error with the shift over that without, and the share of rows in which that is under `gain`."""
    moved = moved_slopes = unmoved = unmoved_slopes = f32(0)
    rows = gained = 0
    for y in range(reach, len(luma) - reach - 1, 6):
        a, b = _misfit(luma, background, y, dx, dy, reach)
        c, d = _misfit(luma, background, y, 0, 0, reach)
        moved, moved_slopes = moved + a, moved_slopes + b
        unmoved, unmoved_slopes = unmoved + c, unmoved_slopes + d
        rows, gained = rows + 1, gained + (1 if a * d < gain * c * b else 0)
    return float((moved * unmoved_slopes + 1) / (unmoved * moved_slopes + 1)), gained / max(rows, 1)
