"""Privacy zones. What is stored stays whole, and is blacked out on its way to a user or another program."""

from collections.abc import Iterable
from datetime import timedelta

import numpy as np
from django.core.exceptions import PermissionDenied
from django.utils import timezone

from analytics.models.accounts import User
from analytics.models.cameras import Camera
from analytics.models.privacy import Disclosure
from analytics.models.tracks import Track
from analytics.models.zones import Zone, ZoneKind
from analytics.video import redaction
from analytics.video.pixels import Region, inside
from analytics.video.redaction import Polygons

ONE_DOWNLOAD = timedelta(minutes=1)  # a large file is fetched in several requests
# A thumbnail's side, in sides of its track's box: its margin, and some doubt since the boxes are smoothed.
THUMBNAIL_SCALES = (1.0, 1.2, 1.6)
MAX_BOXES = 200


def hidden(camera_id: int) -> Polygons:
    return hidden_by_camera([camera_id]).get(camera_id, ())


def hidden_by_camera(camera_ids: Iterable[int]) -> dict[int, Polygons]:
    found: dict[int, Polygons] = {}
    for zone in Zone.objects.filter(camera__in=camera_ids, kind=ZoneKind.PRIVACY):
        found[zone.camera_id] = (*found.get(zone.camera_id, ()), zone.plain.polygon)
    return found


def as_json(polygons: Polygons) -> list[list[list[float]]]:
    """As a JSON column gives them back, to compare with those that a stored video was made with."""
    return [[list(corner) for corner in polygon] for polygon in polygons]


def picture(data: bytes | memoryview, polygons: Polygons) -> bytes:
    """A JPEG of the whole view."""
    return redaction.black_out_picture(bytes(data), polygons)


def thumbnail(track: Track, polygons: Polygons) -> bytes:
    data = bytes(track.thumbnail)
    if not (data and polygons):
        return data
    region = redaction.region_of(data)
    return redaction.black_out_picture(data, polygons, [region] if region else _possible_regions(track))


def _possible_regions(track: Track) -> list[Region]:
    """A thumbnail that does not say where it was taken may be from anywhere along the track."""
    points = track.points
    if not len(points):
        return [redaction.WHOLE]
    points = points[np.linspace(0, len(points) - 1, min(len(points), MAX_BOXES)).astype(int)]
    return [
        inside((x - scale * w / 2, y - scale * h / 2, scale * w, scale * h))
        for x, y, w, h in zip(*(points[name].tolist() for name in "xywh"), strict=True)
        for scale in THUMBNAIL_SCALES
    ]


def disclose(user: User, camera: Camera, what: str) -> None:
    """Call before giving out what a privacy zone would hide. If there is one, it takes an admin."""
    if not hidden(camera.id):
        return
    if not user.is_admin:
        raise PermissionDenied("Only an admin can take an original or lift a privacy zone.")
    entry = {"by": str(user), "camera_name": camera.name, "what": what}
    if not Disclosure.objects.filter(at__gt=timezone.now() - ONE_DOWNLOAD, **entry).exists():
        Disclosure.objects.create(**entry)
