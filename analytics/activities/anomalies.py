"""Which tracks are worth an `unusual_path` alarm, and what users have called normal."""

from collections.abc import Sequence
from datetime import datetime, timedelta

import numpy as np
from django.db import transaction

from analytics.activities.training import StoredTrack
from analytics.alarms import alarms, reviews
from analytics.core.errors import InputError
from analytics.jobs import events
from analytics.learning import reasons
from analytics.learning.activities import Activities
from analytics.learning.tracklets import Tracklets
from analytics.learning.volumes import slot_of
from analytics.models.accounts import User
from analytics.models.alarms import Action, Alarm
from analytics.models.site import Site
from analytics.models.tracks import Track
from analytics.models.trees import Learning, NormalExample, TrackClass
from analytics.vision.records import Kind

# How the budget is shared among odd paths, passers at empty hours, and odd counts.
PATHS, EMPTY_HOURS, COUNTS = 0.5, 0.25, 0.25
MAX_EXAMPLES = 500


def threshold(learning: Learning, model: Activities) -> float:
    if learning.stale or not learning.tree:
        return np.inf
    return model.judge.threshold(PATHS * learning.alarms_a_day / learning.tree.tracks_a_day)


def slot(moment: datetime) -> int:
    return slot_of(moment.astimezone(Site.get().zone))


def empty_slot(learning: Learning, class_id: int, moment: datetime | None) -> int | None:
    """The moment's slot, if the class is normally absent then."""
    slots = learning.empty_slots.get(str(class_id))
    return slot(moment) if slots and moment and slot(moment) in slots else None


def consider(learning: Learning, model: Activities, tracks: Sequence[Track]) -> None:
    """Raise the alarms that these classified tracks deserve, one a track at most."""
    if learning.stale or not tracks:
        return
    rows, limit = learning.camera.classes.in_bulk(), threshold(learning, model)
    for track in tracks:
        own = [rows[each] for each in (track.activity_id, track.shape_id) if each]
        if reason := _always(own) or _objection(learning, model, track, own, limit):
            alarms.raise_for_track(track, Kind.UNUSUAL_PATH, reason)


def _always(own: list[TrackClass]) -> str:
    return next((f"“{row.name}” is always worth an alarm" for row in own if row.always_alarm), "")


def _objection(
    learning: Learning, model: Activities, track: Track, own: list[TrackClass], limit: float
) -> str:
    # Off every route, a track's activity is only the least bad guess, so it is not dismissed as that.
    if any(row.clutter and (row.kind == "shape" or track.reason != reasons.OFF_ROUTE) for row in own):
        return ""
    odd = track.unusual is not None and track.unusual > limit
    if odd and _stands_out(learning, track) and not _called_normal(learning, model, track):
        return track.reason
    hour = empty_slot(learning, own[0].id, track.started_at)
    if hour is not None and not _called_normal(learning, model, track, slot=hour):
        return f"“{own[0].name}” is normally empty at this hour"
    return ""


def _stands_out(learning: Learning, track: Track) -> bool:
    """When a site changes, much is unusual until the next tree. Then only the day's oddest raise alarms."""
    odder = learning.camera.tracks.filter(unusual__gte=track.unusual).exclude(id=track.id)
    if track.started_at:
        odder = odder.filter(started_at__range=(track.started_at - timedelta(days=1), track.started_at))
    else:
        odder = odder.filter(footage=track.footage, start_s__lte=track.start_s)
    return odder.count() < 5 + 3 * learning.alarms_a_day


def _called_normal(learning: Learning, model: Activities, track: Track, **where: int) -> bool:
    examples = learning.camera.normal_examples.filter(count=None, **where).order_by("-id")[:MAX_EXAMPLES]
    if not examples:
        return False
    own, theirs = (
        Tracklets.of(
            [StoredTrack(bytes(row.packed_points), np.array(row.segments)) for row in rows],
            learning.camera.aspect,
        )
        for rows in ([track], examples)
    )
    return model.resembles(own.paths.take(np.array([model.assess(own.paths).unusual.argmax()])), theirs.paths)


@transaction.atomic
def call_normal(alarm: Alarm, user: User) -> None:
    """Quiet the like of this alarm from now on."""
    example = NormalExample(camera=alarm.camera, alarm=alarm, reason=alarm.reason)
    if row := alarm.camera.classes.filter(id=alarm.details.get("activity")).first():
        example.activity, example.count = row, alarm.details["rate"]
    elif alarm.kind == Kind.UNUSUAL_PATH and alarm.track:
        example.packed_points, example.segments = alarm.track.packed_points, alarm.track.segments
    else:
        raise InputError("Only an unusual event whose track or class is still kept can be called normal.")
    example.slot = slot(alarm.since_at) if alarm.since_at else None
    NormalExample.objects.filter(alarm=alarm).delete()
    example.save()
    reviews.review([alarm], user, Action.DISMISS, "This is normal.")
    events.publish("learning", alarm.camera_id)


def alarm_again(example: NormalExample) -> None:
    example.delete()
    events.publish("learning", example.camera_id)
