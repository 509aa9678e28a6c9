from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path

from analytics.accounts import access
from analytics.cameras import zones
from analytics.models.accounts import Role
from analytics.models.footage import Status
from analytics.models.site import Site
from analytics.models.zones import ZoneKind
from analytics.vision import zones as plain

PURPOSES = {
    ZoneKind.INTRUSION: "An alarm when anything stays inside for the wait.",
    ZoneKind.LOITERING: "An alarm when someone lingers inside for the wait.",
    ZoneKind.LINE: "An alarm as soon as feet or wheels have crossed the line.",
    ZoneKind.NO_PARKING: "An alarm when a vehicle stands inside for the wait.",
    ZoneKind.WATCH: "An alarm for left and taken objects. Outside watch zones, they then raise none.",
    ZoneKind.IGNORE: "Nothing inside is tracked or raises an alarm: for screens, trees or a clock.",
    ZoneKind.PRIVACY: "Black in every picture and video, past ones too, and nothing inside is tracked. "
    "Only an admin can change or remove it.",
}


def editor(request: HttpRequest, camera_id: int) -> HttpResponse:
    camera = access.camera(request, camera_id, Role.OPERATOR)
    kinds = [
        (kind, purpose, zones.usual_wait(camera, plain.ZoneKind(kind)), kind.value in zones.BY_LABEL)
        for kind, purpose in PURPOSES.items()
    ]
    limits = {"corners": zones.MAX_CORNERS, "wait": zones.MAX_WAIT}
    lines = [place for place in camera.places.all() if place.is_line]
    context = {"camera": camera, "kinds": kinds, "most": limits, "lines": lines, "unit": Site.get().unit}
    return render(request, "zones/editor.html", context)


def outdated(request: HttpRequest, camera_id: int) -> HttpResponse:
    camera = access.camera(request, camera_id, Role.OPERATOR)
    count = camera.footage.filter(status=Status.DONE).exclude(revision=camera.revision).count()
    return render(request, "zones/reanalyse.html", {"camera": camera, "outdated": count})


urlpatterns = [
    path("cameras/<int:camera_id>/zones/", editor, name="zones"),
    path("cameras/<int:camera_id>/outdated", outdated, name="camera-outdated"),
]
