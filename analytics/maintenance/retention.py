"""Retention: by age, then by the disk budget, then by the floor of free space."""

import shutil
import time
from collections.abc import Callable
from dataclasses import asdict
from datetime import datetime, timedelta
from functools import partial
from typing import Any

from django.conf import settings
from django.contrib.sessions.backends.db import SessionStore
from django.db.models import OuterRef, QuerySet, Subquery
from django.utils import timezone

from analytics.jobs import events
from analytics.jobs.leases import Lease, job
from analytics.maintenance import expiry, orphans, usage
from analytics.media import cuts, exports, recordings
from analytics.models.cameras import Camera
from analytics.models.maintenance import Retention, Worker
from analytics.models.notifications import Delivery, Outcome

HEADROOM = 500 * 10**6  # bytes above the floor at which room is made, so that intake need not pause
MIN_AGE = timedelta(days=1)  # nothing this young is deleted for room
HISTORY = timedelta(days=30)  # of notifications

# Rows that may be deleted, the column with their time, and a function that deletes those before a time.
Expirable = tuple[QuerySet[Any], str, Callable[[datetime], int]]


@job("apply_retention", queue="control")
def tidy(lease: Lease) -> float:
    began, policy = time.monotonic(), Retention.get()
    _forget_old_rows()
    orphans.sweep(lease.beat)
    cuts.expire()
    exports.expire()
    recordings.delete(lease, recordings.unwanted())
    sweeper = expiry.Sweeper(lease, usage.measure(lease.beat))
    for delete in (_by_age, _by_budget, _by_floor):
        if delete(policy, sweeper):
            sweeper.usage = usage.measure(lease.beat)
    over = _beyond_budget(policy, sweeper.usage) > 0
    Retention.objects.update(usage=asdict(sweeper.usage), over_budget=over, tidied_at=timezone.now())
    events.publish("system")
    return min(max(60, 50 * (time.monotonic() - began)), 3600)  # a large site is tidied less often


def _forget_old_rows() -> None:
    SessionStore.clear_expired()
    Delivery.objects.filter(created_at__lt=timezone.now() - HISTORY).exclude(status=Outcome.WAITING).delete()
    Worker.objects.filter(seen_at__lt=timezone.now() - timedelta(minutes=10)).delete()


def _by_age(policy: Retention, sweeper: expiry.Sweeper) -> int:
    limits: list[tuple[int | None, Callable[[datetime], int]]] = [
        (policy.alarms_days, sweeper.alarms),
        (policy.tracks_days, sweeper.tracks),
        (policy.uploads_days, sweeper.uploads),
        (policy.paths_days, sweeper.paths),
        (policy.recordings_days, partial(recordings.expire, sweeper.lease)),
    ]
    return sum(delete(timezone.now() - timedelta(days=days)) for days, delete in limits if days)


def _by_budget(policy: Retention, sweeper: expiry.Sweeper) -> int:
    alarms: Expirable = expiry.live_alarms(), "raised_at", sweeper.alarms
    tracks: Expirable = expiry.live_tracks(), "started_at", sweeper.tracks
    excess = _beyond_budget(policy, sweeper.usage)
    freed = recordings.evict(sweeper.lease, excess)
    return freed + _make_room(excess - freed, [alarms, tracks, *_uploads(policy, sweeper)])


def _by_floor(policy: Retention, sweeper: expiry.Sweeper) -> int:
    """Only files: deleted rows give no space back to the disk."""
    lacking = settings.MIN_FREE_BYTES + HEADROOM - shutil.disk_usage(settings.MEDIA_ROOT).free
    freed = recordings.evict(sweeper.lease, lacking + recordings.bytes_soon_needed())
    return freed + _make_room(
        lacking - freed, [(expiry.live_clips(), "raised_at", sweeper.clips), *_uploads(policy, sweeper)]
    )


def _uploads(policy: Retention, sweeper: expiry.Sweeper) -> list[Expirable]:
    return [(expiry.uploads(), "uploaded_at", sweeper.uploads)] if policy.uploads_for_room else []


def _beyond_budget(policy: Retention, used: usage.Usage) -> float:
    """Uploads that must stay do not count, or one large one would get all live results deleted."""
    counted = used.live_alarms + used.live_tracks + used.recordings + used.uploads * policy.uploads_for_room
    return counted - policy.budget_gb * 10**9 if policy.budget_gb else 0


def _make_room(wanted: float, groups: list[Expirable]) -> int:
    """Delete the oldest of all the groups of rows. Uploads are large, so they go one at a time."""
    freed, now = 0, timezone.now()
    while freed < wanted:
        firsts = [(_oldest(rows, column), column, delete) for rows, column, delete in groups]
        oldest, column, delete = min(firsts, key=lambda first: first[0] or now)
        if not oldest or oldest >= now - MIN_AGE:
            break
        step = timedelta(microseconds=1) if column == "uploaded_at" else (now - oldest) / 100
        freed += delete(min(oldest + step, now - MIN_AGE))
    return freed


def _oldest(rows: QuerySet[Any], column: str) -> datetime | None:
    """Camera by camera, which is how the rows are indexed."""
    own = rows.filter(camera=OuterRef("id"), **{f"{column}__isnull": False}).order_by(column)
    firsts = Camera.objects.annotate(first=Subquery(own.values(column)[:1])).values_list("first", flat=True)
    return min(filter(None, firsts), default=None)
