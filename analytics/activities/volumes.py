"""A camera's counts by class and hour, and the `unusual_volume` alarms that follow from them."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

import numpy as np
from django.db.models import Max, Min, Q
from django.utils import timezone

from analytics.activities import anomalies, classes
from analytics.alarms import alarms
from analytics.core.arrays import Array
from analytics.jobs.leases import Lease, job
from analytics.learning.volumes import History, describe_count, slot_of
from analytics.models.cameras import Camera
from analytics.models.site import Site
from analytics.models.trees import Learning, TrackClass
from analytics.tracks import coverage, index, periods
from analytics.vision.records import Kind

MEMORY = timedelta(weeks=8)
HOUR = timedelta(hours=1)
SETTLING = timedelta(minutes=1)  # for the hour's last tracks to be stored


@dataclass(frozen=True)
class Hours:
    edges: Array  # Unix time
    history: History


def counts(camera: Camera, rows: Sequence[TrackClass], edges: Array) -> Array:
    """(intervals, classes), by when each track began. Clutter of the other kind is left out."""
    table, columns = np.zeros((len(edges) - 1, len(rows))), np.array([row.id for row in rows])
    kind, other = ("shape", "activity") if rows[0].kind == "shape" else ("activity", "shape")
    clutter = list(camera.classes.filter(kind=other, clutter=True).values_list("id", flat=True))
    for batch in index.batches(index.pages([camera.id], (edges[0], edges[-1])), corners=False):
        start = batch.summaries["start"]
        wanted = (start >= edges[0]) & (start < edges[-1]) & ~np.isin(batch.summaries[other], clutter)
        tracks, column = np.nonzero(batch.summaries[kind][wanted, None] == columns)
        np.add.at(table, (np.searchsorted(edges, start[wanted][tracks], "right") - 1, column), 1)
    return table


def watched(camera: Camera, edges: Array) -> Array:
    """The share of each interval that was analysed."""
    spans = coverage.spans(camera, periods.utc(edges[0]), periods.utc(edges[-1]))
    return np.asarray(periods.seen(spans, edges) / np.diff(edges))


def hours(camera: Camera, rows: Sequence[TrackClass], end: datetime) -> Hours:
    """The weeks up to `end`."""
    with timezone.override(Site.get().zone):
        edges = periods.edges((end - MEMORY).timestamp(), end.timestamp(), "hour")
        local = [periods.local(edge) for edge in edges[:-1]]
    slots, days = np.array([(slot_of(each), each.toordinal()) for each in local]).T
    return Hours(edges, History(counts(camera, rows, edges), watched(camera, edges), slots, days))


def extent(camera: Camera) -> tuple[datetime, datetime] | None:
    found = camera.coverage.aggregate(start=Min("start"), end=Max("end"))
    return (found["start"], found["end"]) if found["start"] else None


def tail(alarms_a_day: float, class_count: int) -> float:
    """The chance that each class may have of passing each end of its band in each hour."""
    return min(anomalies.COUNTS * alarms_a_day / (24 * max(class_count, 1) * 2), 0.05)


def recheck_from(camera: Camera, moment: datetime) -> None:
    """Footage of hours that are already past has come in."""
    Learning.objects.filter(camera=camera, volumes_from__gt=moment).update(volumes_from=moment)


def keep_up(camera: Camera) -> None:
    learning, seen = Learning.objects.filter(camera=camera, tree__isnull=False).first(), extent(camera)
    if learning and seen:
        start = learning.volumes_from or seen[0]
        if start < seen[1] and start + HOUR + SETTLING < timezone.now():
            check.request(camera.id)


@job("check_volumes", queue="control")
def check(lease: Lease) -> None:
    """Check the hours that have ended since the last time, and note when each class is normally absent."""
    learning = Learning.objects.filter(camera_id=lease.subject, unclassified_below=None).first()
    rows = list(classes.current([lease.subject], "activity").filter(clutter=False))
    if not (learning and rows and (seen := extent(learning.camera))):
        return
    start = _next_watched(learning.camera, learning.volumes_from or seen[0])
    # Old footage is compared with the weeks on both sides of it.
    found = hours(learning.camera, rows, min(seen[1], start + MEMORY / 2))
    ends = found.edges[1:]
    due = np.flatnonzero((ends > start.timestamp()) & (ends <= (timezone.now() - SETTLING).timestamp()))
    empty = found.history.normally_empty(anomalies.EMPTY_HOURS * learning.alarms_a_day)
    slots = {row.id: np.flatnonzero(column).tolist() for row, column in zip(rows, empty.T, strict=True)}
    with lease.writing():
        for hour in due.tolist() if learning.alarms_a_day and not learning.stale else []:
            _check_hour(learning, rows, found, hour)
        unchanged = Learning.objects.filter(camera_id=lease.subject, volumes_from=learning.volumes_from)
        unchanged.update(empty_slots=slots, volumes_from=periods.utc(ends[due[-1]]) if due.size else start)


def _next_watched(camera: Camera, moment: datetime) -> datetime:
    """A recorder whose clock was reset leaves a gap of decades, which would take hours to walk through."""
    first = camera.coverage.filter(end__gt=moment).aggregate(start=Min("start"))["start"]
    return max(moment, first or moment)


def _check_hour(learning: Learning, rows: list[TrackClass], found: Hours, hour: int) -> None:
    history = found.history
    if not (expected := history.expected(hour)):
        return
    low, high = expected.band(tail(learning.alarms_a_day, len(rows)))
    for column in np.flatnonzero((history.counts[hour] < low) | (history.counts[hour] > high)).tolist():
        row, count, usual = rows[column], int(history.counts[hour, column]), expected.mean[column]
        rate, since = count / history.watched[hour], periods.utc(found.edges[hour])
        examples = learning.camera.normal_examples.filter(activity=row, slot=history.slot[hour])
        as_far = Q(count__gte=rate / 1.25) if count > usual else Q(count__lte=rate * 1.25)
        same_side = Q(count__gt=usual) if count > usual else Q(count__lt=usual)
        if not examples.filter(as_far & same_side).exists():
            key, reason = f"{row.id}:{since.isoformat()}", f"“{row.name}”: {describe_count(count, usual)}"
            period = key, since, since + HOUR
            alarms.raise_for_period(
                learning.camera, Kind.UNUSUAL_VOLUME, *period, reason, activity=row.id, rate=rate
            )
