"""When the mixture learns, how fast, and where."""

import math
from dataclasses import dataclass

import numpy as np

from analytics.core.arrays import Array, Image
from analytics.core.kernels import pixel_kernel
from analytics.vision.background import parameters
from analytics.vision.background.mixture import FULL_RATE


@dataclass
class LearningRate:
    learning_time: float
    updates: int = 0
    age: float = 2.5  # of the background, in seconds
    waited: float = 0.0  # since the last update
    stale: float = 0.0  # the share of the model that new light has outdated

    @property
    def in_new_light(self) -> bool:
        return self.stale > parameters.LEARNING.recovered

    def due(self, dt: float, drift: float) -> bool:
        p = parameters.LEARNING
        self.age, self.waited = self.age + dt, self.waited + dt
        self.stale = min(self.stale + p.new_light * drift, 1)
        return self.waited >= p.interval or self.stale > p.urgent

    def take(self, objects: Image, held: Array) -> tuple[float, Image]:
        """Alpha, and each pixel's share of it.

        Learn faster while the model is new or the light is changing, except under objects.
        """
        p = parameters.LEARNING
        settled = -math.expm1(-self.waited / self.learning_time)
        young, boost = self.waited / (p.young * self.age), p.max_rate * self.stale
        alpha = max(settled, min(max(settled, young) + boost, p.max_rate))
        self.updates, self.waited, self.stale = self.updates + 1, 0.0, self.stale - boost
        rates, settled_rate = np.empty_like(objects), int((FULL_RATE - 1) * settled / alpha)
        held = np.ascontiguousarray(held, float)
        _set_rates(objects, held, self.updates, int(p.under_objects), settled_rate, rates)
        return alpha, rates


@pixel_kernel
def _set_rates(objects: Image, held: Array, turn: int, turns: int, settled_rate: int, rates: Image) -> None:
    """Rows under objects take turns, which is cheaper than all of them learning slowly."""
    height, width = objects.shape
    for y in range(height):
        above, row, below = objects[max(y - 1, 0)], objects[y], objects[min(y + 1, height - 1)]
        slow = settled_rate if (y - turn) % turns == 0 else 0
        for x in range(width - 2):
            near = above[x + 1] | row[x] | row[x + 1] | row[x + 2] | below[x + 1]
            rates[y, x + 1] = slow if near else FULL_RATE
        rates[y, 0], rates[y, width - 1] = rates[y, 1], rates[y, width - 2]
        for box in range(len(held) if slow else 0):
            left, top = held[box, 0], held[box, 1]
            right, bottom = left + held[box, 2], top + held[box, 3]
            for x in range(max(int(left), 0), min(int(right) + 1, width) if top - 1 < y < bottom else 0):
                rates[y, x] = FULL_RATE if rates[y, x] == FULL_RATE else 0
