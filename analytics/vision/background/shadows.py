"""Cut hard shadows from silhouettes.

By colour alone, a grey coat is a shadow. But a shadow lies flat: it fills whole columns of a silhouette,
side by side, over more width than height.
"""

import numpy as np

from analytics.core.arrays import Array, Image
from analytics.core.kernels import pixel_kernel, rule

f32 = np.float32
DARK, GREY = f32(8), f32(128)
DEEPEST, PALEST = f32(0.3), f32(1.1)  # brightness, over the background's
TINT = f32(7)
STRAYS = 0.1  # the share of a column that may look otherwise
FLAT_BESIDE, FLAT_ALONE = 0.8, 4.0  # width over height, with and without a body to cast it
BODY = 4  # columns
PIXELS, SOLID, RUNS = range(3)


def without_shadows(objects: Image, boxes: Array, picture: Image, background: Image) -> Image:
    mask = objects.copy()
    _cut(objects, boxes, picture, background, np.empty((3, mask.shape[1]), f32), mask)
    return mask


@rule
def _is_solid(picture: Image, background: Image, x: np.uint64, y: int) -> bool:
    ratio = (f32(picture[0, y, x]) - DARK) / max(f32(background[0, y, x]) - DARK, f32(1))
    fade = (f32(1) + ratio) / f32(2)  # colour fades with the light by anything from not at all to in full
    u, v = f32(background[1, y, x]) - GREY, f32(background[2, y, x]) - GREY
    tint = abs(f32(picture[1, y, x]) - GREY - fade * u) + abs(f32(picture[2, y, x]) - GREY - fade * v)
    return bool((ratio < DEEPEST) | (ratio > PALEST) | (tint > TINT + (f32(1) - fade) * (abs(u) + abs(v))))


@pixel_kernel
def _count(objects: Image, box: Array, picture: Image, background: Image, columns: Array) -> None:
    """Down each column, on every second row. The box is widened to whole vectors, to spare a scalar tail."""
    left, top = np.uint64(box[0]), box[1]
    width = min((box[2] + 15) // 16 * 16, objects.shape[1] - box[0])
    for j in range(width):
        columns[PIXELS, j] = columns[SOLID, j] = columns[RUNS, j] = 0
    for y in range(top, top + box[3], 2):
        above = max(y - 2, 0)
        for j in range(width):
            x = left + np.uint64(j)
            inside = objects[y, x] > 0
            columns[PIXELS, j] += f32(2) * f32(inside)
            columns[SOLID, j] += f32(2) * f32(inside & _is_solid(picture, background, x, y))
            columns[RUNS, j] += f32(inside & ((y == top) | (objects[above, x] == 0)))


@pixel_kernel
def _cut(
    objects: Image, boxes: Array, picture: Image, background: Image, columns: Array, mask: Image
) -> None:
    for box in boxes:
        _count(objects, box, picture, background, columns)
        left, top, width, height = box[0], box[1], box[2], box[3]
        body = start = heights = 0
        for x in range(width):
            body += columns[SOLID, x] > STRAYS * columns[PIXELS, x]
        for x in range(width + 1):
            if x < width and columns[SOLID, x] <= STRAYS * columns[PIXELS, x]:
                heights += columns[PIXELS, x] / max(columns[RUNS, x], 1)
                continue
            if (x - start) ** 2 > heights * (FLAT_BESIDE if body >= BODY else FLAT_ALONE):
                mask[top : top + height, left + start : left + x] = 0
            start, heights = x + 1, 0
