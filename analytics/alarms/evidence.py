"""An alarm's clip, which shows the cause and then the moment of the alarm, however far apart they were."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from functools import partial

from django.db import transaction
from django.db.models import QuerySet

from analytics.core.errors import InputError
from analytics.jobs import child, events
from analytics.jobs.leases import Lease, job
from analytics.media import disk, segments
from analytics.models.alarms import Alarm, Clip, Pictures
from analytics.models.footage import Footage
from analytics.video.clips import AFTER_CAUSE, AROUND_ALARM, BEFORE_CAUSE, Stretch, write_clip
from analytics.vision.records import Kind

MAX_PREPARED = 10  # clips of a file that are cut before anyone asks for them
LARGEST_CLIP = 50 * 10**6  # bytes
WITHOUT_CLIP = (Kind.OFFLINE, Kind.UNUSUAL_VOLUME)


def periods(alarm: Alarm) -> list[tuple[float, float]]:
    """What the clip shows, in seconds from the raising of the alarm."""
    if alarm.kind in WITHOUT_CLIP:
        return []
    cause = -alarm.waited
    if cause + AFTER_CAUSE >= -2 * AROUND_ALARM:
        return [(cause - BEFORE_CAUSE, AROUND_ALARM)]
    return [(cause - BEFORE_CAUSE, cause + AFTER_CAUSE), (-AROUND_ALARM, AROUND_ALARM)]


def _moments(alarm: Alarm) -> list[tuple[datetime, datetime]]:
    raised = alarm.raised_at
    assert raised  # a live alarm's time is always known
    return [
        (raised + timedelta(seconds=start), raised + timedelta(seconds=end)) for start, end in periods(alarm)
    ]


def keep(alarm: Alarm) -> None:
    """Live video cannot be revisited, so its clip is cut as soon as all of it has happened."""
    for start, end in _moments(alarm):
        segments.keep(alarm.camera_id, start, end)
    if alarm.clip == Clip.PENDING:
        cut.request(alarm.id, after=AROUND_ALARM)


def prepare(footage: Footage) -> None:
    for alarm in footage.alarms.order_by("id")[:MAX_PREPARED]:
        ask(alarm)


def ask(alarm: Alarm) -> None:
    if alarm.clip == Clip.PENDING and not alarm.live and not cut.pending(alarm.id):
        cut.request(alarm.id)


@transaction.atomic
def _give_up(alarm_id: int) -> None:
    drop_clips(Alarm.objects.filter(id=alarm_id))


@job("cut_clip", queue="batch", give_up=_give_up)
def cut(lease: Lease) -> float | None:
    alarm = Alarm.objects.filter(id=lease.subject, clip=Clip.PENDING).first()
    if alarm is None:
        return None
    stretches = list(_in_footage(alarm, alarm.footage)) if alarm.footage else _in_stream(alarm)
    if stretches is None:
        return 2
    if not disk.has_room(LARGEST_CLIP):
        return 60
    with suppress(InputError):
        child.call(lease.beat, write_clip, stretches, alarm.clip_path, alarm.footage and alarm.footage.rate)
    with lease.writing():
        unchanged = Alarm.objects.filter(id=alarm.id, clip_key=alarm.clip_key, clip=Clip.PENDING)
        if not unchanged.update(clip=Clip.READY if alarm.clip_path.exists() else Clip.NONE):
            alarm.clip_path.unlink(missing_ok=True)
        events.publish("alarms", alarm.camera_id, id=alarm.id)
    return None


def _in_stream(alarm: Alarm) -> list[Stretch] | None:
    """None while some of it is still to come."""
    parts = [segments.stretches(alarm.camera_id, start, end) for start, end in _moments(alarm)]
    return None if None in parts else [stretch for part in parts for stretch in part or []]


def _in_footage(alarm: Alarm, footage: Footage) -> Iterator[Stretch]:
    """The cause may lie in an earlier file of the same run."""
    files = Footage.objects.filter(run=footage.run).order_by("offset") if footage.run else [footage]
    for start, end in periods(alarm):
        for file in files:
            raised = alarm.raised_s + footage.offset - file.offset
            first, last = max(raised + start, 0), min(raised + end, file.duration)
            if first < last and file.path.exists():
                yield file.path, first, last


def drop_clips(alarms: QuerySet[Alarm]) -> None:
    """They are not cut again."""
    for alarm in alarms.filter(clip=Clip.READY):
        transaction.on_commit(partial(alarm.clip_path.unlink, missing_ok=True))
    for camera_id in set(alarms.values_list("camera_id", flat=True)):
        events.publish("alarms", camera_id)
    alarms.update(clip=Clip.NONE)


def discard(alarms: QuerySet[Alarm]) -> None:
    """Delete their pictures as well."""
    Pictures.objects.filter(alarm__in=alarms).delete()
    drop_clips(alarms)
