import hashlib
from typing import Any

import numpy as np
from django.contrib import messages
from django.db.models import Q, QuerySet
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path
from django.views.decorators.http import require_POST
from ninja import Schema

from analytics.accounts import access
from analytics.activities import classes, examples, trees, volumes
from analytics.activities.anomalies import MAX_EXAMPLES
from analytics.activities.training import StoredTrack
from analytics.learning.anomalies import NOTABLE_SCORE
from analytics.models.accounts import Role
from analytics.models.alarms import Alarm
from analytics.models.cameras import Camera
from analytics.models.tracks import Track
from analytics.models.trees import Learning, NormalExample, TrackClass, Tree
from analytics.web.api.learning import Budget, Merge, Period
from analytics.web.charts import activities, parts
from analytics.web.charts.activities import Node
from analytics.web.forms.validation import parse

SHOWN = ("alarms_a_day", "held", "error", "turned_after", "unclassified_below")
CHARTS = {
    "tree": activities.tree,
    "picture": activities.picture,
    "hours": activities.by_hour,
    "volumes": activities.over_time,
    "matrix": activities.matrix,
}


class Chosen(Schema):
    node: int = 0


def _kind(request: HttpRequest) -> str:
    return "shape" if request.GET.get("kind") == "shape" else "activity"


def _node(request: HttpRequest, camera: Camera) -> Node | None:
    """A node's number means nothing in another version of the tree."""
    root = Node.root(camera, _kind(request))
    if root and request.GET.get("version") == str(root.version.version):
        return root.at(parse(Chosen, request.GET).node)
    return root


def _context(request: HttpRequest, camera_id: int) -> dict[str, Any]:
    camera = access.camera(request, camera_id)
    node, kind = _node(request, camera), _kind(request)
    query = f"kind={kind}&version={node.version.version}&node={node.number}" if node else f"kind={kind}"
    learning = trees.state(camera)
    status = {"learning": learning, "busy": trees.learn.pending(camera.id), "enough": trees.ENOUGH_TRACKS}
    gathered = trees.in_view(learning)
    return {"camera": camera, "node": node, "kind": kind, "query": query, "gathered": gathered, **status}


def _stamp(*shown: object) -> str:
    """Lets a part that is asked to refresh stay as it is, with its charts and whatever is being typed."""
    return hashlib.sha256(repr(shown).encode()).hexdigest()[:16]


def _most_unusual(gathered: QuerySet[Track]) -> dict[str, Any]:
    clutter = Q(activity__clutter=True) | Q(shape__clutter=True)
    notable = gathered.filter(unusual__gt=NOTABLE_SCORE).exclude(clutter)
    unusual = list(
        notable.order_by("-unusual").values("id", "started_at", "start_s", "unusual", "reason")[:6]
    )
    return {"unusual": unusual, "unusual_stamp": _stamp(unusual)}


def _listed(example: NormalExample) -> dict[str, Any]:
    """With the path of its box's foot, for an SVG."""
    if not example.packed_points:
        return {"row": example}
    points = StoredTrack.of(example).points
    points = points[np.linspace(0, len(points) - 1, 24).astype(int)]
    corners = [f"{each['x']:.3f} {each['y'] + each['h'] / 2:.3f}" for each in points]
    return {"row": example, "line": "M" + "L".join(corners), "end": f"M{corners[-1]}h0"}


def page(request: HttpRequest, camera_id: int) -> HttpResponse:
    context = _context(request, camera_id)
    camera = context["camera"]
    normal = list(camera.normal_examples.order_by("-id")[:MAX_EXAMPLES])
    learning = Learning.objects.filter(camera=camera).values("tree", *SHOWN).first()
    stamp = _stamp(learning, context["busy"], [each.id for each in normal], list(camera.classes.values()))
    if request.GET.get("shown") == stamp:
        return HttpResponse(status=204)
    context |= {
        "stamp": stamp,
        "examples": list(map(_listed, normal)),
        "versions": camera.trees.defer("data"),
    }
    return render(request, "learning/page.html", context | _most_unusual(context["gathered"]))


def part(request: HttpRequest, camera_id: int, name: str) -> HttpResponse:
    context = _context(request, camera_id)
    if name == "unusual":
        context |= _most_unusual(context["gathered"])
        if request.GET.get("shown") == context["unusual_stamp"]:
            return HttpResponse(status=204)
    elif name not in ("status", "node", "share"):
        raise Http404
    return render(request, f"learning/{name}.html", context)


def chart(request: HttpRequest, camera_id: int, name: str) -> JsonResponse:
    node = _node(request, access.camera(request, camera_id))
    if name not in CHARTS:
        raise Http404
    return JsonResponse(CHARTS[name](node) if node else parts.EMPTY)


def track_chart(request: HttpRequest, track_id: int) -> JsonResponse:
    return JsonResponse(activities.anomaly(access.row(request, Track.objects.all(), id=track_id)))


def alarm_chart(request: HttpRequest, alarm_id: int) -> JsonResponse:
    alarm = access.row(request, Alarm.objects.all(), id=alarm_id)
    if alarm.track:
        return JsonResponse(activities.anomaly(alarm.track))
    rows = [row.merged_into or row for row in alarm.camera.classes.filter(id=alarm.details.get("activity"))]
    if not (rows and alarm.since_at):
        return JsonResponse(parts.EMPTY)
    period = alarm.since_at - 36 * volumes.HOUR, alarm.since_at + 12 * volumes.HOUR
    return JsonResponse(activities.against_band(trees.state(alarm.camera), rows, *period))


@require_POST
def learn(request: HttpRequest, camera_id: int) -> HttpResponse:
    camera = access.camera(request, camera_id, Role.OPERATOR)
    period = parse(Period, request.POST)
    trees.request(camera, period.since, period.until)
    return HttpResponse(status=204)


@require_POST
def budget(request: HttpRequest, camera_id: int) -> HttpResponse:
    camera = access.camera(request, camera_id, Role.OPERATOR)
    trees.set_budget(camera, parse(Budget, request.POST).alarms_a_day)
    return HttpResponse(status=204)


@require_POST
def restore(request: HttpRequest, tree_id: int) -> HttpResponse:
    trees.restore(access.row(request, Tree.objects.defer("data"), Role.OPERATOR, id=tree_id))
    return HttpResponse(status=204)


def _class(request: HttpRequest, class_id: int) -> TrackClass:
    return access.row(request, TrackClass.objects.filter(merged_into=None), Role.OPERATOR, id=class_id)


@require_POST
def choose(request: HttpRequest, class_id: int) -> HttpResponse:
    name, treatment = request.POST.get("name", ""), request.POST.get("treatment")
    classes.choose(_class(request, class_id), name, treatment == "clutter", treatment == "alarm")
    return HttpResponse(status=204)


@require_POST
def merge(request: HttpRequest, class_id: int) -> HttpResponse:
    row = _class(request, class_id)
    classes.merge(row, get_object_or_404(row.camera.classes, id=parse(Merge, request.POST).into))
    return HttpResponse(status=204)


@require_POST
def separate(request: HttpRequest, class_id: int) -> HttpResponse:
    trees.separate(_class(request, class_id))
    return HttpResponse(status=204)


@require_POST
def call_normal(request: HttpRequest, alarm_id: int) -> HttpResponse:
    alarm = access.row(request, Alarm.objects.all(), Role.OPERATOR, id=alarm_id)
    examples.add_alarm(alarm, access.require(request))
    messages.success(request, "The like of this will raise no more alarms.")
    return redirect(alarm)


@require_POST
def call_track_normal(request: HttpRequest, track_id: int) -> HttpResponse:
    examples.add_track(
        access.row(request, Track.objects.all(), Role.OPERATOR, id=track_id), access.require(request)
    )
    messages.success(request, "This track and its like no longer count as unusual.")
    return redirect("track", track_id)


@require_POST
def forget_normal(request: HttpRequest, example_id: int) -> HttpResponse:
    examples.delete(access.row(request, NormalExample.objects.all(), Role.OPERATOR, id=example_id))
    return HttpResponse(status=204)


urlpatterns = [
    path("cameras/<int:camera_id>/activities", page, name="activities"),
    path("cameras/<int:camera_id>/activities/parts/<slug:name>", part, name="activities-part"),
    path("cameras/<int:camera_id>/activities/charts/<slug:name>", chart, name="activities-chart"),
    path("cameras/<int:camera_id>/activities/learn", learn, name="learn"),
    path("cameras/<int:camera_id>/activities/budget", budget, name="budget"),
    path("trees/<int:tree_id>/restore", restore, name="tree-restore"),
    path("classes/<int:class_id>", choose, name="class-choose"),
    path("classes/<int:class_id>/merge", merge, name="class-merge"),
    path("classes/<int:class_id>/separate", separate, name="class-separate"),
    path("tracks/<int:track_id>/against-normal", track_chart, name="track-chart"),
    path("alarms/<int:alarm_id>/against-normal", alarm_chart, name="alarm-chart"),
    path("alarms/<int:alarm_id>/normal", call_normal, name="alarm-normal"),
    path("tracks/<int:track_id>/normal", call_track_normal, name="track-normal"),
    path("normal/<int:example_id>/delete", forget_normal, name="normal-delete"),
]
