"""When the mixture learns, how fast, and where."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from analytics.arrays import Array, Image
from analytics.vision.light import NEIGHBOURS
from analytics.vision.mixture import FULL_PACE

LESSON_SECONDS = 0.18  # five samples a second tell a background all there is to know
UNDER_OBJECTS = 20  # times slower
HASTE = 10.0  # a tenth more or less light makes most of what was known stale
URGENT = 0.05  # with more than this share stale, every frame is a lesson
MOST_ALPHA = 0.3


@dataclass
class Lessons:
    learning_time: float
    count: float = 0
    age: float = 1.0  # of the background, in seconds
    waited: float = 0.0
    stale: float = 0.0

    def due(self, dt: float, drift: float) -> bool:
        self.age, self.waited = self.age + dt, self.waited + dt
        self.stale = min(self.stale + HASTE * drift, 1)
        return self.waited >= LESSON_SECONDS or self.stale > URGENT

    def take(self, objects: Image, held: Array) -> tuple[float, Image]:
        """The learning rate and each pixel's pace. Youth and changing light hurry all but the objects."""
        settled = -math.expm1(-self.waited / self.learning_time)
        young, haste = self.waited / (0.5 + self.age / 3), MOST_ALPHA * self.stale
        alpha = max(settled, min(max(settled, young) + haste, MOST_ALPHA))
        self.count, self.waited, self.stale = self.count + 1, 0.0, self.stale - haste
        return alpha, self._pace(objects, held, settled / alpha)

    def _pace(self, objects: Image, held: Array, unhurried: float) -> Image:
        """Rows under objects take turns, which is cheaper than all of them learning slowly."""
        free = ~np.asarray(cv2.dilate(objects, NEIGHBOURS), np.uint8)
        pace = free.copy()
        pace[int(self.count) % UNDER_OBJECTS :: UNDER_OBJECTS] |= round(FULL_PACE * unhurried)
        for box in map(window, held.tolist()):
            pace[box] = free[box]
        return pace


def window(box: Sequence[float]) -> tuple[slice, slice]:
    """The rows and columns of a pixel box, which may stick out of the picture."""
    left, top, width, height = box
    left, top, right, bottom = (max(round(edge), 0) for edge in (left, top, left + width, top + height))
    return np.s_[top:bottom, left:right]
