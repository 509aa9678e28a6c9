"""An alarm's clip, which shows the cause and then the moment of the alarm, however far apart they were."""

import shutil
from collections.abc import Iterator
from functools import partial

from django.db import transaction
from django.db.models import QuerySet

from analytics import child, events
from analytics.errors import InputError
from analytics.jobs import Lease, job
from analytics.models.alarms import Alarm, Clip, Pictures, clips_folder
from analytics.models.footage import Footage
from analytics.video.clips import Stretch, write_clip
from analytics.vision.records import Kind

BEFORE_CAUSE, AFTER_CAUSE, AROUND_ALARM = 6.0, 12.0, 4.0  # seconds
MOST_PREPARED = 10  # clips of a file that are cut before anyone asks for them
WITHOUT_CLIP = (Kind.OFFLINE, Kind.UNUSUAL_VOLUME)


def periods(alarm: Alarm) -> list[tuple[float, float]]:
    """What the clip shows, in seconds from the raising of the alarm."""
    if alarm.kind in WITHOUT_CLIP:
        return []
    cause = -alarm.waited
    if cause + AFTER_CAUSE >= -2 * AROUND_ALARM:
        return [(cause - BEFORE_CAUSE, AROUND_ALARM)]
    return [(cause - BEFORE_CAUSE, cause + AFTER_CAUSE), (-AROUND_ALARM, AROUND_ALARM)]


def keep(alarm: Alarm) -> None:
    """Live video cannot be revisited, so its clip is cut as soon as all of it has happened."""
    cut.request(alarm.id, after=AROUND_ALARM)


def prepare(footage: Footage) -> None:
    for alarm in footage.alarms.order_by("id")[:MOST_PREPARED]:
        ask(alarm)


def ask(alarm: Alarm) -> None:
    if alarm.clip == Clip.PENDING and not alarm.live and not cut.pending(alarm.id):
        cut.request(alarm.id)


def _give_up(alarm_id: int) -> None:
    Alarm.objects.filter(id=alarm_id).update(clip=Clip.NONE)


@job(queue="batch", give_up=_give_up)
def cut(lease: Lease) -> float | None:
    alarm = Alarm.objects.filter(id=lease.subject, clip=Clip.PENDING).first()
    if alarm is None:
        return None
    stretches = list(_in_footage(alarm, alarm.footage)) if alarm.footage else []
    try:
        if stretches:
            child.call(
                lease.beat, write_clip, stretches, alarm.clip_path, alarm.footage and alarm.footage.rate
            )
    except InputError:
        stretches = []
    with lease.writing():
        Alarm.objects.filter(id=alarm.id).update(clip=Clip.READY if stretches else Clip.NONE)
        events.publish("alarms", alarm.camera_id, id=alarm.id)
    return None


def _in_footage(alarm: Alarm, footage: Footage) -> Iterator[Stretch]:
    """The cause may lie in an earlier file of the same run."""
    files = Footage.objects.filter(run=footage.run).order_by("offset") if footage.run else [footage]
    for start, end in periods(alarm):
        for file in files:
            raised = alarm.raised_s + footage.offset - file.offset
            first, last = max(raised + start, 0), min(raised + end, file.duration)
            if first < last and file.path.exists():
                yield file.path, first, last


def discard(alarms: QuerySet[Alarm]) -> None:
    """Delete these alarms' clips and pictures."""
    for alarm in alarms:
        cut.cancel(alarm.id)
        transaction.on_commit(partial(alarm.clip_path.unlink, missing_ok=True))
    Pictures.objects.filter(alarm__in=alarms).delete()
    alarms.update(clip=Clip.NONE)


def discard_all(camera_id: int) -> None:
    transaction.on_commit(partial(shutil.rmtree, clips_folder(camera_id), ignore_errors=True))
