from typing import Literal

from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from ninja import Field, Router, Status
from ninja.pagination import paginate

from analytics.accounts import access
from analytics.cameras import zones
from analytics.core.checks import Id
from analytics.core.errors import Conflict
from analytics.media import privacy
from analytics.models.accounts import Role
from analytics.models.zones import Zone
from analytics.tracks.labels import LabelChoice, LabelsOut
from analytics.vision import zones as plain
from analytics.web.forms.schedules import Periods

router = Router(tags=["Zones"])


class ZoneIn(LabelChoice):
    kind: plain.ZoneKind
    name: str
    polygon: list[tuple[float, float]] = Field(
        [], description=f"3 to {zones.MAX_CORNERS} corners, or the two ends of a `line`, from 0 to 1"
    )
    place_id: Id | None = Field(None, description="A saved line or region, instead of `polygon`")
    direction: Literal["", "forward", "backward"] = Field("", description="Across a line; empty for both")
    speed_limit_kmh: float = Field(
        0, ge=0, le=1000, description="For a line: alarm only above it. 0 is none."
    )
    wait: float | None = Field(
        None, description="Seconds before an alarm; null for what is usual for the kind"
    )
    schedule: Periods = []


class ZoneChange(ZoneIn):
    seen: str | None = Field(None, description="The `version` that you last read; a newer one gives 409")


class ZoneOut(ZoneIn, LabelsOut):
    id: int
    version: str
    camera_id: int
    hours: str = Field(description="The schedule in words")


@router.get("/cameras/{int:camera_id}/zones", response=list[ZoneOut])
@paginate
def list_zones(request: HttpRequest, camera_id: int) -> QuerySet[Zone]:
    return access.camera(request, camera_id).zones.all()


@router.post("/cameras/{int:camera_id}/zones", response={201: ZoneOut})
def add_zone(request: HttpRequest, camera_id: int, body: ZoneIn) -> Status[Zone]:
    """Like any change to zones, it marks the camera's earlier results as outdated."""
    return Status(201, _save(Zone(camera=access.camera(request, camera_id, Role.OPERATOR)), body))


@router.put("/zones/{int:zone_id}", response=ZoneOut)
def change_zone(request: HttpRequest, zone_id: int, body: ZoneChange) -> Zone:
    """A privacy zone can be changed or deleted only by an admin, and that is logged."""
    with transaction.atomic():
        return _save(_to_change(request, zone_id, "Changed", body.seen), body)


@router.delete("/zones/{int:zone_id}", response={204: None})
def delete_zone(request: HttpRequest, zone_id: int, seen: str | None = None) -> Status[None]:
    with transaction.atomic():
        zones.delete(_to_change(request, zone_id, "Removed", seen))
    return Status(204, None)


def _to_change(request: HttpRequest, zone_id: int, deed: str, seen: str | None) -> Zone:
    row = access.row(request, Zone.objects.select_for_update(of=["self"]), Role.OPERATOR, id=zone_id)
    if seen is not None and seen != row.version:
        raise Conflict("Someone has changed this zone in the meantime.")
    if row.kind == plain.ZoneKind.PRIVACY:
        privacy.disclose(access.require(request), row.camera, f"{deed} the privacy zone “{row.name}”")
    return row


def _save(row: Zone, body: ZoneIn) -> Zone:
    wait = zones.usual_wait(row.camera, body.kind) if body.wait is None else body.wait
    polygon, schedule, way = tuple(body.polygon), tuple(body.schedule), plain.WAYS.get(body.direction, 0)
    place = get_object_or_404(row.camera.places, id=body.place_id) if body.place_id else None
    zone = plain.Zone(
        0, body.kind, body.name, polygon, wait, schedule, body.chosen, way, body.speed_limit_kmh
    )
    zones.save(row, zone, place).refresh_from_db()  # its version is that of the row as it is stored
    return row
