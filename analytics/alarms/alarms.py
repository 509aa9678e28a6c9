"""Storing alarms: one row for each event, which keeps its id and reviews through a new analysis."""

from collections.abc import Iterable
from datetime import datetime
from uuid import UUID

import numpy as np
from django.db import transaction
from django.db.models import QuerySet

from analytics import notifications
from analytics.alarms import evidence, matching
from analytics.core.arrays import Array
from analytics.jobs import events
from analytics.models.alarms import Action, Alarm, Clip, KeptTrack, Pictures
from analytics.models.cameras import Camera
from analytics.models.footage import Footage
from analytics.models.tracks import Track
from analytics.tracks.sources import Source
from analytics.vision.records import AlarmRecord, Kind


@transaction.atomic
def store(source: Source, records: Iterable[AlarmRecord]) -> None:
    for record in records:
        found = _of_record(source, record)
        trail = np.reshape(record.trail, (-1, 5)) - [record.raised, 0, 0, 0, 0]
        alarm = _raise(found, Pictures(before=record.before, after=record.after), trail)
        if record.cleared is not None and alarm.lasted is None:
            _clear(
                alarm,
                record.cleared - record.raised + matching.seconds_between(alarm, found),
                record.interrupted,
            )


def _of_record(source: Source, record: AlarmRecord) -> Alarm:
    moments = {"settled": record.settled, "alone": record.alone}
    return Alarm(
        camera=source.camera,
        footage=source.footage,
        kind=record.kind.value,
        key=f"{source.run}:{record.id}",
        run=source.run,
        number=record.id,
        reason=record.reason,
        possible=record.possible,
        since_at=source.when(record.since),
        raised_at=source.when(record.raised),
        raised_s=source.seconds(record.raised),
        waited=record.raised - record.since,
        moments={name: float(t - record.raised) for name, t in moments.items() if t is not None},
        box=record.box and [float(value) for value in record.box],
        outline=[[float(x), float(y)] for x, y in record.outline],
        zone_number=record.zone_id,
        track_number=record.track_id,
        candidates=[int(number) for number in record.candidates],
        label=record.label.value,
        first_colours=record.colours,
    )


def raise_for_track(track: Track, kind: Kind, reason: str, notify: bool = True) -> Alarm:
    """An alarm about a whole track. It is raised at the latest point, and is over at once."""
    trail = matching.trail_of(track.points, -track.duration)
    x, y, w, h = trail[-1, 1:].tolist()
    alarm = Alarm(camera_id=track.camera_id, footage_id=track.footage_id, kind=kind.value, reason=reason)
    alarm.key, alarm.run, alarm.track_number = f"{track.run}:{track.number}", track.run, track.number
    alarm.raised_at, alarm.raised_s = track.started_at, track.start_s + track.duration
    alarm.raised_at, alarm.waited, alarm.lasted = alarm.when(track.duration), track.duration, 0
    alarm.since_at, alarm.box, alarm.label = track.started_at, [x - w / 2, y - h / 2, w, h], track.label
    return _raise(alarm, Pictures(), trail, notify)


def raise_for_period(
    camera: Camera,
    kind: Kind,
    key: str,
    start: datetime,
    end: datetime,
    reason: str,
    notify: bool = True,
    **details: object,
) -> Alarm:
    """An alarm about a period. It belongs to the footage, if any, that was last seen in it."""
    alarm = Alarm(camera=camera, kind=kind.value, key=key, reason=reason, details=details, lasted=0)
    alarm.since_at, alarm.raised_at, alarm.waited = start, end, (end - start).total_seconds()
    seen = camera.coverage.filter(start__lt=end, end__gt=start).order_by("end").last()
    if seen and seen.footage and seen.footage.started_at:
        alarm.footage, alarm.raised_s = seen.footage, (end - seen.footage.started_at).total_seconds()
    return _raise(alarm, Pictures(), np.empty((0, 5)), notify)


@transaction.atomic
def _raise(found: Alarm, pictures: Pictures, trail: Array, notify: bool = True) -> Alarm:
    same = Alarm.with_possible.filter(camera_id=found.camera_id, kind=found.kind, key=found.key)
    stored = same.filter(withdrawn=False).select_for_update().first()
    if stored and (found.possible or not stored.possible):
        return stored
    earlier = stored or matching.earlier(found, trail)
    if earlier and earlier.frozen:
        return _relink(earlier, found)
    if earlier:
        _inherit(found, earlier)
    found.clip = Clip.PENDING if evidence.periods(found) else Clip.NONE
    found.save()
    pictures.alarm = found
    pictures.save()
    if found.live:
        evidence.keep_live_video(found)
    is_news = not found.possible and found.is_open and (earlier is None or earlier.possible)
    announce(found, notify and is_news)
    return found


def announce(alarm: Alarm, notify: bool = True) -> None:
    events.publish("alarms", alarm.camera_id, id=alarm.id, kind=alarm.kind, live=alarm.live, raised=notify)
    if notify:
        notifications.announce(alarm)


def _inherit(found: Alarm, earlier: Alarm) -> None:
    """The new facts replace the old ones, under the same id and verdict."""
    evidence.discard(Alarm.with_withdrawn.filter(id=earlier.id))
    earlier.kept_tracks.all().delete()
    found.id, found.created_at = earlier.id, earlier.created_at
    found.state, found.accepted = earlier.state, earlier.accepted
    if not earlier.possible and earlier.reviews.filter(action=Action.RAISE).exists():
        found.possible = False


def _relink(frozen: Alarm, found: Alarm) -> Alarm:
    """Tie a confirmed alarm to the new analysis, and leave its facts and evidence as they were."""
    was, now = frozen.footage, found.footage
    if was and now and (frozen.file_deleted or (was != now and was.sha256 == now.sha256 != "")):
        frozen.raised_s = found.raised_s - matching.seconds_between(frozen, found)
        frozen.footage = now
        if now.started_at:
            frozen.since_at, frozen.raised_at = _times_in_file(frozen)
    frozen.key, frozen.run, frozen.number, frozen.withdrawn = found.key, found.run, found.number, False
    frozen.track_number, frozen.candidates = found.track_number if frozen.kept_track else None, []
    frozen.possible = frozen.possible and found.possible  # its confirmation may have been undone
    frozen.save()
    announce(frozen, notify=False)
    return frozen


def _clear(alarm: Alarm, lasted: float, interrupted: str) -> None:
    alarm.lasted, alarm.interrupted = max(lasted, 0), interrupted
    alarm.save(update_fields=["lasted", "interrupted"])
    if interrupted:
        notifications.announce_ending(alarm, interrupted)
    else:
        notifications.announce_clearing(alarm)
    events.publish("alarms", alarm.camera_id, id=alarm.id)


def end_run(run: UUID, at: datetime, why: str) -> None:
    """The run will give no more records, so the alarms that it has open can no longer be followed."""
    for alarm in Alarm.with_possible.filter(run=run, lasted=None):
        _clear(alarm, (at - (alarm.raised_at or at)).total_seconds(), why)


def finished(footage: Footage) -> None:
    """The file's tracks are all stored now. A confirmed alarm links to one only if it is the same object."""
    for alarm in Alarm.objects.filter(run=footage.run, frozen=True).exclude(track_number=None):
        if alarm.track and alarm.kept_track and not matching.same_object(alarm.kept_track, alarm.track):
            Alarm.objects.filter(id=alarm.id).update(track_number=None)
    evidence.prepare(footage)


def accepted(run: UUID | None) -> list[int]:
    """The pipeline's ids of objects that it still follows, but that an operator has said belong there."""
    waiting = Alarm.with_possible.filter(run=run, accepted=True, lasted=None)
    return [number for number in waiting.values_list("number", flat=True) if number is not None]


def redate(footage: Footage) -> None:
    alarms = Alarm.with_withdrawn.filter(footage=footage)
    rows = list(alarms.select_related("footage"))
    for row in rows:
        row.since_at, row.raised_at = _times_in_file(row)
    Alarm.with_withdrawn.bulk_update(rows, ["since_at", "raised_at"], batch_size=500)
    evidence.recut(alarms.filter(frozen=False))  # their clips show a clock
    events.publish("alarms", footage.camera_id)


def _times_in_file(alarm: Alarm) -> tuple[datetime | None, datetime | None]:
    assert alarm.footage
    return alarm.footage.when(alarm.since_s), alarm.footage.when(alarm.raised_s)


@transaction.atomic
def withdraw(alarms: QuerySet[Alarm]) -> None:
    """Call before their tracks are deleted. All but the confirmed are hidden until they are found again."""
    for alarm in alarms.filter(withdrawn=False).select_for_update():
        if alarm.frozen:
            evidence.freeze(alarm)
        elif alarm.track:
            KeptTrack.of(alarm, alarm.track, thumbnail=b"").save()  # to recognise the object again
    evidence.discard(alarms.filter(frozen=False))
    alarms.update(withdrawn=True)


@transaction.atomic
def delete(alarms: QuerySet[Alarm]) -> None:
    ids = list(alarms.values_list("id", flat=True))  # dropping their clips may change what the query finds
    rows = Alarm.with_withdrawn.filter(id__in=ids)
    evidence.discard(rows)
    rows.delete()
