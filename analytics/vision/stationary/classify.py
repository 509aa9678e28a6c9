"""What a change is, by how it came about."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from analytics.vision.stationary.changes import SMALLEST, Change
from analytics.vision.stationary.dual import HISTORY, DualForeground
from analytics.vision.stationary.history import LOOK_BACK, Past
from analytics.vision.stationary.regions import Patch, middle
from analytics.vision.stationary.sightings import NOBODY, Sightings

TRUSTED = 2.5  # seconds for which a thing must have been seen, if it is to be missed
SLENDER = 2.5  # height over width that only a person has
# Shares of the picture:
SMALL = 0.002  # less may be a digit of a clock, and is no vehicle
LARGE = 0.02  # more is likelier a vehicle than luggage


class Role(StrEnum):
    OBJECT = "object"  # put there
    GAP = "gap"  # where something was taken
    VEHICLE = "vehicle"
    FIGURE = "figure"  # a person, a door, or anything else that is no concern
    GHOST = "ghost"  # of something that went by itself


@dataclass(frozen=True)
class Origin:
    role: Role
    owner: int = NOBODY
    bulk: float = 0  # foreground in the vicinity as it came to rest, itself included
    stature: float = 0  # the height of what brought it


class Inquiry:
    """`successor` says that another thing stood in this place until now."""

    def __init__(self, change: Change, dual: DualForeground, sightings: Sightings, successor: bool) -> None:
        self._change, self._patch = change, change.patch
        self._sightings, self._successor = sightings, successor
        self._past, self._pixels = Past(change.patch, dual), dual.known.size
        self._share = change.patch.area / self._pixels
        self._trusted = middle(change.patch.crop(dual.known)[change.patch.mask]) >= TRUSTED

    def origin(self) -> Origin:
        change = self._change
        if self._past.flooded():
            return Origin(Role.GHOST)
        plain = change.distinct and (change.opaque or 2 * SMALLEST <= self._patch.area < LARGE * self._pixels)
        if not change.gap:
            origin = self._arrival()
            return Origin(Role.FIGURE) if origin.role is Role.OBJECT and not plain else origin
        if plain and self._trusted and self._patch.area >= 2 * SMALLEST:
            return self._departure()
        return Origin(Role.GHOST if change.edges.then > 1.5 * change.edges.now else Role.FIGURE)

    def _arrival(self) -> Origin:
        patch, past, began = self._patch, self._past, self._past.began(0.4)
        old = began is None or (self._successor and began > LOOK_BACK)
        start = began if began and not old else LOOK_BACK
        lasting = 3 if old else 1  # What had stood for long was not left by a passer-by.
        moments = (2 * start - 3, start, start // 2) if old else (start, start + 1)
        carrier = _largest([past.blob(ago, lasting) for ago in moments])
        if not carrier or carrier.area <= 4 * SMALLEST or carrier.height < 8:
            return self._out_of_nowhere(Role.OBJECT)
        owner = self._sightings.visitor(patch, start + 1, 3 if old else max(start - 3, 0))
        stature = min(carrier.height, max(self._sightings.height(owner, patch), carrier.height / 2))
        if self._person(stature):
            return Origin(Role.FIGURE, owner)
        if self._like_traffic(carrier):
            return Origin(Role.VEHICLE, self._sightings.occupant(patch))
        if self._as_large_as(carrier, stature) or (not old and past.unbroken(start)):
            drove = not old and self._drove(carrier)
            return (
                Origin(Role.VEHICLE, self._sightings.occupant(patch)) if drove else Origin(Role.FIGURE, owner)
            )
        bulk = max(past.mass(ago, lasting) for ago in range(min(start, max(past.settled + 1, start - 6))))
        return Origin(Role.OBJECT, owner, bulk, min(stature, 4 * max(patch.width, patch.height)))

    def _as_large_as(self, carrier: Patch, stature: float) -> bool:
        """What is put down is clearly smaller than its carrier; what stops by itself is not."""
        if self._patch.height > 0.85 * stature:
            return True
        if self._upright(carrier) and self._patch.height < carrier.height / 2:
            return False
        return self._patch.area > (0.4 if self._share > LARGE else 0.65) * carrier.area

    def _drove(self, carrier: Patch) -> bool:
        whole = carrier.area > self._patch.area / 2 and self._patch.fill > 0.5 and self._share > SMALL
        return whole and not (self._upright(carrier) or self._upright(self._patch))

    def _like_traffic(self, carrier: Patch) -> bool:
        """The last car of a queue is smaller than the queue, but nobody put it there."""
        patch = self._patch
        if patch.width < 0.9 * patch.height or self._share < 4 * SMALL:
            return False
        spans_lane = self._successor and patch.width > max(0.85 * carrier.width, 1.4 * patch.height)
        return (spans_lane and self._share > LARGE / 2) or self._sightings.any_like(patch)

    def _departure(self) -> Origin:
        """A thing is taken if someone came to it, and more went away than itself."""
        patch, past, began = self._patch, self._past, self._past.began(0.15)
        if not began and not self._successor:
            return Origin(Role.GHOST)
        start = began or HISTORY - 3
        leaver = _largest(
            [past.blob(ago, itself=False) for ago in (start, *range(1, min(start, LOOK_BACK), 2))]
        )
        if not leaver:
            return self._out_of_nowhere(Role.GAP)
        visitor = _largest([past.blob(ago, itself=False) for ago in (start, start + 1)])
        came = visitor and visitor.area > 0.35 * patch.area
        carried = leaver.area > (2.5 if self._share > LARGE else 1.1) * patch.area
        if not came or not carried or self._person(leaver.height):
            return Origin(Role.GHOST)
        return Origin(Role.GAP, self._sightings.visitor(patch, start + 2, start - 1))

    def _out_of_nowhere(self, role: Role) -> Origin:
        """With nobody seen, as over a gap in the video, it must not pass for a lamp, a screen or a person."""
        patch, (own, outline) = self._patch, sorted((self._change.edges.now, self._change.edges.then))
        solid = self._change.opaque and outline > 2.5 * own and patch.fill > 0.5
        if not solid or self._share < SMALL or self._upright(patch):
            return Origin(Role.GHOST)
        if self._share > LARGE:
            return Origin(Role.VEHICLE if role is Role.OBJECT else Role.GHOST)
        return Origin(role, bulk=np.inf)

    def _person(self, stature: float) -> bool:
        patch = self._patch
        slender = patch.height >= SLENDER * patch.width
        return self._upright(patch) and (slender or patch.height > 0.65 * stature)

    def _upright(self, patch: Patch) -> bool:
        """Shaped like a person, and not like a vehicle seen from above."""
        return patch.height >= 1.8 * patch.width and not (
            patch.fill > 0.8 and patch.area > LARGE * self._pixels
        )


def _largest(blobs: list[Patch | None]) -> Patch | None:
    return max(filter(None, blobs), key=lambda blob: blob.area, default=None)
