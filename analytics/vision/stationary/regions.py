"""Connected regions of the stage's grid."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from analytics.core.arrays import Array, Image

Rect = tuple[float, ...]  # left, top, width and height in pixels
Window = tuple[slice, slice]

MARGIN = 3  # pixels of surroundings in a region's mask
SQUARE = np.ones((3, 3), np.uint8)


@dataclass(frozen=True, eq=False)
class Region:
    left: int
    top: int
    mask: Array  # booleans

    @classmethod
    def of(cls, mask: Array) -> "Region":
        """From a mask of the whole grid."""
        rows, columns = around(tuple(cv2.boundingRect(mask.view(np.uint8))), MARGIN)
        return cls(columns.start, rows.start, mask[rows, columns].copy())

    @cached_property
    def area(self) -> int:
        return int(np.count_nonzero(self.mask))

    @cached_property
    def rect(self) -> Rect:
        left, top, width, height = cv2.boundingRect(self.mask.view(np.uint8))
        return self.left + left, self.top + top, width, height

    def crop(self, image: Array) -> Array:
        height, width = self.mask.shape
        return image[..., self.top : self.top + height, self.left : self.left + width]

    def values(self, image: Array) -> Array:
        return np.asarray(self.crop(image)[..., self.mask])

    def share(self, flags: Array) -> float:
        """How much of the region is flagged in a mask of the whole grid."""
        return np.count_nonzero(self.crop(flags) & self.mask) / self.area

    def spread(self, shape: tuple[int, ...]) -> Array:
        whole = np.zeros(shape, bool)
        self.crop(whole)[:] = self.mask
        return whole

    def parts(self) -> Iterator["Region"]:
        return (Region(self.left + it.left, self.top + it.top, it.mask) for it in regions(self.mask, 1))

    def iou(self, other: "Region", shape: tuple[int, ...]) -> float:
        shared = 0 if distance(self.rect, other.rect) else self.share(other.spread(shape)) * self.area
        return shared / (self.area + other.area - shared)


def regions(mask: Array, min_area: float, join: int = 0, near: Rect | None = None) -> Iterator[Region]:
    """Parts that touch when grown by `join` pixels are one region. With `near`, only those that meet it."""
    if np.count_nonzero(mask) < min_area:
        return
    for outline in contours(grown(mask, join)):
        rect = tuple(cv2.boundingRect(outline))
        if rect[2] * rect[3] < min_area or (near and distance(rect, near)):
            continue
        rows, columns = around(rect, MARGIN - join)
        inside = np.zeros(mask[rows, columns].shape, np.uint8)
        cv2.drawContours(inside, [outline], 0, (1,), cv2.FILLED, offset=(-columns.start, -rows.start))
        region = Region(columns.start, rows.start, inside.view(bool) & mask[rows, columns])
        if region.area >= min_area:
            yield region


def contours(mask: Array) -> list[Array]:
    return list(cv2.findContours(mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0])


def union(parts: list[Region], shape: tuple[int, ...]) -> Region:
    return parts[0] if len(parts) == 1 else Region.of(np.any([part.spread(shape) for part in parts], axis=0))


def around(rect: Rect, margin: float) -> Window:
    left, top, width, height = rect
    return (
        slice(max(round(top - margin), 0), round(top + height + margin)),
        slice(max(round(left - margin), 0), round(left + width + margin)),
    )


def distance(a: Rect, b: Rect) -> float:
    """The gap between two boxes."""
    across = max(a[0] - b[0] - b[2], b[0] - a[0] - a[2], 0)
    return math.hypot(across, max(a[1] - b[1] - b[3], b[1] - a[1] - a[3], 0))


def widened(rect: Rect, by: float) -> Rect:
    return rect[0] - by, rect[1] - by, rect[2] + 2 * by, rect[3] + 2 * by


def intersection(a: Rect, b: Rect) -> float:
    return math.prod(max(min(a[i] + a[i + 2], b[i] + b[i + 2]) - max(a[i], b[i]), 0) for i in (0, 1))


def box_iou(a: Rect, b: Rect) -> float:
    shared = intersection(a, b)
    return shared / (a[2] * a[3] + b[2] * b[3] - shared)


def grown(mask: Array, by: int) -> Array:
    return cv2.dilate(mask.view(np.uint8), SQUARE, iterations=by).view(bool) if by else mask


def despeckled(mask: Array) -> Array:
    return cv2.medianBlur(mask.view(np.uint8), 3).view(bool)


def quantile(values: Array, share: float = 0.5) -> float:
    """At a tenth of NumPy's cost on small arrays. Zero if there are none."""
    rank = int(share * (values.size - 1))
    return float(np.partition(values, rank, axis=None)[rank]) if values.size else 0.0


def difference(a: Image, b: Image) -> Array:
    """Summed over the channels."""
    return np.asarray(np.abs(np.subtract(a, b, dtype=np.int16)).sum(axis=0, dtype=np.int16))
