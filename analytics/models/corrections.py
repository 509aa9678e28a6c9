"""What operators have said of tracks."""

from django.db import models

from analytics.models.cameras import Camera
from analytics.models.footage import Footage
from analytics.models.tracks import Track


class ReviewedTrack(models.Model):
    """A track that has a corrected label or a verdict. It outlasts an analysis: see `plan.corrections`."""

    camera = models.ForeignKey(Camera, models.CASCADE, related_name="+")
    footage = models.ForeignKey(Footage, models.CASCADE, null=True, related_name="+")  # None if live
    # `tracks.writer.delete` removes these. A cascade would make Django load every track of a deleted camera.
    track = models.OneToOneField(Track, models.DO_NOTHING, null=True, db_constraint=False, related_name="+")
    label = models.CharField(max_length=16, blank=True)  # if it was corrected

    # While it has no track: a copy of the last one's path, by which to recognise the object.
    start_s = models.FloatField(default=0)
    packed_points = models.BinaryField(default=b"")

    @classmethod
    def of(cls, track: Track) -> "ReviewedTrack":
        place = {"camera_id": track.camera_id, "footage_id": track.footage_id}
        return cls.objects.get_or_create(track=track, defaults=place)[0]


class Verdict(models.Model):
    """An operator's word on whether two tracks are one object. `first` has the lower id."""

    first = models.ForeignKey(ReviewedTrack, models.CASCADE, related_name="+")
    second = models.ForeignKey(ReviewedTrack, models.CASCADE, related_name="+")
    same = models.BooleanField()
    by = models.CharField(max_length=150)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["first", "second"], name="one_verdict_a_pair")]
