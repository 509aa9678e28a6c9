"""Running the detector on parts of a picture, each at a scale of its own."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from analytics.core.arrays import Array, Image
from analytics.video.frame import Size
from analytics.vision.detection.detector import DETECTION, LABELS, STRIDES, Detector, distinct
from analytics.vision.records import Box, Label

CALL_PIXELS = 4000  # a call costs as much as this many pixels of input
MAX_PIXELS = 160_000
MAX_WINDOWS = 24
MIN_SCORE = 0.2
SURE_PIXELS = 32  # of the source. The detector is too sure of what is shorter, once that is enlarged
_STEP = STRIDES[-1]
_PERSON, _BICYCLE, _MOTORCYCLE = map(LABELS.index, (Label.PERSON, Label.BICYCLE, Label.MOTORCYCLE))
_CARRIERS = [LABELS.index(label) for label in (Label.CAR, Label.TRUCK, Label.BUS)]

# Gives a box of the frame, from 0 to 1, as a BGR picture of that width and height.
Cutter = Callable[[Box, Size], Image]


class Window(NamedTuple):
    """In pixels of the analysed picture, each of which is `zoom` pixels of the detector's input."""

    left: float
    top: float
    right: float
    bottom: float
    zoom: float

    @property
    def input_size(self) -> Size:
        width, height = (self.right - self.left) * self.zoom, (self.bottom - self.top) * self.zoom
        return max(round(width), 1), max(round(height), 1)

    @property
    def cost(self) -> int:
        width, height = self.input_size
        return CALL_PIXELS + (width + -width % _STEP) * (height + -height % _STEP)

    def fitted(self, size: Size) -> "Window":
        """Inside the picture, and grown to fill the input that it would otherwise be padded to."""
        left, right = _fitted(self.left, self.right, size[0], _STEP / self.zoom)
        top, bottom = _fitted(self.top, self.bottom, size[1], _STEP / self.zoom)
        return Window(left, top, right, bottom, self.zoom)

    def union(self, other: "Window") -> "Window":
        left, top = min(self.left, other.left), min(self.top, other.top)
        right, bottom = max(self.right, other.right), max(self.bottom, other.bottom)
        low, high = sorted((self.zoom, other.zoom))
        return Window(left, top, right, bottom, max(low, 0.8 * high))


def _fitted(low: float, high: float, extent: int, step: float) -> tuple[float, float]:
    low, high = max(low, 0), min(high, extent)
    length = min(max(math.ceil((high - low) / step - 0.2), 2) * step, extent)
    low = min(max((low + high - length) / 2, 0), extent - length)
    return low, low + length


def merged(windows: list[Window]) -> list[Window]:
    """Join windows for as long as that is cheaper."""
    kept: list[Window] = []
    for window in sorted(windows, key=lambda it: -it.cost):
        for place, other in enumerate(kept):
            both = window.union(other)
            if both.cost <= min(window.cost + other.cost, MAX_PIXELS) and both.zoom < 3 * min(
                window.zoom, other.zoom
            ):
                kept[place] = both
                break
        else:
            kept.append(window)
    return merged(kept) if len(kept) < len(windows) else kept[:MAX_WINDOWS]


def detect(detector: Detector, cut: Cutter, size: Size, sharpness: float, windows: list[Window]) -> Array:
    """What is in the windows, in pixels of an analysed picture of this size.

    `sharpness` is the source's pixels for each of those.
    """
    parts = [_in_window(detector, cut, size, window) for window in windows]
    found = parts[0] if len(parts) == 1 else distinct(np.concatenate(parts, dtype=DETECTION), MIN_SCORE)
    found["score"] *= np.minimum(1, np.maximum(found["w"], found["h"]) * sharpness / SURE_PIXELS) ** 0.5
    return _without_riders(found) if (found["label"] != _PERSON).any() else found


def _in_window(detector: Detector, cut: Cutter, size: Size, window: Window) -> Array:
    left, top, right, bottom, zoom = window
    width, height = right - left, bottom - top
    box = left / size[0], top / size[1], width / size[0], height / size[1]
    found = detector.detect(cut(box, window.input_size), MIN_SCORE)
    whole = np.ones(len(found), bool)
    for centre, length, low, high, extent in (
        ("x", "w", left, right, size[0]),
        ("y", "h", top, bottom, size[1]),
    ):
        found[centre], found[length] = low + found[centre] * (high - low), found[length] * (high - low)
        # What the window cuts off has the wrong box, unless the picture ends there too.
        whole &= (low < 1) | (found[centre] - found[length] / 2 > low + 2 / zoom)
        whole &= (high > extent - 1) | (found[centre] + found[length] / 2 < high - 2 / zoom)
    return found.compress(whole)


def _without_riders(found: Array) -> Array:
    """Riders and passengers belong to their vehicles."""
    kept = np.ones(len(found), bool)
    people = np.flatnonzero(found["label"] == _PERSON)
    for vehicle in found:
        x, y, w, h, score, label = vehicle.item()
        for index in people[kept[people]]:
            person = found[index]
            top, feet = person["y"] - person["h"] / 2, person["y"] + person["h"] / 2
            if abs(person["x"] - x) > 0.4 * w:
                continue
            if label in _CARRIERS and y - h / 2 < top and feet < y + 0.25 * h:
                kept[index] = False
            elif label in (_BICYCLE, _MOTORCYCLE) and top < y - h / 2 and y - 0.2 * h < feet < y + 0.6 * h:
                kept[index] = False
                vehicle["y"], vehicle["h"] = (top + y + h / 2) / 2, y + h / 2 - top
                vehicle["w"], vehicle["score"] = max(w, person["w"]), max(score, person["score"])
                break
    return found.compress(kept)
