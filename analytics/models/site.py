from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from django.conf import settings
from django.db import models
from django.utils import timezone

from analytics.ground.units import SpeedUnit


class Site(models.Model):
    """Settings of the whole installation, in one row."""

    time_zone = models.CharField(max_length=64, default="UTC")
    speed_unit = models.CharField(
        max_length=4, choices=[(unit.value, unit.value) for unit in SpeedUnit], default=SpeedUnit.KMH.value
    )
    url = models.CharField(max_length=300, blank=True)  # the address that people use, if an admin gave it
    server_url = models.CharField(max_length=300, blank=True)  # where the web server last listened
    setup_code = models.CharField(max_length=64, blank=True)
    demo_removed = models.BooleanField(default=False)

    @classmethod
    def get(cls) -> "Site":
        return cls.objects.get_or_create(id=1)[0]

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.time_zone)

    @property
    def unit(self) -> SpeedUnit:
        return SpeedUnit(self.speed_unit)

    @property
    def public_url(self) -> str:
        """What links in notices begin with."""
        return self.url or settings.SITE_URL or self.server_url

    def aware(self, moment: datetime) -> datetime:
        """A time without a zone is on the site's clock. The result is in UTC, where arithmetic is safe."""
        return (moment if moment.tzinfo else moment.replace(tzinfo=self.zone)).astimezone(UTC)


class Arming(models.Model):
    """Someone armed or disarmed the site. The latest row is in force."""

    armed = models.BooleanField(default=True)
    until = models.DateTimeField(null=True)  # from then on, the opposite holds
    by = models.CharField(max_length=150, blank=True)
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-id"]
