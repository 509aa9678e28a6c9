from dataclasses import replace

from django.db import models
from django.urls import reverse
from django.utils import timezone

from analytics.ground.homography import Homography
from analytics.models.demo import MaybeDemo
from analytics.models.site import Site
from analytics.vision.liveview import Interest
from analytics.vision.settings import Settings
from analytics.vision.zones import Zone


class Camera(MaybeDemo):
    """A viewpoint. It owns zones, a stream or footage or both, tracks, trees and alarms."""

    name = models.CharField(max_length=100)
    tuning = models.JSONField(default=dict)  # the settings that differ from the defaults
    revision = models.IntegerField(default=0)  # rises when tuning or zones change, which outdates results
    picture = models.BinaryField(default=b"")  # JPEG of the empty scene
    picture_of = models.BigIntegerField(null=True)  # the id of the footage that it was learned from
    width = models.IntegerField(default=0)
    height = models.IntegerField(default=0)
    frames_analyzed = models.BigIntegerField(default=0)
    frames_dropped = models.BigIntegerField(default=0)
    # Until when some browser wants live pictures, and all of their layers.
    watched_until = models.DateTimeField(null=True)
    inspected_until = models.DateTimeField(null=True)

    class Meta:
        ordering = ["is_demo", "name", "id"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("camera", args=[self.id])

    @property
    def settings(self) -> Settings:
        return Settings(**self.tuning)

    def plain_zones(self) -> list[Zone]:
        """Its zones, as the pipeline takes them."""
        return [self._with_ground(zone.plain) for zone in self.zones.all()]

    def _with_ground(self, zone: Zone) -> Zone:
        return replace(zone, ground=self.ground, unit=Site.get().unit) if zone.speed_limit else zone

    @property
    def ground(self) -> Homography | None:
        return self.calibration.homography if hasattr(self, "calibration") else None

    @property
    def status(self) -> str:
        if hasattr(self, "stream"):
            return self.stream.status.value
        return "analysing" if self.footage.filter(status__in=["queued", "analysing"]).exists() else "idle"

    @property
    def interest(self) -> Interest:
        """What browsers wanted of it when the row was read."""
        now = timezone.now()
        if self.inspected_until and self.inspected_until > now:
            return Interest.LAYERS
        return Interest.PICTURE if self.watched_until and self.watched_until > now else Interest.NONE

    @property
    def aspect(self) -> float:
        return self.width / self.height if self.height else 16 / 9


class Coverage(models.Model):
    """A stretch of time that was analysed. Outside these, charts show a gap and never a zero."""

    camera = models.ForeignKey(Camera, models.CASCADE, related_name="coverage")
    footage = models.ForeignKey("analytics.Footage", models.CASCADE, null=True, related_name="coverage")
    start = models.DateTimeField()
    end = models.DateTimeField()

    class Meta:
        indexes = [models.Index(fields=["camera", "end"])]
