"""A period's report on one camera or all, made to be printed."""

from collections.abc import Sequence
from datetime import timedelta

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path
from django.utils.http import urlencode

from analytics.accounts import access
from analytics.core.errors import InputError
from analytics.models.cameras import Camera
from analytics.search import filters, report
from analytics.search.filters import CameraChoice, Reported
from analytics.web.charts import counts, lanes
from analytics.web.forms.validation import parse

QUICK_PERIODS: tuple[filters.Period, ...] = ("night", "today", "day", "week")


def camera_report(request: HttpRequest, camera_id: int) -> HttpResponse:
    camera = access.camera(request, camera_id)
    return _page(request, [camera], {"base": "cameras/base.html", "camera": camera})


def site_report(request: HttpRequest) -> HttpResponse:
    cameras = parse(CameraChoice, request.GET).cameras(list(access.cameras(access.require(request))))
    return _page(request, cameras, {"base": "base.html", "chosen": request.GET.getlist("camera")})


def _page(request: HttpRequest, cameras: Sequence[Camera], context: dict[str, object]) -> HttpResponse:
    context |= {"periods": {name: filters.PERIODS[name] for name in QUICK_PERIODS}, "asked": request.GET}
    try:
        made = report.of(cameras, parse(Reported, request.GET))
    except InputError as error:
        return render(request, "search/report.html", context | {"error": str(error)}, status=400)
    since, until, own = made.since, made.until, {"camera": request.GET.getlist("camera")}
    # By whole days on the site's clock, so that the night before a night is a night.
    step = timedelta(days=-((since - until) // timedelta(days=1)))
    context |= {
        "report": made,
        "only": cameras[0] if len(cameras) == 1 else None,
        "figure": counts.by_group(made.timeline),
        "lanes": lanes.drawing(made.lanes, made.period),
        "left_out": made.left_out,
        "query_string": urlencode(own | _period(made) | {"interval": made.timeline.interval}, doseq=True),
        "alarm_query": urlencode({"start": since.isoformat(), "end": until.isoformat()}),
        "before": urlencode(own | _period(made, -step), doseq=True),
        "after": urlencode(own | _period(made, step), doseq=True),
    }
    return render(request, "search/report.html", context)


def _period(made: report.Report, shift: timedelta = timedelta()) -> dict[str, str]:
    since, until = (edge + shift if shift else edge for edge in (made.since, made.until))
    return {"since": since.isoformat(), "until": until.isoformat()}


urlpatterns = [
    path("cameras/<int:camera_id>/report", camera_report, name="report"),
    path("review/report", site_report, name="site-report"),
]
