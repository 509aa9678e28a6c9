"""Where an actor's feet are at each moment, in picture coordinates from 0 to 1."""

import math
from bisect import bisect_right
from dataclasses import dataclass
from typing import NamedTuple, Self

Point = tuple[float, float]

FOREVER = math.inf
WALKING = 0.12  # pictures a second


class Step(NamedTuple):
    t: float
    x: float
    y: float
    travelled: float


@dataclass(frozen=True)
class Route:
    """Built leg by leg: `Route.at(0.1, 0.7, t=2).to(0.5, 0.7).wait(5).to(1.1, 0.7, seconds=3)`."""

    steps: tuple[Step, ...]
    speed: float = WALKING

    @classmethod
    def at(cls, x: float, y: float, t: float = 0.0, speed: float = WALKING) -> Self:
        return cls((Step(t, x, y, 0.0),), speed)

    @classmethod
    def across(cls, y: float = 0.7, t: float = 0.0, speed: float = WALKING, margin: float = 0.05) -> "Route":
        """From beyond one side to beyond the other; right to left when the speed is negative."""
        first, last = (-margin, 1 + margin) if speed > 0 else (1 + margin, -margin)
        return cls.at(first, y, t, abs(speed)).to(last, y)

    @property
    def start(self) -> float:
        return self.steps[0].t

    @property
    def end(self) -> float:
        return self.steps[-1].t

    def to(self, x: float, y: float, speed: float | None = None, seconds: float | None = None) -> "Route":
        last = self.steps[-1]
        distance = math.dist((last.x, last.y), (x, y))
        if seconds is None:
            seconds = distance / (speed or self.speed)
        return Route((*self.steps, Step(last.t + seconds, x, y, last.travelled + distance)), self.speed)

    def through(self, *points: Point, speed: float | None = None) -> "Route":
        route = self
        for x, y in points:
            route = route.to(x, y, speed)
        return route

    def wait(self, seconds: float = FOREVER) -> "Route":
        return self.to(self.steps[-1].x, self.steps[-1].y, seconds=seconds)

    def tremble(self, seconds: float, reach: float = 0.006) -> "Route":
        """Wait, rocking to and fro."""
        route, (_, x, y, _) = self, self.steps[-1]
        for beat in range(round(seconds * 4) - 1):
            route = route.to(x + reach * (-1) ** beat, y, seconds=0.25)
        return route.to(x, y, seconds=0.25)

    def shifted(self, dx: float = 0.0, dy: float = 0.0, dt: float = 0.0) -> "Route":
        return Route(tuple(Step(s.t + dt, s.x + dx, s.y + dy, s.travelled) for s in self.steps), self.speed)

    def until(self, t: float) -> "Route":
        return Route((*(step for step in self.steps if step.t < t), self.step(t)), self.speed)

    def since(self, t: float) -> "Route":
        return Route((self.step(t), *(step for step in self.steps if step.t > t)), self.speed)

    def step(self, t: float) -> Step:
        first, last = self._leg(t)
        share = min(max((t - first.t) / (last.t - first.t), 0.0), 1.0) if last.t > first.t else 0.0
        x, y, travelled = (a + (b - a) * share for a, b in zip(first[1:], last[1:], strict=True))
        return Step(t, x, y, travelled)

    def is_moving(self, t: float) -> bool:
        first, last = self._leg(t)
        return last.travelled > first.travelled

    def heading(self, t: float, reach: float = 0.03) -> Point:
        """The way ahead, taken over a stretch so that turns are smooth and a wait keeps its direction."""
        travelled = self.step(t).travelled
        (x0, y0), (x1, y1) = self._place(travelled - reach), self._place(travelled + reach)
        return (x1 - x0, y1 - y0) if math.dist((x0, y0), (x1, y1)) > reach / 2 else (1.0, 0.0)

    def _leg(self, value: float, field: int = 0) -> tuple[Step, Step]:
        after = min(
            max(bisect_right(self.steps, value, key=lambda step: step[field]), 1), len(self.steps) - 1
        )
        return self.steps[after - 1], self.steps[after]

    def _place(self, travelled: float) -> Point:
        first, last = self._leg(travelled, field=3)
        length = last.travelled - first.travelled
        share = min(max((travelled - first.travelled) / length, 0.0), 1.0) if length else 0.0
        return first.x + (last.x - first.x) * share, first.y + (last.y - first.y) * share
