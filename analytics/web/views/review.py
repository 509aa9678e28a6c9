"""Review and Find, which run one query over all cameras, and the viewer beside their results."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any

from django.http import Http404, HttpRequest, HttpResponse, QueryDict
from django.shortcuts import render
from django.urls import path
from django.utils import timezone
from ninja import Field, Schema

from analytics.accounts import access
from analytics.activities import classes
from analytics.alarms import desk
from analytics.core.checks import Id
from analytics.core.errors import InputError
from analytics.models.alarms import Alarm, Clip, State
from analytics.models.cameras import Camera
from analytics.models.places import Place
from analytics.models.tracks import Track
from analytics.search import filters, lanes, matches, moments, omissions
from analytics.search.filters import Filters, OrderedOfSite
from analytics.search.query import Query, Range
from analytics.tracks import labels, periods
from analytics.vision.records import Colour
from analytics.web.charts import undated
from analytics.web.charts.lanes import drawing
from analytics.web.forms.validation import parse
from analytics.web.views import moments as playing

Context = dict[str, Any]

PAGE_SIZE = 64
MAX_ALARMS = 24
MAX_LATEST = 12
MAX_BESIDE = 3  # other cameras that play; each takes one of a browser's six connections
MAX_BESIDE_SECONDS, BEFORE_ALARM = 30.0, 5.0
REVIEW_PERIODS: tuple[filters.Period, ...] = ("hour", "night", "today", "recent", "week")
PERIOD_NAMES = ("period", "since", "until")


class Paged(OrderedOfSite):
    page: int = Field(1, ge=1, le=10**5)


class Chosen(Schema):
    """A track, an alarm, or a camera and a time."""

    track: Id = 0
    t: float = Field(0, ge=0, le=1e9)  # seconds into the track
    alarm: Id = 0
    camera: Id = 0
    at: float = Field(0, ge=0, le=7e9)  # Unix time
    within: float = Field(0, ge=0, le=1e8)  # a track this many seconds from it is chosen instead


def page(
    name: str, answer: Callable[[Paged, Sequence[Camera], Sequence[Camera]], Context]
) -> Callable[..., HttpResponse]:
    """A query that cannot be run is shown in its form, with the reason."""

    def view(request: HttpRequest) -> HttpResponse:
        allowed = list(access.cameras(access.require(request)))
        asked = request.GET.copy()
        if not any(map(asked.get, PERIOD_NAMES)):
            asked["period"] = (
                "recent" if name == "review" else filters.usual_period([it.id for it in allowed])
            )
        try:
            parsed = parse(Paged, asked)
            context, status = answer(parsed, parsed.cameras(allowed), allowed), 200
        except InputError as error:
            context, status = {"error": str(error)}, 400
        return render(request, f"review/{name}.html", _form(allowed, asked) | context, status=status)

    return view


def _form(allowed: Sequence[Camera], asked: QueryDict) -> Context:
    rest, chosen = asked.copy(), asked.getlist("camera")
    rest.pop("page", None)
    return {
        "asked": asked,
        "query_string": rest.urlencode(),
        "cameras": [(camera, str(camera.id) in chosen) for camera in allowed],
        "periods": filters.PERIODS,
        "review_periods": {name: filters.PERIODS[name] for name in REVIEW_PERIODS},
        "ticked": labels.chosen(asked.getlist("label"), exact=asked.get("exact") == "true"),
        "colours": [(colour, colour in asked.getlist("colour")) for colour in Colour],
    }


def _review(asked: Paged, cameras: Sequence[Camera], allowed: Sequence[Camera]) -> Context:
    query = asked.query(*cameras)
    axis = _axis(asked, query)
    query = replace(query, period=axis, undated=False) if axis else query
    context = _results(asked, query, "oldest") | {"heading": "D j M, H:00", "many": len(cameras) > 1}
    if axis is None or asked.page > 1:
        return context
    alarms = lanes.alarms(query, axis).exclude(state=State.DISMISSED)
    return context | {
        "lanes": drawing(lanes.of(cameras, query, axis), axis),
        "axis": [periods.local(edge) for edge in axis],
        "moves": _moves(axis),
        "several_days": axis[1] - axis[0] > periods.DAY,
        "alarms": list(desk.in_order(alarms)[:MAX_ALARMS]),
        "alarm_count": alarms.count(),
    }


def _axis(asked: Filters, query: Query) -> Range | None:
    """A period on the clock is shown whole. One that follows the footage is shown as far as there is any."""
    closed = not any(map(math.isinf, query.period))
    on_clock = asked.since or asked.until or asked.period in ("hour", "night", "today")
    return query.period if closed and on_clock else lanes.extent(query) or (query.period if closed else None)


def _moves(axis: Range) -> dict[str, list[str]]:
    start, end = axis
    length = end - start
    moved = {
        "earlier": (start - length, start),
        "later": (end, end + length),
        "wider": (start - length, end + length),
    }
    return {name: [periods.local(round(edge)).isoformat() for edge in edges] for name, edges in moved.items()}


def _find(asked: Paged, cameras: Sequence[Camera], allowed: Sequence[Camera]) -> Context:
    example = asked.example(allowed) if asked.like else None
    if example and not (example.descriptor and asked.appearance):
        # Paths can be compared only within one picture.
        asked.appearance, cameras = False, [example.camera]
    by_time = not example and asked.order in ("newest", "oldest")
    return _results(asked, asked.query(*cameras), asked.ranking(allowed)) | {
        "example": example,
        "by_appearance": asked.appearance,
        "heading": "l j F Y" if by_time else "",
        "many": len(allowed) > 1,
        "orders": matches.ORDERS,
        "choices": _choices(allowed, asked),
    }


def _choices(cameras: Sequence[Camera], asked: Filters) -> dict[str, list[tuple[str, str, int, bool]]]:
    """For each menu that has any choices: their camera's name, their own, their id, and which is chosen."""
    names, found = {camera.id: camera.name for camera in cameras}, {}
    kinds = {kind: classes.current(names, kind) for kind in ("activity", "shape")}
    for menu, rows in ({"place": Place.objects.filter(camera__in=names)} | kinds).items():
        if listed := rows.values_list("camera", "name", "id"):
            found[menu] = sorted(
                (names[camera], name, pk, pk == getattr(asked, menu)) for camera, name, pk in listed
            )
    return found


def _results(asked: Paged, query: Query, ranking: matches.Ranking) -> Context:
    results = matches.find(query, ranking, (asked.page - 1) * PAGE_SIZE, PAGE_SIZE)
    return {
        "results": results,
        "next_page": asked.page * PAGE_SIZE < results.count and asked.page + 1,
        "left_out": asked.page == 1 and omissions.of(query, visits=False, listed=True),
    }


def latest(request: HttpRequest, camera_id: int) -> HttpResponse:
    """The timeline and the newest tracks, on a camera's Watch tab."""
    camera = access.camera(request, camera_id)
    query = Filters.model_validate({"period": "recent"}).query(camera)
    context: Context = {"camera": camera, "results": matches.find(query, limit=MAX_LATEST)}
    context["is_today"] = query.period[1] > periods.midnight(timezone.localdate())
    period = "recent" if hasattr(camera, "stream") else "all"
    whole = replace(Filters.model_validate({"period": period}).query(camera), undated=False)
    if axis := lanes.extent(whole):
        context["lanes"] = drawing(lanes.of([camera], whole, axis), axis)
    context |= {"undated": undated.undated_lane(camera), "lane_query": f"camera={camera.id}&period={period}"}
    return render(request, "review/latest.html", context)


def viewer(request: HttpRequest) -> HttpResponse:
    chosen = parse(Chosen, request.GET)
    context = _of_alarm(request, chosen.alarm) if chosen.alarm else _of_camera(request, chosen)
    if at := context["at"]:
        others = [it for it in access.cameras(access.require(request)) if it != context["camera"]]
        context |= _beside(others, at, min(context["length"], MAX_BESIDE_SECONDS))
    return render(request, "review/viewer.html", context)


def _beside(others: Sequence[Camera], at: datetime, seconds: float) -> Context:
    start = at.timestamp()
    views = moments.views(others, (start, start + seconds))
    beside = [(view, playing.of_time(view.camera, at, seconds)) for view in views[:MAX_BESIDE]]
    return {"others": others, "beside": beside, "further": views[MAX_BESIDE:], "unix": start}


def _of_alarm(request: HttpRequest, alarm_id: int) -> Context:
    alarm = access.row(request, Alarm.with_possible.select_related("camera"), id=alarm_id)
    at, track = alarm.when(-BEFORE_ALARM), alarm.track
    own = {"alarm": alarm, "clip": alarm.clip == Clip.READY and alarm.id}
    # While its track is in view, only that is boxed, or it would be lost in a crowd.
    if at and track and track.started_at:
        into = (at - track.started_at).total_seconds()
        if into + BEFORE_ALARM < track.duration + playing.AROUND:
            return _of_track(request, track.id, into + playing.LEAD_IN) | own
    context = {"camera": alarm.camera, "track": track, "at": at, "length": 10, "t": 0}
    return context | own | (playing.of_time(alarm.camera, at, BEFORE_ALARM) if at else {})


def _of_camera(request: HttpRequest, chosen: Chosen) -> Context:
    if chosen.track:
        return _of_track(request, chosen.track, chosen.t)
    if not chosen.at:
        raise Http404
    camera = access.camera(request, chosen.camera)
    if chosen.within and (match := moments.nearest(camera, chosen.at, chosen.within)) and match.at:
        into = chosen.at - match.at.timestamp()
        return _of_track(request, match.track.id, into if chosen.within < into < match.stay else 0)
    at = periods.utc(chosen.at)
    return {"camera": camera, "at": at, "length": 10} | playing.of_time(camera, at, chosen.within)


def _of_track(request: HttpRequest, track_id: int, t: float) -> Context:
    track = access.row(request, Track.objects.select_related("camera", "footage", "activity"), id=track_id)
    context = playing.of_track(track, min(t, track.duration))
    t = context["t"]
    return context | {
        "camera": track.camera,
        "track": track,
        "match": matches.whole(track),
        "at": track.started_at and track.started_at + timedelta(seconds=t),
        "length": track.duration - t + 1,
    }


urlpatterns = [
    path("review", page("review", _review), name="review"),
    path("review/viewer", viewer, name="viewer"),
    path("find", page("find", _find), name="find"),
    path("cameras/<int:camera_id>/latest", latest, name="camera-latest"),
]
