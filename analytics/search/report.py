"""One camera's day: how much passed, what raised alarms, and what was most unusual."""

from dataclasses import dataclass
from datetime import date, datetime

import numpy as np
from django.db.models import Count, Q, QuerySet
from django.utils import timezone

from analytics.models.alarms import KINDS, Alarm, State
from analytics.models.cameras import Camera
from analytics.search import counts, filters, matches, omissions, tables, trips
from analytics.search.tables import Row
from analytics.tracks import periods

MAX_ALARMS = 50
MAX_UNUSUAL = 6


@dataclass(frozen=True)
class Report:
    day: date
    hours: counts.Timeline
    labels: list[Row]
    classes: list[Row]
    places: list[Row]
    alarm_kinds: list[Row]
    alarms: list[Alarm]  # the first MAX_ALARMS
    unusual: list[matches.Match]
    left_out: omissions.Omissions

    @property
    def tracks(self) -> int:
        return self.hours.tally.total()

    @property
    def analysed_s(self) -> float:
        return float(self.hours.seen.sum())

    @property
    def busiest(self) -> datetime | None:
        return periods.local(self.hours.edges[np.nanargmax(self.hours.counts())]) if self.tracks else None

    @property
    def alarm_count(self) -> int:
        return sum(row["total"] for row in self.alarm_kinds)


def of(camera: Camera, day: date | None) -> Report:
    """Without a day, the latest on which the camera saw anything."""
    day = day or timezone.localdate(filters.latest(camera))
    since, until = map(periods.utc, periods.whole_days(day))
    query = filters.Filters.model_validate({"since": since, "until": until}).query(camera)
    hours = counts.timeline(query, "hour")
    alarms = camera.alarms.filter(raised_at__gte=since, raised_at__lt=until)
    unusual = matches.find(query, "unusual", limit=MAX_UNUSUAL).matches
    return Report(
        day,
        hours,
        tables.by_group(counts.tally(query, "label")),
        tables.by_group(hours.tally),
        tables.by_place(trips.survey(query, list(camera.places.all()))),
        _by_kind(alarms),
        list(alarms.order_by("raised_at")[:MAX_ALARMS]),
        [match for match in unusual if (match.track.unusual or 0) > 0],
        omissions.of(query, visits=False),
    )


def _by_kind(alarms: QuerySet[Alarm]) -> list[Row]:
    verdicts = {
        state.value: Count("id", filter=Q(state=state)) for state in (State.CONFIRMED, State.DISMISSED)
    }
    rows = alarms.values("kind").annotate(total=Count("id"), **verdicts).order_by("-total", "kind")
    return [{**row, "name": KINDS[row["kind"]]} for row in rows]
