"""The wall."""

import math
from collections import Counter

from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path
from django.utils import timezone

from analytics.accounts import access
from analytics.models.alarms import OPEN, Alarm
from analytics.models.cameras import Camera
from analytics.models.footage import BUSY
from analytics.models.tracks import Track

MAX_COLUMNS = 6
MAX_CLASSES = 4


def home(request: HttpRequest) -> HttpResponse:
    cameras = _cameras(request)
    columns = min(math.ceil(math.sqrt(len(cameras))), MAX_COLUMNS)
    return render(request, "home.html", {"cameras": cameras, "columns": max(columns, 1)})


def counts(request: HttpRequest) -> HttpResponse:
    return render(request, "wall/counts.html", {"cameras": _cameras(request)})


def _cameras(request: HttpRequest) -> list[Camera]:
    busy = Q(footage__status__in=BUSY)
    rows = access.cameras(access.require(request)).select_related("stream")
    rows = rows.annotate(files=Count("footage"), busy=Count("footage", filter=busy))
    cameras: list[Camera] = list(rows.order_by("is_demo", "name", "id"))
    today = _today(cameras)
    waiting = Alarm.objects.filter(camera__in=cameras, state__in=OPEN).order_by()
    to_review = dict(waiting.values_list("camera").annotate(Count("id")))
    for camera in cameras:
        vars(camera).update(today=today[camera.id], to_review=to_review.get(camera.id))
    return cameras


def _today(cameras: list[Camera]) -> dict[int, list[tuple[str, int]]]:
    midnight = timezone.localtime().replace(hour=0, minute=0, second=0, microsecond=0)
    tracks = Track.objects.filter(camera__in=cameras, started_at__range=(midnight, timezone.now()))
    tracks = tracks.exclude(activity__clutter=True).exclude(shape__clutter=True)
    counts: dict[int, Counter[str | None]] = {camera.id: Counter() for camera in cameras}
    for camera_id, name, count in tracks.values_list("camera", "activity__name").annotate(Count("id")):
        counts[camera_id][name] = count
    return {camera_id: _largest(by_name) for camera_id, by_name in counts.items()}


def _largest(counts: Counter[str | None]) -> list[tuple[str, int]]:
    """The busiest classes, and all the rest as one."""
    named = [(name, count) for name, count in counts.most_common() if name][:MAX_CLASSES]
    rest = counts.total() - sum(count for _, count in named)
    return [*named, ("Other" if named else "Tracks", rest)] if rest else named


urlpatterns = [path("", home, name="home"), path("wall/counts", counts, name="wall-counts")]
