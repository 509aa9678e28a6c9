"""What `static/js/player.js` asks for: the piece of video that holds a time, its file, and tracks to draw."""

import math
from typing import Annotated, Any
from urllib.parse import urlencode

from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404
from django.urls import path, reverse
from ninja import Field, Schema

from analytics.accounts import access
from analytics.core.checks import Id
from analytics.core.errors import InputError
from analytics.media import cuts, playback, privacy
from analytics.media.timeline import MIN_PART, Part, Timeline
from analytics.web import responses
from analytics.web.forms.validation import parse

PIECE = 10.0  # seconds that are encoded at a time, where a file cannot be played as it is
MAX_PIECE = 2 * PIECE
TRACK_WINDOW = 60  # seconds of tracks that the player asks for at a time

Time = Annotated[float, Field(ge=-1e9, le=7e9)]


class Position(Schema):
    footage: Id | None = None
    at: Time = 0
    until: Time = 7e9


class Cut(Schema):
    footage: Id | None = None
    recording: Id | None = None
    first: float = Field(0, ge=0, le=1e9)
    last: float = Field(0, ge=0, le=1e9)


def timeline_of(request: HttpRequest, camera_id: int, footage_id: int | None) -> Timeline:
    camera = access.camera(request, camera_id)
    return Timeline(camera, get_object_or_404(camera.footage, id=footage_id) if footage_id else None)


def piece(request: HttpRequest, camera_id: int) -> JsonResponse:
    """The first from `at` on. With none, `waiting` says whether to ask again, and `error` why not."""
    asked = parse(Position, request.GET)
    timeline, error = timeline_of(request, camera_id, asked.footage), ""
    for part in timeline.parts(asked.at, asked.until):
        if not part.footage or playback.is_ready(part.footage):
            return JsonResponse(_described(part))
        if not (error := part.footage.copy_error):
            return JsonResponse({"waiting": True})
    waiting = asked.at + MIN_PART < asked.until and timeline.is_recording(asked.at)
    return JsonResponse({"waiting": waiting, "error": error})


def _described(part: Part) -> dict[str, Any]:
    """`zero` is the time at which its video begins. `start` and `end` are of the part to play."""
    source = part.source
    if part.footage and not privacy.hidden(source.camera_id):
        src, first, last = reverse("footage-video", args=[source.id]), 0.0, source.duration
    else:
        first, last = _around(part.first + MIN_PART, source.duration)
        query = urlencode(
            {"footage" if part.footage else "recording": source.id, "first": first, "last": last}
        )
        src = f"{reverse('player-video', args=[source.camera_id])}?{query}"
    return {"src": src, "zero": part.zero + first, "start": part.start, "end": part.zero + last}


def _around(second: float, duration: float) -> tuple[float, float]:
    """Pieces lie on a grid, so that each is made once. The last takes what is left over."""
    first = min(math.floor(second / PIECE), max(math.floor(duration / PIECE) - 1, 0)) * PIECE
    return first, duration if duration - first < MAX_PIECE else first + PIECE


def video(request: HttpRequest, camera_id: int) -> HttpResponse:
    camera, asked = access.camera(request, camera_id), parse(Cut, request.GET)
    source = camera.footage.filter(id=asked.footage or 0).first() or get_object_or_404(
        camera.recordings, id=asked.recording or 0
    )
    if not source.path.exists():
        raise Http404
    if not 0 < asked.last - asked.first <= MAX_PIECE:
        raise InputError(f"A piece of video is at most {MAX_PIECE:g} s long.")
    return responses.send(cuts.piece(source, asked.first, asked.last), "video/mp4")


def boxes(request: HttpRequest, camera_id: int) -> JsonResponse:
    asked = parse(Position, request.GET)
    tracks = timeline_of(request, camera_id, asked.footage).tracks(asked.at, asked.at + TRACK_WINDOW)
    return JsonResponse({"tracks": [playback.drawn(track, begins) for track, begins in tracks]})


urlpatterns = [
    path("cameras/<int:camera_id>/piece", piece, name="player-piece"),
    path("cameras/<int:camera_id>/piece.mp4", video, name="player-video"),
    path("cameras/<int:camera_id>/boxes", boxes, name="player-boxes"),
]
