"""Recognising an event that an earlier analysis of the same footage raised an alarm for.

A trail is an array of rows of t, x, y, w, h: a track's boxes by their centres, with t counted from the alarm.
"""

from datetime import timedelta

import numpy as np
from django.db.models import Q, QuerySet

from analytics.core.arrays import Array
from analytics.models.alarms import OF_OBJECTS, Alarm, KeptTrack
from analytics.models.tracks import Track
from analytics.models.zones import Zone
from analytics.vision.records import Box

MAX_SHIFT = 15.0  # seconds by which other settings may move the start of one event
MIN_TRACK_OVERLAP = 0.5  # mean intersection over union of two analyses' boxes of one moving object
MIN_PLACE_OVERLAP = 0.3  # of the smaller of two boxes of one stationary object
SAME_FRAME = 0.3  # seconds


def earlier(found: Alarm, trail: Array) -> Alarm | None:
    """The withdrawn alarm of the same kind about the same object, since about the same time."""
    scores = {old: _similarity(old, found, trail) for old in _nearby(found)}
    best = max(scores, key=scores.__getitem__, default=None)
    return best if best and scores[best] > 0 else None


def _nearby(found: Alarm) -> QuerySet[Alarm]:
    near = Q(footage=found.footage_id or -1)
    if found.footage and found.footage.sha256:
        near |= Q(footage__sha256=found.footage.sha256)
    if since := found.since_at:
        shift = timedelta(seconds=MAX_SHIFT)
        near = (near & Q(since_at=None)) | Q(since_at__range=(since - shift, since + shift))
    withdrawn = Alarm.with_withdrawn.filter(near, camera_id=found.camera_id, kind=found.kind, withdrawn=True)
    return withdrawn.select_for_update(of=["self"]).order_by("id")


def seconds_between(old: Alarm, new: Alarm) -> float:
    """From one raising to the other. Undated alarms are compared only within one recording."""
    if old.raised_at and new.raised_at:
        return (new.raised_at - old.raised_at).total_seconds()
    return new.raised_s - old.raised_s


def _similarity(old: Alarm, new: Alarm, trail: Array) -> float:
    """Zero for another event."""
    later = seconds_between(old, new)
    shift = abs(later - new.waited + old.waited)
    if shift > MAX_SHIFT or not _same_rule(old, new):
        return 0
    if not (old.box and new.box):
        return 1 / (1 + shift)
    if new.kind in OF_OBJECTS or new.track_number is None:
        overlap = _share_inside(old.box, new.box)
        return overlap / (1 + shift) if overlap > MIN_PLACE_OVERLAP else 0
    if old.lasted and later - new.waited > old.lasted:  # the same person's next visit
        return 0
    kept, trail = old.kept_track, trail if len(trail) else _at_raising(new.box)
    old_trail = trail_of(kept.points, kept.start) if kept else _at_raising(old.box)
    overlap = mean_overlap(old_trail, trail + np.array([later, 0, 0, 0, 0]))
    return overlap / (1 + shift) if overlap > MIN_TRACK_OVERLAP else 0


def _same_rule(old: Alarm, new: Alarm) -> bool:
    """One person can set off two zones at once. A zone that was deleted may have been drawn anew."""
    if old.details.get("activity") != new.details.get("activity"):
        return False
    if old.zone_number == new.zone_number or new.kind in OF_OBJECTS:
        return True
    return not Zone.objects.filter(id=old.zone_number or -1).exists()


def same_object(kept: KeptTrack, track: Track) -> bool:
    start = kept.alarm.seconds_to(track)
    overlap = mean_overlap(trail_of(kept.points, kept.start), trail_of(track.points, start))
    return overlap > MIN_TRACK_OVERLAP


def trail_of(points: Array, start: float) -> Array:
    return np.column_stack([points["t"] + start, *(points[name] for name in "xywh")])


def _at_raising(box: Box) -> Array:
    left, top, width, height = box
    return np.array([[0, left + width / 2, top + height / 2, width, height]])


def mean_overlap(one: Array, other: Array) -> float:
    """Over the time that both cover, at the moments of the one with fewer boxes."""
    sparse, dense = sorted([one, other], key=len)
    sparse = sparse[(sparse[:, 0] > dense[0, 0] - SAME_FRAME) & (sparse[:, 0] < dense[-1, 0] + SAME_FRAME)]
    if not len(sparse):
        return 0
    a, b = sparse[:, 1:].T, np.array([np.interp(sparse[:, 0], dense[:, 0], side) for side in dense[:, 1:].T])
    sides = np.minimum((a[2:] + b[2:]) / 2 - abs(a[:2] - b[:2]), np.minimum(a[2:], b[2:]))
    shared = sides.clip(0).prod(0)
    return float(np.mean(shared / (a[2:].prod(0) + b[2:].prod(0) - shared + 1e-9)))


def _share_inside(one: Box, other: Box) -> float:
    """The share of the smaller box that lies in the larger."""
    width, height = (
        min(one[i] + one[i + 2], other[i] + other[i + 2]) - max(one[i], other[i]) for i in (0, 1)
    )
    return max(width, 0) * max(height, 0) / max(min(one[2] * one[3], other[2] * other[3]), 1e-9)
