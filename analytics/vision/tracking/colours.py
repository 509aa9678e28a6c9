"""An object's colours, counted as it passes: their names, and the histogram behind its descriptor."""

import math
from dataclasses import dataclass, field

import cv2
import numpy as np

from analytics.core.arrays import Array, Image
from analytics.core.kernels import pixel_kernel, rule
from analytics.vision import descriptors
from analytics.vision.descriptors import BANDS, BINS
from analytics.vision.records import Box, Colour, Label

COLOURS = tuple(Colour)
ROWS, COLUMNS = 24, 12  # of the points that are sampled in a box
UPPER, LOWER = slice(4, 12), slice(14, 21)  # rows of a standing person's top, and of the legs
BODY_TOP = 2  # rows above the described ones, and as many below
BACKGROUND_WEIGHT = 0.02
MAX_CAST = 0.3  # chroma over luma: ground that is more colourful has a colour of its own
CAST_SHARE = 0.8  # of the ground's tint that is taken for the light's
MONOCHROME = 1.2  # levels: the standard deviation of chroma in a picture that has no colours
# Paint and cloth with a hue are seldom as much of an object as its glass, tyres and shadows.
HUE_WEIGHT = 2.0
SECOND_SHARE = 0.6  # of the first colour's count, for a second to be named
_NEUTRAL = (Colour.BLACK, Colour.GREY, Colour.WHITE)
_WEIGHTS = np.array([1.0 if colour in _NEUTRAL else HUE_WEIGHT for colour in COLOURS])
# The sides of a box hold more of the background and of neighbours.
_CENTRALITY = np.hanning(COLUMNS + 2)[1:-1]
_BLACK, _GREY, _WHITE, _RED, _ORANGE, _YELLOW, _GREEN, _BLUE, _PURPLE, _PINK, _BROWN = range(len(COLOURS))


@dataclass(slots=True)
class Palette:
    names: Array = field(default_factory=lambda: np.zeros((ROWS, len(COLOURS)), np.float32))
    histogram: Array = field(default_factory=lambda: np.zeros((BANDS, BINS), np.float32))
    total: float = 0.0  # of all the weights, in colour or not
    _named: dict[Label, tuple[Colour, ...]] = field(default_factory=dict, init=False)

    def add(self, picture: Image, mask: Image, box: Box, weight: float, coloured: bool) -> None:
        names = self.names if coloured else self.names[:0]
        self.total += _count(picture, mask, box, weight, descriptors.SHARES, self.histogram, names)
        self._named.clear()

    def merge(self, other: "Palette") -> None:
        self.total += other.total
        self.names += other.names
        self.histogram += other.histogram
        self._named.clear()

    def colours(self, label: Label) -> tuple[Colour, ...]:
        """None, if it was mostly seen in monochrome."""
        if label not in self._named:
            self._named[label] = self._name(label)
        return self._named[label]

    def _name(self, label: Label) -> tuple[Colour, ...]:
        if self.names.sum() <= self.total / 2:
            return ()
        if label == Label.PERSON:
            return tuple(
                COLOURS[(self.names[part].sum(axis=0) * _WEIGHTS).argmax()] for part in (UPPER, LOWER)
            )
        counts = self.names[: LOWER.stop].sum(axis=0) * _WEIGHTS  # below are wheels and shadow
        first, second = np.argsort(-counts)[:2]
        return (COLOURS[first], COLOURS[second])[: 1 + int(counts[second] > SECOND_SHARE * counts[first])]

    def descriptor(self) -> bytes:
        return descriptors.encode(self.histogram)


def has_colour(picture: Image) -> bool:
    """Infrared pictures are grey, or all of one tint. Averaging keeps their noise from passing for colour."""
    coarse = (cv2.resize(plane[::3], (16, 12), interpolation=cv2.INTER_AREA) for plane in picture[1:])
    return any(cv2.meanStdDev(plane)[1] > MONOCHROME for plane in coarse)


@pixel_kernel
def _count(
    picture: Image, mask: Image, box: Box, weight: float, shares: Array, histogram: Array, names: Array
) -> float:
    """Add to the histogram, and to `names` unless that is empty. Returns the sum of the weights."""
    height, width = mask.shape
    box = box[0] * width, box[1] * height, box[2] * width, box[3] * height
    cast_u, cast_v = _cast(picture, mask, box)
    total = 0.0
    for row in range(ROWS):
        y = min(int(box[1] + box[3] * (row + 0.5) / ROWS), height - 1)
        band = (row - BODY_TOP) * BANDS // (ROWS - 2 * BODY_TOP)
        for column in range(COLUMNS):
            x = min(int(box[0] + box[2] * (column + 0.5) / COLUMNS), width - 1)
            worth = np.float32(weight * _CENTRALITY[column] * (1 if mask[y, x] else BACKGROUND_WEIGHT))
            luma, u, v = picture[0, y, x], picture[1, y, x], picture[2, y, x]
            total += float(worth)
            for at in range(BINS if 0 <= band < BANDS else 0):
                histogram[band, at] += worth * (shares[0, luma, at] + shares[1, u, at] + shares[2, v, at])
            if len(names):
                level = luma - 16.0
                names[row, _name(level, u - 128.0 - cast_u * level, v - 128.0 - cast_v * level)] += worth
    return total


@rule
def _cast(picture: Image, mask: Image, box: Box) -> tuple[float, float]:
    """The blue of shade or the orange of lamps, as the grey ground nearby shows it, per level of luma."""
    (left, top, width, height), step = box, 1 + int(box[3] / ROWS)
    luma = u = v = count = 0.0
    for y in range(max(int(top), 0), min(int(top + 1.3 * height) + 1, len(mask)), step):
        for x in range(max(int(left - width / 2), 0), min(int(left + 1.5 * width) + 1, mask.shape[1]), step):
            if not mask[y, x]:
                luma, count = luma + picture[0, y, x] - 16.0, count + 1
                u, v = u + picture[1, y, x] - 128.0, v + picture[2, y, x] - 128.0
    if luma <= 8 * count or u * v >= 0 or math.hypot(u, v) > MAX_CAST * luma:
        return 0.0, 0.0
    return CAST_SHARE * u / luma, CAST_SHARE * v / luma


@rule
def _hsv(luma: float, u: float, v: float) -> tuple[float, float, float]:
    """Hue in degrees, chroma and value in levels, from video-range BT.601 with black and grey at zero."""
    red = min(max(1.164 * luma + 1.596 * v, 0.0), 255.0)
    green = min(max(1.164 * luma - 0.392 * u - 0.813 * v, 0.0), 255.0)
    blue = min(max(1.164 * luma + 2.017 * u, 0.0), 255.0)
    value = max(red, green, blue)
    chroma = value - min(red, green, blue) + 1e-6
    if value == red:
        return 60 * (green - blue) / chroma + 360 * (green < blue), chroma, value
    return 60 * ((blue - red) / chroma + 2 if value == green else (red - green) / chroma + 4), chroma, value


@rule
def _name(luma: float, u: float, v: float) -> int:
    """An index into COLOURS."""
    hue, chroma, value = _hsv(luma, u, v)
    pale = chroma < 0.47 * value
    if value < 45 or chroma < max(24, 0.22 * value):
        return _BLACK if value < 75 else _WHITE if value > 175 else _GREY
    if hue < 15 or hue >= 325:
        return _PINK if pale and value > 160 else _RED
    if hue < 43 and (value < 160 or pale):
        return _BROWN
    if hue >= 259:
        return _PINK if hue >= 303 and value > 130 else _PURPLE
    return _ORANGE if hue < 39 else _YELLOW if hue < 69 else _GREEN if hue < 169 else _BLUE
