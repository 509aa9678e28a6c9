"""A period on one camera or many: how much passed, what raised alarms, and what was most unusual."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime

import numpy as np
from django.db.models import Count, Prefetch, Q, QuerySet
from django.utils import timezone

from analytics.core.errors import InputError
from analytics.models.alarms import KINDS, Alarm, State
from analytics.models.cameras import Camera
from analytics.models.places import Place
from analytics.search import counts, lanes, matches, omissions, tables, trips
from analytics.search.filters import Reported
from analytics.search.query import Query, Range
from analytics.search.tables import Row
from analytics.tracks import periods

MAX_ALARMS = 50
MAX_UNUSUAL = 8
MAX_DAYS_BY_HOUR, MAX_DAYS = 8, 3660


@dataclass(frozen=True)
class Report:
    period: Range
    timeline: counts.Timeline  # split by activity for one camera, and by label for several
    cameras: list[Row]
    lanes: list[lanes.Lane]
    labels: list[Row]
    classes: list[Row]
    places: list[Row]
    alarm_kinds: list[Row]
    alarms: list[Alarm]  # the first MAX_ALARMS
    unusual: list[matches.Match]
    left_out: omissions.Omissions

    @property
    def since(self) -> datetime:
        return periods.local(self.period[0])

    @property
    def until(self) -> datetime:
        return periods.local(self.period[1])

    @property
    def day(self) -> date:
        return self.since.date()

    @property
    def is_one_day(self) -> bool:
        return self.period == periods.whole_days(self.day)

    @property
    def tracks(self) -> int:
        return self.timeline.tally.total()

    @property
    def analysed_s(self) -> float:
        """By any of the cameras."""
        return float(self.timeline.seen.sum())

    @property
    def busiest(self) -> datetime | None:
        edges = self.timeline.edges
        return periods.local(edges[np.nanargmax(self.timeline.counts())]) if self.tracks else None

    @property
    def alarm_count(self) -> int:
        return sum(row["total"] for row in self.alarm_kinds)


def of(cameras: Sequence[Camera], asked: Reported) -> Report:
    query, one = _closed(asked.filters().query(*cameras)), len(cameras) == 1
    days = (query.period[1] - query.period[0]) / periods.DAY
    if days > MAX_DAYS:
        raise InputError("A report covers ten years at most.")
    by_hour = days <= MAX_DAYS_BY_HOUR
    timeline = counts.timeline(query, "hour" if by_hour else "day", "activity" if one else "label")
    alarms, rows = lanes.alarms(query, query.period), lanes.of(cameras, query, query.period)
    first_alarms = alarms.prefetch_related(Prefetch("camera", Camera.objects.only("name"))).order_by(
        "raised_at"
    )
    unusual = matches.find(query, "unusual", limit=MAX_UNUSUAL).matches
    return Report(
        query.period,
        timeline,
        _by_camera(rows, alarms),
        rows,
        tables.by_group(counts.tally(query, "label")),
        tables.by_group(timeline.tally) if one else [],
        _by_place(cameras, query),
        _by_kind(alarms),
        list(first_alarms[:MAX_ALARMS]),
        [match for match in unusual if (match.track.unusual or 0) > 0],
        omissions.of(query, visits=False),
    )


def _closed(query: Query) -> Query:
    """An open end stops at the first or last footage; with none, the period is a day long."""
    start, end = query.period
    if math.isinf(start) or math.isinf(end):
        known = [edge for edge in (start, end - periods.DAY) if math.isfinite(edge)]
        day = known[0] if known else periods.midnight(timezone.localdate())
        first, last = lanes.extent(query) or (day, day + periods.DAY)
        start, end = first if math.isinf(start) else start, last if math.isinf(end) else end
    return replace(query, period=(start, end), undated=False)


def _by_camera(rows: Sequence[lanes.Lane], alarms: QuerySet[Alarm]) -> list[Row]:
    raised = dict(alarms.order_by().values_list("camera").annotate(Count("id")))
    return [
        {"id": it.camera.id, "name": it.camera.name, "analysed_s": round(it.analysed_s, 1)}
        | {"tracks": it.tracks if it.tracks or it.analysed_s else None, "alarms": raised.get(it.camera.id, 0)}
        for it in rows
    ]


def _by_place(cameras: Sequence[Camera], query: Query) -> list[Row]:
    places, rows = list(Place.objects.filter(camera__in=cameras)), []
    for camera in cameras:
        if own := [place for place in places if place.camera_id == camera.id]:
            survey = trips.survey(replace(query, cameras=(camera.id,), aspect=camera.aspect), own)
            rows += [row | {"camera_id": camera.id, "camera": camera.name} for row in tables.by_place(survey)]
    return rows


def _by_kind(alarms: QuerySet[Alarm]) -> list[Row]:
    verdicts = {
        state.value: Count("id", filter=Q(state=state)) for state in (State.CONFIRMED, State.DISMISSED)
    }
    rows = alarms.values("kind").annotate(total=Count("id"), **verdicts).order_by("-total", "kind")
    return [{**row, "name": KINDS[row["kind"]]} for row in rows]
