"""A look on a route, and the ways in which actors go together."""

import math
from dataclasses import dataclass, replace

from analytics.simulation.looks import Bag, Look, Person, Pose
from analytics.simulation.routes import FOREVER, Route
from analytics.simulation.shapes import TILT

STRIDE_LENGTH = 4  # the ground that two steps cover, in a person's `stride`


@dataclass(frozen=True, eq=False)
class Actor:
    """In the scene from the start of its route to the end."""

    look: Look
    route: Route
    scale: float = 1.0
    shadow: float = 0.0  # the share of the light that its cast shadow takes away
    scenery: bool = False  # hides what is behind it, but is no part of the truth
    label: str = ""  # for a test or the demo to tell what it was meant to be

    def pose(self, t: float, aspect: float, metre: float) -> Pose:
        """Rounded, so that figures are drawn once and reused."""
        dx, dy = self.route.heading(t)
        angle = round(math.atan2(dy / TILT, dx * aspect) * 20) / 20 if dy else math.atan2(0, dx)
        if not isinstance(self.look, Person):
            return Pose(angle, 0.0, False)
        moving = self.route.is_moving(t)
        strides = self.route.step(t).travelled * aspect / metre / (STRIDE_LENGTH * self.look.stride)
        swing = math.sin(strides * math.tau) * moving
        return Pose(round(angle * 4) / 4, round(swing * 3) / 3, not moving)


def walker(route: Route | None = None, seed: int = 0, shadow: float = 0.0) -> Actor:
    return Actor(Person.random(seed), route or Route.across(), shadow=shadow)


def runner(route: Route, seed: int = 0, shadow: float = 0.0) -> Actor:
    return Actor(replace(Person.random(seed), stride=0.5), route, shadow=shadow)


def group(
    route: Route, people: int = 3, seed: int = 0, gap: float = 0.025, shadow: float = 0.0
) -> list[Actor]:
    """People who walk shoulder to shoulder."""
    places = [route.shifted(gap * n, gap * 0.4 * (n % 2), 0.07 * n) for n in range(people)]
    return [walker(place, seed + n, shadow) for n, place in enumerate(places)]


def standing(look: Look, x: float, y: float, since: float = 0.0, until: float = FOREVER) -> Actor:
    return Actor(look, Route.at(x, y, since).wait(until - since))


def scenery(look: Look, x: float, y: float) -> Actor:
    return replace(standing(look, x, y), scenery=True)


def carried(
    look: Look | None,
    by: Actor,
    *,
    taken: float | None = None,
    left: float | None = None,
    then: Actor | None = None,
    fetched: float | None = None,
    beside: float = 0.03,
) -> Actor:
    """A thing (a bag, if None) that goes along with `by`.

    With `taken` it stands in `by`'s way until that time. With `left` it is set down at that time and stays,
    for ever or until `then`, who must be at the same place, takes it away at the time `fetched`.
    """
    route = by.route
    if taken is not None:
        route = _joined(Route((route.step(taken)._replace(t=0.0),)), route, taken)
    if left is not None:
        route = route.until(left)
        route = _joined(route, then.route, fetched) if then and fetched is not None else route.wait()
    return Actor(look or Bag(), route.shifted(beside, 0.004), shadow=by.shadow)


def _joined(first: Route, second: Route, t: float) -> Route:
    route = first.wait(t - first.end)
    for step in second.since(t).steps[1:]:
        route = route.to(step.x, step.y, seconds=step.t - route.end)
    return route
