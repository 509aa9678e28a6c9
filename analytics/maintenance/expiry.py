"""What may be deleted, and deleting it. Confirmed alarms keep all of their evidence."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db.models import Exists, F, OuterRef, Q, QuerySet

from analytics.alarms import alarms, evidence
from analytics.analysis.files import footage
from analytics.jobs.leases import Lease
from analytics.maintenance.usage import Usage, size
from analytics.models.alarms import Alarm, Clip, State
from analytics.models.cameras import Camera
from analytics.models.demo import OF_DEMO
from analytics.models.footage import BUSY, Footage
from analytics.models.index import IndexPage, StopLink
from analytics.models.tracks import Track
from analytics.tracks import archive, writer
from analytics.video.clips import BEFORE_CAUSE

BATCH = 500  # rows in a transaction, few enough that cameras do not wait to write


def _confirmed() -> QuerySet[Alarm]:
    return Alarm.with_withdrawn.filter(state=State.CONFIRMED)


def live_alarms() -> QuerySet[Alarm]:
    """One that is still going on stays, since the camera would raise it again when it clears."""
    return Alarm.with_withdrawn.filter(footage=None, lasted__isnull=False).exclude(state=State.CONFIRMED)


def live_clips() -> QuerySet[Alarm]:
    return live_alarms().filter(clip=Clip.READY)


def live_tracks() -> QuerySet[Track]:
    return _unconfirmed(Track.objects.filter(footage=None))


def _unconfirmed(rows: QuerySet[Track]) -> QuerySet[Track]:
    """A track that came to rest takes with it the one that later set off from there."""
    own = _confirmed().filter(run=OuterRef("run"), track_number=OuterRef("number"))
    departures = _confirmed().filter(
        run=OuterRef("departure__run"), track_number=OuterRef("departure__number")
    )
    return rows.filter(
        ~Exists(own), ~Exists(StopLink.objects.filter(Exists(departures), arrival=OuterRef("id")))
    )


def uploads() -> QuerySet[Footage]:
    """An alarm's cause may lie in an earlier file of its run."""
    cause = F("footage__offset") + F("raised_s") - F("waited") - BEFORE_CAUSE
    reaches_back = Q(
        footage__run=OuterRef("run"),
        footage__offset__gte=OuterRef("offset"),
        cause__lt=OuterRef("offset") + OuterRef("duration"),
    )
    shown = _confirmed().alias(cause=cause).filter(Q(footage=OuterRef("id")) | reaches_back)
    idle = Footage.objects.exclude(status__in=BUSY)
    return idle.filter(~Exists(shown), ~OF_DEMO)


@dataclass
class Sweeper:
    """Each method deletes what is from before a moment, and says how many bytes that was."""

    lease: Lease
    usage: Usage

    def tracks(self, before: datetime) -> int:
        old = live_tracks().filter(started_at__lt=before)
        cameras = Camera.objects.filter(Exists(old.filter(camera=OuterRef("id")))).values_list(
            "id", flat=True
        )
        return sum(self._expire(old.filter(camera_id=camera_id)) for camera_id in cameras)

    def alarms(self, before: datetime) -> int:
        freed = self.clips(before)
        for ids in self._batches(live_alarms().filter(raised_at__lt=before)):
            with self.lease.writing():
                alarms.delete(_still(live_alarms(), ids))
            freed += len(ids) * self.usage.alarm_bytes
        return freed

    def clips(self, before: datetime) -> int:
        freed = 0
        for ids in self._batches(live_clips().filter(raised_at__lt=before)):
            with self.lease.writing():
                batch = _still(live_clips(), ids)
                freed += sum(size(alarm.clip_path) for alarm in batch)
                evidence.drop_clips(batch)
        return freed

    def uploads(self, before: datetime) -> int:
        return sum(map(self._upload, uploads().filter(uploaded_at__lt=before).order_by("uploaded_at")))

    def paths(self, before: datetime) -> int:
        old = IndexPage.objects.filter(number__lt=0, first__lt=before.timestamp())
        freed = 0
        for page_id in old.values_list("id", flat=True):
            with self.lease.writing():
                freed += archive.forget(page_id, before)
        return freed

    def _upload(self, file: Footage) -> int:
        paths = [
            file.path,
            file.copy_path,
            file.digest_path,
            *(alarm.clip_path for alarm in file.alarms.all()),
        ]
        still_wanted = uploads().filter(id=file.id)
        freed = sum(map(size, paths)) + self._expire(
            _unconfirmed(file.tracks.filter(footage__in=still_wanted))
        )
        with self.lease.writing():
            list(file.alarms.select_for_update().only("footage_id"))  # so that nobody confirms one meanwhile
            if not still_wanted.exists():
                return 0
            file.coverage.update(footage=None)  # its counts stay, and so does the time that they are of
            footage.expire(file)
        return freed

    def _expire(self, rows: QuerySet[Track]) -> int:
        freed = 0
        for ids in self._batches(rows):
            with self.lease.writing():
                writer.expire(Track.objects.filter(id__in=ids))
            freed += len(ids) * self.usage.track_bytes
        return freed

    def _batches(self, rows: QuerySet[Any]) -> Iterator[list[int]]:
        """The caller makes each batch leave `rows`."""
        self.lease.beat()
        while ids := list(rows.order_by().values_list("id", flat=True)[:BATCH]):
            yield ids
            self.lease.beat()


def _still(rows: QuerySet[Alarm], ids: list[int]) -> QuerySet[Alarm]:
    """Those of the ids that are still among the rows, locked so that nobody confirms one meanwhile."""
    locked = rows.filter(id__in=ids).select_for_update().values_list("id", flat=True)
    return Alarm.with_withdrawn.filter(id__in=list(locked))
