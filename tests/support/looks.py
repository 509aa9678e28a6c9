from dataclasses import dataclass
from typing import ClassVar

from analytics.simulation.looks import Colour, Face, Pose, polygon


@dataclass(frozen=True)
class Slab:
    """A plain upright rectangle: a post or wall to pass behind, a door, or the simplest moving object."""

    name: ClassVar[str] = "slab"
    width: float = 0.5
    height: float = 4.0
    colour: Colour = (70, 74, 82)

    def faces(self, pose: Pose) -> list[Face]:
        half = self.width / 2
        return [(self.colour, polygon((-half, 0), (half, 0), (half, self.height), (-half, self.height)))]
