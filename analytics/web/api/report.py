from datetime import date, datetime
from typing import Any

from django.http import HttpRequest
from ninja import Field, Query, Router, Schema

from analytics.accounts import access
from analytics.search import report, tables
from analytics.search.filters import CameraChoice, Reported
from analytics.search.report import Report
from analytics.web.api.counts import ClassOut, CountOut, IntervalOut
from analytics.web.api.search import LeftOut, MatchOut

router = Router(tags=["Reports"])


class PlaceCountOut(CountOut):
    id: int
    camera_id: int
    name: str


class CameraCountOut(Schema):
    id: int
    name: str
    analysed_s: float
    tracks: int | None = Field(description="Null if nothing was analysed")
    alarms: int


class KindOut(Schema):
    kind: str
    total: int
    confirmed: int
    dismissed: int


class ReportOut(Schema):
    day: date = Field(description="On which the period begins")
    since: datetime
    until: datetime
    analysed_s: float
    tracks: int
    hours: list[IntervalOut] = Field(description="Days, for a period of over eight")
    cameras: list[CameraCountOut]
    labels: list[ClassOut]
    classes: list[ClassOut] = Field(description="Only for one camera")
    places: list[PlaceCountOut]
    alarms: list[KindOut] = Field(alias="alarm_kinds")
    unusual: list[MatchOut]
    left_out: LeftOut

    @staticmethod
    def resolve_hours(made: Report) -> Any:
        return list(tables.by_interval(made.timeline))


@router.get("/cameras/{int:camera_id}/report", response=ReportOut)
def camera_report(request: HttpRequest, camera_id: int, asked: Query[Reported]) -> Report:
    return report.of([access.camera(request, camera_id)], asked)


@router.get("/report", response=ReportOut)
def site_report(request: HttpRequest, asked: Query[Reported], which: Query[CameraChoice]) -> Report:
    return report.of(which.cameras(list(access.cameras(access.require(request)))), asked)
