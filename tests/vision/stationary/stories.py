"""Generated scenes, each with the alarms that it must raise and no others."""

from dataclasses import dataclass, replace
from random import Random

import numpy as np

from analytics.simulation import (
    Actor,
    Bag,
    Car,
    Pallet,
    Person,
    Route,
    Scene,
    Truck,
    carried,
    standing,
    walker,
)
from analytics.vision.records import Kind
from analytics.vision.zones import Zone, ZoneKind
from tests.support import effects
from tests.support.looks import Slab
from tests.support.trials import trial

WAIT = 6
BAY = Zone(7, ZoneKind.NO_PARKING, "the bay", ((0.3, 0.35), (0.7, 0.35), (0.7, 0.7), (0.3, 0.7)), wait=WAIT)
RED = Bag((170, 30, 30))


@dataclass(frozen=True)
class Alarm:
    kind: Kind
    actor: Actor
    alone: float  # when its wait begins
    gone: float | None = None


@dataclass(frozen=True)
class Story:
    scene: Scene
    alarms: tuple[Alarm, ...] = ()
    zones: tuple[Zone, ...] = ()
    late: float = 5  # seconds by which its alarms may be

    def box(self, alarm):
        return self.scene.boxes(alarm.alone + (-1.5 if alarm.kind is Kind.REMOVED else 1))[alarm.actor]


def to_the_middle(arriving, y=0.7, speed=0.15):
    return Route.at(-0.05, y, arriving - 0.55 / speed, speed=speed).to(0.5, y)


def visitor(arriving, stay, seed=0, y=0.7, **looks):
    return walker(to_the_middle(arriving, y).wait(stay).to(1.1, y), seed, **looks)


def dropped(at=6, stay=1, look=None, **looks):
    """Someone comes to the middle, puts a bag down and goes."""
    owner = visitor(at, stay, **looks)
    bag = carried(look, owner, left=at, beside=-0.04)
    return [owner, bag], Alarm(Kind.ABANDONED, bag, at + stay)


def left_bag(*others, light=(), seconds=20, **options):
    actors, alarm = dropped(**options)
    return Story(Scene([*actors, *others], light, seconds), (alarm,))


def crowd(seconds, each_second=1.5, seed=0):
    random = Random(seed)
    routes = (
        Route.across(
            random.uniform(0.45, 0.95), 1 + n / each_second, random.choice((-1, 1)) * random.uniform(0.1, 0.2)
        )
        for n in range(int(seconds * each_second))
    )
    return [walker(route, seed + n) for n, route in enumerate(routes)]


def two_bags():
    actors, first = dropped()
    second = carried(RED, actors[0], left=6, beside=0.05)
    return Story(Scene([*actors, second], seconds=20), (first, replace(first, actor=second)))


def sitter(leaves_bag):
    person = Actor(Person(sits=True), to_the_middle(5).wait(14).to(1.1, 0.7))
    if not leaves_bag:
        return Story(Scene([person], seconds=24), zones=(BAY,))
    bag = carried(Bag(), person, left=5, beside=-0.03)
    return Story(Scene([person, bag], seconds=31), (Alarm(Kind.ABANDONED, bag, 19),))


def owner_beside(gap):
    owner = walker(to_the_middle(5).to(0.5 + gap, 0.7).wait(13).to(1.1, 0.7))
    bag = carried(Bag(), owner, left=5, beside=-0.02)
    return Story(Scene([owner, bag], seconds=31), (Alarm(Kind.ABANDONED, bag, 18.3),))


def owner_paces():
    route = to_the_middle(5)
    for x in (0.55, 0.42) * 4:
        route = route.to(x, 0.68, speed=0.06)
    owner = walker(route)
    return Story(Scene([owner, carried(Bag(), owner, left=5, beside=-0.02)], seconds=route.end))


def owner_returns():
    owner = walker(to_the_middle(6).to(0.8, 0.7).to(0.52, 0.7, speed=0.2).wait())
    return Story(Scene([owner, carried(Bag(), owner, left=6, beside=-0.04)], seconds=24))


def stranger_waits_nearby():
    stranger = walker(Route.at(-0.05, 0.72, 9.5, speed=0.2).to(0.39, 0.72).wait(), 2)
    return left_bag(stranger)


def fetched(*others, light=(), at=24):
    owner, finder = visitor(6, 1), visitor(at - 1, 1, 3)
    bag = carried(Bag(), owner, left=6, then=finder, fetched=at, beside=-0.04)
    return Story(Scene([owner, finder, bag, *others], light, at + 12), (Alarm(Kind.ABANDONED, bag, 7, at),))


def hidden_for_a_while():
    return fetched(
        walker(Route.at(-0.05, 0.74, 14, speed=0.3).to(0.46, 0.74).wait(7).to(1.1, 0.74), 2), at=30
    )


def swap():
    story = fetched(at=20)
    other = carried(RED, story.scene.actors[1], left=20, beside=-0.04)
    scene = replace(story.scene, actors=[*story.scene.actors, other])
    return Story(scene, (*story.alarms, Alarm(Kind.ABANDONED, other, 20)))


def taken(look):
    thief = visitor(11, 1)
    thing = carried(look, thief, taken=12, beside=-0.05)
    return Story(Scene([thief, thing], seconds=24), (Alarm(Kind.REMOVED, thing, 12),))


def shifted():
    mover = walker(to_the_middle(11).wait(1).to(0.6, 0.7).wait(1).to(1.1, 0.7))
    return Story(Scene([mover, carried(Bag(), mover, taken=12, left=13, beside=-0.04)], seconds=26))


def pallet_from_a_truck():
    truck = Actor(Truck(), Route.at(-0.3, 0.6, 2, speed=0.25).to(0.6, 0.6).wait(9).to(1.4, 0.6))
    pallet = carried(Pallet(), truck, left=7, beside=-0.28)
    return Story(Scene([truck, pallet], seconds=28), (Alarm(Kind.ABANDONED, pallet, 14.6),))


def parks(*others, zones=(BAY,), light=()):
    car = Actor(Car(), Route.at(-0.2, 0.55, 4, speed=0.25).to(0.5, 0.55).wait(14).to(1.3, 0.55), shadow=0.3)
    alarms = (Alarm(Kind.PARKED, car, 6.8, 22),) if zones else ()
    return Story(Scene([car, *others], light, 30), alarms, zones)


def driver(at=8):
    return walker(Route.at(0.5, 0.58, at).to(1.1, 0.8))


def traffic():
    return [Actor(Car((200, 38, 42)), Route.across(0.68, t, 0.35, 0.2)) for t in np.arange(2, 26, 2.3)]


def queue():
    """Three cars stop one above the other in the picture; two drive on."""
    routes = [Route.at(-0.2, 0.45 + n / 8, 3, speed=0.25).to(0.5, 0.45 + n / 8).wait(7) for n in range(3)]
    cars = [Actor(Car(), route.to(1.3, 0.5) if n < 2 else route.wait()) for n, route in enumerate(routes)]
    return Story(Scene(cars, seconds=27))


def driven_off():
    car = Actor(Car(), Route.at(0.5, 0.55, speed=0.2).wait(13).to(1.3, 0.55))
    return Story(Scene([car, walker(Route.at(1.05, 0.6, 8).to(0.5, 0.57)), *traffic()], seconds=26))


def one_of_two_stays():
    stays = walker(to_the_middle(6).wait(), 1)
    return Story(
        Scene([stays, walker(to_the_middle(6).shifted(0.03, 0.01, 0).wait(2).to(1.1, 0.7))], seconds=22)
    )


def door():
    opened = standing(Slab(0.9, 2.1, (30, 28, 26)), 0.5, 0.68, since=6)
    return Story(Scene([opened, visitor(5.5, 1)], seconds=20))


def hard_lamp():
    pool = effects.shade((0.4, 0.6, 0.12, 0.12), depth=-0.4)
    return Story(Scene([visitor(6, 1)], [effects.during(pool, 6.5)], seconds=20))


def damaged(green):
    """The lower half is smeared, or green, for 1.5 s in every 6."""

    def apply(picture, t):
        if t % 6 > 4.5:
            half = len(picture) // 2
            picture[half:] = (0, 135, 0) if green else picture[half]
        return picture

    return effects.during(apply, 6)


def theft_after_lights_on():
    def dark(picture, t):
        return picture // np.linspace(2, 5, picture.shape[1]).astype(np.uint8)[:, None]

    story = taken(Bag())
    return replace(story, scene=replace(story.scene, effects=[effects.during(dark, 0, 8)]))


def quiet(name):
    return Story(trial(name, seconds=24, onset=11, walker_at=8))


LAMP = effects.lamp(0.45, 0.65)
STORIES = {
    "a left bag": left_bag,
    "a bag dropped without stopping": lambda: left_bag(stay=0),
    "a bag dropped in the warm-up": lambda: left_bag(at=3.8, stay=0),
    "a bag with hard shadows": lambda: left_bag(shadow=0.45),
    "a dark bag in shadow": lambda: left_bag(look=Bag((50, 50, 56)), light=[effects.shade(depth=0.6)]),
    "a bag in a dense crowd": lambda: replace(left_bag(*crowd(24, 3), seconds=24), late=9),
    "a dense crowd": lambda: Story(Scene(crowd(24, 3), seconds=24), zones=(BAY,)),
    "two things left together": two_bags,
    "a sitter": lambda: sitter(leaves_bag=False),
    "a sitter who leaves a bag": lambda: sitter(leaves_bag=True),
    "an owner who stands against the bag": lambda: owner_beside(0.01),
    "an owner who stands a step away": lambda: owner_beside(0.07),
    "an owner who paces": owner_paces,
    "an owner who returns": owner_returns,
    "a stranger who waits nearby": stranger_waits_nearby,
    "a bag that is fetched": fetched,
    "a bag hidden for a while": hidden_for_a_while,
    "a lamp switched on over a bag": lambda: fetched(light=[effects.during(LAMP, 17)]),
    "a lamp switched on during the wait": lambda: fetched(light=[effects.during(LAMP, 9)]),
    "a bag through the switch to infrared": lambda: fetched(light=[effects.during(effects.infrared(), 17)]),
    "a bag under clouds": lambda: fetched(light=[effects.cloud()]),
    "a bag through exposure swings": lambda: fetched(light=[effects.exposure()]),
    "a bag on a shaking camera": lambda: fetched(light=[effects.shake()]),
    "a bag through smears": lambda: fetched(light=[damaged(green=False)], at=25),
    "a bag through green frames": lambda: fetched(light=[damaged(green=True)], at=25),
    "a theft just after the lights go on": theft_after_lights_on,
    "a swap": swap,
    "a taken bag": lambda: taken(Bag()),
    "a taken pallet": lambda: taken(Pallet()),
    "a thing moved aside": shifted,
    "a pallet set down by a vehicle": pallet_from_a_truck,
    "parking": parks,
    "parking and walking off": lambda: parks(driver()),
    "parking beside traffic": lambda: parks(*traffic()),
    "parking before the light changes": lambda: parks(light=[effects.during(effects.light(1.35), 15)]),
    "a stop outside any zone": lambda: parks(driver(), *traffic(), zones=()),
    "the last car of a queue": queue,
    "a car that was there drives off": driven_off,
    "someone there from the start": lambda: Story(
        Scene([walker(Route.at(0.5, 0.7).wait(12).to(1.1, 0.7))], seconds=25)
    ),
    "one of two stays": one_of_two_stays,
    "a door that opens": door,
    "a hard-edged lamp": hard_lamp,
    **{
        name: lambda name=name: quiet(name)
        for name in ("lamp", "ir", "cloud", "headlights", "clock", "leaves", "parked")
    },
}
