"""A camera's main page: its live analysis, its files, and the player."""

from collections.abc import Callable

from django.core.paginator import Paginator
from django.db.models import Count, Q, Sum
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.views.decorators.http import require_POST

from analytics.accounts import access
from analytics.analysis.files import dating, footage, job
from analytics.core.errors import Conflict
from analytics.media import playback, privacy
from analytics.models.accounts import Role
from analytics.models.cameras import Camera
from analytics.models.footage import BUSY, Footage, Status
from analytics.web import responses
from analytics.web.api.footage import RateIn, StartIn
from analytics.web.forms.fields import second_asked_for
from analytics.web.forms.validation import parse
from analytics.web.views.moments import Playing

FILES_A_PAGE = 50


def camera_page(request: HttpRequest, camera_id: int) -> HttpResponse:
    camera = access.camera(request, camera_id)
    return render(request, "cameras/footage.html", {"camera": camera, **_files(request, camera)})


def footage_page(request: HttpRequest, footage_id: int) -> HttpResponse:
    file = _footage(request, footage_id)
    context = {
        "camera": file.camera,
        "chosen": file,
        "seconds": second_asked_for(request),
        **_files(request, file.camera),
    }
    return render(request, "cameras/footage.html", context)


def file_list(request: HttpRequest, camera_id: int) -> HttpResponse:
    camera = access.camera(request, camera_id)
    return render(request, "footage/list.html", {"camera": camera, **_files(request, camera)})


def _files(request: HttpRequest, camera: Camera) -> dict[str, object]:
    files = camera.footage.defer("activity")
    busy, done = Q(status__in=BUSY), Q(status=Status.DONE)
    totals = files.aggregate(
        busy=Count("id", filter=busy),
        undated=Count("id", filter=done & Q(started_at=None)),
        outdated=Count("id", filter=done & ~Q(revision=camera.revision)),
        missing=Count("id", filter=Q(status=Status.UPLOADING)),
        failed=Count("id", filter=Q(status=Status.FAILED)),
        tracks=Sum("track_count"),
    )
    return {
        "page": Paginator(files, FILES_A_PAGE).get_page(request.GET.get("page")),
        "current": files.filter(status=Status.ANALYSING).first(),
        "playable": files.filter(done).exclude(run=None).first(),
        "totals": totals,
        "warming_up": totals["busy"] and job.warm_up.pending(),
    }


def player(request: HttpRequest, footage_id: int) -> HttpResponse:
    file = _footage(request, footage_id)
    context = {
        "footage": file,
        "camera": file.camera,
        "playing": Playing(file.camera, file, second_asked_for(request), 0, file.duration),
        "ready": bool(file.sha256) and playback.is_ready(file),
        "batch_others": dating.batch_of(file).count() - 1,
        "following": playback.following(file),
        "is_private": bool(privacy.hidden(file.camera_id)),
        "in_run": file.run_files().count() > 1,
        "confirmed": footage.confirmed(file).count(),
    }
    return render(request, "footage/player.html", context)


def video(request: HttpRequest, footage_id: int) -> HttpResponse:
    file = _footage(request, footage_id)
    if file.needs_copy is None or privacy.hidden(file.camera_id):
        raise Http404
    return responses.send(file.playable_path, "video/mp4")


def original(request: HttpRequest, footage_id: int) -> HttpResponse:
    file = _footage(request, footage_id)
    privacy.disclose(access.require(request), file.camera, f"Downloaded the original of {file.name}")
    return responses.send(file.path, "application/octet-stream", download_as=file.name.rpartition("/")[2])


def _action(act: Callable[[Footage], None]) -> Callable[..., HttpResponse]:
    @require_POST
    def view(request: HttpRequest, footage_id: int) -> HttpResponse:
        file = _footage(request, footage_id, Role.OPERATOR)
        act(file)
        return HttpResponse(status=204) if "HX-Request" in request.headers else redirect(file.camera)

    return view


@require_POST
def delete(request: HttpRequest, footage_id: int) -> HttpResponse:
    """The form sends the number of confirmed alarms that the user agreed to delete, if any."""
    file = _footage(request, footage_id, Role.OPERATOR)
    agreed, count = request.POST.get("confirmed"), footage.confirmed(file).count()
    if agreed and agreed != str(count):
        raise Conflict(f"This file now has {count} confirmed alarms, so nothing was deleted.")
    footage.delete(file, with_confirmed=bool(agreed))
    return HttpResponse(status=204) if "HX-Request" in request.headers else redirect(file.camera)


@require_POST
def set_start(request: HttpRequest, footage_id: int) -> HttpResponse:
    file = _footage(request, footage_id, Role.OPERATOR)
    sent = parse(
        StartIn, request.POST, started_at=request.POST.get("start"), with_batch="batch" in request.POST
    )
    dating.set_start(file, sent.started_at, with_batch=sent.with_batch)
    return responses.leave_form(request, file.get_absolute_url())


@require_POST
def set_rate(request: HttpRequest, footage_id: int) -> HttpResponse:
    file = _footage(request, footage_id, Role.OPERATOR)
    footage.set_rate(file, parse(RateIn, request.POST, rate=request.POST.get("rate") or None).rate)
    return responses.leave_form(request, file.camera.get_absolute_url())


@require_POST
def reanalyse_outdated(request: HttpRequest, camera_id: int) -> HttpResponse:
    camera = access.camera(request, camera_id, Role.OPERATOR)
    footage.reanalyse_outdated(camera)
    return redirect(camera)


def _footage(request: HttpRequest, footage_id: int, role: Role = Role.VIEWER) -> Footage:
    return access.row(
        request, Footage.objects.select_related("camera").defer("camera__picture"), role, id=footage_id
    )


urlpatterns = [
    path("cameras/<int:camera_id>/", camera_page, name="camera"),
    path("cameras/<int:camera_id>/files", file_list, name="camera-files"),
    path("cameras/<int:camera_id>/reanalyse", reanalyse_outdated, name="camera-reanalyse"),
    path("footage/<int:footage_id>/", footage_page, name="footage"),
    path("footage/<int:footage_id>/player", player, name="footage-player"),
    path("footage/<int:footage_id>/video.mp4", video, name="footage-video"),
    path("footage/<int:footage_id>/original", original, name="footage-original"),
    path("footage/<int:footage_id>/start", set_start, name="footage-start"),
    path("footage/<int:footage_id>/rate", set_rate, name="footage-rate"),
    path("footage/<int:footage_id>/cancel", _action(footage.cancel), name="footage-cancel"),
    path("footage/<int:footage_id>/retry", _action(footage.retry), name="footage-retry"),
    path("footage/<int:footage_id>/delete", delete, name="footage-delete"),
    path("footage/<int:footage_id>/again", _action(footage.reanalyse), name="footage-again"),
]
