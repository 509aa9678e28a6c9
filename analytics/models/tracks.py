from django.db import models

from analytics import packing
from analytics.arrays import Array
from analytics.models.cameras import Camera
from analytics.models.footage import Footage


class Track(models.Model):
    """One whole journey."""

    camera = models.ForeignKey(Camera, models.CASCADE, related_name="tracks")
    footage = models.ForeignKey(Footage, models.CASCADE, null=True, related_name="tracks")  # where it began
    run = models.UUIDField()
    number = models.BigIntegerField()  # the pipeline's id for it within the run
    started_at = models.DateTimeField(null=True)  # unknown while its footage has no start
    start_s = models.FloatField()  # into its footage
    duration = models.FloatField()
    sketch = models.BinaryField(default=b"")  # see questions.sketches

    # Large columns come last: SQLite walks through every one before the column that it wants.
    packed_points = models.BinaryField()
    segments = models.JSONField(default=list)
    packed_silhouettes = models.BinaryField()
    thumbnail = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "number"], name="one_row_a_track")]
        indexes = [models.Index(fields=["camera", "started_at"]), models.Index(fields=["footage", "start_s"])]

    @property
    def points(self) -> Array:
        """Of `vision.records.POINT`, with `t` counted from the track's start."""
        return packing.unpack_points(self.packed_points)

    @property
    def silhouettes(self) -> Array:
        return packing.unpack_silhouettes(self.packed_silhouettes)
