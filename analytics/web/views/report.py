"""A camera's daily report, made to be printed."""

from datetime import timedelta

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path
from django.utils.http import urlencode

from analytics.accounts import access
from analytics.search import report
from analytics.search.filters import OfDay
from analytics.tracks import periods
from analytics.web.charts import counts
from analytics.web.forms.validation import parse


def report_page(request: HttpRequest, camera_id: int) -> HttpResponse:
    camera = access.camera(request, camera_id)
    day = report.of(camera, parse(OfDay, request.GET).day)
    since, until = (periods.utc(edge).isoformat() for edge in periods.whole_days(day.day))
    context = {
        "camera": camera,
        "report": day,
        "figure": counts.by_group(day.hours),
        "left_out": day.left_out,
        "query_string": urlencode({"since": since, "until": until, "interval": "hour"}),
        "alarm_query": urlencode({"start": since, "end": until}),
        "before": day.day - timedelta(days=1),
        "after": day.day + timedelta(days=1),
    }
    return render(request, "search/report.html", context)


urlpatterns = [path("cameras/<int:camera_id>/report", report_page, name="report")]
