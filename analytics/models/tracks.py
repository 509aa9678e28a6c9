from django.db import models

from analytics.core.arrays import Array
from analytics.models.cameras import Camera
from analytics.models.footage import Footage
from analytics.models.trees import TrackClass
from analytics.vision import packing
from analytics.vision.records import Label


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

    # Large columns follow those that are read in bulk: SQLite walks through all that precede the wanted one.
    packed_points = models.BinaryField()
    segments = models.JSONField(default=list)
    packed_silhouettes = models.BinaryField()
    thumbnail = models.BinaryField()

    label = models.CharField(max_length=16, default=Label.UNKNOWN.value, db_default=Label.UNKNOWN.value)
    colours = models.CharField(max_length=64, default="", db_default="")  # names, with spaces between
    descriptor = models.BinaryField(default=b"", db_default=b"")  # see `vision.descriptors`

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
