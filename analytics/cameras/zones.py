"""Drawing, changing and removing a camera's zones."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import cv2
import numpy as np
from django.db import transaction

from analytics.cameras import cameras
from analytics.core import checks
from analytics.core.errors import InputError
from analytics.models.cameras import Camera
from analytics.models.places import Place
from analytics.models.zones import Zone
from analytics.search import places
from analytics.vision import zones as plain
from analytics.vision.zones import ZoneKind

MAX_ZONES, MAX_CORNERS = 50, 100
MAX_WAIT = 86400.0  # seconds
MIN_AREA = 1e-5  # of the picture
WAITS = {ZoneKind.NO_PARKING: 60.0, ZoneKind.INTRUSION: 1.0, ZoneKind.LOITERING: 30.0}
BY_LABEL = (ZoneKind.INTRUSION, ZoneKind.LOITERING, ZoneKind.LINE)


def usual_wait(camera: Camera, kind: ZoneKind) -> float:
    return camera.settings.static_after if kind is ZoneKind.WATCH else WAITS.get(kind, 0.0)


@transaction.atomic
def save(row: Zone, zone: plain.Zone, place: Place | None = None) -> Zone:
    """Give a new or stored row all that `zone` has but its id. A `place` replaces its polygon."""
    zone = _checked(replace(zone, id=row.id, polygon=place.outline if place else zone.polygon))
    if zone.speed_limit and not (zone.kind is ZoneKind.LINE and row.camera.ground):
        raise InputError("Only a line on a calibrated camera can have a speed limit.")
    if not row.id and row.camera.zones.count() >= MAX_ZONES:
        raise InputError(f"A camera can have at most {MAX_ZONES} zones.")
    changed = not row.id or zone != row.plain
    row.place = None if zone.kind is ZoneKind.PRIVACY else place  # or it would be deleted with the place
    row.filled(zone).save()
    if changed:
        cameras.outdate(row.camera)
    return row


def add_all(camera: Camera, zones: Iterable[plain.Zone]) -> None:
    """For a camera that has no results yet to outdate."""
    Zone.objects.bulk_create(Zone(camera=camera).filled(zone) for zone in zones)


@transaction.atomic
def delete(row: Zone) -> None:
    row.delete()
    cameras.outdate(row.camera)


@transaction.atomic
def change_place(place: Place, **changes: Any) -> Place:
    """The zones that raise its alarms move with it."""
    places.change(place, **changes)
    for row in place.zones.all():
        save(row, row.plain, place)
    return place


@transaction.atomic
def delete_place(place: Place) -> None:
    """With the zones that raise its alarms."""
    for row in place.zones.all():
        delete(row)
    place.delete()


def _checked(zone: plain.Zone) -> plain.Zone:
    name = checks.name(zone.name, "zone")
    if zone.kind is ZoneKind.LINE:
        places.check(zone.polygon, line=True)
    else:
        _check_region(zone)
    if not 0 <= zone.wait <= MAX_WAIT:
        raise InputError(f"A zone's wait must be from 0 to {MAX_WAIT:g} s, not {zone.wait:g}.")
    if zone.schedule and zone.kind is ZoneKind.PRIVACY:
        raise InputError("A privacy zone applies at all hours, so it takes no schedule.")
    if zone.labels and zone.kind not in BY_LABEL:
        raise InputError("Only intrusion, loitering and line zones can be limited to labels.")
    return replace(zone, name=name, schedule=tuple(sorted(set(zone.schedule))))


def _check_region(zone: plain.Zone) -> None:
    if not 3 <= len(zone.polygon) <= MAX_CORNERS:
        raise InputError(f"A zone must have 3 to {MAX_CORNERS} corners, not {len(zone.polygon)}.")
    if not all(0 <= value <= 1 for corner in zone.polygon for value in corner):
        raise InputError("A zone's corners must lie in the picture, from 0 to 1.")
    if cv2.contourArea(cv2.convexHull(np.array(zone.polygon, np.float32))) < MIN_AREA:
        raise InputError("This zone encloses nothing. Move its corners apart.")
    if zone.way:
        raise InputError("Only a line has a direction.")
