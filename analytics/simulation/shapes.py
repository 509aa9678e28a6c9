"""Coloured polygons in metres around a point on the ground, as a raised camera sees them."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from analytics.core.arrays import Array, Image

Colour = tuple[int, int, int]  # red, green, blue
Face = tuple[Colour, Array]  # a convex polygon, x to the right and y down

TILT = 0.55  # how much the ground is foreshortened
SUBPIXEL_BITS = 4


class Figure:
    """Faces in painting order. Their corners are kept in one array, so that placing them is one step."""

    def __init__(self, faces: Iterable[Face]) -> None:
        self.colours, polygons = zip(*faces, strict=True)
        self.corners = np.concatenate(polygons)
        ends = np.cumsum([len(polygon) for polygon in polygons]).tolist()
        self.spans = [slice(start, end) for start, end in zip([0, *ends], ends, strict=False)]

    def paint(self, picture: Image, corners: Array, value: int | None = None) -> None:
        """Paint at `corners` (pixels) in the faces' own colours, or all in one value."""
        fixed = fixed_point(corners)
        for colour, span in zip(self.colours, self.spans, strict=True):
            cv2.fillConvexPoly(
                picture, fixed[span], colour if value is None else value, cv2.LINE_AA, SUBPIXEL_BITS
            )


def fixed_point(corners: Array) -> Array:
    return np.array((corners - 0.5) * (1 << SUBPIXEL_BITS), dtype=np.int32)


def shade(colour: Colour, gain: float) -> Colour:
    red, green, blue = (min(round(channel * gain), 255) for channel in colour)
    return red, green, blue


def polygon(*corners: tuple[float, float]) -> Array:
    """From corners given as (across, height)."""
    return np.array([(across, -height) for across, height in corners])


def oval(x: float, height: float, across: float, up: float) -> Array:
    turn = np.linspace(0, 2 * np.pi, 12, endpoint=False)
    return np.column_stack([x + across * np.cos(turn), up * np.sin(turn) - height])


def limb(top: tuple[float, float], end: tuple[float, float], thick: float) -> Array:
    (x0, z0), (x1, z1), half = top, end, thick / 2
    return polygon((x0 - half, z0), (x0 + half, z0), (x1 + half * 0.7, z1), (x1 - half * 0.7, z1))


@dataclass(frozen=True)
class Block:
    """A solid with a rectangular base, whose top may be drawn in at the back and the front."""

    colour: Colour
    along: tuple[float, float]  # back and front
    width: float
    heights: tuple[float, float]
    slopes: tuple[float, float] = (0.0, 0.0)
    top: Colour | None = None

    def faces(self, angle: float) -> list[Face]:
        (back, front), (low, high), half = self.along, self.heights, self.width / 2
        base = project(_outline(back, front, half, low), angle)
        lid = project(_outline(back + self.slopes[0], front - self.slopes[1], half, high), angle)
        walls = [np.array([base[i - 1], base[i], lid[i], lid[i - 1]]) for i in range(4)]
        lit = [0.8 - 0.12 * math.cos(angle + (i + 2) * math.pi / 2) for i in range(4)]
        seen = [(shade(self.colour, lit[i]), wall) for i, wall in enumerate(walls) if _faces_us(wall)]
        return [*seen, (self.top or self.colour, lid)]


@dataclass(frozen=True)
class Section:
    """A level cut through a rounded solid: a rectangle with its corners cut off."""

    along: tuple[float, float]  # back and front
    width: float
    height: float
    corner: float

    def outline(self, angle: float) -> Array:
        (back, front), half, corner = self.along, self.width / 2, self.corner
        end = half - 0.7 * corner
        side = [(back, end), (back + corner, half), (front - corner, half), (front, end)]
        around = [(u, -v) for u, v in side] + side[::-1]
        return project([(u, v, self.height) for u, v in around], angle)

    def walls(self, upper: "Section", angle: float, *colours: Colour) -> list[Face]:
        """Up to the next. With two colours, the second is that of the corners."""
        base, lid = self.outline(angle), upper.outline(angle)
        walls = (np.array([base[i - 1], base[i], lid[i], lid[i - 1]]) for i in range(len(base)))
        return [(colours[i % len(colours)], wall) for i, wall in enumerate(walls) if _faces_us(wall)]


def project(points: Sequence[tuple[float, float, float]], angle: float) -> Array:
    """From (forward, sideways, up) on something that is turned by `angle` on the ground."""
    cos, sin = math.cos(angle), math.sin(angle)
    return np.array([(u * cos - v * sin, (u * sin + v * cos) * TILT - z) for u, v, z in points])


def _outline(back: float, front: float, half: float, z: float) -> list[tuple[float, float, float]]:
    return [(back, -half, z), (front, -half, z), (front, half, z), (back, half, z)]


def _faces_us(wall: Array) -> bool:
    return bool(cv2.contourArea(wall.astype(np.float32), oriented=True) > 1e-3)
