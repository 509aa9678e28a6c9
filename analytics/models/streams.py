from datetime import timedelta
from pathlib import Path

from django.conf import settings
from django.db import models
from django.utils import timezone

from analytics.models.cameras import Camera

SILENCE = timedelta(seconds=8)  # of a worker, or of a camera; HLS pauses between segments


class Health(models.TextChoices):
    ONLINE = "online"
    CONNECTING = "connecting"
    OFFLINE = "offline"
    PAUSED = "paused"
    STALLED = "stalled", "Not analysed"  # no worker has it


class Keep(models.TextChoices):
    SIGHTINGS = "sightings", "Whenever something is tracked"
    CONTINUOUS = "continuous", "All the time"
    ALARMS = "alarms", "Only alarm clips"


class Stream(models.Model):
    """A camera's live address, and how its analysis stands."""

    camera = models.OneToOneField(Camera, models.CASCADE, primary_key=True, related_name="stream")
    sealed_url = models.TextField()
    host = models.TextField()  # all of the address that is ever shown
    # One that an admin trusted, as PEM. Null until a camera from release 0.1.0 has shown its own.
    certificate = models.TextField(null=True, blank=True, default="")
    saved_at = models.DateTimeField(default=timezone.now)
    paused = models.BooleanField(default=False)
    keep = models.CharField(max_length=10, choices=Keep, default=Keep.SIGHTINGS)  # of its video

    run = models.UUIDField(null=True)
    checkpoint = models.CharField(max_length=50, blank=True)  # a file in `folder`
    causes = models.JSONField(default=list)  # [start, end] of video that an alarm may yet need

    reported_at = models.DateTimeField(default=timezone.now)
    last_frame_at = models.DateTimeField(null=True)
    offline_since = models.DateTimeField(null=True)
    problem = models.TextField(blank=True)  # why there are no frames
    warning = models.TextField(blank=True)  # why the frames cannot be analysed properly
    rate = models.FloatField(default=0)  # frames analysed a second
    lag = models.FloatField(default=0)  # seconds
    load = models.FloatField(default=0)  # cores
    dropping = models.BooleanField(default=False)

    @property
    def checkpoint_path(self) -> Path | None:
        return folder(self.camera_id) / self.checkpoint if self.checkpoint else None

    @property
    def status(self) -> Health:
        if self.paused:
            return Health.PAUSED
        if timezone.now() - self.reported_at > SILENCE:
            return Health.STALLED
        if self.offline_since:
            return Health.OFFLINE
        is_fresh = self.last_frame_at and timezone.now() - self.last_frame_at < SILENCE
        return Health.ONLINE if is_fresh and not self.problem else Health.CONNECTING

    @property
    def health(self) -> dict[str, object]:
        """What a wall shows of it."""
        return {
            "status": self.status.value,
            "problem": self.problem,
            "warning": self.warning,
            "rate": self.rate,
            "dropping": self.dropping,
        }


def folder(camera_id: int) -> Path:
    """For a live camera's checkpoint and journal."""
    return Path(settings.MEDIA_ROOT, "live", str(camera_id))
