"""Whether anyone is with a thing that was put down."""

import cv2
import numpy as np

from analytics.arrays import Array, Image
from analytics.vision.static.changes import SMALLEST
from analytics.vision.static.dual import DualForeground
from analytics.vision.static.origins import nearby
from analytics.vision.static.patches import Patch, difference, patches, solid
from analytics.vision.static.things import SURE, Thing

STAYING = 1.5  # seconds in one place that tell someone who stays from someone who passes
REACH = 0.7  # of the owner's height: about an arm's length and a step
PASSING = 3.0  # seconds that it takes to walk past
CROWDED = 0.06  # of the surroundings in motion
FAINT = 0.25  # of a thing's contrast: its own shadow and reflection are nobody
TOUCHING = 4  # pixels
RESEMBLANCE = 0.6


class People:
    """The foreground that is no known object, vehicle or shadow, at one moment."""

    def __init__(self, dual: DualForeground, mask: Array, tracks: Array) -> None:
        self._dual, self._mask, self._tracks = dual, solid(mask), tracks
        self._staying = (dual.age >= STAYING) & (dual.evidence > 0)

    def attend(self, thing: Thing, dt: float) -> None:
        """Run, hold or reset the clock of a thing that was put down."""
        patch = thing.patch
        reach = max(REACH * thing.stature, 0.5 * max(patch.width, patch.height))
        owner = self._owner(thing)
        staying = self._within(reach, thing, staying=True)
        crowded = self._crowded(thing, reach)
        near = staying if crowded else self._within(reach, thing, staying=False)
        thing.company = thing.company + dt if near else 0
        if not thing.colours.size and (
            model := owner or (not thing.sure and max(near, key=_area, default=None))
        ):
            thing.colours = _colours(model.crop(self._dual.picture), model.mask)
        if (
            crowded
            and owner
            and not thing.sure
            and patch.distance(owner.rect) < reach
            or not (thing.sure or self._departed(thing))
        ):
            thing.clock = 0
            return
        if not near:
            thing.bulk = np.inf  # Whatever comes later, something has gone from it.
        thing.sure |= bool(owner) and patch.distance(owner.rect) > 2 * reach
        if thing.company < PASSING:
            thing.clock += dt
            thing.sure |= thing.clock >= (3 * SURE if near else SURE)
        elif not thing.sure or any(self._resembles(person, thing) for person in staying):
            thing.clock = 0
        elif not (self.touch(thing) or any(self._resembles(person, thing) for person in near)):
            thing.clock += dt

    def touch(self, thing: Thing) -> bool:
        """Whether someone stands against it, so that it may be a part of them."""
        return bool(self._within(0, thing, staying=True))

    def _within(self, reach: float, thing: Thing, staying: bool) -> list[Patch]:
        patch = thing.patch
        window = patch.around(reach + max(thing.stature, 4 * patch.height))
        mask = self._mask[window].copy()
        if staying:
            mask &= self._staying[window]
        if np.count_nonzero(mask) < SMALLEST:
            return []
        mask &= (
            difference(self._dual.picture[:, *window], self._dual.expected[:, *window])
            > FAINT * thing.contrast
        )
        mask[Patch(patch.left - window[1].start, patch.top - window[0].start, patch.mask).at] &= ~patch.padded
        people = patches(mask, max(0.15 * patch.area, SMALLEST / 2), window)
        return [person for person in people if _beside(person, thing, reach)]

    def _crowded(self, thing: Thing, reach: float) -> bool:
        """In a crowd someone is always near, so only those who stay count."""
        moving = self._mask & ~self._staying
        moving[thing.patch.around(1.5 * reach)] = False
        around = moving[thing.patch.around(5 * reach)]
        return np.count_nonzero(around) > CROWDED * around.size

    def _owner(self, thing: Thing) -> Patch | None:
        """A track that has stayed behind on the thing itself is no longer its owner."""
        for rect in self._tracks["rect"][self._tracks["id"] == thing.owner]:
            left, top, width, height = np.maximum(rect, 0).round().astype(int).tolist()
            owner = Patch(left, top, self._mask[top : top + height, left : left + width].copy())
            if owner.area > 0.5 * thing.patch.area:
                return owner
        return None

    def _departed(self, thing: Thing) -> bool:
        remaining = np.count_nonzero(solid(self._staying[nearby(thing.patch, self._staying.shape)]))
        return bool(thing.bulk - remaining > 0.65 * thing.patch.area)

    def _resembles(self, person: Patch, thing: Thing) -> bool:
        colours = _colours(person.crop(self._dual.picture), person.mask)
        return (
            person.height >= person.width
            if not thing.colours.size
            else bool(np.minimum(colours, thing.colours).sum() > RESEMBLANCE)
        )


def _beside(person: Patch, thing: Thing, reach: float) -> bool:
    """Someone far behind a thing, or in front of it, is close to it only in the picture."""
    gap, nearer = thing.patch.distance(person.rect), person.foot - thing.patch.foot
    if (
        person.in_line_with(thing.patch)
        and gap < 0.3 * person.height + min(person.height, thing.patch.height) / 2
    ):
        return True
    whole = person.area > max(0.3 * thing.patch.area, 0.04 * thing.stature**2)
    return gap < TOUCHING or (whole and gap < reach and -0.6 * reach < nearer < reach)


def _area(patch: Patch) -> int:
    return patch.area


def _colours(picture: Image, mask: Array) -> Array:
    counts = cv2.calcHist(
        list(picture), [0, 1, 2], mask.astype(np.uint8), [5, 5, 5], [16, 236, *[78, 178] * 2]
    )
    return np.asarray(counts.ravel() / max(counts.sum(), 1), np.float32)
