"""Playing what was found: one track's moment, or all of a recording's active stretches."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import Any

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.urls import path
from ninja import Schema

from analytics.accounts import access
from analytics.analysis.files import sequence
from analytics.core.checks import Id
from analytics.maintenance import usage
from analytics.media import playback, track_clips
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
    context = {"t": t, "footage": footage, "seconds": seconds, "alarms": alarms, "clip": clip}
    return context | _live(track, t)


def _live(track: Track, t: float) -> dict[str, Any]:
    is_kept = track.footage_id is None and track.started_at and track_clips.stretches(track) != []
    if not is_kept or t >= track_clips.MAX_LENGTH:
        return {}
    return {"recorded": track, "seconds": max(t, 0), "late": max(-t, 0)}


def of_time(camera: Camera, at: datetime, within: float, in_view: Iterable[Track] = ()) -> dict[str, Any]:
    """Uploaded footage, or else a recording of one of those tracks. It may begin `late`, but `within`."""
    rows = camera.coverage.filter(start__lte=at + timedelta(seconds=within), end__gt=at).exclude(footage=None)
    footage = next((row.footage for row in rows.order_by("start")[:1]), None)
    if footage and footage.started_at and footage.path.exists():
        seconds = (at - footage.started_at).total_seconds()
        return {"footage": footage, "seconds": max(seconds, 0), "late": max(-seconds, 0)}
    clips = (_live(it, (at - it.started_at).total_seconds()) for it in in_view if it.started_at)
    return next(filter(None, clips), {})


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


def clip(request: HttpRequest, track_id: int) -> HttpResponse:
    """A live track's recording, from `t` seconds into the track."""
    track = access.row(request, Track.objects.all(), id=track_id)
    context = {
        "track": track,
        "cutting": track_clips.ask(track),
        "ready": usage.size(track_clips.path(track)),
    }
    return render(
        request, "search/clip.html", context | {"seconds": _lead(track) + second_asked_for(request)}
    )


def boxes(request: HttpRequest, track_id: int) -> JsonResponse:
    track = access.row(request, Track.objects.all(), id=track_id)
    return JsonResponse({"tracks": [playback.drawn(track, _lead(track))]})


def _lead(track: Track) -> float:
    """The seconds into its clip at which a track begins."""
    return track_clips.AROUND + sum(min(start, 0) for _, start, _ in (track_clips.stretches(track) or [])[:1])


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
    path("tracks/<int:track_id>/clip", clip, name="track-clip"),
    path("tracks/<int:track_id>/boxes", boxes, name="track-boxes"),
    path("footage/<int:footage_id>/moment", moment, name="moment"),
    path("footage/<int:footage_id>/digest", digest_page, name="digest"),
    path("footage/<int:footage_id>/digest/video", digest_video, name="digest-video"),
]
