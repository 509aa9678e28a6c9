"""Playing what was found: one track's moment, or all of a recording's active stretches."""

from datetime import datetime, timedelta
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path
from ninja import Schema

from analytics.accounts import access
from analytics.analysis.files import sequence
from analytics.core.checks import Id
from analytics.media import playback
from analytics.models.alarms import Clip
from analytics.models.cameras import Camera
from analytics.models.footage import Footage
from analytics.models.tracks import Track
from analytics.search import digest, matches
from analytics.web.forms.fields import second_asked_for
from analytics.web.forms.validation import parse

LEAD_IN = 1.5  # seconds


class Moment(Schema):
    onward: Id | None = None


def track_page(request: HttpRequest, track_id: int) -> HttpResponse:
    track = access.row(
        request, Track.objects.select_related("camera", "footage", "activity", "shape"), id=track_id
    )
    context = {"camera": track.camera, "track": track, "match": matches.whole(track)}
    return render(request, "search/track.html", context | of_track(track, second_asked_for(request)))


def of_track(track: Track, t: float) -> dict[str, Any]:
    """What `search/playback.html` needs to play a track from just before `t` seconds into it."""
    t = max(t - LEAD_IN, 0)
    footage, seconds = _recorded(track, t)
    alarms = list(track.camera.alarms.filter(run=track.run, track_number=track.number))
    clip = next((alarm.id for alarm in alarms if alarm.clip == Clip.READY), None)
    return {"t": t, "footage": footage, "seconds": seconds, "alarms": alarms, "clip": clip}


def of_time(camera: Camera, at: datetime) -> dict[str, Any]:
    rows = camera.coverage.filter(start__lte=at + timedelta(seconds=LEAD_IN), end__gt=at).exclude(
        footage=None
    )
    footage = next((row.footage for row in rows[:1]), None)
    if not (footage and footage.started_at and footage.path.exists()):
        return {}
    return {"footage": footage, "seconds": max((at - footage.started_at).total_seconds(), 0)}


def _recorded(track: Track, t: float) -> tuple[Footage | None, float]:
    """The file that holds a moment of a track, which may not be its own, and the seconds into it."""
    if track.footage is None:
        return None, 0
    parts = playback.parts(track.footage, track.start_s + t, track.start_s + max(t, track.duration) + 1)
    return next(((file, first) for file, first, _ in parts if file.path.exists()), (None, 0))


def moment(request: HttpRequest, footage_id: int) -> HttpResponse:
    """`onward` is a track: if it goes on past the end of this file, so does the playing."""
    footage = _footage(request, footage_id)
    context = {"footage": footage, "seconds": second_asked_for(request), "ready": playback.is_ready(footage)}
    onward = parse(Moment, request.GET).onward
    if onward and playback.tracks_in(footage, footage.duration, footage.duration).filter(id=onward).exists():
        context |= {"onward": onward, "following": playback.locate(footage, footage.duration, sequence.SEAM)}
    return render(request, "search/player.html", context)


def digest_page(request: HttpRequest, footage_id: int) -> HttpResponse:
    footage = _footage(request, footage_id)
    state = digest.state(footage)
    stretches = [(start, end, end - start, footage.when(start)) for start, end in state["stretches"]]
    context = {"camera": footage.camera, "footage": footage, "digest": state, "stretches": stretches}
    context["why_empty"] = digest.why_empty(footage)
    return render(request, "search/digest.html", context)


def digest_video(request: HttpRequest, footage_id: int) -> HttpResponse:
    footage = _footage(request, footage_id)
    if request.method == "POST":
        digest.request(footage)
    return render(request, "search/digest_video.html", {"footage": footage, "digest": digest.state(footage)})


def _footage(request: HttpRequest, footage_id: int) -> Footage:
    return access.row(request, Footage.objects.select_related("camera"), id=footage_id)


urlpatterns = [
    path("tracks/<int:track_id>/", track_page, name="track"),
    path("footage/<int:footage_id>/moment", moment, name="moment"),
    path("footage/<int:footage_id>/digest", digest_page, name="digest"),
    path("footage/<int:footage_id>/digest/video", digest_video, name="digest-video"),
]
