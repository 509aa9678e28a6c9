"""Cut hard shadows from silhouettes.

By colour alone, a grey coat is a shadow. But a shadow lies flat: it fills whole columns of a silhouette,
side by side, over more width than height.
"""

import numpy as np

from analytics.core.arrays import Array, Image
from analytics.core.kernels import pixel_kernel, rule
from analytics.vision.background import parameters

f32 = np.float32
DARK, GREY = f32(8), f32(128)
PIXELS, SOLID, RUNS = range(3)


def without_shadows(objects: Image, blobs: Array, picture: Image, background: Image) -> Image:
    mask = objects.copy()
    _cut(objects, blobs, picture, background, parameters.SHADOWS, np.empty((3, mask.shape[1]), f32), mask)
    return mask


@rule
def _is_solid(picture: Image, background: Image, x: np.uint64, y: int, p: parameters.Shadows) -> bool:
    ratio = (f32(picture[0, y, x]) - DARK) / max(f32(background[0, y, x]) - DARK, f32(1))
    fade = (f32(1) + ratio) / f32(2)  # colour fades with the light by anything from not at all to in full
    u, v = f32(background[1, y, x]) - GREY, f32(background[2, y, x]) - GREY
    tint = abs(f32(picture[1, y, x]) - GREY - fade * u) + abs(f32(picture[2, y, x]) - GREY - fade * v)
    return bool(
        (ratio < p.darkest) | (ratio > p.palest) | (tint > p.tint + (f32(1) - fade) * (abs(u) + abs(v)))
    )


@pixel_kernel
def _count(
    objects: Image, blob: np.record, picture: Image, background: Image, p: parameters.Shadows, columns: Array
) -> None:
    """Down each column, on every second row. The box is widened to whole vectors, to spare a scalar tail."""
    left, top = np.uint64(blob.x), blob.y
    width = min((blob.w + 15) // 16 * 16, objects.shape[1] - blob.x)
    for j in range(width):
        columns[PIXELS, j] = columns[SOLID, j] = columns[RUNS, j] = 0
    for y in range(top, top + blob.h, 2):
        above = max(y - 2, 0)
        for j in range(width):
            x = left + np.uint64(j)
            inside = objects[y, x] > 0
            columns[PIXELS, j] += f32(2) * f32(inside)
            columns[SOLID, j] += f32(2) * f32(inside & _is_solid(picture, background, x, y, p))
            columns[RUNS, j] += f32(inside & ((y == top) | (objects[above, x] == 0)))


@pixel_kernel
def _cut(
    objects: Image,
    blobs: Array,
    picture: Image,
    background: Image,
    p: parameters.Shadows,
    columns: Array,
    mask: Image,
) -> None:
    for index in range(len(blobs)):
        blob = blobs[index]
        _count(objects, blob, picture, background, p, columns)
        left, top, width, height = blob.x, blob.y, blob.w, blob.h
        body = start = heights = 0
        for x in range(width):
            body += columns[SOLID, x] > p.strays * columns[PIXELS, x]
        for x in range(width + 1):
            if x < width and columns[SOLID, x] <= p.strays * columns[PIXELS, x]:
                heights += columns[PIXELS, x] / max(columns[RUNS, x], 1)
                continue
            if (x - start) ** 2 > heights * (p.flat_beside if body >= p.body else p.flat_alone):
                mask[top : top + height, left + start : left + x] = 0
            start, heights = x + 1, 0
