"""What actors look like. A look is a value: equal looks share their drawn figures."""

import math
from collections.abc import Hashable
from dataclasses import dataclass
from functools import lru_cache
from random import Random
from typing import ClassVar, NamedTuple, Protocol

from analytics.simulation.shapes import Block, Colour, Face, Figure, limb, oval, polygon, project, shade

GLASS: Colour = (52, 68, 84)
TYRE: Colour = (22, 22, 25)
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
        half = self.length / 2
        body = Block(self.paint, (-half, half), 1.65, (0.2, 0.8), (0.06, 0.16))
        cabin = Block(GLASS, (0.35 - half, half - 1.0), 1.5, (0.8, 1.3), (0.45, 0.6), shade(self.paint, 1.08))
        return [
            *body.faces(pose.angle),
            *cabin.faces(pose.angle),
            *_wheels(pose.angle, (0.8 - half, half - 0.8), 1.65, 0.32),
        ]


@dataclass(frozen=True)
class Truck:
    name: ClassVar[str] = "truck"
    paint: Colour = PAINTS[0]
    load: Colour = (232, 230, 222)

    def faces(self, pose: Pose) -> list[Face]:
        cab = [
            Block(self.paint, (1.6, 3.2), 2.0, (0.35, 1.4)),
            Block(GLASS, (1.6, 3.2), 2.0, (1.4, 2.05), (0, 0.3), self.paint),
        ]
        box = [
            Block(shade(self.paint, 0.8), (-3.2, 1.6), 2.1, (0.4, 1.0)),
            Block(self.load, (-3.2, 1.55), 2.1, (1.0, 2.6)),
        ]
        blocks = box + cab if math.sin(pose.angle) >= 0 else cab + box
        faces = [face for block in blocks for face in block.faces(pose.angle)]
        return faces + _wheels(pose.angle, (-2.3, -1.35, 2.35), 2.1, 0.42)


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
    near = math.copysign(width / 2, math.cos(angle))
    return [
        (colour, project([(u, near, -z) for u, z in oval(axle, radius, size, size)], angle))
        for axle in axles
        for colour, size in ((TYRE, radius), ((168, 172, 178), radius * 0.42))
    ]
