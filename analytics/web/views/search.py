"""Search, counts, visits and maps: the pages that put one form's question to a camera's tracks."""

import json
from base64 import b64encode
from collections.abc import Callable
from typing import Any, TypeVar

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path
from django.utils.http import urlencode
from pydantic import ValidationError

from analytics.accounts import access
from analytics.activities import classes
from analytics.core.errors import InputError
from analytics.models.cameras import Camera
from analytics.models.trees import TrackClass
from analytics.search import counts, filters, maps, matches, tables, trips
from analytics.search.filters import Counted, Filters, Ordered
from analytics.search.query import Question
from analytics.tracks import periods
from analytics.vision.zones import ZoneKind
from analytics.web.charts import counts as charts
from analytics.web.forms.fields import cleaned

F = TypeVar("F", bound=Filters)
Context = dict[str, Any]

A_PAGE = 48
MAX_BARS = 3000
DIRECTIONS = {
    "right": "To the right",
    "left": "To the left",
    "up": "Up the picture",
    "down": "Down the picture",
    "forward": "Forward over the line",
    "backward": "Backward over the line",
}
ODDITIES = {"1": "A little unusual", "2.5": "Unusual", "6": "Very unusual"}
FINE_FILTERS = (
    "min_speed",
    "max_speed",
    "min_size",
    "max_size",
    "min_stay",
    "max_stay",
    "clutter",
    "footage",
)


def page(
    name: str, kind: type[F], answer: Callable[[HttpRequest, Camera, F], Context]
) -> Callable[..., HttpResponse]:
    """A question that cannot be answered is shown in its form, with the reason."""

    def view(request: HttpRequest, camera_id: int) -> HttpResponse:
        camera = access.camera(request, camera_id)
        asked = {name: value for name, value in request.GET.items() if value}
        if not asked.keys() & {"period", "since", "until"}:
            asked["period"] = "all" if "footage" in asked else filters.usual_period(camera)
        try:
            context, status = answer(request, camera, _parsed(kind, asked)), 200
        except InputError as error:
            context, status = {"error": str(error)}, 400
        return render(request, f"search/{name}.html", _form(camera, asked) | context, status=status)

    return view


def _parsed(kind: type[F], asked: dict[str, Any]) -> F:
    try:
        return kind.model_validate(asked)
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(f"“{first['loc'][0]}” cannot be “{first['input']}”. {first['msg']}.") from None


def _form(camera: Camera, asked: dict[str, Any]) -> Context:
    return {
        "camera": camera,
        "asked": asked,
        "query": urlencode({name: value for name, value in asked.items() if name != "page"}),
        "fine_filters": any(name in asked for name in FINE_FILTERS),
        "periods": filters.PERIODS,
        "orders": matches.ORDERS,
        "intervals": periods.NAMES,
        "places": camera.places.all(),
        "kinds": {kind: _classes(camera, kind, asked.get(kind)) for kind in ("activity", "shape")},
        "zones": [
            (zone.name, json.dumps(zone.polygon))
            for zone in camera.plain_zones()
            if zone.kind != ZoneKind.IGNORE
        ],
        "directions": DIRECTIONS,
        "oddities": {score: f"Score over {score}" for score in [asked.get("min_unusual")] if score}
        | ODDITIES,
        "recordings": _recordings(camera, asked.get("footage", "")),
    }


def _classes(camera: Camera, kind: str, chosen: str | None) -> list[tuple[TrackClass, bool]]:
    return [(row, str(row.id) == chosen) for row in classes.current([camera.id], kind)]


def _recordings(camera: Camera, chosen: str) -> list[tuple[int, str]]:
    """The latest, and the one that is asked for however old it is."""
    files = camera.footage.filter(track_count__gt=0).values_list("id", "name")
    asked_for = files.filter(id=chosen) if chosen.isdecimal() and chosen.isascii() else []
    return list(dict.fromkeys([*asked_for, *files.order_by("-id")[:200]]))


def _results(
    request: HttpRequest, camera: Camera, asked: Ordered, question: Question, visits: bool
) -> Context:
    field = forms.IntegerField(label="Page", required=False, min_value=1, max_value=10**7)
    number = cleaned(field, request.GET.get("page")) or 1
    offset = (number - 1) * A_PAGE
    results = matches.find(question, asked.ranking(camera), offset, A_PAGE, visits)
    shown = offset + len(results.matches)
    paging = {
        "first": offset + 1,
        "last": shown,
        "previous": number - 1,
        "next": shown < results.count and number + 1,
    }
    return {"results": results, "paging": paging, "question": question}


def _search(request: HttpRequest, camera: Camera, asked: Ordered) -> Context:
    # A MOTChallenge file is of one recording's frames.
    recordings = [asked.footage] if asked.footage else list(camera.footage.values_list("id", flat=True)[:2])
    mot = {"only_recording": recordings[0] if len(recordings) == 1 else None}
    return _results(request, camera, asked, asked.question(camera), visits=False) | mot


def _visits(request: HttpRequest, camera: Camera, asked: Ordered) -> Context:
    question = asked.question(camera)
    daily, hourly = counts.timeline(camera, question, "day"), counts.timeline(camera, question, "hour")
    tally = daily.tally
    drawn = {"by-day": charts.whole(daily, "Visits"), "by-hour": charts.by_hour_of_day(hourly, "Visits")}
    return (
        _results(request, camera, asked, question, visits=True)
        | {"tally": tally, "figures": drawn}
        | _stays(tally)
    )


def _counts(request: HttpRequest, camera: Camera, asked: Counted) -> Context:
    question, known, places = asked.question(camera), tables.classes(camera), list(camera.places.all())
    timeline = counts.timeline(camera, question, asked.interval, asked.by, most=MAX_BARS)
    tally, line = timeline.tally, question.is_line
    drawn = {"by-class": charts.by_class(timeline, known)}
    if line:
        drawn["by-way"] = charts.by_way(timeline)
    else:
        drawn |= {"occupancy": charts.occupancy(timeline), "stays": charts.stays(tally)}
    survey = trips.survey(question, places)
    return _stays(tally) | {
        "question": question,
        "tally": tally,
        "summary": tables.summary(tally, line),
        "interval": periods.NAMES[timeline.interval],
        "coarser": asked.interval not in (None, timeline.interval),
        "figures": drawn,
        "by_class": tables.by_class(tally, known, line),
        "by_place": tables.by_place(survey),
        "trips": survey.trips(asked.between),
    }


def _stays(tally: counts.Tally) -> Context:
    return {
        "stays": {
            "Median stay": tally.stay_at(0.5),
            "Mean stay": tally.mean_stay,
            "Nine in ten under": tally.stay_at(0.9),
        }
    }


def _maps(request: HttpRequest, camera: Camera, asked: Filters) -> Context:
    drawn = maps.draw(asked.question(camera))
    arrows = drawn.arrows()
    strongest = max((arrow["tracks"] for arrow in arrows), default=1)
    return {
        "maps": drawn,
        "presence": b64encode(maps.overlay(drawn.presence)).decode(),
        "dwell": b64encode(maps.overlay(drawn.dwell)).decode(),
        "arrows": [_arrow(arrow, strongest, camera.aspect) for arrow in arrows],
        "height": round(100 / camera.aspect, 2),
    }


def _arrow(arrow: dict[str, float], strongest: float, aspect: float) -> tuple[str, float]:
    """Its SVG transform in a picture 100 wide, and its hue. Each keeps right, to clear its opposite."""
    place = f"translate({100 * arrow['x']:.1f} {100 * arrow['y'] / aspect:.1f})"
    size = 0.4 + 0.7 * (arrow["tracks"] / strongest) ** 0.5
    hue = (arrow["degrees"] + 180) % 360
    return f"{place} rotate({arrow['degrees']}) scale({size:.2f}) translate(0 .6)", hue


urlpatterns = [
    path("cameras/<int:camera_id>/search", page("search", Ordered, _search), name="search"),
    path("cameras/<int:camera_id>/visits", page("visits", Ordered, _visits), name="visits"),
    path("cameras/<int:camera_id>/counts", page("counts", Counted, _counts), name="counts"),
    path("cameras/<int:camera_id>/maps", page("maps", Filters, _maps), name="maps"),
]
