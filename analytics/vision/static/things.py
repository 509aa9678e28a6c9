"""Something that stands in the picture, from the moment it settles until it goes."""

from dataclasses import dataclass, field, fields
from enum import StrEnum
from typing import Any

import numpy as np

from analytics.arrays import Array, Image, State
from analytics.vision.static.dual import DualForeground
from analytics.vision.static.origins import NOBODY, Role
from analytics.vision.static.patches import Patch, difference, grown

SAME = 24  # levels of Y, U and V together, by which a pixel may differ from a thing's look
GOING = 1.5  # seconds for which the ground must show: a passer-by may be as grey as the floor
SURE = 3.0  # seconds on its clock, after which a thing keeps its outline whoever stands against it


class Sight(StrEnum):
    PRESENT = "present"
    CHANGED = "changed"  # hidden by someone who stands there, shifted or relit
    GONE = "gone"


@dataclass(eq=False)
class Thing:
    id: int
    role: Role
    patch: Patch
    region: Patch  # with its shadow
    look: Image
    since: float
    owner: int = NOBODY
    bulk: float = 0
    stature: float = 0
    colours: Array = field(default_factory=lambda: np.zeros(0, np.float32))  # of its owner
    sight: Sight = Sight.PRESENT
    clock: float = 0  # seconds alone, missing or stopped
    overstay: float = 0  # seconds in a no-parking zone, within its hours
    sure: bool = False
    unseen: float = 0  # seconds since it was present
    bare: float = 0  # seconds for which its ground has shown
    before: bytes = b""
    after: bytes = b""
    raised: float = np.nan
    reason: str = ""
    zone: int = NOBODY

    @property
    def alarmed(self) -> bool:
        return bool(self.reason)

    @property
    def firm(self) -> bool:
        return self.sure or self.alarmed

    def observe(self, dual: DualForeground, foreground: Array, dt: float) -> None:
        patch = self.patch
        same = np.count_nonzero((difference(patch.crop(dual.still), self.look) < SAME) & patch.mask)
        self.bare = self.bare + dt if patch.share(foreground) < 0.25 else 0
        if self.bare >= GOING:
            self.sight = Sight.GONE
        elif same > 0.85 * patch.area and not self.bare:
            self.sight, self.unseen = Sight.PRESENT, 0
        else:
            self.sight, self.unseen = Sight.CHANGED, self.unseen + dt

    def count(self, seconds: float) -> None:
        self.clock += seconds
        self.sure |= self.clock >= SURE

    def relit(self, still: Image) -> float:
        """How much its surroundings have changed since its look was taken."""
        change = difference(self.patch.crop(still), self.look)[self.patch.ring]
        return float(np.median(change)) if change.size else 0

    def claim(self, taken: Array) -> None:
        self.region.crop(taken)[grown(self.region.mask, 1)] = True

    def state(self) -> State:
        state = {"corner": np.array([self.patch.left, self.patch.top])}
        for item in fields(self):
            value = getattr(self, item.name)
            value = value.mask if isinstance(value, Patch) else value
            state[item.name] = np.frombuffer(value, np.uint8) if isinstance(value, bytes) else np.array(value)
        return state

    @classmethod
    def restored(cls, state: State) -> "Thing":
        left, top = state["corner"].tolist()

        def read(kind: Any, array: Array) -> Any:
            if kind is Patch:
                return Patch(left, top, array.copy())
            return array.tobytes() if kind is bytes else array.copy() if array.ndim else kind(array.item())

        return cls(**{item.name: read(item.type, state[item.name]) for item in fields(cls)})
