"""A camera's daily report, made to be printed."""

from datetime import timedelta

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path
from django.utils.http import urlencode

from analytics.accounts import access
from analytics.search import report, tables
from analytics.tracks import periods
from analytics.web.charts import counts
from analytics.web.forms.fields import cleaned


def report_page(request: HttpRequest, camera_id: int) -> HttpResponse:
    camera = access.camera(request, camera_id)
    day = report.of(camera, cleaned(forms.DateField(label="Day", required=False), request.GET.get("day")))
    since, until = (periods.utc(edge).isoformat() for edge in periods.whole_days(day.day))
    context = {
        "camera": camera,
        "report": day,
        "figure": counts.by_class(day.hours, tables.classes(camera)),
        "query": urlencode({"since": since, "until": until, "interval": "hour"}),
        "alarm_query": urlencode({"start": since, "end": until}),
        "before": day.day - timedelta(days=1),
        "after": day.day + timedelta(days=1),
    }
    return render(request, "search/report.html", context)


urlpatterns = [path("cameras/<int:camera_id>/report", report_page, name="report")]
