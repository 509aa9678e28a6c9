"""The road beyond the generated site's picture, two more cameras on it, and the ground that they share.

Coordinates are those of the site's own picture, continued past its sides.
"""

from dataclasses import replace
from functools import lru_cache, partial

import cv2
import numpy as np

from analytics.core.arrays import Image
from analytics.simulation import grounds
from analytics.simulation.actors import Actor
from analytics.simulation.routes import Route
from analytics.simulation.scene import Scene
from analytics.simulation.shapes import TILT
from analytics.simulation.site import METRE, SIZE
from analytics.video.frame import Size
from analytics.vision.records import Box

WEST, EAST = -0.8, 1.4
# One view overlaps the site's, and the other ends some metres short of it.
WINDOWS: dict[str, Box] = {"east": (0.72, 0.35, 0.65, 0.65), "west": (-0.77, 0.35, 0.65, 0.65)}
WINDOW_SIZE = (320, 180)
ACROSS, DOWN = SIZE[0] / SIZE[1] / METRE, 1 / METRE / TILT  # metres that the site's picture shows
PLAN_WIDTH = (EAST - WEST) * ACROSS


def seen_through(scene: Scene, window: Box) -> Scene:
    """Those who come and go at the picture's sides do so from further along the road."""
    actors = [_extended(actor) for actor in scene.actors]
    backdrop = partial(_backdrop, window)
    return replace(scene, actors=actors, effects=(), window=window, size=WINDOW_SIZE, backdrop=backdrop)


def calibration(window: Box) -> list[dict[str, tuple[float, float]]]:
    left, top, width, height = window
    return [
        {"image": (x, y), "ground": (round(east, 2), round(north, 2))}
        for x, y in ((0.1, 0.3), (0.9, 0.3), (0.9, 0.9), (0.1, 0.9), (0.5, 0.6))
        for east, north in [((left + x * width - WEST) * ACROSS, (1 - top - y * height) * DOWN)]
    ]


def plan() -> bytes:
    """A PNG, `PLAN_WIDTH` metres across."""
    size = 1500, round(1500 * DOWN / PLAN_WIDTH)
    return cv2.imencode(".png", _backdrop((WEST, 0, EAST - WEST, 1), size)[..., ::-1])[1].tobytes()


@lru_cache(maxsize=3)
def _backdrop(window: Box, size: Size) -> Image:
    left, top, width, height = window
    tile = grounds.WIDTH, grounds.HEIGHT
    whole = np.hstack([grounds.roadside(), grounds.grounds(tile), grounds.roadside()])
    (x0, y0), (x1, y1) = np.rint(
        np.multiply([(1 + left, top), (1 + left + width, top + height)], tile)
    ).astype(int)
    return np.asarray(cv2.resize(whole[y0:y1, x0:x1], size, interpolation=cv2.INTER_AREA), np.uint8)


def _extended(actor: Actor) -> Actor:
    route = actor.route
    first, last = route.steps[0], route.steps[-1]
    if not 0 <= first.x <= 1:
        x = _beyond(first.x)
        lead = Route.at(x, first.y, first.t - abs(x - first.x) / route.speed).steps[0]
        route = Route(
            (lead._replace(travelled=first.travelled - abs(x - first.x)), *route.steps), route.speed
        )
    if not 0 <= last.x <= 1:
        route = route.to(_beyond(last.x), last.y)
    return replace(actor, route=route)


def _beyond(x: float) -> float:
    return WEST - 0.1 if x < 0 else EAST + 0.1
