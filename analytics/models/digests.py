from django.db import models

from analytics.models.footage import Footage


class Digest(models.Model):
    """A video of a recording's active stretches, made when someone asks for it."""

    footage = models.OneToOneField(Footage, models.CASCADE, related_name="digest_video")
    stretches = models.JSONField()  # [start, end] seconds
    hidden = models.JSONField(default=list)  # the polygons that are blacked out in it
    progress = models.FloatField(default=0)  # 1 once the file is whole
    error = models.TextField(blank=True)
