import hashlib

from django.db import models

from analytics.core import schedules
from analytics.models.cameras import Camera
from analytics.models.places import Place
from analytics.vision import zones
from analytics.vision.records import Label


class ZoneKind(models.TextChoices):
    WATCH = zones.ZoneKind.WATCH.value
    IGNORE = zones.ZoneKind.IGNORE.value
    PRIVACY = zones.ZoneKind.PRIVACY.value
    NO_PARKING = zones.ZoneKind.NO_PARKING.value, "No parking"
    INTRUSION = zones.ZoneKind.INTRUSION.value
    LOITERING = zones.ZoneKind.LOITERING.value
    LINE = zones.ZoneKind.LINE.value, "Line crossing"


class Zone(models.Model):
    """A region or line drawn on a camera's picture. `vision.zones.Zone` describes its fields."""

    camera = models.ForeignKey(Camera, models.CASCADE, related_name="zones")
    kind = models.CharField(max_length=10, choices=ZoneKind)
    name = models.CharField(max_length=100)
    polygon = models.JSONField()
    wait = models.FloatField(default=0)
    schedule = models.JSONField(default=list)
    labels = models.JSONField(default=list)
    direction = models.CharField(max_length=8, blank=True, default="")
    speed_limit_kmh = models.FloatField(default=0)
    place = models.ForeignKey(Place, models.CASCADE, null=True, related_name="zones")  # the saved line

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.name

    @property
    def plain(self) -> zones.Zone:
        polygon, schedule = tuple(map(tuple, self.polygon)), tuple(map(tuple, self.schedule))
        kind, labels = zones.ZoneKind(self.kind), tuple(map(Label, self.labels))
        way = zones.WAYS.get(self.direction, 0)
        return zones.Zone(
            self.id, kind, self.name, polygon, self.wait, schedule, labels, way, self.speed_limit_kmh
        )

    def filled(self, zone: zones.Zone) -> "Zone":
        self.kind, self.name, self.wait = zone.kind.value, zone.name, zone.wait
        self.polygon, self.schedule, self.labels = zone.polygon, zone.schedule, zone.labels
        self.direction, self.speed_limit_kmh = zones.DIRECTIONS[zone.way], zone.speed_limit
        return self

    @property
    def version(self) -> str:
        """Changes whenever the zone does."""
        return hashlib.sha256(repr((self.plain, self.place_id)).encode()).hexdigest()[:16]

    @property
    def hours(self) -> str:
        return schedules.describe(self.plain.schedule)
