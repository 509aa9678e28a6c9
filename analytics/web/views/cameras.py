from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.views.decorators.http import require_POST
from ninja import Field, Schema

from analytics.accounts import access
from analytics.cameras import cameras
from analytics.core.errors import Conflict
from analytics.media import privacy
from analytics.models.accounts import Role
from analytics.web import responses
from analytics.web.forms.validation import parse


class Wait(Schema):
    static_after: float = Field(title="The wait")
    seen: float | None = None  # the wait that the page showed


def picture(request: HttpRequest, camera_id: int) -> HttpResponse:
    camera = access.camera(request, camera_id)
    return responses.jpeg(privacy.picture(camera.picture, privacy.hidden(camera.id)))


def edit(request: HttpRequest, camera_id: int) -> HttpResponse:
    camera = access.camera(request, camera_id, Role.OPERATOR)
    if request.method != "POST":
        return render(request, "cameras/settings.html", {"camera": camera})
    cameras.rename(camera, request.POST.get("name", ""))
    messages.success(request, "The camera was renamed.")
    return responses.leave_form(request, request.path)


@require_POST
def set_wait(request: HttpRequest, camera_id: int) -> HttpResponse:
    camera = access.camera(request, camera_id, Role.OPERATOR)
    wait, outcome = parse(Wait, request.POST), "Saved"
    seen = {} if wait.seen is None else {"static_after": wait.seen}
    try:
        cameras.change_settings(camera, {"static_after": wait.static_after}, seen)
    except Conflict:
        stored = camera.settings.static_after
        outcome = f"Not saved: someone has just set it to {stored:g} s. Press Enter to overrule them."
    return render(request, "cameras/wait_outcome.html", {"camera": camera, "outcome": outcome})


@require_POST
def delete(request: HttpRequest, camera_id: int) -> HttpResponse:
    camera = access.camera(request, camera_id, Role.ADMIN)
    cameras.delete(camera)
    messages.success(request, f"{camera.name} was removed.")
    return redirect("home")


urlpatterns = [
    path("cameras/<int:camera_id>/picture.jpg", picture, name="camera-picture"),
    path("cameras/<int:camera_id>/settings", edit, name="camera-settings"),
    path("cameras/<int:camera_id>/wait", set_wait, name="camera-wait"),
    path("cameras/<int:camera_id>/delete", delete, name="camera-delete"),
]
