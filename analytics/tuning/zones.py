"""A camera's zones, as the pipeline takes them."""

from collections.abc import Iterable

from analytics.models.cameras import Camera
from analytics.models.zones import Zone
from analytics.vision import zones as plain


def of(camera: Camera) -> list[plain.Zone]:
    return [zone.plain for zone in camera.zones.all()]


def add(camera: Camera, zones: Iterable[plain.Zone]) -> None:
    """For a camera that has no results yet to outdate."""
    Zone.objects.bulk_create(Zone(camera=camera).filled(zone) for zone in zones)
