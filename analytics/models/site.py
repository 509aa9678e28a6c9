from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from django.db import models


class Site(models.Model):
    """The one row of what belongs to the whole installation."""

    time_zone = models.CharField(max_length=64, default="UTC")
    setup_code = models.CharField(max_length=64, blank=True)
    demo_removed = models.BooleanField(default=False)

    @classmethod
    def get(cls) -> "Site":
        return cls.objects.get_or_create(id=1)[0]

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.time_zone)

    def aware(self, moment: datetime) -> datetime:
        """A time without a zone is on the site's clock. The result is in UTC, where arithmetic is safe."""
        return (moment if moment.tzinfo else moment.replace(tzinfo=self.zone)).astimezone(UTC)
