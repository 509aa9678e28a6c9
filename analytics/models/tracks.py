from django.db import models

from analytics.core.arrays import Array
from analytics.models.cameras import Camera
from analytics.models.footage import Footage
from analytics.models.trees import TrackClass
from analytics.vision import packing


class Track(models.Model):
    """One object's path in one camera."""

    camera = models.ForeignKey(Camera, models.CASCADE, related_name="tracks")
    footage = models.ForeignKey(Footage, models.CASCADE, null=True, related_name="tracks")  # where it began
    run = models.UUIDField()
    number = models.BigIntegerField()  # the pipeline's id for it within the run
    started_at = models.DateTimeField(null=True)  # unknown while its footage has no start
    start_s = models.FloatField()  # into its footage
    duration = models.FloatField()
    simplified_path = models.BinaryField(default=b"")  # see `tracks.simplified`

    # Empty until the camera has a tree. Whoever changes them afterwards calls `tracks.index.touch`.
    activity = models.ForeignKey(TrackClass, models.SET_NULL, null=True, related_name="+")
    shape = models.ForeignKey(TrackClass, models.SET_NULL, null=True, related_name="+")
    unusual = models.FloatField(null=True)  # 0 is typical; about one in a hundred scores over 2.5
    reason = models.CharField(max_length=200, blank=True)  # why it is unusual, if it is

    # Large columns come last: SQLite walks through every one before the column that it wants.
    packed_points = models.BinaryField()
    segments = models.JSONField(default=list)
    packed_silhouettes = models.BinaryField()
    thumbnail = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "number"], name="one_row_a_track")]
        indexes = [
            models.Index(fields=["camera", "started_at"]),
            models.Index(fields=["footage", "start_s"]),
            models.Index(fields=["camera", "unusual"]),
        ]

    @property
    def points(self) -> Array:
        """Of `vision.records.POINT`, with `t` counted from the track's start."""
        return packing.unpack_points(self.packed_points)

    @property
    def silhouettes(self) -> Array:
        return packing.unpack_silhouettes(self.packed_silhouettes)
