from pathlib import Path

from django.conf import settings
from django.db import models

from analytics.models.cameras import Camera
from analytics.video.recorder import segment_path


class Recording(models.Model):
    """Some ten seconds of a live camera's video, as the camera sent it."""

    camera = models.ForeignKey(Camera, models.CASCADE, related_name="recordings", db_index=False)
    start = models.DateTimeField(db_index=True)
    end = models.DateTimeField()
    size = models.BigIntegerField()
    kept = models.BooleanField(default=False)  # if not, it is only a buffer for alarm clips and previews

    class Meta:
        constraints = [models.UniqueConstraint(fields=["camera", "start"], name="one_row_a_recording")]
        indexes = [
            models.Index(fields=["camera", "end"], condition=models.Q(kept=False), name="buffered_video")
        ]

    @property
    def duration(self) -> float:
        return (self.end - self.start).total_seconds()

    @property
    def path(self) -> Path:
        return segment_path(folder(self.camera_id), self.start.timestamp())


def folder(camera_id: int) -> Path:
    return Path(settings.MEDIA_ROOT, "recordings", str(camera_id))
