"""What users have called normal."""

from django.db import transaction

from analytics.activities import anomalies, classes, classifying
from analytics.alarms import reviews
from analytics.core.errors import InputError
from analytics.jobs import events
from analytics.models.accounts import User
from analytics.models.alarms import Action, Alarm
from analytics.models.cameras import Camera
from analytics.models.tracks import Track
from analytics.models.trees import NormalExample
from analytics.tracks import index
from analytics.vision.records import Kind

NOTE = "This is normal."


@transaction.atomic
def add_track(track: Track, user: User) -> None:
    """The track and its like are no longer unusual, and its open alarm is dismissed."""
    classes.locked(track.camera)
    alarm = track.camera.alarms.filter(
        kind=Kind.UNUSUAL_PATH, run=track.run, track_number=track.number
    ).first()
    columns = {name: getattr(track, name) for name in ("packed_points", "segments", "label")}
    columns["reason"] = alarm.reason if alarm else track.reason
    columns["slot"] = track.started_at and anomalies.slot(track.started_at)
    if alarm:
        NormalExample.objects.filter(alarm=alarm).exclude(track=track).delete()
    NormalExample.objects.get_or_create(
        camera=track.camera, track=track, defaults={"alarm": alarm, **columns}
    )
    row = Track.objects.filter(id=track.id)
    row.exclude(unusual=None).update(unusual=0, reason="")
    index.touch(row)
    if alarm and alarm.is_open:
        reviews.review([alarm], user, Action.DISMISS, NOTE)
    _rescore(track.camera)


@transaction.atomic
def add_alarm(alarm: Alarm, user: User) -> None:
    if alarm.kind == Kind.UNUSUAL_PATH and alarm.track:
        add_track(alarm.track, user)
        return
    if not (row := alarm.camera.classes.filter(id=alarm.details.get("activity")).first()):
        raise InputError("Only an unusual event whose track or class is still kept can be called normal.")
    columns = {"activity": row.merged_into or row, "count": alarm.details["rate"], "reason": alarm.reason}
    columns["slot"] = alarm.since_at and anomalies.slot(alarm.since_at)
    NormalExample.objects.update_or_create(camera=alarm.camera, alarm=alarm, defaults=columns)
    if alarm.is_open:
        reviews.review([alarm], user, Action.DISMISS, NOTE)
    events.publish("learning", alarm.camera_id)


@transaction.atomic
def delete(example: NormalExample) -> None:
    example.delete()
    _rescore(example.camera)


def _rescore(camera: Camera) -> None:
    learning = classes.locked(camera)
    if learning.tree_id:
        classifying.start_over(learning)
        learning.save()
    events.publish("learning", camera.id)
