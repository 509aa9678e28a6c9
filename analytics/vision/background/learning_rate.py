"""When the mixture learns, how fast, and where."""

import math
from dataclasses import dataclass

import numpy as np

from analytics.core.arrays import Array, Image
from analytics.core.kernels import pixel_kernel
from analytics.vision.background.mixture import FULL_PACE

LESSON_SECONDS = 0.27  # three or four samples a second tell a background all there is to know
UNDER_OBJECTS = 20  # times slower
HASTE = 15.0  # a tenth more or less light makes all that was known stale
URGENT = 0.05  # with more than this share stale, every frame is a lesson
MAX_ALPHA = 0.3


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
        young, haste = self.waited / (0.5 + self.age / 3), MAX_ALPHA * self.stale
        alpha = max(settled, min(max(settled, young) + haste, MAX_ALPHA))
        self.count, self.waited, self.stale = self.count + 1, 0.0, self.stale - haste
        pace, unhurried = np.empty_like(objects), int((FULL_PACE - 1) * settled / alpha)
        _set_pace(objects, np.ascontiguousarray(held, float), int(self.count), unhurried, pace)
        return alpha, pace


@pixel_kernel
def _set_pace(objects: Image, held: Array, turn: int, unhurried: int, pace: Image) -> None:
    """Rows under objects take turns, which is cheaper than all of them learning slowly."""
    height, width = objects.shape
    for y in range(height):
        above, row, below = objects[max(y - 1, 0)], objects[y], objects[min(y + 1, height - 1)]
        slow = unhurried if (y - turn) % UNDER_OBJECTS == 0 else 0
        for x in range(width - 2):
            near = above[x + 1] | row[x] | row[x + 1] | row[x + 2] | below[x + 1]
            pace[y, x + 1] = slow if near else FULL_PACE
        pace[y, 0], pace[y, width - 1] = pace[y, 1], pace[y, width - 2]
        for box in range(len(held) if slow else 0):
            left, top = held[box, 0], held[box, 1]
            right, bottom = left + held[box, 2], top + held[box, 3]
            for x in range(max(int(left), 0), min(int(right) + 1, width) if top - 1 < y < bottom else 0):
                pace[y, x] = FULL_PACE if pace[y, x] == FULL_PACE else 0
