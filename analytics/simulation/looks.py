"""What actors look like. A look is a value: equal looks share their drawn figures."""

import math
from collections.abc import Hashable
from dataclasses import dataclass
from functools import lru_cache
from random import Random
from typing import ClassVar, NamedTuple, Protocol

from analytics.core.arrays import Array
from analytics.simulation.shapes import (
    Block,
    Colour,
    Face,
    Figure,
    Section,
    limb,
    oval,
    polygon,
    project,
    shade,
)

GLASS: Colour = (52, 68, 84)
TYRE: Colour = (22, 22, 25)
HUB: Colour = (137, 137, 137)
UNDERSIDE: Colour = (14, 14, 16)
HEADLAMP: Colour = (240, 240, 230)
TAIL_LAMP: Colour = (170, 20, 20)
COATS: tuple[Colour, ...] = (
    (196, 44, 48),
    (32, 78, 168),
    (240, 178, 30),
    (26, 30, 44),
    (128, 52, 150),
    (236, 108, 32),
    (16, 128, 140),
)
TROUSERS: tuple[Colour, ...] = ((28, 34, 60), (24, 24, 28), (44, 66, 116), (66, 46, 34))
SKINS: tuple[Colour, ...] = ((226, 176, 142), (184, 128, 90), (116, 76, 52))
PAINTS: tuple[Colour, ...] = (
    (200, 38, 42),
    (36, 92, 190),
    (240, 241, 244),
    (244, 190, 40),
    (26, 140, 130),
    (190, 200, 214),
    (226, 104, 36),
)


class Pose(NamedTuple):
    angle: float  # on the ground: 0 is to the right, and a quarter turn is towards the camera
    swing: float  # of the legs, from -1 to 1
    resting: bool


class Look(Hashable, Protocol):
    name: ClassVar[str]

    def faces(self, pose: Pose) -> list[Face]: ...


@lru_cache(maxsize=4096)
def figure(look: Look, pose: Pose) -> Figure:
    return Figure(look.faces(pose))


@dataclass(frozen=True)
class Person:
    name: ClassVar[str] = "person"
    coat: Colour = COATS[0]
    trousers: Colour = TROUSERS[0]
    skin: Colour = SKINS[0]
    stride: float = 0.3  # about 0.5 for a runner
    sits: bool = False  # whenever they wait

    @classmethod
    def random(cls, seed: int) -> "Person":
        """Neighbouring seeds wear different coats."""
        random = Random(seed)
        return cls(COATS[seed % len(COATS)], random.choice(TROUSERS), random.choice(SKINS))

    def faces(self, pose: Pose) -> list[Face]:
        ahead = math.cos(pose.angle)
        step, lift = self.stride * pose.swing * ahead, 0.12 * pose.swing * (1 - abs(ahead))
        hip = 0.45 if self.sits and pose.resting else 0.88
        side, neck = 0.25 - 0.05 * abs(ahead), hip + 0.6
        return [
            (shade(self.trousers, 0.8), limb((-0.08, hip), (-0.09 - step, max(lift, 0)), 0.21)),
            (self.trousers, limb((0.08, hip), (0.09 + step, max(-lift, 0)), 0.21)),
            (shade(self.coat, 0.7), limb((-side + 0.04, neck - 0.05), (-side + step * 0.6, hip), 0.13)),
            (
                self.coat,
                polygon((-side, neck), (side, neck), (side - 0.03, hip - 0.08), (0.03 - side, hip - 0.08)),
            ),
            (shade(self.coat, 0.82), limb((side - 0.04, neck - 0.05), (side - step * 0.6, hip), 0.13)),
            ((46, 34, 28), oval(0, neck + 0.15, 0.125, 0.135)),
            (self.skin, oval(0.035 * ahead, neck + 0.09, 0.085, 0.095)),
        ]


@dataclass(frozen=True)
class Car:
    name: ClassVar[str] = "car"
    paint: Colour = PAINTS[1]
    length: float = 4.0

    def faces(self, pose: Pose) -> list[Face]:
        """Rounded, with pillars, lamps and shade below: the detector does not take plain blocks for a car."""
        half, angle, side = self.length / 2, pose.angle, shade(self.paint, 0.85)
        ground, sill, waist = (Section((-half, half), 1.44, height, 0.44) for height in (0.02, 0.28, 0.64))
        bonnet = Section((0.22 - half, half - 0.34), 1.36, 0.96, 0.44)
        cabin = Section((0.22 - half, half - 1.0), 1.36, 0.96, 0.26)
        roof = Section((0.69 - half, half - 1.52), 0.82, 1.2, 0.26)
        pillar = [(-0.47, 0.68, 0.96), (-0.35, 0.68, 0.96), (-0.35, 0.41, 1.2), (-0.47, 0.41, 1.2)]
        return [
            (UNDERSIDE, ground.outline(angle)),
            *sill.walls(waist, angle, shade(self.paint, 0.68)),
            *waist.walls(bonnet, angle, side),
            (self.paint, bonnet.outline(angle)),
            *cabin.walls(roof, angle, shade(GLASS, 1.2), side),
            (shade(self.paint, 1.05), roof.outline(angle)),
            (side, _near_side(pillar, angle)),
            (HEADLAMP, _spot(angle, (half - 0.2, 0.62, 0.64), 0.17, 0.08)),
            (TAIL_LAMP, _spot(angle, (0.17 - half, 0.62, 0.64), 0.17, 0.08)),
            *_wheels(angle, (0.67 - half, half - 0.67), 1.44, 0.28),
        ]


@dataclass(frozen=True)
class Truck:
    name: ClassVar[str] = "truck"
    paint: Colour = PAINTS[0]
    load: Colour = (232, 230, 222)

    def faces(self, pose: Pose) -> list[Face]:
        angle, side = pose.angle, shade(self.paint, 0.84)
        sill, waist = (Section((1.52, 3.2), 2.08, height, 0.27) for height in (0.35, 1.57))
        roof = Section((1.52, 2.76), 1.37, 2.1, 0.27)
        cab = [
            *sill.walls(waist, angle, side),
            *waist.walls(roof, angle, shade(GLASS, 0.86), side),
            (self.paint, roof.outline(angle)),
        ]
        box = [
            *Block(shade(self.paint, 0.4), (-3.1, 1.52), 1.88, (0.4, 0.87)).faces(angle),
            *Block(self.load, (-3.2, 1.44), 2.08, (0.87, 2.7), top=shade(self.load, 0.93)).faces(angle),
        ]
        return [
            (UNDERSIDE, Section((-3.2, 3.2), 2.08, 0.02, 0.3).outline(angle)),
            *(box + cab if math.sin(angle) >= 0 else cab + box),
            (HEADLAMP, _spot(angle, (3.05, 1.04, 0.8), 0.12, 0.08)),
            *_wheels(angle, (-1.77, -0.72, 2.24), 2.08, 0.5),
        ]


@dataclass(frozen=True)
class Bag:
    name: ClassVar[str] = "bag"
    colour: Colour = (30, 60, 150)

    def faces(self, pose: Pose) -> list[Face]:
        strap = (shade(self.colour, 0.4), polygon((-0.04, 0), (0.04, 0), (0.04, 0.66), (-0.04, 0.66)))
        return [*Block(self.colour, (-0.35, 0.35), 0.3, (0.0, 0.55)).faces(0.0), strap]


@dataclass(frozen=True)
class Pallet:
    name: ClassVar[str] = "pallet"
    colour: Colour = (204, 132, 48)

    def faces(self, pose: Pose) -> list[Face]:
        blocks = [
            Block((96, 66, 40), (-0.62, 0.62), 0.9, (0.0, 0.15)),
            Block(self.colour, (-0.58, -0.02), 0.84, (0.15, 0.85)),
            Block(shade(self.colour, 0.88), (0.02, 0.58), 0.84, (0.15, 0.75)),
        ]
        return [face for block in blocks for face in block.faces(0.0)]


def _wheels(angle: float, axles: tuple[float, ...], width: float, radius: float) -> list[Face]:
    rings = (UNDERSIDE, 1.4, 1.07), (TYRE, 1, 1), (HUB, 0.4, 0.4)
    return [
        (colour, _spot(angle, (axle, width / 2, radius), across * radius, up * radius))
        for axle in axles
        for colour, across, up in rings
    ]


def _spot(angle: float, centre: tuple[float, float, float], across: float, up: float) -> Array:
    forward, out, height = centre
    return _near_side([(u, out, -z) for u, z in oval(forward, height, across, up)], angle)


def _near_side(points: list[tuple[float, float, float]], angle: float) -> Array:
    """From (forward, out, up) on the side of a vehicle that faces the camera."""
    return project([(u, math.copysign(out, math.cos(angle)), z) for u, out, z in points], angle)
