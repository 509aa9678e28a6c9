from datetime import date
from typing import Any

from django.http import HttpRequest
from ninja import Field, Query, Router, Schema

from analytics.accounts import access
from analytics.search import report, tables
from analytics.search.filters import OfDay
from analytics.search.report import Report
from analytics.web.api.counts import ClassOut, CountOut, IntervalOut
from analytics.web.api.search import LeftOut, MatchOut

router = Router(tags=["Reports"])


class PlaceCountOut(CountOut):
    id: int
    name: str


class KindOut(Schema):
    kind: str
    total: int
    confirmed: int
    dismissed: int


class ReportOut(Schema):
    day: date
    analysed_s: float
    tracks: int
    hours: list[IntervalOut]
    labels: list[ClassOut]
    classes: list[ClassOut]
    places: list[PlaceCountOut]
    alarms: list[KindOut] = Field(alias="alarm_kinds")
    unusual: list[MatchOut]
    left_out: LeftOut

    @staticmethod
    def resolve_hours(day: Report) -> Any:
        return list(tables.by_interval(day.hours))


@router.get("/cameras/{int:camera_id}/report", response=ReportOut)
def daily_report(request: HttpRequest, camera_id: int, asked: Query[OfDay]) -> Report:
    return report.of(access.camera(request, camera_id), asked.day)
