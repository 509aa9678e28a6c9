"""The site plan, and a journey across it."""

from base64 import b64encode
from typing import Any

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path

from analytics.accounts import access
from analytics.core.errors import InputError
from analytics.models.cameras import Camera
from analytics.models.tracks import Track
from analytics.plan import extent, hours, journeys, overview, suggestions, views
from analytics.plan.journeys import Journey
from analytics.search import filters, maps
from analytics.web.api.plan import OfPlan, visible_cameras
from analytics.web.forms.fields import second_asked_for
from analytics.web.forms.validation import parse
from analytics.web.views import moments

PAGE_SIZE = 24


def site_plan(request: HttpRequest) -> HttpResponse:
    context: dict[str, Any] = {"periods": filters.PERIODS}
    try:
        context, status = context | _overview(request, parse(OfPlan, request.GET)), 200
    except InputError as error:
        context["error"], status = str(error), 400
    return render(request, "ground/plan.html", context, status=status)


def _overview(request: HttpRequest, asked: OfPlan) -> dict[str, Any]:
    cameras, is_demo = asked.cameras(request)
    ids, plan = [camera.id for camera in cameras], extent.describe(cameras, is_demo)
    asked.period = asked.period or filters.usual_period(ids)
    period = asked.range(ids)
    drawn = overview.maps(cameras, period, plan["bounds"])
    own = [camera for camera in visible_cameras(request) if camera.is_demo == is_demo]
    page = Paginator(journeys.find(own, period), PAGE_SIZE).get_page(request.GET.get("page"))
    names = {camera.id: camera.name for camera in own}
    layers = {
        "heat": f"data:image/png;base64,{b64encode(maps.overlay(drawn.presence)).decode()}",
        "arrows": drawn.arrows(),
        "alarms": overview.alarms(cameras, period),
        "extent": hours.extent(cameras, period),
        "live": not request.GET and any(hasattr(camera, "stream") for camera in cameras),
        "demo": is_demo,
    }
    return {
        "period": asked.period,
        "plan": plan | layers,
        "objects": drawn.tracks,
        "page": page,
        "journeys": [(journey, [names[camera_id] for camera_id in journey.camera_ids]) for journey in page],
        "unplaced": [camera for camera in own if camera not in cameras or camera.calibration.stale],
    }


def journey_page(request: HttpRequest, track_id: int) -> HttpResponse:
    track = access.row(request, Track.objects.select_related("camera"), id=track_id)
    cameras = visible_cameras(request)
    journey = journeys.of_track(track, cameras)
    rows = access.visible(request, Track.objects.select_related("camera").defer("packed_points"))
    tracks = rows.in_bulk(journey.track_ids)
    placed = [it for it in cameras if views.on_plan(it) and it.is_demo == track.camera.is_demo]
    parts = [{"id": n, "start": it.start, "end": it.end} for n, it in journey.parts.items() if n in tracks]
    context = {
        "track": track,
        "journey": journey,
        "parts": [tracks[n] for n in journey.track_ids if n in tracks],
        "suggested": {side: suggestions.suggest(journey, cameras, side) for side in suggestions.SIDES},
        "confirmed": journeys.confirmed(journey.track_ids),
        "rejected": rows.filter(id__in=journeys.rejected(journey.track_ids)),
        "drawn": {
            "parts": parts,
            "paths": _paths(journey, placed),
            "plan": extent.describe(placed, track.camera.is_demo),
        },
    }
    return render(request, "ground/journey.html", context)


def _paths(journey: Journey, cameras: list[Camera]) -> dict[int, Any]:
    return {
        track_id: path
        for view in views.read(cameras, views.query(cameras, journey.period))
        for track_id, path in zip(view.ids.tolist(), overview.ground_paths(view), strict=True)
        if path and track_id in journey.parts
    }


def journey_part(request: HttpRequest, track_id: int) -> HttpResponse:
    track = access.row(request, Track.objects.select_related("camera", "footage"), id=track_id)
    playing = moments.of_track(track, second_asked_for(request) + moments.LEAD_IN)
    return render(request, "ground/journey_part.html", {"camera": track.camera, "track": track} | playing)


urlpatterns = [
    path("plan/", site_plan, name="plan"),
    path("tracks/<int:track_id>/journey", journey_page, name="journey"),
    path("tracks/<int:track_id>/journey/part", journey_part, name="journey-part"),
]
