from datetime import date
from typing import Any

from django.http import HttpRequest, HttpResponse, JsonResponse
from ninja import Field, Router, Schema

from analytics import access, downloads, evidence
from analytics.api.counts import ClassOut, CountOut, IntervalOut
from analytics.api.search import MatchOut
from analytics.downloads import Download
from analytics.models.alarms import Alarm, Clip
from analytics.questions import bundle, report, tables
from analytics.questions.report import Report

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


@router.get("/alarms/{int:alarm_id}/bundle.zip", url_name="alarm-bundle")
def incident_bundle(request: HttpRequest, alarm_id: int) -> Download | HttpResponse:
    """The clip, pictures, history and checksums. Answers 202 while the clip is being cut."""
    alarm = access.row(request, Alarm.objects.all(), id=alarm_id)
    if alarm.clip == Clip.PENDING:
        evidence.ask(alarm)
        waiting = {"Retry-After": "2", "Refresh": "2"}
        return JsonResponse({"detail": "The clip is being cut; the bundle follows."}, status=202, headers=waiting)
    data = bundle.zipped(alarm, by=str(request.user))
    return Download([data], "application/zip", f"incident {alarm.id} {alarm}", "zip")
