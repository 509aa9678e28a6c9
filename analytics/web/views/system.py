from django.conf import settings
from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import path
from django.utils import timezone
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_POST
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from analytics.accounts import access, attempts, tokens
from analytics.core.errors import InputError
from analytics.maintenance import backups, orphans
from analytics.maintenance.health import State
from analytics.maintenance.metrics import SiteCollector
from analytics.media import privacy
from analytics.media.downloads import Download
from analytics.models.accounts import Role, User
from analytics.models.cameras import Camera
from analytics.models.maintenance import Retention
from analytics.models.site import Site
from analytics.vision.detection import model
from analytics.web.forms.site import RetentionForm, SiteForm


def index(request: HttpRequest) -> HttpResponse:
    access.require(request, Role.ADMIN)
    sent = {request.POST.get("form"): request.POST}
    retention = RetentionForm(sent.get("retention"), instance=Retention.get())
    site = SiteForm(sent.get("site"), instance=Site.get())
    for form, name in ((retention, "Retention was"), (site, "The site's settings were")):
        if form.is_valid():
            form.save()
            messages.success(request, f"{name} saved.")
            return redirect("system")
    context = {"state": State(), "retention": retention, "site": site, "owns_media": orphans.owns_media()}
    return render(request, "system/index.html", context)


def state(request: HttpRequest) -> HttpResponse:
    access.require(request, Role.ADMIN)
    return render(request, "system/state.html", {"state": State()})


@require_POST
@sensitive_post_parameters()
def backup(request: HttpRequest) -> HttpResponseBase:
    """It holds every camera's password, so an open session is not enough."""
    user = access.require(request, Role.ADMIN)
    attempts.count(request, user.username)
    if not user.check_password(request.POST.get("password", "")):
        raise InputError("That is not your password, so no backup was made.")
    attempts.succeeded(request, user.username)
    for camera in Camera.objects.defer("picture"):
        privacy.disclose(user, camera, "Downloaded a backup")
    name = f"surveil {timezone.localtime():%Y-%m-%d %H%M}"
    return Download(backups.download("media" in request.POST), "application/zip", name, "zip")


@require_POST
def detector(request: HttpRequest) -> HttpResponse:
    access.require(request, Role.ADMIN)
    try:
        if "download" in request.POST:
            model.download(settings.DATA_DIR, retry=True, wait=True)
        elif upload := request.FILES.get("model"):
            model.install(settings.DATA_DIR, upload)
        else:
            raise InputError("Choose a model file first.")
    except InputError as error:
        messages.error(request, str(error))
    else:
        status = model.status(settings.DATA_DIR)
        (messages.success if status.state is model.State.READY else messages.warning)(request, status.message)
    return redirect("system")


def disk_warning(request: HttpRequest) -> HttpResponse:
    return render(request, "system/disk_warning.html")


@login_not_required
def metrics(request: HttpRequest) -> HttpResponse:
    """A scraper's token needs no more than the viewer role, but it learns of every camera."""
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    user = tokens.holder(token) if scheme.lower() == "bearer" else request.user
    if not isinstance(user, User):
        return HttpResponse("Send an API token.", "text/plain", 401, headers={"WWW-Authenticate": "Bearer"})
    if not (user.is_admin or user.all_cameras):
        return HttpResponse("This needs access to every camera.", "text/plain", 403)
    return HttpResponse(generate_latest(SiteCollector()), CONTENT_TYPE_PLAIN_0_0_4)


urlpatterns = [
    path("system/", index, name="system"),
    path("system/state", state, name="system-state"),
    path("system/backup", backup, name="backup"),
    path("system/detector", detector, name="system-detector"),
    path("disk-warning", disk_warning, name="disk-warning"),
    path("metrics", metrics, name="metrics"),
]
