from pathlib import Path
from uuid import uuid4

from django.conf import settings
from django.db import models

from analytics.models.accounts import User
from analytics.models.cameras import Camera
from analytics.models.footage import Footage


def folder() -> Path:
    return Path(settings.MEDIA_ROOT, "previews")


class Preview(models.Model):
    """A short stretch of video, analysed with a camera's saved settings and with trial ones."""

    camera = models.ForeignKey(Camera, models.CASCADE, related_name="+")
    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    key = models.UUIDField(default=uuid4)  # names its file
    tuning = models.JSONField()
    footage = models.ForeignKey(Footage, models.CASCADE, null=True, related_name="+")  # None if live
    start_s = models.FloatField(default=0)
    started_at = models.DateTimeField(null=True)
    progress = models.FloatField(default=0)
    error = models.TextField(blank=True)
    outcomes = models.JSONField(null=True)  # a `preview.process.Outcome` for "saved" and for "trial"

    @property
    def path(self) -> Path:
        return folder() / self.key.hex

    @property
    def status(self) -> str:
        return "failed" if self.error else "done" if self.outcomes else "working"
