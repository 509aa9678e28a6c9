"""Drawing, changing and removing a camera's zones."""

from collections.abc import Iterable
from dataclasses import replace

import cv2
import numpy as np
from django.db import transaction

from analytics.cameras import cameras
from analytics.core import checks
from analytics.core.errors import InputError
from analytics.models.cameras import Camera
from analytics.models.zones import Zone
from analytics.vision import zones as plain

MAX_ZONES, MAX_CORNERS = 50, 100
LONGEST_WAIT = 86400.0  # seconds
SMALLEST_AREA = 1e-5  # of the picture
WAITS = {plain.ZoneKind.NO_PARKING: 60.0, plain.ZoneKind.INTRUSION: 1.0, plain.ZoneKind.LOITERING: 30.0}


def usual_wait(camera: Camera, kind: plain.ZoneKind) -> float:
    return camera.settings.static_after if kind is plain.ZoneKind.WATCH else WAITS.get(kind, 0.0)


@transaction.atomic
def save(row: Zone, zone: plain.Zone) -> Zone:
    """Give a row, new or stored, all that `zone` has but its id."""
    zone = _checked(replace(zone, id=row.id))
    if not row.id and row.camera.zones.count() >= MAX_ZONES:
        raise InputError(f"A camera can have at most {MAX_ZONES} zones.")
    if not row.id or zone != row.plain:
        row.filled(zone).save()
        cameras.outdate(row.camera)
    return row


def add_all(camera: Camera, zones: Iterable[plain.Zone]) -> None:
    """For a camera that has no results yet to outdate."""
    Zone.objects.bulk_create(Zone(camera=camera).filled(zone) for zone in zones)


@transaction.atomic
def delete(row: Zone) -> None:
    row.delete()
    cameras.outdate(row.camera)


def _checked(zone: plain.Zone) -> plain.Zone:
    name = checks.name(zone.name, "zone")
    if not 3 <= len(zone.polygon) <= MAX_CORNERS:
        raise InputError(f"A zone must have 3 to {MAX_CORNERS} corners, not {len(zone.polygon)}.")
    if not all(0 <= value <= 1 for corner in zone.polygon for value in corner):
        raise InputError("A zone's corners must lie in the picture, from 0 to 1.")
    if cv2.contourArea(cv2.convexHull(np.array(zone.polygon, np.float32))) < SMALLEST_AREA:
        raise InputError("This zone encloses nothing. Move its corners apart.")
    if not 0 <= zone.wait <= LONGEST_WAIT:
        raise InputError(f"A zone's wait must be from 0 to {LONGEST_WAIT:g} s, not {zone.wait:g}.")
    return replace(zone, name=name, schedule=tuple(sorted(set(zone.schedule))))
