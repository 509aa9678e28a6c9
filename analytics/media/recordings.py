"""Live cameras' video. All of it is written to disk; what nobody wants is deleted a few minutes later."""

import math
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path

from django.conf import settings
from django.db.models import Exists, F, OuterRef, Q, QuerySet, Sum
from django.utils import timezone

from analytics.jobs.leases import Lease
from analytics.models.alarms import Alarm, Clip, State
from analytics.models.recordings import Recording
from analytics.models.streams import Keep, Stream
from analytics.video.clips import Stretch
from analytics.video.recorder import MAX_SEGMENT, Period, Segment

BUFFER = timedelta(minutes=2)  # for which even unwanted video stays, since an alarm may yet need it
ON_DISK_AFTER = timedelta(seconds=1.5)  # the muxer holds back up to a second
MAX_DELAY = timedelta(seconds=20)  # of a stream's time behind the server's
AROUND_EVIDENCE = timedelta(seconds=15)
DAY = timedelta(days=1)
BATCH = 500


def store(stream: Stream, segments: Iterable[Segment], sightings: Iterable[Period]) -> None:
    """A segment comes again each time that it has grown."""
    rows = [
        Recording(
            camera_id=stream.camera_id,
            start=moment(segment.start),
            end=moment(segment.end),
            size=segment.size,
            kept=stream.keep == Keep.CONTINUOUS,
        )
        for segment in {segment.start: segment for segment in segments}.values()
    ]
    Recording.objects.bulk_create(
        rows, update_conflicts=True, unique_fields=["camera", "start"], update_fields=["end", "size"]
    )
    for start, end in sightings if stream.keep == Keep.SIGHTINGS else ():
        during(stream.camera_id, moment(start), moment(end)).filter(kept=False).update(kept=True)


def during(camera_id: int, start: datetime, end: datetime) -> QuerySet[Recording]:
    begun = (start - timedelta(seconds=MAX_SEGMENT + 1), end)
    return Recording.objects.filter(camera_id=camera_id, start__range=begun, end__gt=start).order_by("start")


def is_coming(camera_id: int, time: datetime) -> bool:
    """Whether video of this time may yet be stored."""
    waiting = Stream.objects.filter(camera_id=camera_id, paused=False, reported_at__lt=time + MAX_DELAY)
    return waiting.exists() and not during(camera_id, time + ON_DISK_AFTER, time + MAX_DELAY).exists()


def stretches(camera_id: int, start: datetime, end: datetime) -> list[Stretch] | None:
    """What there is of a period, or None if more of it may yet come."""
    if is_coming(camera_id, end):
        return None
    return [
        (row.path, (start - row.start).total_seconds(), (end - row.start).total_seconds())
        for row in during(camera_id, start, end)
        if row.path.exists()
    ]


def deletable() -> QuerySet[Recording]:
    """All but the video of confirmed alarms, and of those whose clips have yet to be cut."""
    needing = Alarm.with_withdrawn.filter(Q(state=State.CONFIRMED) | Q(clip=Clip.PENDING), footage=None)
    shown = needing.filter(
        camera=OuterRef("camera"),
        since_at__lt=OuterRef("end") + AROUND_EVIDENCE,
        raised_at__gt=OuterRef("start") - AROUND_EVIDENCE,
    )
    return Recording.objects.filter(~Exists(shown))


def unwanted() -> QuerySet[Recording]:
    """Age is by each camera's last update: after an outage, the results that want the video come late."""
    watched = Stream.objects.filter(paused=False).values("camera")
    old = Q(camera__in=watched, end__lt=F("camera__stream__reported_at") - BUFFER)
    rows = deletable().filter(old | Q(~Q(camera__in=watched), end__lt=timezone.now() - BUFFER), kept=False)
    held = [
        row_id
        for camera_id, causes in Stream.objects.values_list("camera_id", "causes")
        for start, end in causes
        for row_id in during(camera_id, moment(start), moment(end)).values_list("id", flat=True)
    ]
    return rows.exclude(id__in=held)


def expire(lease: Lease, before: datetime) -> int:
    return delete(lease, deletable().filter(start__lt=before, kept=True))


def evict(lease: Lease, wanted: float) -> int:
    """The oldest of all cameras first."""
    return delete(lease, deletable().filter(kept=True, end__lt=timezone.now() - BUFFER), wanted)


def bytes_soon_needed() -> int:
    """By the cameras, before retention has run again."""
    recent = Recording.objects.filter(start__gt=timezone.now() - 2 * BUFFER)
    return int(recent.aggregate(size=Sum("size", default=0))["size"])


def delete(lease: Lease, rows: QuerySet[Recording], enough: float = math.inf) -> int:
    """Gives the bytes that were freed. Files go before their rows, since on a full disk rows cannot."""
    freed = 0
    while freed < enough and (batch := list(rows.order_by("start")[:BATCH])):
        ids = []
        for row in batch:
            if freed < enough:
                row.path.unlink(missing_ok=True)
                freed += row.size
                ids.append(row.id)
        with lease.writing():
            Recording.objects.filter(id__in=ids).delete()
    return freed


def orphan_days() -> Iterator[Path]:
    """Folders of past days that no row refers to, with whatever a crash or a restore has left in them."""
    for path in Path(settings.MEDIA_ROOT, "recordings").glob("[0-9]*/????-??-??"):
        start = datetime.fromisoformat(path.name).replace(tzinfo=UTC)
        rows = Recording.objects.filter(camera_id=int(path.parent.name), start__range=(start, start + DAY))
        if start + 2 * DAY < timezone.now() and not rows.exists():
            yield path


def moment(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)
