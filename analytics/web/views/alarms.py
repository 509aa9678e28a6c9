"""The review desk, and the parts of it that other pages show."""

from typing import Any
from urllib.parse import urlencode

from django.core.paginator import Paginator
from django.db.models import Max
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.urls import path

from analytics.accounts import access
from analytics.alarms import desk, evidence, reviews
from analytics.media import playback, privacy, stills
from analytics.models.alarms import KINDS, OPEN, Alarm, Pictures, Review, State
from analytics.models.footage import Footage
from analytics.video.clips import BEFORE_CAUSE
from analytics.web.charts.alarms import figure
from analytics.web.forms.validation import parse

ALARMS_A_PAGE = 50
FEED_LENGTH = POSSIBLE_SHOWN = 12
STATES = {"open": "To review", **dict(State.choices), "any": "Any state"}
WHO = {"abandoned": "Who left it", "removed": "Who took it", "parked": "The vehicle"}


def page(request: HttpRequest, camera_id: int | None = None, alarm_id: int | None = None) -> HttpResponse:
    chosen = _alarm(request, alarm_id) if alarm_id is not None else None
    fixed: dict[str, object] = {} if camera_id is None else {"camera": camera_id}
    if chosen and chosen.possible and not request.GET:
        fixed["possible"] = True
    return _desk(request, _filter(request, **fixed), camera_id is not None, chosen)


def _desk(request: HttpRequest, filters: desk.Filter, tabbed: bool, chosen: Alarm | None) -> HttpResponse:
    context = {
        "base": "cameras/base.html" if tabbed else "base.html",
        "camera": access.camera(request, filters.camera or 0) if tabbed else None,
        "cameras": access.cameras(access.require(request)),
        "kinds": KINDS,
        "states": STATES,
        "chosen": chosen,
        "max_note_length": reviews.MAX_NOTE_LENGTH,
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
        "seen": Review.objects.aggregate(latest=Max("id", default=0))["latest"],
        "others": filters.model_copy(update={"possible": not filters.possible}).find(request).count(),
        "page": Paginator(desk.in_order(alarms), ALARMS_A_PAGE).get_page(request.GET.get("page")),
        "query": urlencode(filters.model_dump(mode="json", exclude_none=True)),
    }


def _filter(request: HttpRequest, **fixed: object) -> desk.Filter:
    usual = {} if request.GET.get("state") else {"state": "open"}
    return parse(desk.Filter, request.GET, **usual | fixed)


def panel(request: HttpRequest, alarm_id: int) -> HttpResponse:
    # Read first, so that the state on show is never older than the review that counts as seen.
    history = list(Review.objects.filter(alarm_id=alarm_id))
    alarm = _alarm(request, alarm_id)
    evidence.ask(alarm)
    pictures = Pictures.objects.filter(alarm=alarm)
    context = {
        "alarm": alarm,
        "pictures": [name for name in ("before", "after") if pictures.exclude(**{name: b""}).exists()],
        "is_private": bool(privacy.hidden(alarm.camera_id)),
        "has_scene": stills.has_scene(alarm),
        "reviews": history,
        "seen": history[-1].id if history else 0,
        "alone": alarm.moments["alone"] + alarm.waited if "alone" in alarm.moments else None,
        "has_clip": bool(evidence.periods(alarm)),
        "outline": _points(stills.outline(alarm)),
        "close_up": _close_up(alarm),
        "path": _points(stills.path(alarm)),
        "who": WHO.get(alarm.kind),
        "cause": _cause(alarm),
    }
    return render(request, "alarms/panel.html", context)


def _cause(alarm: Alarm) -> tuple[Footage, float] | None:
    if not alarm.footage:
        return None
    return playback.locate(alarm.footage, alarm.since_s - BEFORE_CAUSE, within=alarm.waited + BEFORE_CAUSE)


def _close_up(alarm: Alarm) -> str:
    return " ".join(f"{value:.4f}" for value in stills.close_up(alarm.box))


def _points(line: list[list[float]]) -> str:
    return " ".join(f"{x:.4f},{y:.4f}" for x, y in line)


def chart(request: HttpRequest) -> JsonResponse:
    alarms = _filter(request, state="any").find(request)
    return JsonResponse(figure(alarms, by_camera=request.GET.get("by") == "camera"))


def of_footage(request: HttpRequest, footage_id: int) -> HttpResponse:
    footage = access.row(request, Footage.objects.all(), id=footage_id)
    doubtful = Alarm.with_possible.filter(footage=footage, possible=True, state__in=OPEN)
    possible = Paginator(doubtful.order_by("raised_s", "id"), POSSIBLE_SHOWN).page(1)
    stays = [
        stay | {"corners": _points(stills.corners(stay["box"])), "at": max(stay["since"], 0)}
        for stay in footage.stays
    ]
    context = {
        "footage": footage,
        "page": Paginator(footage.alarms.order_by("raised_s", "id"), ALARMS_A_PAGE).page(1),
        "possible": possible,
        "possible_shown": [(it, _close_up(it), _points(stills.outline(it))) for it in possible],
        "sides": ("before", "after"),
        "waiting": [stay for stay in stays if stay["wait"] is not None],
        "stopped": [stay for stay in stays if stay["wait"] is None],
    }
    return render(request, "alarms/footage_rows.html", context)


def _alarm(request: HttpRequest, alarm_id: int) -> Alarm:
    return access.row(request, Alarm.with_possible.all(), id=alarm_id)


urlpatterns = [
    path("alarms/", page, name="alarms"),
    path("alarms/queue", queue, name="alarm-queue"),
    path("alarms/verdicts", chart, name="alarm-verdicts"),
    path("alarms/<int:alarm_id>/", page, name="alarm"),
    path("alarms/<int:alarm_id>/panel", panel, name="alarm-panel"),
    path("cameras/<int:camera_id>/alarms/", page, name="camera-alarms"),
    path("cameras/<int:camera_id>/alarms/<int:alarm_id>/", page, name="camera-alarm"),
    path("footage/<int:footage_id>/alarms", of_footage, name="footage-alarms"),
]
