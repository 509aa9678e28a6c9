"""Cameras side by side on one time axis: when each had footage, saw something, and raised alarms."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

import numpy as np
from django.db.models import Max, Min, QuerySet
from django.utils import timezone

from analytics.core.arrays import Array
from analytics.models.alarms import KINDS, URGENT, Alarm, State
from analytics.models.cameras import Camera, Coverage
from analytics.search import filters, scan
from analytics.search.query import Query, Range, counted, firsts, overlapping, times
from analytics.search.scan import Partial
from analytics.tracks import coverage, periods
from analytics.tracks.batches import Batch

SLOTS = 240
MIN_SECONDS = 10.0


@dataclass(frozen=True)
class Mark:
    """The alarms of one slot, under the first urgent one."""

    alarm_id: int
    kind: str
    at: datetime
    count: int

    def __str__(self) -> str:
        more = f", and {self.count - 1} more" if self.count > 1 else ""
        return f"{KINDS[self.kind]} at {timezone.localtime(self.at):%H:%M:%S}{more}"

    @property
    def urgent(self) -> bool:
        return self.kind in URGENT


@dataclass(frozen=True)
class Lane:
    camera: Camera
    tracks: int
    activity: Array  # the tracks in view in each slot
    seen: Array  # the seconds of each slot that were analysed
    marks: list[Mark]
    last_footage: datetime | None

    @property
    def analysed_s(self) -> float:
        return float(self.seen.sum())


def extent(query: Query) -> Range | None:
    """The part of the query's period from its first footage to its last."""
    found = _coverage(query.cameras, query.period).aggregate(start=Min("start"), end=Max("end"))
    if found["start"] is None:
        return None
    start = max(query.period[0], math.floor(found["start"].timestamp()))
    return start, min(query.period[1], max(math.ceil(found["end"].timestamp()), start + MIN_SECONDS))


def of(cameras: Sequence[Camera], query: Query, axis: Range) -> list[Lane]:
    """`cameras` are the query's, and `axis` is its period or a part of that."""
    tracks, activity = np.zeros(len(cameras), int), np.zeros((len(cameras), SLOTS), int)
    for more_tracks, more_activity in scan.partials(query, _activity, axis):
        tracks += more_tracks
        activity += more_activity
    spans = defaultdict(list)
    for camera_id, start, end in _coverage(query.cameras, axis).values_list("camera", "start", "end"):
        spans[camera_id].append((start, end))
    edges, marks = np.linspace(*axis, SLOTS + 1), _marks(query, axis)
    ends = filters.last_footage(query.cameras)
    return [
        Lane(
            it,
            int(total),
            levels,
            periods.seen(coverage.merge(spans[it.id]), edges),
            marks[it.id],
            ends.get(it.id),
        )
        for it, total, levels in zip(cameras, tracks, activity, strict=True)
    ]


def alarms(query: Query, axis: Range) -> QuerySet[Alarm]:
    start, end = map(periods.utc, axis)
    return Alarm.objects.filter(camera__in=query.cameras, raised_at__gte=start, raised_at__lt=end)


def _coverage(cameras: Sequence[int], period: Range) -> QuerySet[Coverage]:
    bounds = zip(("end__gt", "start__lt"), period, strict=True)
    finite = {name: periods.utc(edge) for name, edge in bounds if math.isfinite(edge)}
    return Coverage.objects.filter(camera__in=cameras, **finite)


def _marks(query: Query, axis: Range) -> dict[int, list[Mark]]:
    rows = alarms(query, axis).exclude(state=State.DISMISSED).order_by("raised_at")
    slots = defaultdict(list)
    for camera_id, alarm_id, kind, at in rows.values_list("camera", "id", "kind", "raised_at"):
        assert at
        slots[camera_id, (at.timestamp() - axis[0]) * SLOTS // (axis[1] - axis[0])].append(
            (alarm_id, kind, at)
        )
    marks = defaultdict(list)
    for (camera_id, _), found in slots.items():
        marks[camera_id].append(Mark(*max(found, key=lambda it: it[1] in URGENT), len(found)))
    return marks


def _activity(batch: Batch, query: Query, axis: Range) -> Partial:
    found, cameras = overlapping(batch, query), len(query.cameras)
    found = found.compress(~np.isnan(times(batch, found)))
    order = np.argsort(query.cameras)
    lane = order[np.searchsorted(query.cameras, batch.cameras, sorter=order)]
    tracks = np.bincount(lane[firsts(found.compress(counted(batch, query, found)))["row"]], minlength=cameras)
    starts = times(batch, found)
    slots = (np.array([starts, starts + found["stay"]]) - axis[0]) * (SLOTS / (axis[1] - axis[0]))
    first, last = slots.clip(0, SLOTS - 1).astype(int) + lane[found["row"]] * (SLOTS + 1)
    size = cameras * (SLOTS + 1)
    changes = np.bincount(first, minlength=size) - np.bincount(last + 1, minlength=size)
    return tracks, changes.reshape(cameras, SLOTS + 1).cumsum(axis=1, dtype=np.int32)[:, :SLOTS]
