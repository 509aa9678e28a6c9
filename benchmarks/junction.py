"""A generated crossroads, at which vehicles stop at the line until their way is clear."""

import math
from functools import lru_cache
from random import Random

import cv2
import numpy as np

from analytics.core.arrays import Array, Image
from analytics.simulation import Actor, Car, Route, Scene, Truck
from analytics.simulation.backdrops import mottle, to_image
from analytics.simulation.looks import PAINTS
from analytics.simulation.shapes import TILT
from analytics.video.frame import Size

SIZE, METRE = (480, 270), 1 / 28
LANE, STOP, ARM, FAR = 2.4, 9.0, 12.0, 31.0  # metres from the centre
CLEAR = 5.5  # metres between two vehicles, unless they pass in opposite lanes
TURNS = {2: 5, 1: 3, 3: 1}  # how often a vehicle leaves by the arm that is so many further on
GAP = 2.4  # seconds between arrivals, on average
TICK = 0.2


def in_picture(arm: int, aside: float, out: float) -> tuple[float, float]:
    """A point that is `out` metres along an arm, and `aside` to the right of one who drives in."""
    cos, sin = math.cos(arm * math.pi / 2), math.sin(arm * math.pi / 2)
    x, y = out * cos + aside * sin, out * sin - aside * cos
    return 0.5 + x * METRE * SIZE[1] / SIZE[0], 0.52 + y * METRE * TILT


ARMS = tuple((in_picture(arm, -7, ARM), in_picture(arm, 7, ARM)) for arm in range(4))


@lru_cache(maxsize=1)
def backdrop(size: Size) -> Image:
    picture = np.full((size[1], size[0], 3), (108, 142, 74), np.uint8)
    for arm in range(4):
        corners = [in_picture(arm, aside, out) for aside, out in ((-5, 0), (5, 0), (5, FAR), (-5, FAR))]
        cv2.fillPoly(picture, [np.multiply(corners, size).astype(np.int32)], (88, 91, 97))
    return to_image(picture + 4 * mottle(size, 4, 1)[..., None])


def scene(seconds: float, seed: int) -> tuple[Scene, Array]:
    """Also how many went from each arm to each."""
    random, actors, counts = Random(seed), [], np.zeros((4, 4), int)
    taken: list[Array] = []
    t = 5.0
    while (t := t + random.expovariate(1 / GAP)) < seconds - 40:
        origin = random.choices(range(4), (3, 2, 3, 2))[0]
        destination = (origin + random.choices(list(TURNS), list(TURNS.values()))[0]) % 4
        speed = random.uniform(7, 10)
        routes = (
            _route(origin, destination, t + late, wait, speed) for late in range(600) for wait in range(7)
        )
        route = next(it for it in routes if not any(_collide(_places(it), other) for other in taken[-20:]))
        if route.end < seconds - 3:
            taken.append(_places(route))
            look = (Truck if random.random() < 0.1 else Car)(random.choice(PAINTS))
            actors.append(Actor(look, route, shadow=0.25))
            counts[origin, destination] += 1
    return Scene(actors, seconds=seconds, size=SIZE, backdrop=backdrop, metre=METRE, seed=seed), counts


def _route(origin: int, destination: int, t: float, wait: float, speed: float) -> Route:
    stop, out = in_picture(origin, LANE, STOP), in_picture(destination, -LANE, STOP)
    corner = np.add(in_picture(origin, LANE, 0), in_picture(destination, -LANE, 0)) - in_picture(0, 0, 0)
    control = np.mean([stop, out], axis=0) if (origin - destination) % 2 == 0 else corner
    bend = [
        (1 - s) ** 2 * np.array(stop) + 2 * s * (1 - s) * control + s**2 * np.array(out)
        for s in np.linspace(0.2, 1, 5)
    ]
    route = Route.at(*in_picture(origin, LANE, FAR), t).to(*stop, seconds=(FAR - STOP) / speed)
    route = route.wait(wait) if wait else route
    for x, y in bend:
        metres = math.dist(_metres(route.steps[-1].x, route.steps[-1].y), _metres(x, y))
        route = route.to(x, y, seconds=metres / (0.75 * speed))
    return route.to(*in_picture(destination, -LANE, FAR), seconds=(FAR - STOP) / speed)


def _metres(x: Array | float, y: Array | float) -> tuple[Array | float, Array | float]:
    return x / METRE * SIZE[0] / SIZE[1], y / METRE / TILT


@lru_cache(maxsize=1)
def _places(route: Route) -> Array:
    """Rows of the tick's number and the place in metres."""
    t, x, y, _ = np.array(route.steps).T
    ticks = np.arange(math.ceil(route.start / TICK), route.end / TICK)
    return np.column_stack([ticks, *_metres(np.interp(ticks * TICK, t, x), np.interp(ticks * TICK, t, y))])


def _collide(one: Array, other: Array) -> bool:
    first, last = max(one[0, 0], other[0, 0]), min(one[-1, 0], other[-1, 0])
    if first > last:
        return False
    own, theirs = (it[int(first - it[0, 0]) : int(last - it[0, 0]) + 1, 1:] for it in (one, other))
    apart = abs(own - theirs)
    passing = (abs(apart - 2 * LANE) < 0.3).any(axis=1)
    return bool(((np.hypot(*apart.T) < CLEAR) & ~passing).any())
