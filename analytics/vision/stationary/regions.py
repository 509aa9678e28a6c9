"""Regions of the picture, and what their pixels say: light or matter, come or gone."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from analytics.core.arrays import Array, Image
from analytics.core.kernels import kernel
from analytics.vision.records import Box, Polygon

Window = tuple[slice, slice]

MARGIN = 3  # pixels of surroundings kept around a patch
TOUCHING = 4  # pixels
SQUARE = np.ones((3, 3), np.uint8)


@dataclass(frozen=True)
class Patch:
    left: int
    top: int
    mask: Array  # booleans, with a margin

    @cached_property
    def at(self) -> Window:
        height, width = self.mask.shape
        return slice(self.top, self.top + height), slice(self.left, self.left + width)

    @cached_property
    def area(self) -> int:
        return int(np.count_nonzero(self.mask))

    @cached_property
    def rect(self) -> tuple[int, int, int, int]:
        left, top, width, height = cv2.boundingRect(self.mask.view(np.uint8))
        return self.left + left, self.top + top, width, height

    @property
    def width(self) -> int:
        return self.rect[2]

    @property
    def height(self) -> int:
        return self.rect[3]

    @property
    def foot(self) -> int:
        return self.rect[1] + self.height

    @property
    def fill(self) -> float:
        return self.area / (self.width * self.height)

    @cached_property
    def padded(self) -> Array:
        return grown(self.mask, 1)

    @cached_property
    def ring(self) -> Array:
        return grown(self.mask, MARGIN) & ~self.padded

    def crop(self, image: Array) -> Array:
        return image[(..., *self.at)]

    def colour(self, crop: Image) -> Array:
        return np.asarray(crop[:, self.mask].mean(axis=1))

    def share(self, flags: Array) -> float:
        """How much of the patch is flagged in a whole picture."""
        return np.count_nonzero(flags[self.at] & self.mask) / self.area

    def around(self, reach: float) -> Window:
        (left, top, width, height), by = self.rect, round(reach)
        return slice(max(top - by, 0), top + height + by), slice(max(left - by, 0), left + width + by)

    def spread(self, shape: tuple[int, ...]) -> Array:
        whole = np.zeros(shape, bool)
        whole[self.at] = self.mask
        return whole

    def overlap(self, other: "Patch") -> int:
        (rows, columns), (other_rows, other_columns) = self.at, other.at
        top, bottom = max(rows.start, other_rows.start), min(rows.stop, other_rows.stop)
        left, right = max(columns.start, other_columns.start), min(columns.stop, other_columns.stop)
        if top >= bottom or left >= right:
            return 0
        a, b = (p.mask[top - p.top : bottom - p.top, left - p.left : right - p.left] for p in (self, other))
        return int(np.count_nonzero(a & b))

    def agreement(self, other: "Patch") -> float:
        shared = self.overlap(other)
        return shared / (self.area + other.area - shared)

    def in_line_with(self, other: "Patch") -> bool:
        """Whether one is straight above the other."""
        offset = 2 * self.rect[0] + self.width - 2 * other.rect[0] - other.width
        return abs(offset) < max(self.width, other.width)

    def adjoins(self, other: "Patch") -> bool:
        """Whether the two could be one body, parted where it looks like the ground."""
        gap, (low, high) = self.distance(other.rect), sorted((self.height, other.height))
        return gap < TOUCHING or (self.in_line_with(other) and gap < 0.2 * high + 0.4 * low)

    def distance(self, rect: Array | tuple[float, ...]) -> float:
        """The gap between its box and another."""
        left, top, width, height = self.rect
        across = max(rect[0] - left - width, left - rect[0] - rect[2], 0)
        return math.hypot(across, max(rect[1] - top - height, top - rect[1] - rect[3], 0))

    def box(self, shape: tuple[int, ...]) -> Box:
        left, top, width, height = self.rect
        return left / shape[1], top / shape[0], width / shape[1], height / shape[0]

    def outline(self, shape: tuple[int, ...]) -> Polygon:
        # Contours run through pixel centres; on an enlarged mask those are close to the true edges.
        large = self.mask.view(np.uint8).repeat(4, 0).repeat(4, 1)
        contours = cv2.findContours(large, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
        contour = contours[0] if len(contours) == 1 else cv2.convexHull(np.concatenate(contours))
        corners = (cv2.approxPolyDP(contour, 2, True)[:, 0] + 0.5) / 4 + (self.left, self.top)
        return tuple((x, y) for x, y in (corners / shape[::-1]).round(4).tolist())


def grown(mask: Array, by: int) -> Array:
    return cv2.dilate(mask.view(np.uint8), SQUARE, iterations=by).view(bool)


def solid(mask: Array) -> Array:
    """Without specks and threads."""
    return cv2.medianBlur(mask.view(np.uint8), 3).view(bool)


def patches(
    mask: Array, smallest: float, window: Window = (slice(0, None), slice(0, None))
) -> Iterator[Patch]:
    """The connected parts, holes filled, of a mask that shows one window of the picture."""
    for contour in cv2.findContours(mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        x, y, width, height = cv2.boundingRect(contour)
        if width * height < smallest:
            continue
        left, top = max(x - MARGIN, 0), max(y - MARGIN, 0)
        filled = np.zeros(mask[top : y + height + MARGIN, left : x + width + MARGIN].shape, np.uint8)
        cv2.drawContours(filled, [contour], 0, (1,), cv2.FILLED, offset=(-left, -top))
        patch = Patch(left + window[1].start, top + window[0].start, filled.view(bool))
        if patch.area >= smallest:
            yield patch


def union(parts: list[Patch]) -> Patch:
    left, top = min(part.left for part in parts), min(part.top for part in parts)
    whole = np.zeros((max(part.at[0].stop for part in parts), max(part.at[1].stop for part in parts)), bool)
    for part in parts:
        whole[part.at] |= part.mask
    return Patch(left, top, whole[top:, left:].copy())


@kernel
def _crossings(mask: Array, covered: Array, now: Image, then: Image) -> tuple[Array, int]:
    """For each step out of the mask into the open: the contrast across it now, then, and of the change."""
    height, width = mask.shape
    found, count, hidden = np.zeros((4 * mask.size, 3), np.float32), 0, 0
    for y in range(height):
        for x in range(width):
            for side in range(4 if mask[y, x] else 0):
                dy, dx = (side == 0) - (side == 1), (side == 2) - (side == 3)
                far_y, far_x = y + 2 * dy, x + 2 * dx
                if not (0 <= far_y < height and 0 <= far_x < width) or mask[y + dy, x + dx]:
                    continue
                if covered[far_y, far_x]:
                    hidden += 1
                    continue
                in_y, in_x = min(max(y - dy, 0), height - 1), min(max(x - dx, 0), width - 1)
                for channel in range(3):
                    new = np.float32(now[channel, in_y, in_x]) - np.float32(now[channel, far_y, far_x])
                    old = np.float32(then[channel, in_y, in_x]) - np.float32(then[channel, far_y, far_x])
                    found[count, 0] += abs(new)
                    found[count, 1] += abs(old)
                    found[count, 2] += abs(new - old)
                count += 1
    return found[:count], hidden


@dataclass(frozen=True)
class Edges:
    """What lies along an outline."""

    open: float  # the share that borders on visible ground
    now: float  # contrast across it
    then: float
    step: float  # how abruptly the change ends there

    @classmethod
    def of(cls, mask: Array, covered: Array, now: Image, then: Image) -> "Edges":
        found, hidden = _crossings(*map(np.ascontiguousarray, (mask, covered, now, then)))
        if not len(found):
            return cls(0 if hidden else 1, 0, 0, 0)
        contrast_now, contrast_then, _ = found.mean(axis=0).tolist()
        return cls(len(found) / (len(found) + hidden), contrast_now, contrast_then, middle(found[:, 2]))


def middle(values: Array, share: float = 0.5) -> float:
    """A quantile, at a tenth of NumPy's cost on small arrays."""
    rank = int(share * (values.size - 1))
    return float(np.partition(values, rank, axis=None)[rank])


def difference(a: Image, b: Image) -> Array:
    """Summed over the channels."""
    return np.asarray(np.abs(np.subtract(a, b, dtype=np.int16)).sum(axis=0, dtype=np.int16))


def likeness(a: Image, b: Image, where: Array) -> float:
    """How well the texture of two pictures agrees, whatever their light. Zero where they have none."""
    ours, theirs = (
        np.concatenate([slope[where] for slope in cv2.spatialGradient(image[0])]).astype(np.float32) / 8
        for image in (a, b)
    )
    noise = 0.25 * len(ours) + 1
    return float(ours @ theirs / np.sqrt((ours @ ours + noise) * (theirs @ theirs + noise)))
