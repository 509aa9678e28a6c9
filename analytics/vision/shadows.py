"""Cut hard shadows from silhouettes.

By colour alone, a grey coat is a shadow. But a shadow lies flat: it fills whole columns of a silhouette,
side by side, over more width than height.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from analytics.arrays import Array, Image
from analytics.kernels import pixel_kernel

f32 = np.float32
DARK, GREY = f32(8), f32(128)
DEEPEST, PALEST = f32(0.3), f32(1.1)  # brightness, over the background's
TINT = f32(7)
STRAYS = 0.1  # the share of a column that may look otherwise
FLAT_BESIDE, FLAT_ALONE = 0.8, 4.0  # width over height, with and without a body to cast it
BODY = 4  # columns
PIXELS, SOLID, RUNS = range(3)


def without_shadows(objects: Image, outlines: Sequence[Array], picture: Image, background: Image) -> Image:
    mask = objects.copy()
    boxes = np.array([cv2.boundingRect(outline) for outline in outlines], np.int64).reshape(-1, 4)
    _cut(objects, boxes, picture, background, np.empty((3, mask.shape[1]), f32), mask)
    return mask


@pixel_kernel
def _cut(
    objects: Image, boxes: Array, picture: Image, background: Image, columns: Array, mask: Image
) -> None:
    for box in range(len(boxes)):
        left, top = max(boxes[box, 0], 0), max(boxes[box, 1], 0)
        right, bottom = left + boxes[box, 2], top + boxes[box, 3]
        for x in range(left, right):
            columns[PIXELS, x] = columns[SOLID, x] = columns[RUNS, x] = 0
        for y in range(top, bottom, 2):
            above = max(y - 2, 0)
            for x in range(left, right):
                ratio = (f32(picture[0, y, x]) - DARK) / max(f32(background[0, y, x]) - DARK, f32(1))
                # Colour fades with the light by anything from not at all to in full.
                fade = (f32(1) + ratio) / f32(2)
                u, v = f32(background[1, y, x]) - GREY, f32(background[2, y, x]) - GREY
                tint = abs(f32(picture[1, y, x]) - GREY - fade * u) + abs(
                    f32(picture[2, y, x]) - GREY - fade * v
                )
                solid = (
                    (ratio < DEEPEST) | (ratio > PALEST) | (tint > TINT + (f32(1) - fade) * (abs(u) + abs(v)))
                )
                inside = objects[y, x] > 0
                columns[PIXELS, x] += f32(2) * f32(inside)
                columns[SOLID, x] += f32(2) * f32(inside & solid)
                columns[RUNS, x] += f32(inside & ((y == top) | (objects[above, x] == 0)))
        body = 0
        for x in range(left, right):
            body += columns[SOLID, x] > STRAYS * columns[PIXELS, x]
        start, heights = left, 0.0
        for x in range(left, right + 1):
            if x < right and columns[SOLID, x] <= STRAYS * columns[PIXELS, x]:
                heights += columns[PIXELS, x] / max(columns[RUNS, x], 1)
                continue
            if (x - start) ** 2 > heights * (FLAT_BESIDE if body >= BODY else FLAT_ALONE):
                mask[top:bottom, start:x] = 0
            start, heights = x + 1, 0.0
