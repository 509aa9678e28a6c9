"""Something that stands in the picture, from the moment it settles until it goes."""

from dataclasses import dataclass, field
from enum import StrEnum

import numpy as np

from analytics.core.arrays import Array, Image
from analytics.vision.stationary.changes import OPEN, Change
from analytics.vision.stationary.classify import SLENDER, Role
from analytics.vision.stationary.dual import DualForeground
from analytics.vision.stationary.regions import Edges, Patch, difference, grown, likeness, middle
from analytics.vision.stationary.sightings import NOBODY

SAME = 24  # levels of Y, U and V together, by which a pixel may differ from a thing's look
OTHER_COLOUR = 35  # such levels, by which the mean colours of two things differ
GOING = 1.5  # seconds for which the ground must show: a passer-by may be as grey as the floor
SURE = 3.0  # seconds that a gap or a vehicle must last
WATCHED = (Role.OBJECT, Role.GAP)


class Sight(StrEnum):
    PRESENT = "present"
    CHANGED = "changed"  # hidden by someone who stands there, shifted or relit
    GONE = "gone"


@dataclass(eq=False)
class Thing:
    id: int
    role: Role
    patch: Patch
    look: Image
    since: float
    size: int = 0  # its longer side when first seen
    contrast: float = 0  # with the ground
    owner: int = NOBODY
    bulk: float = 0
    stature: float = 0
    colours: Array = field(default_factory=lambda: np.zeros(0, np.float32))  # of its owner
    sight: Sight = Sight.PRESENT
    clock: float = 0  # seconds alone, missing or stopped
    overstay: float = 0  # seconds in a no-parking zone, within its hours
    quiet: float = 0  # seconds with nobody near, until it is sure
    company: float = 0  # seconds for which someone has stayed with it, after that
    reshaped: int = 0  # times
    sure: bool = False  # of what it is, so that it outlasts whoever stands against it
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
    def provisional(self) -> bool:
        """A first outline is often cut short by whoever is still there."""
        return self.role in WATCHED and self.reshaped < 3 and not self.alarmed

    def observe(self, dual: DualForeground, foreground: Array, dt: float) -> None:
        patch = self.patch
        same = np.count_nonzero((difference(patch.crop(dual.still), self.look) < SAME) & patch.mask)
        alike = same > 0.85 * patch.area
        bare = patch.share(foreground) < 0.25 or (not alike and self._blends_in(dual, foreground))
        self.bare = self.bare + dt if bare else 0
        if self.bare >= GOING:
            self.sight = Sight.GONE
        elif alike and not bare:
            self.sight, self.unseen = Sight.PRESENT, 0
        else:
            self.sight, self.unseen = Sight.CHANGED, self.unseen + dt

    def _blends_in(self, dual: DualForeground, foreground: Array) -> bool:
        """Its outline is in view and shows nothing."""
        if not self.sure or self.role is Role.GAP:
            return False
        patch = self.patch
        edges = Edges.of(patch.mask, patch.crop(foreground), patch.crop(dual.picture), self.look)
        return edges.open > OPEN and edges.now < 0.3 * edges.then

    @property
    def lost(self) -> bool:
        """Out of sight for too long. An alarm is never given up."""
        return not self.alarmed and self.unseen > (120 if self.sure and self.role is not Role.GAP else 5)

    def due(self, wait: float) -> bool:
        waited = self.overstay if self.role is Role.VEHICLE else self.clock
        return self.sure and self.sight is Sight.PRESENT and not self.company and waited >= wait

    def count(self, dt: float) -> None:
        self.clock += dt
        self.sure |= self.clock >= SURE and self.role not in (Role.FIGURE, Role.GHOST)

    def outlined(self, still: Image) -> bool:
        """Whether its outline still shows, whatever has happened to the light."""
        rim = self.patch.padded & grown(~self.patch.mask, 2)
        return abs(likeness(self.patch.crop(still), self.look, rim)) > 0.5

    def fits(self, patch: Patch) -> bool:
        """It does not if legs have grown a body, or an owner has stepped away from their luggage."""
        ratio = patch.area / self.patch.area
        if self.role is Role.OBJECT:
            larger = max(patch.width, patch.height) > 1.3 * self.size + 1
            return 0.5 < ratio < 2 and not larger and patch.height < SLENDER * patch.width
        return 0.7 < ratio < 1.4 and patch.height > 0.75 * self.patch.height

    def continues_as(self, change: Change, still: Image, visited: bool) -> bool:
        """It has slumped, shifted a little or been relit. Only a visitor can have swapped it."""
        if not self.fits(change.patch):
            return False
        flipped = self.role in WATCHED and (self.role is Role.GAP) != change.gap
        own, outline = sorted((change.edges.now, change.edges.then))
        if flipped and outline > 1.5 * own and not (self.sure and self.patch.agreement(change.patch) > 0.6):
            return False
        around = difference(self.patch.crop(still), self.look)[self.patch.ring]
        old, new = self.patch.colour(self.look), change.patch.colour(change.patch.crop(still))
        return not visited or bool(np.abs(new - old).sum() < OTHER_COLOUR + 3 * middle(np.append(around, 0)))

    def swapped_for(self, change: Change) -> bool:
        same_place = self.patch.agreement(change.patch) > 0.72 and self.fits(change.patch)
        return self.role is Role.OBJECT and self.sure and same_place and not change.gap

    def casts(self, change: Change) -> bool:
        """Whether a change is its shadow or reflection."""
        faint = not change.opaque and change.edges.step < 0.45 * self.contrast
        return faint and self.sight is Sight.PRESENT and self.patch.distance(change.patch.rect) < 6

    def gives_way_to(self, other: "Thing") -> bool:
        """Whatever else stands in its place may only be hiding it."""
        covered = self.patch.overlap(other.patch) > 0.5 * min(other.patch.area, self.patch.area)
        replaced = other.role is Role.OBJECT and other.sure and other.sight is Sight.PRESENT
        return covered and replaced and self.role is not Role.GAP and other.id > self.id

    def reshape(self, patch: Patch, still: Image) -> None:
        """Luggage is rigid, so until it raises its alarm a change of shape starts its clock again."""
        if self.patch.agreement(patch) < 0.7 and not self.alarmed:
            self.clock = min(self.clock, 1)
        self.patch, self.look = patch, patch.crop(still).copy()
        self.sight, self.unseen, self.bare, self.reshaped = Sight.PRESENT, 0, 0, self.reshaped + 1

    def stacks_with(self, other: "Thing") -> bool:
        """Whether the two make one slender upright figure."""
        a, b = self.patch, other.patch
        height = max(a.foot, b.foot) - min(a.rect[1], b.rect[1])
        slender = SLENDER * max(a.width, b.width) <= height
        return other is not self and a.in_line_with(b) and a.adjoins(b) and slender

    def is_limb_of(self, other: "Thing") -> bool:
        """Whether it is the feet of a figure, or one end of a vehicle whose middle looks like the road."""
        a, b = self.patch, other.patch
        together = (
            other.role is Role.VEHICLE
            and abs(other.since - self.since) < 2
            and a.distance(b.rect) < a.height / 2
        )
        return (
            b.area > a.area
            and not a.overlap(b)
            and (together or (other.role is Role.FIGURE and a.adjoins(b)))
        )

    def has_left(self, part: "Thing", foreground: Array) -> bool:
        """Whether this was someone with luggage, which passed for their legs until the rest of them went."""
        whole, rest = self.patch, part.patch
        if self.sight is not Sight.CHANGED or part.sight is not Sight.PRESENT or part.role is not Role.FIGURE:
            return False
        upright = whole.height > 1.6 * whole.width
        low = rest.height < min(0.7 * whole.height, SLENDER * rest.width)
        if not (upright and low) or (shared := whole.overlap(rest)) < 0.6 * rest.area:
            return False
        return whole.share(foreground) * whole.area - shared < 0.25 * (whole.area - shared)

    def was_moved_to(self, new: "Thing", ground: Image) -> bool:
        """Whether this gap and a new object are two places of one thing: moved aside, or put back askew."""
        if new.role is not Role.OBJECT or not (self.sure and new.sure) or new.alarmed:
            return False
        close = new.patch.distance(self.patch.rect) < 2 * max(self.patch.width, self.patch.height)
        unlike = np.abs(new.patch.colour(new.look) - self.patch.colour(self.patch.crop(ground))).sum()
        return bool(close and unlike < OTHER_COLOUR and 0.6 < new.patch.area / self.patch.area < 1.6)

    def mark(self, flags: Array, value: bool) -> None:
        self.patch.crop(flags)[self.patch.padded] = value
