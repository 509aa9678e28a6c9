"""The demo's story: consecutive minutes of the generated site, with each kind of event in the first four."""

from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from analytics.core.arrays import Image
from analytics.simulation import site, street
from analytics.simulation.actors import Actor, carried, walker
from analytics.simulation.looks import PAINTS, Bag, Car, Pallet
from analytics.simulation.routes import Route
from analytics.simulation.scene import Scene
from analytics.simulation.site import DOOR, PAVEMENT, SHADOW, STROLLING, WESTBOUND
from analytics.vision.records import Box, Polygon
from analytics.vision.zones import Zone, ZoneKind

EPISODE_SECONDS = 60.0
STREET_RATE = 6.0  # frames a second
COVERED = (219.0, 234.0)


def _rectangle(left: float, top: float, right: float, bottom: float) -> Polygon:
    return (left, top), (right, top), (right, bottom), (left, bottom)


DEMO_ZONES = (
    Zone(1, ZoneKind.NO_PARKING, "Loading bay", _rectangle(0.55, 0.26, 0.715, 0.425), wait=20),
    Zone(2, ZoneKind.INTRUSION, "Depot yard", _rectangle(0.785, 0.21, 1.0, 0.385), wait=1),
    Zone(3, ZoneKind.LOITERING, "Office windows", _rectangle(0.39, 0.2, 0.53, 0.33), wait=20),
)


def demo_scene(episode: int) -> Scene:
    """Episodes count from 0. After the fourth there is only everyday traffic."""
    return _story(episode * EPISODE_SECONDS, EPISODE_SECONDS)


def street_scene(window: Box, seconds: float) -> Scene:
    """The story's first seconds, as a camera further along the road sees them."""
    return replace(
        street.seen_through(_story(0, seconds + site.MAX_STAY), window), seconds=seconds, rate=STREET_RATE
    )


def _story(start: float, seconds: float) -> Scene:
    driver, runner, car = site.wrong_way_driver(187), site.footpath_runner(202), _parked_car()
    story = [*_left_bag(), car, *_theft(), _intruder(), _loiterer(), driver, runner]
    scene = site.site_scene(seconds, extra=story, start=start)
    scene = site.give_way(scene, "eastbound", driver.route.start, driver.route.end)
    for turning in (car.route.start + 1, car.route.end - 2.5):
        scene = site.give_way(scene, "westbound", turning, turning + 1.5)
    return replace(scene, effects=[_cover_lens])


def _cover_lens(picture: Image, t: float) -> Image:
    if not COVERED[0] <= t < COVERED[1]:
        return picture
    return np.asarray(cv2.convertScaleAbs(picture, alpha=0.01, beta=14), np.uint8)


def _left_bag() -> list[Actor]:
    there = Route.at(*DOOR, t=12, speed=STROLLING).through((0.27, 0.27), (0.15, 0.31))
    owner = walker(there.wait(2).through((0.08, PAVEMENT), (-0.03, PAVEMENT)), 2, SHADOW)
    return [owner, replace(carried(Bag(), owner, left=there.end, beside=0.014), scale=1.3, label="left bag")]


def _parked_car() -> Actor:
    arriving = Route.at(1.11, WESTBOUND - 0.03, t=61.5, speed=0.14).through(
        (0.9, 0.58), (0.8, 0.5), (0.72, 0.39)
    )
    route = arriving.to(0.63, 0.375, speed=0.05).wait(70).to(0.59, 0.39, speed=0.05)
    route = route.through((0.54, 0.52), (0.44, 0.6), (-0.11, WESTBOUND), speed=0.18)
    return Actor(Car(PAINTS[3]), route, shadow=SHADOW, label="parked")


def _theft() -> list[Actor]:
    there = Route.at(1.03, PAVEMENT, t=88, speed=STROLLING).through((0.79, 0.45), (0.765, 0.27)).wait(2)
    thief = walker(there.through((0.775, 0.45), (1.06, PAVEMENT)), 3, SHADOW)
    return [thief, replace(carried(Pallet(), thief, taken=there.end, beside=-0.022), label="taken pallet")]


def _intruder() -> Actor:
    gate = (0.89, 0.44)
    route = Route.at(1.03, PAVEMENT, t=128, speed=STROLLING).through(gate, (0.89, 0.3), (0.83, 0.25)).wait(2)
    route = route.through((0.95, 0.26), (0.89, 0.32), gate, (1.03, PAVEMENT))
    return replace(walker(route, 7, SHADOW), label="intruder")


def _loiterer() -> Actor:
    route = Route.at(-0.03, PAVEMENT, t=140, speed=STROLLING).through((0.3, 0.44), (0.43, 0.3))
    for x in (0.5, 0.42, 0.49, 0.43, 0.5):
        route = route.to(x, 0.29, speed=0.02).wait(3)
    return replace(walker(route.through((0.52, PAVEMENT), (1.03, PAVEMENT)), 4, SHADOW), label="loiterer")


def write_episode(episode: int, path: Path) -> None:
    demo_scene(episode).write(path)


def write_street(window: Box, seconds: float, path: Path) -> None:
    street_scene(window, seconds).write(path)
