from datetime import date
from typing import Any

from django.http import HttpRequest
from ninja import Field, Router, Schema

from analytics.accounts import access
from analytics.search import report, tables
from analytics.search.report import Report
from analytics.web.api.counts import ClassOut, CountOut, IntervalOut
from analytics.web.api.search import MatchOut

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
    classes: list[ClassOut]
    places: list[PlaceCountOut]
    alarms: list[KindOut] = Field(alias="alarm_kinds")
    unusual: list[MatchOut]

    @staticmethod
    def resolve_hours(day: Report) -> Any:
        return list(tables.by_interval(day.hours, line=False))


@router.get("/cameras/{int:camera_id}/report", response=ReportOut)
def daily_report(request: HttpRequest, camera_id: int, day: date | None = None) -> Report:
    """Without a day, the latest on which the camera saw anything."""
    return report.of(access.camera(request, camera_id), day)
