"""The wall."""

import math
from collections import Counter

from django.core.paginator import Paginator
from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path
from django.utils import timezone

from analytics.accounts import access
from analytics.alarms import desk
from analytics.models.alarms import OPEN, Alarm
from analytics.models.cameras import Camera
from analytics.models.demo import DEMO_LAST, OF_DEMO
from analytics.models.footage import BUSY
from analytics.models.imports import Stage
from analytics.search import counts, groups
from analytics.search.filters import Filters
from analytics.web import next_steps

MAX_COLUMNS = 6
MAX_CLASSES = 4
FEED_LENGTH = 12


def home(request: HttpRequest) -> HttpResponse:
    cameras = _cameras(request)
    columns = min(math.ceil(math.sqrt(len(cameras))), MAX_COLUMNS)
    steps = next_steps.remaining() if access.require(request).is_admin else []
    imports = access.require(request).imports.exclude(stage=Stage.STARTED)
    return render(
        request,
        "home.html",
        {"cameras": cameras, "columns": max(columns, 1), "steps": steps, "imports": imports},
    )


def tile_counts(request: HttpRequest) -> HttpResponse:
    return render(request, "wall/counts.html", {"cameras": _cameras(request)})


def feed(request: HttpRequest) -> HttpResponse:
    """The newest first, so that no backlog of urgent alarms keeps a new one out of sight."""
    live = Alarm.objects.filter(Q(footage=None) | OF_DEMO, state__in=OPEN)
    rows = desk.in_order(access.visible(request, live)).order_by(DEMO_LAST, "-id")
    return render(request, "alarms/feed_rows.html", {"page": Paginator(rows, FEED_LENGTH).page(1)})


def _cameras(request: HttpRequest) -> list[Camera]:
    busy = Q(footage__status__in=BUSY)
    rows = access.cameras(access.require(request)).select_related("stream")
    rows = rows.annotate(files=Count("footage"), busy=Count("footage", filter=busy))
    cameras: list[Camera] = list(rows.order_by(*Camera._meta.ordering or ()))
    waiting = Alarm.objects.filter(camera__in=cameras, state__in=OPEN).order_by()
    to_review = dict(waiting.values_list("camera").annotate(Count("id")))
    today = _today(cameras)
    for camera in cameras:
        vars(camera).update(today=_largest(today[camera.id]), to_review=to_review.get(camera.id))
    return cameras


def _today(cameras: list[Camera]) -> dict[int, Counter[str | None]]:
    """Each camera's tracks by the name of their class, through the same query as its Counts."""
    midnight = timezone.localtime().replace(hour=0, minute=0, second=0, microsecond=0)
    query = Filters.model_validate({"since": midnight, "until": timezone.now()}).query(*cameras)
    names = {code: group.name for code, group in groups.of(query.cameras, "activity").items() if code}
    today = {camera.id: Counter[str | None]() for camera in cameras}
    for camera_id, totals in counts.by_camera(query).items():
        for code, total in totals.items():
            today[camera_id][names.get(code)] += total
    return today


def _largest(by_name: Counter[str | None]) -> list[tuple[str, int]]:
    """The busiest classes, and all the rest as one."""
    named = [(name, count) for name, count in by_name.most_common() if name][:MAX_CLASSES]
    rest = by_name.total() - sum(count for _, count in named)
    return [*named, ("Other" if named else "Tracks", rest)] if rest else named


urlpatterns = [
    path("", home, name="home"),
    path("wall/counts", tile_counts, name="wall-counts"),
    path("alarms/feed", feed, name="alarm-feed"),
]
