"""An object's colours, counted as it passes: their names, and the histogram behind its descriptor."""

from dataclasses import dataclass, field
from functools import cache

import cv2
import numpy as np

from analytics.core.arrays import Array, Image
from analytics.video.pixels import to_bgr
from analytics.vision import descriptors
from analytics.vision.descriptors import BANDS, BINS
from analytics.vision.records import Colour, Label

COLOURS = tuple(Colour)
ROWS, COLUMNS = 24, 12  # of the points that are sampled in a box
UPPER, LOWER = slice(4, 12), slice(14, 21)  # rows of a standing person's top, and of the legs
MONOCHROME = 1.2  # levels: the standard deviation of chroma in a picture that has no colours
# Paint and cloth with a hue are seldom as much of an object as its glass, tyres and shadows.
HUE_WEIGHT = 2.0
SECOND_SHARE = 0.6  # of the first colour's count, for a second to be named
_NEUTRAL = (Colour.BLACK, Colour.GREY, Colour.WHITE)
_WEIGHTS = np.array([1.0 if colour in _NEUTRAL else HUE_WEIGHT for colour in COLOURS])
_ROW = np.arange(ROWS).repeat(COLUMNS).reshape(ROWS, COLUMNS)
# The sides of a box hold more of the background and of neighbours.
_CENTRALITY = np.tile(np.hanning(COLUMNS + 2)[1:-1], (ROWS, 1))


@dataclass(slots=True)
class Palette:
    names: Array = field(default_factory=lambda: np.zeros((ROWS, len(COLOURS)), np.float32))
    histogram: Array = field(default_factory=lambda: np.zeros((BANDS, BINS), np.float32))
    _named: dict[Label, tuple[Colour, ...]] = field(default_factory=dict, init=False)

    def add(self, patch: Image, mask: Image, weight: float, coloured: bool) -> None:
        """`patch` and `mask` are the object's box in the YUV picture and in the mask."""
        rows = ((np.arange(ROWS) + 0.5) * mask.shape[0] / ROWS).astype(int)[:, None]
        columns = ((np.arange(COLUMNS) + 0.5) * mask.shape[1] / COLUMNS).astype(int)
        luma, u, v = patch[:, rows, columns]
        weights = (weight * _CENTRALITY * np.where(mask[rows, columns], 1, 0.02)).ravel()
        name, bin_ = _tables()[:, luma >> 2, u >> 1, v >> 1]
        self.histogram += _counts(_ROW * BANDS // ROWS, bin_, weights, self.histogram)
        if coloured:
            self.names += _counts(_ROW, name, weights, self.names)
        self._named.clear()

    def merge(self, other: "Palette") -> None:
        self.names += other.names
        self.histogram += other.histogram
        self._named.clear()

    def colours(self, label: Label) -> tuple[Colour, ...]:
        """None, if it was mostly seen in monochrome."""
        if label not in self._named:
            self._named[label] = self._name(label)
        return self._named[label]

    def _name(self, label: Label) -> tuple[Colour, ...]:
        if self.names.sum() <= self.histogram.sum() / 2:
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
    """Infrared pictures are grey, or all of one tint."""
    return bool(picture[1:, ::8, ::8].std(axis=(1, 2)).max() > MONOCHROME)


def _counts(rows: Array, columns: Array, weights: Array, like: Array) -> Array:
    return np.bincount((rows * like.shape[1] + columns).ravel(), weights, like.size).reshape(like.shape)


@cache
def _tables() -> Array:
    """The name and the histogram's bin of every colour, by Y / 4, U / 2 and V / 2."""
    grid = np.mgrid[2:256:4, 0:256:2, 0:256:2].astype(np.uint8)
    hue, saturation, value = cv2.split(cv2.cvtColor(to_bgr(grid.reshape(3, 64, -1)), cv2.COLOR_BGR2HSV))
    chroma = cv2.multiply(saturation, value, scale=1 / 255)
    tables = _names(hue, saturation, value, chroma), _bins(hue, value, chroma)
    return np.array(tables, np.uint8).reshape(2, *grid.shape[1:])


def _names(hue: Array, saturation: Array, value: Array, chroma: Array) -> Array:
    """OpenCV's hue runs from 0 to 180."""
    neutral = (chroma < 24) | (saturation < 56)
    red = (hue < 8) | (hue >= 168)
    rules = (
        (Colour.BLACK, (neutral & (value < 75)) | (value < 45)),
        (Colour.WHITE, neutral & (value > 185)),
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


def _bins(hue: Array, value: Array, chroma: Array) -> Array:
    """Eight greys, finer where dark, as most coats are. Then eight hues: dark, pale and strong."""
    greys = np.digitize(np.arange(256), (20, 35, 55, 80, 115, 155, 200)).astype(np.uint8)
    hues = ((np.arange(256) + 11) % 180 * 8 // 180).astype(np.uint8)
    shade = np.where(chroma > 45, np.uint8(2), value > 80)
    return np.where(chroma < 14, greys[value], 8 + 8 * shade + hues[hue])
