from dataclasses import replace

from django.contrib import messages
from django.db import transaction
from django.db.models import Min, Sum
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRedirect
from ninja import Schema

from analytics.accounts import access
from analytics.analysis.live import streams
from analytics.cameras import cameras
from analytics.core.errors import InputError
from analytics.media import privacy
from analytics.models.accounts import Role
from analytics.models.cameras import Camera
from analytics.models.streams import Keep
from analytics.video import certificates
from analytics.video.addresses import Address
from analytics.video.probe import probe
from analytics.web.forms.validation import parse

FULL_HD = 1920 * 1080


@sensitive_post_parameters()
def edit(request: HttpRequest, camera_id: int | None = None) -> HttpResponse:
    """The form is sent by htmx and stays on the page, so that no reply has to repeat a password."""
    user, camera = access.require(request, Role.ADMIN), _camera(request, camera_id)
    if request.method != "POST":
        return _page(request, camera) if camera else render(request, "streams/new.html")
    try:
        address = _address(request, camera)
        with transaction.atomic():
            camera = camera or cameras.create(request.POST.get("name") or cameras.unused_name(), by=user)
            streams.connect(camera, address)
    except InputError as error:
        return render(request, "streams/test.html", {"error": error})
    return HttpResponseClientRedirect("/")


@require_POST
@sensitive_post_parameters()
def test(request: HttpRequest, camera_id: int | None = None) -> HttpResponse:
    access.require(request, Role.ADMIN)
    camera = _camera(request, camera_id)
    try:
        sample = probe(_address(request, camera))
    except InputError as error:
        return render(request, "streams/test.html", {"error": error})
    if camera:
        sample = replace(sample, jpeg=privacy.picture(sample.jpeg, privacy.hidden(camera.id)))
    context = {
        "sample": sample,
        "trust": request.POST.get("trust", ""),
        "shortfall": streams.shortfall(sample, camera),
        "is_large": sample.size[0] * sample.size[1] >= FULL_HD,
    }
    return render(request, "streams/test.html", context)


@require_POST
def pause(request: HttpRequest, camera_id: int) -> HttpResponse:
    streams.pause(access.camera(request, camera_id, Role.ADMIN), "pause" in request.POST)
    return redirect("stream", camera_id)


class RecordingChoice(Schema):
    keep: Keep


@require_POST
def recording(request: HttpRequest, camera_id: int) -> HttpResponse:
    streams.keep_video(
        access.camera(request, camera_id, Role.ADMIN), parse(RecordingChoice, request.POST).keep
    )
    messages.success(request, "Recording was saved. It applies from now on.")
    return redirect("stream", camera_id)


@require_POST
def remove(request: HttpRequest, camera_id: int) -> HttpResponse:
    streams.remove(access.camera(request, camera_id, Role.ADMIN))
    messages.success(request, "The stream was removed. Its tracks, alarms and recordings are kept.")
    return redirect("stream", camera_id)


def _page(request: HttpRequest, camera: Camera) -> HttpResponse:
    recorded = camera.recordings.filter(kept=True).aggregate(size=Sum("size"), since=Min("start"))
    context = {"camera": camera, "keep_choices": Keep.choices, "recorded": recorded}
    return render(request, "streams/edit.html", context)


def _camera(request: HttpRequest, camera_id: int | None) -> Camera | None:
    return None if camera_id is None else access.camera(request, camera_id, Role.ADMIN)


def _address(request: HttpRequest, camera: Camera | None) -> Address:
    url, username, password, trust = (
        request.POST.get(it, "") for it in ("url", "username", "password", "trust")
    )
    return certificates.trusting(streams.address_for(camera, url, username, password), trust)


urlpatterns = [
    path("streams/new", edit, name="stream-new"),
    path("streams/test", test, name="stream-new-test"),
    path("cameras/<int:camera_id>/stream", edit, name="stream"),
    path("cameras/<int:camera_id>/stream/test", test, name="stream-test"),
    path("cameras/<int:camera_id>/stream/pause", pause, name="stream-pause"),
    path("cameras/<int:camera_id>/stream/recording", recording, name="stream-recording"),
    path("cameras/<int:camera_id>/stream/remove", remove, name="stream-remove"),
]
