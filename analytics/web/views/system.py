from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from analytics.accounts import access, tokens
from analytics.maintenance import orphans
from analytics.maintenance.health import State
from analytics.maintenance.metrics import SiteCollector
from analytics.maintenance.retention import RetentionForm
from analytics.models.accounts import Role, User
from analytics.models.maintenance import Retention
from analytics.models.site import Site
from analytics.web.forms.site import SiteForm


def index(request: HttpRequest) -> HttpResponse:
    access.require(request, Role.ADMIN)
    sent = {request.POST.get("form"): request.POST}
    retention = RetentionForm(sent.get("retention"), instance=Retention.get())
    site = SiteForm(sent.get("site"), instance=Site.get())
    for form, name in ((retention, "Retention"), (site, "The time zone")):
        if form.is_valid():
            form.save()
            messages.success(request, f"{name} was saved.")
            return redirect("system")
    context = {"state": State(), "retention": retention, "site": site, "owns_media": orphans.owns_media()}
    return render(request, "system/index.html", context)


def state(request: HttpRequest) -> HttpResponse:
    access.require(request, Role.ADMIN)
    return render(request, "system/state.html", {"state": State()})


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
    path("disk-warning", disk_warning, name="disk-warning"),
    path("metrics", metrics, name="metrics"),
]
