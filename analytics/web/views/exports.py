from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path
from django.utils import timezone

from analytics.accounts import access
from analytics.media import exports, privacy, recordings
from analytics.media.timeline import Timeline
from analytics.models.accounts import Role
from analytics.models.exports import Blur, Export
from analytics.models.footage import Footage
from analytics.web.api.exports import ExportIn
from analytics.web.forms.validation import parse
from analytics.web.views.moments import Playing

MAX_CHOICES = 200  # tracks that the page offers


def page(request: HttpRequest, camera_id: int) -> HttpResponse:
    fields = request.POST or request.GET
    asked = parse(ExportIn, fields)
    if asked.since and "fold" in fields:  # an input holds no offset to tell a repeated hour from the first
        asked.since = asked.since.replace(fold=1)
    if request.method == "POST":
        exports.start(asked.unsaved(request, camera_id))
        return listed(request, camera_id)
    if not (asked.since or asked.footage_id):
        asked.since = recordings.moment(
            int(timezone.now().timestamp() - min(asked.duration_s, exports.MAX_DURATION))
        )
    draft = asked.unsaved(request, camera_id)
    if draft.footage:
        _from_file(draft, draft.footage)
    timeline, end = (
        Timeline(draft.camera, draft.footage),
        draft.start + min(draft.duration, exports.MAX_DURATION),
    )
    tracks = [track for track, _ in timeline.tracks(draft.start, end)]
    playing = Playing(draft.camera, draft.footage, draft.start, draft.start, end)
    context = {
        "draft": draft,
        "since": None if draft.footage else timezone.localtime(recordings.moment(draft.start)),
        "playing": any(timeline.parts(draft.start, end)) and playing,
        "tracks": [it for n, it in enumerate(tracks) if n < MAX_CHOICES or it.id in draft.track_ids],
        "track_count": len(tracks),
        "blurs": Blur.choices,
        "max_duration": exports.MAX_DURATION,
    }
    return render(request, "exports/page.html", context | _list(request, camera_id))


def _from_file(draft: Export, footage: Footage) -> None:
    """A track's lead-in may begin before there is any video. A dated file is exported by the clock."""
    end = draft.start + draft.duration
    if not (first := next(Timeline(draft.camera, footage).parts(draft.start, end), None)):
        return
    draft.start, draft.duration = first.start, end - first.start
    if at := footage.when(draft.start):
        by_clock = next(Timeline(draft.camera).parts(at.timestamp(), at.timestamp() + draft.duration), None)
        if by_clock and by_clock.source == first.source:  # another file may cover the same time
            draft.footage, draft.start = None, at.timestamp()


def listed(request: HttpRequest, camera_id: int) -> HttpResponse:
    return render(request, "exports/list.html", _list(request, camera_id))


def _list(request: HttpRequest, camera_id: int) -> dict[str, Any]:
    camera = access.camera(request, camera_id, Role.OPERATOR)
    rows = [exports.refreshed(it) for it in camera.exports.select_related("footage", "user")]
    return {
        "camera": camera,
        "exports": [(it, exports.name(it)) for it in rows],
        "working": any(it.status == "working" for it in rows),
        "is_private": bool(privacy.hidden(camera_id)),
    }


urlpatterns = [
    path("cameras/<int:camera_id>/exports", page, name="exports"),
    path("cameras/<int:camera_id>/exports/list", listed, name="export-list"),
]
