"""Search, counts, visits and maps: the pages that run one form's query over a camera's tracks."""

import json
from base64 import b64encode
from collections.abc import Callable
from typing import Any, TypeVar

from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import render
from django.urls import path
from ninja import Field

from analytics.accounts import access
from analytics.activities import classes
from analytics.core.arrays import Array
from analytics.core.errors import InputError
from analytics.models.cameras import Camera
from analytics.models.site import Site
from analytics.models.trees import TrackClass
from analytics.search import counts, filters, maps, matches, omissions, speeds, tables, trips
from analytics.search.filters import Counted, Filters, Mapped, Ordered
from analytics.search.query import Query
from analytics.tracks import labels, measures, periods
from analytics.vision.records import Colour
from analytics.vision.zones import UNTRACKED, WAYS, ZoneKind
from analytics.web.charts import counts as charts
from analytics.web.charts.speeds import histogram
from analytics.web.forms.validation import parse

F = TypeVar("F", bound=Filters)
Context = dict[str, Any]

PAGE_SIZE = 48
MAX_BARS = 3000
DIRECTIONS = {
    "right": "To the right",
    "left": "To the left",
    "up": "Up the picture",
    "down": "Down the picture",
    "forward": "Forward over the line",
    "backward": "Backward over the line",
}
ANOMALY_LEVELS = {"1": "A little unusual", "2.5": "Unusual", "6": "Very unusual"}
FINE_FILTERS = {
    *(
        f"{end}_{name}"
        for end in ("min", "max")
        for name in ("speed", "size", "stay", "speed_kmh", "speed_mph", "size_m2")
    ),
    *("min_unusual", "direction", "footage", "clutter", "ongoing"),
}


class Paged(Ordered):
    page: int = Field(1, ge=1, le=10**7)


def page(
    name: str, schema: type[F], answer: Callable[[Camera, F, Query], Context]
) -> Callable[..., HttpResponse]:
    """A query that cannot be run is shown in its form, with the reason."""

    def view(request: HttpRequest, camera_id: int) -> HttpResponse:
        camera = access.camera(request, camera_id)
        asked = _with_period(request.GET, camera)
        try:
            parsed = parse(schema, asked)
            query = parsed.query(camera)
            context, status = (
                {"query": query, "place": camera.places.filter(id=parsed.place).first()}
                | answer(camera, parsed, query),
                200,
            )
        except InputError as error:
            context, status = {"error": str(error)}, 400
        return render(request, f"search/{name}.html", _form(camera, asked) | context, status=status)

    return view


def _with_period(given: QueryDict, camera: Camera) -> QueryDict:
    asked = given.copy()
    if not any(map(asked.get, ("period", "since", "until"))):
        asked["period"] = "all" if asked.get("footage") else filters.usual_period([camera.id])
    return asked


def _form(camera: Camera, asked: QueryDict) -> Context:
    score, zones = asked.get("min_unusual"), camera.plain_zones()
    return {
        "camera": camera,
        "asked": asked,
        "unit": Site.get().unit,
        "speed_words": _words(measures.SPEED_WORDS, asked, "speed"),
        "size_words": _words(measures.SIZE_WORDS, asked, "size"),
        "query_string": _without(asked, "page"),
        "fine_filters": any(map(asked.get, FINE_FILTERS)),
        "periods": filters.PERIODS,
        "orders": matches.ORDERS,
        "intervals": periods.NAMES,
        "places": camera.places.all(),
        "ticked": labels.chosen(asked.getlist("label"), exact=asked.get("exact") == "true"),
        "colours": list(Colour),
        "kinds": {kind: _classes(camera, kind, asked.get(kind)) for kind in ("activity", "shape")},
        "zones": [(zone.name, json.dumps(zone.polygon)) for zone in zones if zone.kind not in UNTRACKED],
        "directions": DIRECTIONS,
        "ways": WAYS,
        "anomaly_levels": ({score: f"Score over {score}"} if score else {}) | ANOMALY_LEVELS,
        "recordings": _recordings(camera, asked.get("footage", "")),
        # A saved place's link must ask for just what its row counts.
        "any_place": _without(
            asked,
            "line",
            "region",
            "place",
            *(name for name in ("direction", "heading") if asked.get(name) in WAYS),
        ),
    }


def _words(words: dict[float, str], asked: QueryDict, name: str) -> dict[str, list[tuple[str, str]]]:
    """The choices for each end of a range. A number that an address gives is kept as one more."""
    edges, names, choices = [f"{edge:g}" for edge in words][1:], list(words.values()), {}
    for end, named in (("min", names[1:]), ("max", names[:-1])):
        choices[end] = list(zip(edges, named, strict=True))
        if (given := asked.get(f"{end}_{name}")) and given not in edges:
            choices[end].append((given, "As in the address"))
    return choices


def _without(asked: QueryDict, *names: str) -> str:
    rest = asked.copy()
    for name in names:
        rest.pop(name, None)
    return rest.urlencode()


def _classes(camera: Camera, kind: str, chosen: str | None) -> list[tuple[TrackClass, bool]]:
    return [(row, str(row.id) == chosen) for row in classes.current([camera.id], kind)]


def _recordings(camera: Camera, chosen: str) -> list[tuple[int, str]]:
    """The latest, and the one that is asked for however old it is."""
    files = camera.footage.filter(track_count__gt=0).values_list("id", "name")
    asked_for = files.filter(id=chosen) if chosen.isdecimal() and chosen.isascii() else []
    return list(dict.fromkeys([*asked_for, *files.order_by("-id")[:200]]))


def _results(camera: Camera, asked: Paged, query: Query, visits: bool) -> Context:
    offset = (asked.page - 1) * PAGE_SIZE
    results = matches.find(query, asked.ranking([camera]), offset, PAGE_SIZE, visits)
    shown = offset + len(results.matches)
    paging = {
        "first": offset + 1,
        "last": shown,
        "previous": asked.page - 1,
        "next": shown < results.count and asked.page + 1,
    }
    return {
        "results": results,
        "paging": paging,
        "left_out": omissions.of(query, visits=visits, listed=True),
        "is_gap": not results.count and counts.is_gap(query),
    }


def _search(camera: Camera, asked: Paged, query: Query) -> Context:
    # A MOTChallenge file is of one recording's frames.
    recordings = [asked.footage] if asked.footage else list(camera.footage.values_list("id", flat=True)[:2])
    only_recording = recordings[0] if len(recordings) == 1 else None
    return _results(camera, asked, query, visits=False) | {"only_recording": only_recording}


def _visits(camera: Camera, asked: Paged, query: Query) -> Context:
    timeline = counts.timeline(query, "day", "label", MAX_BARS)
    hourly = counts.timeline(query, "hour", "label", trim=True)
    figures = {
        "by-day": charts.by_group(timeline, "Visits"),
        "by-hour": charts.by_hour_of_day(hourly, "Visits"),
    }
    shown = {"figures": figures, "interval": timeline.interval}
    return _results(camera, asked, query, visits=True) | _totals(timeline.tally) | shown


def _counts(camera: Camera, asked: Counted, query: Query) -> Context:
    timeline = counts.timeline(query, asked.interval, asked.by, MAX_BARS)
    figures = {"by-class": charts.by_group(timeline)}
    if query.is_line:
        figures["by-way"] = charts.by_way(timeline)
    else:
        figures |= {"occupancy": charts.occupancy(timeline), "stays": charts.stays(timeline.tally)}
    survey = trips.survey(query, list(camera.places.all()))
    return _totals(timeline.tally) | {
        "left_out": omissions.of(query, visits=True),
        "interval": periods.NAMES[timeline.interval],
        "coarser": asked.interval not in (None, timeline.interval),
        "figures": figures,
        "by_place": tables.by_place(survey),
        "with_alarm": set(camera.zones.filter(kind=ZoneKind.LINE).values_list("place", flat=True)),
        "trips": survey.trips(asked.between),
    }


def _speeds(camera: Camera, asked: Filters, query: Query) -> Context:
    if not camera.ground:
        return {}
    found = speeds.measure(query)
    return {
        "summary": found.summary(),
        "groups": found.groups(),
        "unmeasured": found.unmeasured,
        "figures": {"speeds": histogram(found, Site.get().unit)},
        "left_out": omissions.of(query, visits=query.is_line),
        "is_gap": not len(found.counts) and counts.is_gap(query),
    }


def _totals(tally: counts.Tally) -> Context:
    stays = {
        "Median stay": tally.stay_at(0.5),
        "Mean stay": tally.mean_stay,
        "Nine in ten under": tally.stay_at(0.9),
    }
    return {
        "tally": tally,
        "is_gap": tally.is_gap,
        "summary": tables.summary(tally),
        "by_group": tables.by_group(tally),
        "stays": stays,
    }


def _maps(camera: Camera, asked: Mapped, query: Query) -> Context:
    whole = maps.draw(query)
    parts = maps.by_label(query) if asked.split else {}
    named = [(labels.NAMES[label], part) for label, part in parts.items()] or [("", whole)]
    return {
        "maps": whole,
        "parts": [{"name": name} | _drawn(part, camera.aspect) for name, part in named if not part.is_empty],
        "height": round(100 / camera.aspect, 2),
        "left_out": omissions.of(query, visits=False),
        "is_gap": whole.is_empty and counts.is_gap(query),
    }


def _drawn(part: maps.Maps, aspect: float) -> Context:
    arrows = part.arrows()
    strongest = max((arrow["tracks"] for arrow in arrows), default=1)
    return {
        "maps": part,
        "presence": _png(part.presence),
        "dwell": _png(part.dwell),
        "arrows": [_arrow(arrow, strongest, aspect) for arrow in arrows],
    }


def _png(grid: Array) -> str:
    return b64encode(maps.overlay(grid)).decode()


def _arrow(arrow: dict[str, float], strongest: float, aspect: float) -> tuple[str, float]:
    """Its SVG transform in a picture 100 wide, and its hue. Each keeps right, to clear its opposite."""
    place = f"translate({100 * arrow['x']:.1f} {100 * arrow['y'] / aspect:.1f})"
    size = 0.4 + 0.7 * (arrow["tracks"] / strongest) ** 0.5
    hue = (arrow["degrees"] + 180) % 360
    return f"{place} rotate({arrow['degrees']}) scale({size:.2f}) translate(0 .6)", hue


urlpatterns = [
    path("cameras/<int:camera_id>/search", page("search", Paged, _search), name="search"),
    path("cameras/<int:camera_id>/visits", page("visits", Paged, _visits), name="visits"),
    path("cameras/<int:camera_id>/counts", page("counts", Counted, _counts), name="counts"),
    path("cameras/<int:camera_id>/speeds", page("speeds", Filters, _speeds), name="speeds"),
    path("cameras/<int:camera_id>/maps", page("maps", Mapped, _maps), name="maps"),
]
