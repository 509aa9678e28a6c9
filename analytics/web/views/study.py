"""A traffic study: its report, its arms, and the tracks of one of its cells."""

from collections import Counter, defaultdict
from typing import Any
from urllib.parse import urlencode

import numpy as np
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path

from analytics.accounts import access
from analytics.core.checks import Id
from analytics.core.errors import InputError
from analytics.models.accounts import Role
from analytics.models.cameras import Camera
from analytics.search import filters, omissions, study
from analytics.search.counts import UNDATED
from analytics.search.filters import Filters
from analytics.search.movements import UNSEEN
from analytics.search.study import Study
from analytics.tracks import periods
from analytics.tracks.periods import QUARTER
from analytics.vision.records import Label
from analytics.web.api.study import of_camera
from analytics.web.charts import movements
from analytics.web.forms.validation import parse

Context = dict[str, Any]

QUARTERS_A_PAGE, TRACKS_A_PAGE = 96, 60


class Cell(Filters):
    origin: Id | None = None  # an arm's id, or 0 for unseen
    destination: Id | None = None


def report(request: HttpRequest, camera_id: int) -> HttpResponse:
    camera = access.camera(request, camera_id)
    context: Context = {
        "camera": camera,
        "periods": filters.PERIODS,
        "labels": list(Label),
        "lines": _lines(camera),
    }
    try:
        asked = parse(Filters, request.GET, exact=True)
        context["period"] = asked.period = asked.period or "day"
        if sum(line["is_arm"] for line in context["lines"]) >= 2:
            context |= _report(request, of_camera(camera, asked), asked)
    except InputError as error:
        context["error"] = str(error)
    return render(request, "ground/study.html", context, status=400 if "error" in context else 200)


def _report(request: HttpRequest, found: Study, asked: Filters) -> Context:
    table, peak = found.table(), found.peak
    pairs = [(origin, destination) for origin, destination in np.argwhere(table[:-1, :-1]).tolist()]
    page = Paginator(list(found.analysed), QUARTERS_A_PAGE).get_page(request.GET.get("page"))
    by_label = {label: found.table(found.labels == code) for code, label in found.labels_found().items()}
    in_peak = found.table(found.in_hour(peak.slot)) if peak else None
    span = (
        [periods.utc(slot * QUARTER) for slot in (min(found.analysed), max(found.analysed) + 1)]
        if found.analysed
        else []
    )
    return {
        "study": found,
        "query_string": urlencode(asked.model_dump(mode="json", exclude_defaults=True), doseq=True),
        "span": span,
        "analysed": sum(found.analysed.values()),
        "assigned": table[:-1, :-1].sum(),
        "unassigned": table.sum() - table[:-1, :-1].sum(),
        "undated": found.counts[found.slots == UNDATED].sum()
        + omissions.of(found.query, visits=False).undated,
        "peak_times": peak and list(map(periods.utc, peak.period)),
        "diagram": movements.diagram(found, table),
        "label_names": list(by_label),
        "movements": [
            _movement(found, pair)
            | {"total": table[pair], "peak": None if in_peak is None else in_peak[pair]}
            | {"labels": [(label, counts[pair]) for label, counts in by_label.items()]}
            for pair in sorted(map(tuple, np.argwhere(table).tolist()), key=lambda it: len(found.arms) in it)
        ],
        "columns": [_movement(found, pair) for pair in pairs],
        "page": page,
        "quarters": _quarters(found, list(page), pairs),
    }


def _movement(found: Study, pair: tuple[int, ...]) -> Context:
    origin, destination = ([*found.arms, None][number] for number in pair)
    cell = {"origin": origin.id if origin else 0, "destination": destination.id if destination else 0}
    return {"origin": origin, "destination": destination, "cell": urlencode(cell)}


def _quarters(found: Study, slots: list[int], pairs: list[tuple[int, int]]) -> list[Context]:
    cells: dict[int, Counter[tuple[int, int] | None]] = defaultdict(Counter)
    shown, (since, until) = np.isin(found.slots, slots), found.query.period
    columns = (it[shown].tolist() for it in (found.slots, found.origins, found.destinations, found.counts))
    for slot, origin, destination, count in zip(*columns, strict=True):
        cells[slot][None if UNSEEN in (origin, destination) else (origin, destination)] += count
    return [
        {
            "start": periods.utc(slot * QUARTER),
            "since": periods.utc(max(slot * QUARTER, since)).isoformat(),
            "until": periods.utc(min((slot + 1) * QUARTER, until)).isoformat(),
            "partial": found.analysed[slot] if found.analysed[slot] < QUARTER - 5 else None,
            "in_peak": found.peak and 0 <= slot - found.peak.slot < 4,
            "cells": [(_movement(found, pair)["cell"], cells[slot][pair]) for pair in pairs],
            "total": cells[slot].total() - cells[slot][None],
            "unassigned": cells[slot][None],
        }
        for slot in slots
    ]


def _lines(camera: Camera) -> list[Context]:
    lines = camera.places.values("id", "name", "points", "is_arm", "forward_name", "backward_name")
    return [dict(line) for line in lines if len(line["points"]) == 2]


def arms(request: HttpRequest, camera_id: int) -> HttpResponse:
    camera = access.camera(request, camera_id, Role.OPERATOR)
    return render(request, "ground/arms.html", {"camera": camera, "lines": _lines(camera)})


def cell(request: HttpRequest, camera_id: int) -> HttpResponse:
    camera, asked = access.camera(request, camera_id), parse(Cell, request.GET)
    found = study.arms_of(camera)
    numbers = {None: None, 0: UNSEEN} | {arm.id: number for number, arm in enumerate(found)}
    if not {asked.origin, asked.destination} <= set(numbers):
        raise InputError("That line is no longer an arm of the junction.")
    ids = study.track_ids(asked.query(camera), found, numbers[asked.origin], numbers[asked.destination])
    page = Paginator(ids.tolist(), TRACKS_A_PAGE).get_page(request.GET.get("page"))
    names = {arm.id: arm.name for arm in found}
    context = {
        "camera": camera,
        "page": page,
        "tracks": camera.tracks.filter(id__in=list(page))
        .only("camera", "label", "started_at")
        .order_by("id"),
        "labels": list(Label),
        "ends": [names.get(end, "not seen") for end in (asked.origin, asked.destination) if end is not None],
    }
    return render(request, "ground/study_cell.html", context)


urlpatterns = [
    path("cameras/<int:camera_id>/study", report, name="study"),
    path("cameras/<int:camera_id>/study/arms", arms, name="study-arms"),
    path("cameras/<int:camera_id>/study/tracks", cell, name="study-cell"),
]
