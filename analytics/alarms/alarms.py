"""Keeping alarms: one row an incident, which outlasts a new analysis of its footage."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from uuid import UUID

from django.db import transaction
from django.db.models import F, QuerySet

from analytics import notifications
from analytics.alarms import evidence
from analytics.jobs import events
from analytics.models.alarms import Alarm, Clip, Pictures, State
from analytics.models.cameras import Camera
from analytics.models.footage import Footage
from analytics.models.tracks import Track
from analytics.tracks.sources import Source
from analytics.vision.records import AlarmRecord, Box, Kind

SAME_TIME = timedelta(seconds=15)  # by which other settings may move the start of one incident


def store(source: Source, incidents: Iterable[AlarmRecord]) -> None:
    for incident in incidents:
        alarm = _raise(_of_incident(source, incident), incident.before, incident.after)
        if incident.cleared is not None and alarm.lasted is None:
            _clear(alarm, incident.cleared - incident.raised)


def _of_incident(source: Source, incident: AlarmRecord) -> Alarm:
    return Alarm(
        camera=source.camera,
        footage=source.footage,
        kind=incident.kind.value,
        key=f"{source.run}:{incident.id}",
        run=source.run,
        number=incident.id,
        reason=incident.reason,
        since_at=source.when(incident.since),
        raised_at=source.when(incident.raised),
        raised_s=source.seconds(incident.raised),
        waited=incident.raised - incident.since,
        box=incident.box and [float(value) for value in incident.box],
        outline=[[float(x), float(y)] for x, y in incident.outline],
        zone_number=incident.zone_id,
        track_number=incident.track_id,
    )


def raise_for_track(track: Track, kind: Kind, reason: str) -> Alarm:
    """An alarm about a whole journey. It is raised at the latest point, and is over at once."""
    points = track.points
    x, y, w, h = (float(points[name][-1]) for name in "xywh")
    alarm = Alarm(camera_id=track.camera_id, footage_id=track.footage_id, kind=kind.value, reason=reason)
    alarm.key, alarm.run, alarm.track_number = f"{track.run}:{track.number}", track.run, track.number
    alarm.raised_at, alarm.raised_s = track.started_at, track.start_s + track.duration
    alarm.raised_at, alarm.waited, alarm.lasted = alarm.when(track.duration), track.duration, 0
    alarm.since_at, alarm.box = track.started_at, [x - w / 2, y - h / 2, w, h]
    return _raise(alarm)


def raise_for_period(
    camera: Camera, kind: Kind, key: str, start: datetime, end: datetime, reason: str, **details: object
) -> Alarm:
    """An alarm about a stretch of time. It belongs to the footage, if any, that was last seen in it."""
    alarm = Alarm(camera=camera, kind=kind.value, key=key, reason=reason, details=details, lasted=0)
    alarm.since_at, alarm.raised_at, alarm.waited = start, end, (end - start).total_seconds()
    seen = camera.coverage.filter(start__lt=end, end__gt=start).order_by("end").last()
    if seen and seen.footage and seen.footage.started_at:
        alarm.footage, alarm.raised_s = seen.footage, (end - seen.footage.started_at).total_seconds()
    return _raise(alarm)


@transaction.atomic
def _raise(alarm: Alarm, before: bytes = b"", after: bytes = b"") -> Alarm:
    same = Alarm.objects.filter(camera_id=alarm.camera_id, kind=alarm.kind, key=alarm.key, withdrawn=False)
    if stored := same.first():
        return stored
    alarm.clip = Clip.PENDING if evidence.periods(alarm) else Clip.NONE
    if earlier := _earlier(alarm):
        alarm.id, alarm.created_at = earlier.id, earlier.created_at
        alarm.state, alarm.accepted = earlier.state, earlier.accepted
        if earlier.clip == Clip.READY:
            alarm.clip, alarm.clip_key = earlier.clip, earlier.clip_key
    alarm.save()
    Pictures(alarm=alarm, before=before, after=after).save()
    if alarm.live:
        evidence.keep(alarm)
    _announce(alarm, new=earlier is None)
    return alarm


def _announce(alarm: Alarm, new: bool) -> None:
    events.publish("alarms", alarm.camera_id, id=alarm.id, kind=alarm.kind, live=alarm.live, raised=new)
    if new:
        notifications.announce(alarm)


def _earlier(alarm: Alarm) -> Alarm | None:
    """The same incident as an earlier analysis saw it: of one kind, at one time, in one place."""
    withdrawn = Alarm.with_withdrawn.filter(camera_id=alarm.camera_id, kind=alarm.kind, withdrawn=True)
    if since := alarm.since_at:
        near = withdrawn.filter(since_at__range=(since - SAME_TIME, since + SAME_TIME))
    else:
        low, high = alarm.since_s - SAME_TIME.seconds, alarm.since_s + SAME_TIME.seconds
        begun = withdrawn.alias(begun=F("raised_s") - F("waited"))
        near = begun.filter(footage=alarm.footage, begun__range=(low, high))
    same = [old for old in near if _overlap(old.box, alarm.box) > 0.3]
    return min(same, key=lambda old: _apart(old, alarm) / _overlap(old.box, alarm.box), default=None)


def _apart(one: Alarm, other: Alarm) -> float:
    """One more than the seconds between their causes, so that place still counts when the times agree."""
    if one.since_at and other.since_at:
        return 1 + abs(one.since_at - other.since_at).total_seconds()
    return 1 + abs(one.since_s - other.since_s)


def _overlap(one: Box | None, other: Box | None) -> float:
    """The share of the smaller box that lies in the larger."""
    if not (one and other):
        return 1.0
    width, height = (
        min(one[i] + one[i + 2], other[i] + other[i + 2]) - max(one[i], other[i]) for i in (0, 1)
    )
    return max(width, 0) * max(height, 0) / max(min(one[2] * one[3], other[2] * other[3]), 1e-9)


def _clear(alarm: Alarm, lasted: float) -> None:
    alarm.lasted = max(lasted, 0)
    alarm.save(update_fields=["lasted"])
    notifications.announce_clearing(alarm)
    events.publish("alarms", alarm.camera_id, id=alarm.id)


def end_run(run: UUID, at: datetime) -> None:
    """Nothing will be heard of this run again, so what is still going on in it clears."""
    for alarm in Alarm.objects.filter(run=run, lasted=None):
        _clear(alarm, (at - (alarm.raised_at or at)).total_seconds())


def accepted(run: UUID | None) -> list[int]:
    """The incidents whose objects an operator has said belong there, but which the pipeline still holds."""
    waiting = Alarm.objects.filter(run=run, accepted=True, lasted=None)
    return [number for number in waiting.values_list("number", flat=True) if number is not None]


def redate(footage: Footage) -> None:
    rows = list(Alarm.with_withdrawn.filter(footage=footage))
    for row in rows:
        row.since_at, row.raised_at = footage.when(row.since_s), footage.when(row.raised_s)
    Alarm.with_withdrawn.bulk_update(rows, ["since_at", "raised_at"], batch_size=500)
    events.publish("alarms", footage.camera_id)


def withdraw(alarms: QuerySet[Alarm]) -> None:
    """Take unconfirmed alarms out of sight. One that is raised again gets back its id and its reviews."""
    evidence.discard(alarms.exclude(state=State.CONFIRMED))
    alarms.update(withdrawn=True)


@transaction.atomic
def delete(alarms: QuerySet[Alarm]) -> None:
    ids = list(alarms.values_list("id", flat=True))  # dropping their clips may change what the query finds
    rows = Alarm.with_withdrawn.filter(id__in=ids)
    evidence.discard(rows)
    rows.delete()
