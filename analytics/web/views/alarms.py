"""The review desk, and the parts of it that other pages show."""

from typing import Any
from urllib.parse import urlencode

from django.core.paginator import Paginator
from django.db.models import Max, Q
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.urls import path
from pydantic import ValidationError

from analytics.accounts import access
from analytics.alarms import desk, evidence, reviews
from analytics.core.errors import InputError
from analytics.media import stills
from analytics.models.alarms import KINDS, OPEN, Alarm, Pictures, State
from analytics.models.footage import Footage
from analytics.video.clips import BEFORE_CAUSE
from analytics.web.charts.alarms import figure

ALARMS_A_PAGE = 50
FEED_LENGTH = 12
STATES = {"open": "To review", **dict(State.choices), "any": "Any state"}
WHO = {"abandoned": "Who left it", "removed": "Who took it", "parked": "The vehicle"}


def page(request: HttpRequest, camera_id: int | None = None) -> HttpResponse:
    return _desk(request, _filter(request, camera=camera_id), tabbed=camera_id is not None)


def alarm_page(request: HttpRequest, alarm_id: int) -> HttpResponse:
    return _desk(request, _filter(request), chosen=_alarm(request, alarm_id))


def _desk(
    request: HttpRequest, filters: desk.Filter, tabbed: bool = False, chosen: Alarm | None = None
) -> HttpResponse:
    context = {
        "base": "cameras/base.html" if tabbed else "base.html",
        "camera": access.camera(request, filters.camera or 0) if tabbed else None,
        "cameras": access.cameras(access.require(request)),
        "kinds": KINDS,
        "states": STATES,
        "chosen": chosen,
        "longest_note": reviews.LONGEST_NOTE,
    }
    return render(request, "alarms/desk.html", context | _queue(request, filters))


def queue(request: HttpRequest) -> HttpResponse:
    return render(request, "alarms/queue.html", _queue(request, _filter(request)))


def _queue(request: HttpRequest, filters: desk.Filter) -> dict[str, Any]:
    alarms = filters.find(request)
    return {
        "filters": filters,
        # Read before the page, so that "select all" never takes in an alarm that came after it was drawn.
        "latest": alarms.aggregate(latest=Max("id"))["latest"],
        "page": Paginator(desk.in_order(alarms), ALARMS_A_PAGE).get_page(request.GET.get("page")),
        "query": urlencode(filters.model_dump(mode="json", exclude_none=True)),
    }


def _filter(request: HttpRequest, **fixed: object) -> desk.Filter:
    given = {name: value for name, value in [*request.GET.items(), *fixed.items()] if value not in ("", None)}
    try:
        return desk.Filter.model_validate({"state": "open"} | given)
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(f"The filter “{first['loc'][0]}” cannot be used: {first['msg']}.") from None


def panel(request: HttpRequest, alarm_id: int) -> HttpResponse:
    alarm = _alarm(request, alarm_id)
    evidence.ask(alarm)
    pictures = Pictures.objects.filter(alarm=alarm)
    context = {
        "alarm": alarm,
        "pictures": [name for name in ("before", "after") if pictures.exclude(**{name: b""}).exists()],
        "has_scene": alarm.camera.height > 0,
        "has_clip": bool(evidence.periods(alarm)),
        "outline": _points(stills.outline(alarm)),
        "close_up": " ".join(f"{value:.4f}" for value in stills.close_up(alarm.box)),
        "path": _points(stills.path(alarm)),
        "who": WHO.get(alarm.kind),
        "cause": max(alarm.since_s - BEFORE_CAUSE, 0),
    }
    return render(request, "alarms/panel.html", context)


def _points(line: list[list[float]]) -> str:
    return " ".join(f"{x:.4f},{y:.4f}" for x, y in line)


def chart(request: HttpRequest) -> JsonResponse:
    alarms = _filter(request, state="any").find(request)
    return JsonResponse(figure(alarms, by_camera=request.GET.get("by") == "camera"))


def feed(request: HttpRequest) -> HttpResponse:
    alarms = access.visible(
        request, Alarm.objects.filter(Q(footage=None) | Q(camera__is_demo=True), state__in=OPEN)
    )
    return render(
        request, "alarms/feed_rows.html", {"page": Paginator(desk.in_order(alarms), FEED_LENGTH).page(1)}
    )


def of_footage(request: HttpRequest, footage_id: int) -> HttpResponse:
    footage = access.row(request, Footage.objects.all(), id=footage_id)
    stays = [
        stay | {"corners": _points(stills.corners(stay["box"])), "at": max(stay["since"], 0)}
        for stay in footage.stays
    ]
    context = {
        "footage": footage,
        "page": Paginator(footage.alarms.order_by("raised_s", "id"), ALARMS_A_PAGE).page(1),
        "waiting": [stay for stay in stays if stay["wait"] is not None],
        "stopped": [stay for stay in stays if stay["wait"] is None],
    }
    return render(request, "alarms/footage_rows.html", context)


def _alarm(request: HttpRequest, alarm_id: int) -> Alarm:
    return access.row(request, Alarm.objects.all(), id=alarm_id)


urlpatterns = [
    path("alarms/", page, name="alarms"),
    path("alarms/queue", queue, name="alarm-queue"),
    path("alarms/verdicts", chart, name="alarm-verdicts"),
    path("alarms/feed", feed, name="alarm-feed"),
    path("alarms/<int:alarm_id>/", alarm_page, name="alarm"),
    path("alarms/<int:alarm_id>/panel", panel, name="alarm-panel"),
    path("cameras/<int:camera_id>/alarms/", page, name="camera-alarms"),
    path("footage/<int:footage_id>/alarms", of_footage, name="footage-alarms"),
]
