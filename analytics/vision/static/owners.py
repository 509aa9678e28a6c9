"""Whether anyone is with a thing that was put down."""

import cv2
import numpy as np

from analytics.arrays import Array, Image
from analytics.vision.static.dual import DualForeground
from analytics.vision.static.origins import nearby
from analytics.vision.static.patches import Patch, patches
from analytics.vision.static.things import Thing

REACH = 0.7  # of the owner's height: about an arm's length and a step
RESEMBLANCE = 0.6


def attend(
    thing: Thing, dual: DualForeground, staying: Array, others: Array, tracks: Array, dt: float
) -> None:
    """Run, hold or reset a thing's clock.

    `staying` is the foreground that has stood for a moment and `others` the part of it that is no known
    object or vehicle. People who only pass are in neither, so this works in a crowd.
    """
    patch = thing.patch
    reach = max(REACH * thing.stature, 0.5 * max(patch.width, patch.height))
    owner = _owner_rect(thing, tracks)
    window = patch.around(reach + thing.stature)
    smallest = max(0.3 * patch.area, 0.06 * thing.stature**2)
    people = [p for p in patches(others[window], smallest, window) if patch.distance(p.rect) < reach]
    if not thing.colours.size:
        _learn_owner(thing, dual, owner, people)
    if (owner is not None and patch.distance(owner) < reach) or any(_owns(p, thing, dual) for p in people) or not (thing.sure or _departed(thing, staying)):
        thing.clock = 0
    elif not any(patch.distance(person.rect) < 2 for person in people):
        thing.count(dt)


def _owner_rect(thing: Thing, tracks: Array) -> Array | None:
    """A track that has stayed behind on the thing itself is no longer its owner."""
    for rect in tracks["rect"][tracks["id"] == thing.owner]:
        if rect[2] * rect[3] > 1.5 * thing.patch.width * thing.patch.height or thing.patch.distance(rect) > 0:
            return np.asarray(rect)
    return None


def _departed(thing: Thing, staying: Array) -> bool:
    remaining = np.count_nonzero(staying[nearby(thing.patch, staying.shape)])
    return bool(thing.bulk - remaining > 0.65 * thing.patch.area)


def _owns(person: Patch, thing: Thing, dual: DualForeground) -> bool:
    """Until the owner is known to have gone, anyone beside it may be the owner."""
    if not thing.sure:
        return True
    if not thing.colours.size:
        return False
    return bool(
        np.minimum(_colours(person.crop(dual.picture), person.mask), thing.colours).sum() > RESEMBLANCE
    )


def _learn_owner(thing: Thing, dual: DualForeground, rect: Array | None, people: list[Patch]) -> None:
    if rect is not None:
        left, top, width, height = np.maximum(rect, 0).round().astype(int)
        mask = (dual.age > 0) & ~thing.region.spread(dual.age.shape)
        owner = Patch(left, top, mask[top : top + height, left : left + width])
    elif people and not thing.sure:
        owner = min(people, key=lambda person: thing.patch.distance(person.rect))
    else:
        return
    if owner.area > 0.3 * thing.patch.area:
        thing.colours = _colours(owner.crop(dual.picture), owner.mask)


def _colours(picture: Image, mask: Array) -> Array:
    counts = cv2.calcHist(
        list(picture), [0, 1, 2], mask.astype(np.uint8), [5, 5, 5], [16, 236, *[78, 178] * 2]
    )
    return np.asarray(counts.ravel() / max(counts.sum(), 1), np.float32)
