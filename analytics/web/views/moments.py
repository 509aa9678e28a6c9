"""Playing what was found: one track's moment, or all of a recording's active stretches."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path
from django_htmx.http import trigger_client_event
from ninja import Field, Schema

from analytics.accounts import access
from analytics.media.timeline import Timeline
from analytics.models.alarms import Clip
from analytics.models.cameras import Camera
from analytics.models.footage import Footage
from analytics.models.tracks import Track
from analytics.search import digest, matches
from analytics.tracks import periods
from analytics.web.charts import undated
from analytics.web.forms.fields import second_asked_for
from analytics.web.forms.validation import parse

LEAD_IN, AROUND = 1.5, 3.0  # seconds of a track
BEFORE_MOMENT, AFTER_MOMENT = 60.0, 540.0


class Click(Schema):
    at: float = Field(0, ge=0, le=7e9)  # Unix time
    within: float = Field(0, ge=0, le=1e8)  # the seconds by which it may have missed
    elapsed: bool = False  # `at` is in the lane of undated files instead


@dataclass(frozen=True)
class Playing:
    """For `player.html`. Its times are on the axis of a `Timeline` of its camera and footage."""

    camera: Camera
    footage: Footage | None
    at: float
    since: float
    until: float
    track: Track | None = None  # the only one to draw


def track_page(request: HttpRequest, track_id: int) -> HttpResponse:
    track = access.row(
        request, Track.objects.select_related("camera", "footage", "activity", "shape"), id=track_id
    )
    context = {"camera": track.camera, "track": track, "match": matches.whole(track)}
    return render(request, "search/track.html", context | of_track(track, second_asked_for(request)))


def of_track(track: Track, t: float) -> dict[str, Any]:
    """What `search/playback.html` needs to play a track from just before `t` seconds into it."""
    t = max(t - LEAD_IN, 0)
    start = track.started_at.timestamp() if track.started_at and not track.footage else track.start_s
    end = start + max(t, track.duration)
    playing = Playing(track.camera, track.footage, start + t, start - AROUND, end + AROUND, track)
    alarms = list(track.camera.alarms.filter(run=track.run, track_number=track.number))
    clip = next((alarm.id for alarm in alarms if alarm.clip == Clip.READY), None)
    return {"t": t, "alarms": alarms, "clip": clip} | _if_kept(playing, end)


def of_time(camera: Camera, at: datetime, within: float) -> dict[str, Any]:
    """Empty unless there is video `within` some seconds."""
    start = at.timestamp()
    playing = Playing(camera, None, start, start - BEFORE_MOMENT, start + within + AFTER_MOMENT)
    return _if_kept(playing, start + within)


def _if_kept(playing: Playing, by: float) -> dict[str, Any]:
    source = next(Timeline(playing.camera, playing.footage).parts(playing.at, by + 1), None)
    return {"playing": playing, "source": source} if source else {}


def camera_player(request: HttpRequest, camera_id: int) -> HttpResponse:
    """For a click on the timeline of the Watch tab."""
    camera, asked = access.camera(request, camera_id), parse(Click, request.GET)
    if asked.elapsed:
        for file, zero in reversed(undated.undated_files(camera)):
            if zero <= asked.at:
                return _play_file(file, asked.at - zero)
        raise Http404
    context = of_time(camera, periods.utc(asked.at), 0) or of_time(
        camera, periods.utc(asked.at - asked.within), 2 * asked.within
    )
    if (part := context.get("source")) and part.footage:
        return _play_file(part.footage, part.first)
    return render(request, "search/playback.html", context)


def _play_file(footage: Footage, seconds: float) -> HttpResponse:
    """An upload is shown with its facts and alarms, and under its own address."""
    where = {"footage": footage.id, "seconds": round(seconds, 1)}
    return trigger_client_event(HttpResponse(status=204), "play-file", where)


def digest_page(request: HttpRequest, footage_id: int) -> HttpResponse:
    footage = _footage(request, footage_id)
    state = digest.state(footage)
    stretches = [(start, end, end - start, footage.when(start)) for start, end in state["stretches"]]
    context = {"camera": footage.camera, "footage": footage, "digest": state, "stretches": stretches}
    if stretches:
        context["playing"] = Playing(footage.camera, footage, stretches[0][0], 0, stretches[-1][1])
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
    path("cameras/<int:camera_id>/player", camera_player, name="camera-player"),
    path("footage/<int:footage_id>/digest", digest_page, name="digest"),
    path("footage/<int:footage_id>/digest/video", digest_video, name="digest-video"),
]
