"""An object's colours, counted as it passes: their names, and the histogram behind its descriptor."""

from dataclasses import dataclass, field
from functools import cache

import cv2
import numpy as np

from analytics.core.arrays import Array, Image
from analytics.video.pixels import to_bgr
from analytics.vision import descriptors
from analytics.vision.descriptors import BANDS, BINS
from analytics.vision.records import Box, Colour, Label

COLOURS = tuple(Colour)
ROWS, COLUMNS = 24, 12  # of the points that are sampled in a box
UPPER, LOWER = slice(4, 12), slice(14, 21)  # rows of a standing person's top, and of the legs
BODY = slice(2, 22)  # the rows that are described
MAX_CAST = 0.3  # chroma over luma: ground that is more colourful has a colour of its own
CAST_SHARE = 0.8  # of the ground's tint that is taken for the light's
MONOCHROME = 1.2  # levels: the standard deviation of chroma in a picture that has no colours
# Paint and cloth with a hue are seldom as much of an object as its glass, tyres and shadows.
HUE_WEIGHT = 2.0
SECOND_SHARE = 0.6  # of the first colour's count, for a second to be named
_NEUTRAL = (Colour.BLACK, Colour.GREY, Colour.WHITE)
_WEIGHTS = np.array([1.0 if colour in _NEUTRAL else HUE_WEIGHT for colour in COLOURS])
_ROW = np.arange(ROWS)[:, None]
_DOWN, _ACROSS = (_ROW + 0.5) / ROWS, (np.arange(COLUMNS) + 0.5) / COLUMNS
# The sides of a box hold more of the background and of neighbours.
_CENTRALITY = np.tile(np.hanning(COLUMNS + 2)[1:-1], (ROWS, 1))


@dataclass(slots=True)
class Palette:
    names: Array = field(default_factory=lambda: np.zeros((ROWS, len(COLOURS)), np.float32))
    histogram: Array = field(default_factory=lambda: np.zeros((BANDS, BINS), np.float32))
    total: float = 0.0  # of all the weights, in colour or not
    _named: dict[Label, tuple[Colour, ...]] = field(default_factory=dict, init=False)

    def add(self, picture: Image, mask: Image, box: Box, weight: float, coloured: bool) -> None:
        left, top, width, height = np.multiply(box, mask.shape[::-1] * 2).tolist()
        rows, columns = (top + height * _DOWN).astype(int), (left + width * _ACROSS).astype(int)
        samples = picture[:, rows, columns]
        weights = weight * _CENTRALITY * np.where(mask[rows, columns], 1, 0.02)
        self.histogram += descriptors.histogram(samples[:, BODY], weights[BODY])
        self.total += weights.sum()
        if coloured:
            around = np.s_[
                max(int(top), 0) : int(top + 1.3 * height) + 1,
                max(int(left - width / 2), 0) : int(left + 1.5 * width) + 1,
            ]
            luma, (u, v) = samples[0], _balanced(samples, picture[:, *around], mask[around])
            cells = _ROW * len(COLOURS) + _table()[luma >> 2, u >> 1, v >> 1]
            self.names += np.bincount(cells.ravel(), weights.ravel(), self.names.size).reshape(ROWS, -1)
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


def _balanced(samples: Array, around: Image, mask: Image) -> Array:
    """U and V without the blue of shade or the orange of lamps, which show on the grey ground nearby."""
    ground = ~mask
    luma, u, v = np.array([cv2.mean(plane, ground)[0] for plane in around]) - (16, 128, 128)
    if luma < 8 or u * v >= 0 or np.hypot(u, v) > MAX_CAST * luma:
        return samples[1:]
    cast = CAST_SHARE / luma * np.multiply.outer((u, v), samples[0] - 16.0)
    return np.asarray((samples[1:] - cast).clip(0, 255), np.uint8)


@cache
def _table() -> Array:
    """The name of every colour, by Y / 4, U / 2 and V / 2."""
    grid = np.mgrid[2:256:4, 0:256:2, 0:256:2].astype(np.uint8)
    hue, saturation, value = cv2.split(cv2.cvtColor(to_bgr(grid.reshape(3, 64, -1)), cv2.COLOR_BGR2HSV))
    return _names(hue, saturation, value, cv2.multiply(saturation, value, scale=1 / 255)).reshape(
        grid.shape[1:]
    )


def _names(hue: Array, saturation: Array, value: Array, chroma: Array) -> Array:
    """OpenCV's hue runs from 0 to 180."""
    neutral = (chroma < 24) | (saturation < 56)
    red = (hue < 8) | (hue >= 163)
    rules = (
        (Colour.BLACK, (neutral & (value < 75)) | (value < 45)),
        (Colour.WHITE, neutral & (value > 175)),
        (Colour.GREY, neutral),
        (Colour.PINK, (red & (saturation < 120) & (value > 160)) | ((hue >= 152) & ~red & (value > 130))),
        (Colour.RED, red),
        (Colour.BROWN, (hue < 22) & ((value < 160) | (saturation < 120))),
        (Colour.ORANGE, hue < 20),
        (Colour.YELLOW, hue < 35),
        (Colour.GREEN, hue < 85),
        (Colour.BLUE, hue < 130),
    )
    numbers = [np.uint8(COLOURS.index(colour)) for colour, _ in rules]
    return np.select([where for _, where in rules], numbers, np.uint8(COLOURS.index(Colour.PURPLE)))
