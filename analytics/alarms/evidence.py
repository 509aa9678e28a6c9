"""An alarm's clip, pictures and tracks, and freezing them when it is confirmed."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from functools import partial
from uuid import uuid4

from django.db import transaction
from django.db.models import F, QuerySet

from analytics.core.errors import InputError
from analytics.jobs import child, events
from analytics.jobs.leases import Lease, job
from analytics.media import backgrounds, disk, playback, recordings
from analytics.models.alarms import Alarm, Clip, KeptTrack, Pictures
from analytics.models.corrections import ReviewedTrack
from analytics.models.footage import Footage, Status
from analytics.models.site import Site
from analytics.video.clips import AFTER_CAUSE, AROUND_ALARM, BEFORE_CAUSE, Excerpt, write_with_clock
from analytics.vision.records import Kind

MAX_PREPARED = 10  # clips of a file that are cut before anyone asks for them
MAX_CLIP_BYTES = 50 * 10**6
AROUND_MOMENT = 6.0  # seconds shown on each side of the setting down, and after the owner's leaving
BEFORE_ALONE = 15.0  # an object counts as alone only some seconds after its owner has turned to go
MIN_JUMP = 4.0  # seconds; a shorter one is not worth the break
WITHOUT_CLIP = (Kind.OFFLINE, Kind.UNUSUAL_VOLUME)


def periods(alarm: Alarm) -> list[tuple[float, float]]:
    """What the clip shows, in seconds from the raising of the alarm."""
    if alarm.kind in WITHOUT_CLIP:
        return []
    wanted = [(-alarm.waited - BEFORE_CAUSE, -alarm.waited + AFTER_CAUSE), (-AROUND_ALARM, AROUND_ALARM)]
    for name, moment in alarm.moments.items():
        wanted.append((moment - (BEFORE_ALONE if name == "alone" else AROUND_MOMENT), moment + AROUND_MOMENT))
    merged: list[tuple[float, float]] = []
    for start, end in sorted(wanted):
        if merged and start - merged[-1][1] <= MIN_JUMP:
            start, end = merged[-1][0], max(merged.pop()[1], end)
        merged.append((max(start, -alarm.waited - BEFORE_CAUSE), min(end, AROUND_ALARM)))
    return merged


def _live_periods(alarm: Alarm) -> Iterator[tuple[float, datetime, datetime]]:
    assert alarm.raised_at  # a live alarm's time is always known
    for start, end in periods(alarm):
        yield start, alarm.raised_at + timedelta(seconds=start), alarm.raised_at + timedelta(seconds=end)


def keep_live_video(alarm: Alarm) -> None:
    """Live video may not be kept, so its clip is cut as soon as all of it has happened."""
    if alarm.clip == Clip.PENDING:
        cut.request(alarm.id, after=AROUND_ALARM)


def prepare(footage: Footage) -> None:
    for alarm in footage.alarms.order_by("id")[:MAX_PREPARED]:
        ask(alarm)


def ask(alarm: Alarm) -> None:
    if alarm.clip == Clip.PENDING and not alarm.live and not cut.pending(alarm.id):
        cut.request(alarm.id)


def freeze(alarm: Alarm) -> None:
    """Copy what a later analysis or a deletion could change. Calling it again fills in what was missing."""
    kept = set(alarm.kept_tracks.values_list("candidate", flat=True))
    if alarm.track and False not in kept:
        KeptTrack.of(alarm, alarm.track).save()
    if True not in kept:
        KeptTrack.objects.bulk_create(
            KeptTrack.of(alarm, it, candidate=True) for it in alarm.candidate_tracks
        )
    Pictures.objects.filter(alarm=alarm, after=b"", scene=b"").update(scene=alarm.camera.picture)
    if alarm.clip == Clip.PENDING and alarm.footage and not alarm.clip_parts:
        alarm.clip_parts = _parts(alarm, alarm.footage)
        ask(alarm)
    alarm.frozen = True
    alarm.save(update_fields=["frozen", "clip_parts"])


@transaction.atomic
def _give_up(alarm_id: int) -> None:
    alarms = Alarm.with_withdrawn.filter(id=alarm_id)
    drop_clips(alarms)
    for alarm in alarms:
        purge_deleted(alarm.camera_id)


@job("cut_clip", queue="batch", give_up=_give_up)
def cut(lease: Lease) -> float | None:
    alarm = Alarm.with_possible.filter(id=lease.subject, clip=Clip.PENDING).first()
    if alarm is None:
        return None
    excerpts = _in_footage(alarm, alarm.footage) if alarm.footage else _in_stream(alarm)
    if excerpts is None:
        return 2
    if not disk.has_room(MAX_CLIP_BYTES):
        return 60
    zero = alarm.raised_at.astimezone(Site.get().zone) if alarm.raised_at else alarm.raised_s
    try:
        with suppress(InputError):
            child.call(lease.beat, write_with_clock, excerpts, alarm.clip_path, zero)
        _store_clip(lease, alarm)
    finally:
        if not Alarm.with_withdrawn.filter(clip_key=alarm.clip_key, id=alarm.id).exclude(clip=Clip.NONE):
            alarm.clip_path.unlink(missing_ok=True)  # the alarm changed or went meanwhile
    return None


def _store_clip(lease: Lease, alarm: Alarm) -> None:
    with lease.writing():
        unchanged = Alarm.with_withdrawn.filter(id=alarm.id, clip_key=alarm.clip_key, clip=Clip.PENDING)
        unchanged.update(
            clip=Clip.READY if alarm.clip_path.exists() else Clip.NONE, clip_clock=alarm.raised_at
        )
        purge_deleted(alarm.camera_id)
        events.publish("alarms", alarm.camera_id, id=alarm.id)


def _in_stream(alarm: Alarm) -> list[Excerpt] | None:
    """None while some of it is still to come."""
    excerpts = []
    for clock, start, end in _live_periods(alarm):
        if (stretches := recordings.stretches(alarm.camera_id, start, end)) is None:
            return None
        excerpts += [Excerpt(*stretch, clock) for stretch in stretches]
    return excerpts


def _in_footage(alarm: Alarm, footage: Footage) -> list[Excerpt]:
    parts = alarm.clip_parts or _parts(alarm, footage)
    files = Footage.with_deleted.in_bulk([part[0] for part in parts])
    return [
        Excerpt(file.path, start, end, clock, file.rate)
        for file_id, start, end, clock in parts
        if (file := files.get(file_id)) and file.path.exists()
    ]


def _parts(alarm: Alarm, footage: Footage) -> list[tuple[int, float, float, float]]:
    """A file's id, seconds in it from and to, and the seconds from the alarm to that start."""
    return [
        (file.id, first, last, first + file.offset - footage.offset - alarm.raised_s)
        for start, end in periods(alarm)
        for file, first, last in playback.parts(footage, alarm.raised_s + start, alarm.raised_s + end)
    ]


def purge_deleted(camera_id: int) -> None:
    """A deleted file's video stays until confirmed alarms have their clips, and its row while it has any."""
    deleted = Footage.with_deleted.filter(camera_id=camera_id, status=Status.DELETED)
    _drop_traces(camera_id, deleted)
    uncut = Alarm.with_withdrawn.filter(camera_id=camera_id, frozen=True, clip=Clip.PENDING)
    needed = {part[0] for parts in uncut.values_list("clip_parts", flat=True) for part in parts}
    if unneeded := list(deleted.exclude(id__in=needed)):
        disk.discard(unneeded)
        deleted.exclude(id__in=needed).filter(alarms=None).delete()


def _drop_traces(camera_id: int, deleted: QuerySet[Footage]) -> None:
    """What operators said of their tracks passes to a copy of the file, which will find them again."""
    for file in deleted:
        same = Footage.objects.filter(camera_id=camera_id, sha256=file.sha256, started_at=file.started_at)
        if copy := same.exclude(sha256="").first():
            ReviewedTrack.objects.filter(footage=file).update(footage=copy)
    ReviewedTrack.objects.filter(footage__in=deleted).delete()
    if deleted.update(picture=b""):
        backgrounds.drop_deleted(camera_id)


def recut(alarms: QuerySet[Alarm]) -> None:
    for alarm in alarms.exclude(clip=Clip.NONE):
        transaction.on_commit(partial(alarm.clip_path.unlink, missing_ok=True))
        alarms.filter(id=alarm.id).update(clip=Clip.PENDING, clip_key=uuid4())


def recut_before(footage: Footage) -> None:
    """For a file that is being deleted: the clips of alarms just before it reach into it."""
    earlier = footage.run_files().filter(offset__lt=footage.offset)
    alarms = Alarm.with_withdrawn.filter(footage__in=earlier, frozen=False)
    recut(alarms.filter(raised_s__gt=footage.offset - AROUND_ALARM - F("footage__offset")))


def drop_clips(alarms: QuerySet[Alarm]) -> None:
    """They are not cut again."""
    for alarm in alarms.exclude(clip=Clip.NONE):
        transaction.on_commit(partial(alarm.clip_path.unlink, missing_ok=True))
    for camera_id in set(alarms.values_list("camera_id", flat=True)):
        events.publish("alarms", camera_id)
    alarms.update(clip=Clip.NONE)


def discard(alarms: QuerySet[Alarm]) -> None:
    """Delete their clips and pictures."""
    Pictures.objects.filter(alarm__in=alarms).delete()
    drop_clips(alarms)
