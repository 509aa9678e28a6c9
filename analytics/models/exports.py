from pathlib import Path
from uuid import uuid4

from django.conf import settings
from django.db import models
from django.utils import timezone

from analytics.models.accounts import User
from analytics.models.cameras import Camera
from analytics.models.footage import Footage


class Blur(models.TextChoices):
    NONE = "none", "Nothing"
    OTHERS = "others", "Everyone but the chosen"
    SCENE = "scene", "The whole picture but the chosen"


def folder() -> Path:
    return Path(settings.MEDIA_ROOT, "exports")


class Export(models.Model):
    """A stretch of a camera's video as one MP4, to hand over."""

    camera = models.ForeignKey(Camera, models.CASCADE, related_name="exports")
    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    key = models.UUIDField(default=uuid4)  # names its file
    created_at = models.DateTimeField(default=timezone.now)
    footage = models.ForeignKey(Footage, models.CASCADE, null=True, related_name="+")
    start = models.FloatField()  # seconds into the footage, or else Unix time
    duration = models.FloatField()
    boxes = models.BooleanField(default=False)
    blur = models.CharField(max_length=8, choices=Blur, default=Blur.NONE)
    track_ids = models.JSONField(default=list)  # the chosen
    original = models.BooleanField(default=False)  # privacy zones are left visible
    hidden = models.JSONField(default=list)  # the polygons that are blacked out in its file
    progress = models.FloatField(default=0)  # 1 once the file is whole
    error = models.TextField(blank=True)

    class Meta:
        ordering = ["-id"]

    @property
    def path(self) -> Path:
        return folder() / f"{self.key.hex}.mp4"

    @property
    def status(self) -> str:
        return "failed" if self.error else "done" if self.progress == 1 else "working"
