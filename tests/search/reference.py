"""What a query should find, worked out the slow way from routes, with none of the product's search code.

Waypoints lie on a lattice and places between its lines, so that no result hangs on a margin or on rounding.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from analytics.simulation import Route

ASPECT = 16 / 9
LATTICE = (0.1, 0.3, 0.5, 0.7, 0.9)
SPEED = 0.02  # one step of the lattice takes 10 s, so places are met at 5 s past
LINES = {"0.4,0,0.4,1": (0, 0.4, "right", "left"), "1,0.6,0,0.6": (1, 0.6, "down", "up")}
REGIONS = {"0.4,0.2,0.8,0.2,0.8,0.6,0.4,0.6": (0.4, 0.2, 0.8, 0.6)}


@dataclass(frozen=True)
class Subject:
    route: Route  # its times are seconds from the origin, if it is dated
    label: str
    colours: tuple[str, ...]
    dated: bool
    clutter: bool
    expired: bool


@dataclass(frozen=True)
class Visit:
    track: int  # its position among the subjects
    start: float
    stay: float
    heading: str
    way: str = ""


def wander(random, start):
    x, y = random.choice(LATTICE), random.choice(LATTICE)
    route = Route.at(x, y, start, speed=SPEED)
    for _ in range(random.randint(1, 5)):
        if random.random() < 0.5:
            x = random.choice([other for other in LATTICE if other != x])
        else:
            y = random.choice([other for other in LATTICE if other != y])
        route = route.wait(random.choice([0, 0, 10, 600])).to(x, y)
    return route


def heading(dx, dy):
    if max(abs(dx), abs(dy)) < 0.05:
        return ""
    if abs(dx) * ASPECT > abs(dy):
        return "right" if dx > 0 else "left"
    return "down" if dy > 0 else "up"


def visits_of(number, route, place):
    at, xs, ys, _ = np.array(route.steps).T
    t = np.arange(round(route.start), round(route.end)) + 0.5
    feet = np.interp(t, at, xs), np.interp(t, at, ys)

    def stay(start, end):
        dx, dy = (np.diff(np.interp([start, end], at, axis))[0] for axis in (xs, ys))
        return Visit(number, start, end - start, heading(dx, dy))

    if place in LINES:
        axis, level, forward, backward = LINES[place]
        changes = np.diff((feet[axis] > level).astype(int))
        ways = {1: (forward, "forward"), -1: (backward, "backward")}
        return [Visit(number, t[n] + 0.5, 0, *ways[changes[n]]) for n in np.flatnonzero(changes)]
    left, top, right, bottom = REGIONS.get(place, (0, 0, 1, 1))
    inside = (left < feet[0]) & (feet[0] < right) & (top < feet[1]) & (feet[1] < bottom)
    edges = t[0] - 0.5 + np.flatnonzero(np.diff(inside.astype(int), prepend=0, append=0))
    return [stay(start, end) for start, end in edges.reshape(-1, 2).tolist()]


def finder(subjects):
    """Gives `find(period, **filters)`, which lists the visits. `period` is in seconds, or None."""
    every = cache(
        lambda place: [it for n, one in enumerate(subjects) for it in visits_of(n, one.route, place)]
    )

    def find(
        period, line="", region="", heading="", label=(), exact=False, colour="", clutter=False, ongoing=False
    ):
        labels = {*label, *(["unknown"] if "person" in label and not exact else [])}

        def fits(visit):
            subject = subjects[visit.track]
            latest = visit.start + visit.stay if ongoing else visit.start
            return (
                (not period or (subject.dated and period[0] <= latest and visit.start < period[1]))
                and heading in ("", visit.heading, visit.way)
                and (not labels or subject.label in labels)
                and colour in ("", *subject.colours)
                and (clutter or not subject.clutter)
            )

        return list(filter(fits, every(line or region)))

    return find
