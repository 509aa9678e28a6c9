"""An import's plan, which its user checks and changes before anything is analysed."""

from collections.abc import Callable

from django.core.paginator import Paginator
from django.db.models import Count, Q, Sum
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path, reverse
from django.views.decorators.http import require_POST
from ninja import Field, Schema

from analytics.accounts import access
from analytics.cameras import imports
from analytics.core.checks import Id, Moment
from analytics.media import privacy
from analytics.models.accounts import Role
from analytics.models.imports import Import, ImportGroup, Stage
from analytics.models.site import Site
from analytics.web import responses
from analytics.web.forms.validation import parse

FILES_A_PAGE = 50
MAX_LISTED = 100  # of the files that are missing or left out


class GroupIn(Schema):
    name: str = Field(title="The camera's name")
    camera: Id | None = None
    left_out: bool = False


class FileIn(Schema):
    file: Id
    start: Moment | None = None
    group: Id | None = None


def page(request: HttpRequest, import_id: int) -> HttpResponse:
    plan = _plan(request, import_id)
    if plan.stage == Stage.STARTED:
        return _to_cameras(request, plan)
    missing = plan.files.filter(received=False, error="").defer("picture")
    context = {
        "plan": plan,
        "total": plan.files.count(),
        "missing": Paginator(missing, MAX_LISTED).page(1),
        "surveyed": plan.files.count() - imports.unsurveyed(plan).count(),
        "left_out": Paginator(imports.left_out(plan).select_related("known_on"), MAX_LISTED).page(1),
        "groups": [_summary(group) for group in plan.groups.all()],
        "cameras": imports.targets(plan),
    }
    return render(request, "imports/page.html", context)


def _to_cameras(request: HttpRequest, plan: Import) -> HttpResponse:
    cameras = {group.camera for group in plan.groups.filter(left_out=False)}
    url = camera.get_absolute_url() if len(cameras) == 1 and (camera := cameras.pop()) else reverse("home")
    return HttpResponse(headers={"HX-Redirect": url}) if "HX-Request" in request.headers else redirect(url)


def _summary(group: ImportGroup) -> dict[str, object]:
    site, dated = Site.get(), group.files.exclude(stated_start="").defer("picture")
    first, last = (file and imports.start_of(file, site) for file in (dated.first(), dated.last()))
    totals = group.files.aggregate(
        count=Count("id"), seconds=Sum("duration"), undated=Count("id", filter=Q(stated_start=""))
    )
    return {
        "row": group,
        "first": first,
        "last": last,
        "cover": group.files.only("id", "group").first(),
        **totals,
    }


def group(request: HttpRequest, import_id: int, group_id: int) -> HttpResponse:
    plan = _plan(request, import_id)
    row = get_object_or_404(plan.groups, id=group_id)
    if request.method == "POST":
        given = parse(GroupIn, request.POST)
        camera = get_object_or_404(imports.targets(plan), id=given.camera) if given.camera else None
        imports.change_group(row, given.name, camera, given.left_out)
        return HttpResponse(status=204)
    site, files = (
        Site.get(),
        Paginator(row.files.defer("picture"), FILES_A_PAGE).get_page(request.GET.get("page")),
    )
    context = {"plan": plan, "group": row, "page": files, "groups": plan.groups.select_related("camera")}
    return render(
        request, "imports/files.html", context | {"files": [(it, imports.start_of(it, site)) for it in files]}
    )


@require_POST
def change_file(request: HttpRequest, import_id: int) -> HttpResponse:
    plan, given = _plan(request, import_id), parse(FileIn, request.POST)
    file = get_object_or_404(plan.files.exclude(group=None), id=given.file)
    if "group" in request.POST:
        imports.move_file(file, get_object_or_404(plan.groups, id=given.group) if given.group else None)
        return HttpResponse(status=204, headers={"HX-Refresh": "true"})
    if given.start:
        imports.set_start(file, given.start)
    return HttpResponse(status=204)


def picture(request: HttpRequest, import_id: int, file_id: int) -> HttpResponse:
    """A file that is already stored shows the picture that its camera has."""
    file = get_object_or_404(_plan(request, import_id).files, id=file_id)
    return responses.jpeg(privacy.picture(file.picture, privacy.hidden(file.known_on_id or 0)))


def _action(act: Callable[[Import], None], then_home: bool = False) -> Callable[..., HttpResponse]:
    @require_POST
    def view(request: HttpRequest, import_id: int) -> HttpResponse:
        act(plan := _plan(request, import_id))
        return redirect("home" if then_home else plan)

    return view


def _plan(request: HttpRequest, import_id: int) -> Import:
    """An import is its user's own until it is started."""
    return get_object_or_404(access.require(request, Role.OPERATOR).imports, id=import_id)


urlpatterns = [
    path("imports/<int:import_id>/", page, name="import"),
    path("imports/<int:import_id>/groups/<int:group_id>", group, name="import-group"),
    path("imports/<int:import_id>/files", change_file, name="import-file"),
    path("imports/<int:import_id>/files/<int:file_id>.jpg", picture, name="import-picture"),
    path("imports/<int:import_id>/sort", _action(imports.go_on), name="import-sort"),
    path("imports/<int:import_id>/start", _action(imports.start), name="import-start"),
    path("imports/<int:import_id>/discard", _action(imports.discard, then_home=True), name="import-discard"),
]
