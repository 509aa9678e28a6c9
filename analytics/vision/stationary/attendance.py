"""Whether anyone is with a thing that was put down."""

from dataclasses import replace

import cv2
import numpy as np

from analytics.core.arrays import Array, Image
from analytics.vision.stationary.changes import SMALLEST
from analytics.vision.stationary.classify import Role
from analytics.vision.stationary.dual import HISTORY, DualForeground
from analytics.vision.stationary.history import vicinity
from analytics.vision.stationary.objects import Thing
from analytics.vision.stationary.regions import MARGIN, Patch, difference, grown, middle, patches, solid
from analytics.vision.stationary.sightings import Sightings

STAYING = 1.5  # seconds in one place that tell someone who stays from someone who passes
PARTED = 0.7  # seconds with nobody near, after which the owner has gone
RETURNED = 4.0  # seconds for which someone like the owner must stay, to start the wait again
REACH = 0.7  # of the owner's height: about an arm's length and a step
CROWDED = 0.025  # of the surroundings in motion, over the last seconds
FAINT = 0.25  # of a thing's contrast: its own shadow and reflection are nobody
RESEMBLANCE = 0.6


class People:
    """The foreground that is no known object or vehicle, at one moment."""

    def __init__(self, dual: DualForeground, mask: Array, shade: Array, sightings: Sightings) -> None:
        self._dual, self._mask, self._shade, self._sightings = dual, solid(mask), shade, sightings
        self._staying = (dual.age >= STAYING) & (dual.evidence > 0)

    def attend(self, thing: Thing, dt: float) -> None:
        """Run or reset the clock of a thing that was put down or taken, and note who is with it."""
        if thing.role is Role.GAP:
            thing.company = thing.company + dt if self._near(thing, 0, STAYING) else 0
            thing.count(dt)
        elif thing.sure:
            self._await_owner(thing, dt)
        else:
            self._see_owner_off(thing, dt)

    def _see_owner_off(self, thing: Thing, dt: float) -> None:
        """Anyone near may be the owner. In a crowd someone always is, so there only those who stay count."""
        owner, reach = self._owner(thing), _reach(thing)
        crowded = self._crowded(thing, reach)
        near = self._near(thing, reach, STAYING if crowded else 0)
        if not thing.colours.size and (model := owner or max(near, key=lambda p: p.area, default=None)):
            thing.colours = _colours(model, self._dual.picture)
        away = thing.patch.distance(owner.rect) / reach if owner else 1
        departed = self._departed(thing)
        attended = not departed or (away < 1 and crowded)
        thing.quiet = 0 if attended or near else thing.quiet + dt
        thing.sure = thing.quiet >= PARTED or (departed and away > 1.3)
        passing = not attended and away >= 1 and not (near and self._near(thing, reach, STAYING))
        thing.clock = min(thing.clock + dt, RETURNED) if passing else 0

    def _await_owner(self, thing: Thing, dt: float) -> None:
        """Strangers do not stop the clock, though one who stands against the thing holds its alarm back."""
        near = self._near(thing, _reach(thing), STAYING)
        returned = any(self._resembles(person, thing) for person in near)
        touched = any(thing.patch.adjoins(person) for person in near)
        thing.company = min(max(thing.company + (dt if returned or touched else -dt), 0), RETURNED)
        if returned and thing.company == RETURNED:
            thing.clock = 0
        elif thing.company < RETURNED / 2:
            thing.clock += dt

    def _near(self, thing: Thing, reach: float, staying: float) -> list[Patch]:
        """Those beside it who have stayed for so many seconds."""
        dual, patch = self._dual, thing.patch
        rows, columns = window = patch.around(reach + max(thing.stature, 4 * patch.height))
        mask = self._mask[window] & (dual.age[window] >= staying)
        if staying:
            mask &= dual.evidence[window] > 0
        Patch(patch.left - columns.start, patch.top - rows.start, patch.mask).crop(mask)[patch.padded] = False
        if np.count_nonzero(mask) < SMALLEST:
            return []
        low = slice(patch.rect[1], rows.stop)  # Shadows and reflections do not rise above it.
        change = difference(dual.picture[:, low, columns], dual.expected[:, low, columns])
        mask[low.start - rows.start :] &= (change > FAINT * thing.contrast) & ~self._shade[low, columns]
        people = patches(mask, max(0.15 * patch.area, SMALLEST / 2), window)
        return [person for person in people if _beside(person, thing, reach)]

    def _crowded(self, thing: Thing, reach: float) -> bool:
        """Judged away from the thing, where its owner's own steps do not count."""
        passes = np.bitwise_count(self._dual.history) * ~self._staying
        passes[thing.patch.around(1.5 * reach)] = 0
        return bool(passes[thing.patch.around(5 * reach)].mean() > CROWDED * HISTORY)

    def _owner(self, thing: Thing) -> Patch | None:
        """A track that has stayed behind on the thing itself is no longer its owner."""
        for rect in self._sightings.rects(thing.owner, within=0):
            left, top, width, height = np.maximum(rect, 0).round().astype(int).tolist()
            owner = Patch(left, top, self._mask[top : top + height, left : left + width].copy())
            if owner.area > 0.5 * thing.patch.area:
                return owner
        return None

    def _departed(self, thing: Thing) -> bool:
        """More has gone from the place than a sitter's legs."""
        patch, age = thing.patch, self._dual.age
        window = patch.around(vicinity(patch, age.shape))
        as_old = age[window] > middle(patch.crop(age)[patch.mask]) - RETURNED
        remaining = np.count_nonzero(solid(self._staying[window] & as_old))
        return bool(thing.bulk - remaining > 0.65 * thing.patch.area)

    def _resembles(self, person: Patch, thing: Thing) -> bool:
        if not thing.colours.size:
            return person.height >= person.width
        return bool(np.minimum(_colours(person, self._dual.picture), thing.colours).sum() > RESEMBLANCE)


def _reach(thing: Thing) -> float:
    return max(REACH * thing.stature, thing.patch.width / 2, thing.patch.height / 2)


def _beside(person: Patch, thing: Thing, reach: float) -> bool:
    """Someone far behind a thing, or in front of it, is close to it only in the picture."""
    if person.width > max(person.height, 2 * thing.patch.width):  # a train, or a change of light
        return person.overlap(replace(thing.patch, mask=grown(thing.patch.mask, MARGIN))) > 0
    gap, nearer = thing.patch.distance(person.rect), person.foot - thing.patch.foot
    whole = person.area > max(0.3 * thing.patch.area, 0.04 * thing.stature**2)
    return thing.patch.adjoins(person) or (whole and gap < reach and -0.6 * reach < nearer < reach)


def _colours(person: Patch, picture: Image) -> Array:
    ranges = [16, 236, 78, 178, 78, 178]
    counts = cv2.calcHist(list(person.crop(picture)), [0, 1, 2], person.mask.view(np.uint8), [5] * 3, ranges)
    return np.asarray(counts.ravel() / max(counts.sum(), 1), np.float32)
