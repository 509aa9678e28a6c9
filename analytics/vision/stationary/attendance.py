"""Whether anyone is with an object, which decides whether its wait runs."""

import numpy as np

from analytics.core.arrays import Array, Image
from analytics.vision.records import Kind
from analytics.vision.stationary import parameters as p
from analytics.vision.stationary.dual import DualForeground
from analytics.vision.stationary.history import Sighting, histogram
from analytics.vision.stationary.objects import StationaryObject
from analytics.vision.stationary.regions import Region, box_iou, distance, grown, regions, widened


def attend(
    it: StationaryObject, dt: float, dual: DualForeground, others: Array, tracks: list[Sighting]
) -> None:
    """Run, hold or reset its clock. `others` is the foreground that no known object explains.

    Until the owner has gone, anyone who stays beside it may be the owner. After that strangers do not count,
    unless they stand against it, and only someone who stays and looks like the owner starts the wait again.
    """
    near = _people_near(it, others)
    staying = [person for person in near if _stays(person, dual)]
    touched = any(distance(person.rect, it.shape.rect) < 2 for person in staying)
    owner = [distance(one.rect, it.shape.rect) / _reach(it) for one in tracks if _is_owner(one, it)]
    sitting = any(_has_sat_down(one, it) for one in tracks)
    if it.kind is Kind.REMOVED:
        it.company, it.parted = p.PARTED * touched, True
    elif sitting or (not it.parted and staying and min(owner, default=0) < 2):
        it.company, it.clock = p.PARTED, -dt
    else:
        alike = (_resembles(it, person, dual.picture) for person in (staying if it.parted else near))
        returned = bool(near and min(owner, default=1) < 1) or any(alike)
        it.company = min(max(it.company + (dt if returned or touched else -dt), 0), p.RETURNED)
        it.parted |= not it.company or it.clock > p.RETURNED + p.PARTED
        if it.company == p.RETURNED and returned:  # the owner's last steps within reach are part of the wait
            it.clock = -dt if staying else min(it.clock, p.LEAVING - dt)
        elif it.company == p.RETURNED:
            it.clock -= dt
    it.clock += dt


def _stays(person: Region, dual: DualForeground) -> bool:
    return bool(
        np.mean((person.values(dual.age) >= p.STAYING) & (person.values(dual.evidence) > p.TICK)) > 0.35
    )


def _is_owner(one: Sighting, it: StationaryObject) -> bool:
    """A track that has stayed behind on the object is its owner no longer."""
    return one.track_id == it.owner and one.rect[2] * one.rect[3] > 2 * it.shape.area


def _has_sat_down(one: Sighting, it: StationaryObject) -> bool:
    """The track that came is still there, and the object is most of it."""
    tall = it.shape.rect[3] > p.SITTING * it.origin.stature
    return one.track_id == it.owner and tall and box_iou(one.rect, it.shape.rect) > 0.5


def _stature(it: StationaryObject) -> float:
    return min(max(it.origin.stature, it.shape.rect[3]), 4 * max(it.shape.rect[2:]))


def _reach(it: StationaryObject) -> float:
    return max(p.REACH * _stature(it), it.shape.rect[2] / 2)


def _people_near(it: StationaryObject, others: Array) -> list[Region]:
    _, top, _, height = it.shape.rect
    stature, reach = _stature(it), _reach(it)

    def is_near(blob: Region) -> bool:
        gap, (_, head, _, tall) = distance(blob.rect, it.shape.rect), blob.rect
        if gap < 0.15 * stature:  # The object may be one part of a person, and the blob the rest.
            return (
                max(head + tall, top + height) - min(head, top) > 0.55 * stature and head < top + height / 2
            )
        # Someone far behind it, or in front of it, is close to it only in the picture.
        return gap < reach and tall > 0.45 * stature and -0.6 * reach < head + tall - top - height < reach

    mask = others.copy()
    it.region.crop(mask)[grown(it.region.mask, 1)] = False
    return list(
        filter(
            is_near,
            regions(mask, max(0.3 * it.shape.area, 0.03 * stature**2), 1, widened(it.shape.rect, reach)),
        )
    )


def _resembles(it: StationaryObject, person: Region, picture: Image) -> bool:
    return bool(np.minimum(histogram(person, picture), it.owner_colours).sum() > p.RESEMBLANCE)
