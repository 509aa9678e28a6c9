from django.db import models

from analytics.core import schedules
from analytics.models.cameras import Camera
from analytics.vision import zones


class ZoneKind(models.TextChoices):
    WATCH = zones.ZoneKind.WATCH.value
    IGNORE = zones.ZoneKind.IGNORE.value
    NO_PARKING = zones.ZoneKind.NO_PARKING.value, "No parking"
    INTRUSION = zones.ZoneKind.INTRUSION.value
    LOITERING = zones.ZoneKind.LOITERING.value


class Zone(models.Model):
    """A region drawn on a camera's picture. See `vision.zones` for the form of its polygon and schedule."""

    camera = models.ForeignKey(Camera, models.CASCADE, related_name="zones")
    kind = models.CharField(max_length=10, choices=ZoneKind)
    name = models.CharField(max_length=100)
    polygon = models.JSONField()
    wait = models.FloatField(default=0)
    schedule = models.JSONField(default=list)

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.name

    @property
    def plain(self) -> zones.Zone:
        polygon, schedule = tuple(map(tuple, self.polygon)), tuple(map(tuple, self.schedule))
        return zones.Zone(self.id, zones.ZoneKind(self.kind), self.name, polygon, self.wait, schedule)

    def filled(self, zone: zones.Zone) -> "Zone":
        self.kind, self.name, self.wait = zone.kind.value, zone.name, zone.wait
        self.polygon, self.schedule = zone.polygon, zone.schedule
        return self

    @property
    def hours(self) -> str:
        return schedules.describe(self.plain.schedule)
