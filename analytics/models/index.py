from django.db import models

from analytics.models.cameras import Camera
from analytics.models.tracks import Track


class IndexPage(models.Model):
    """A camera's tracks in one range of ids, as arrays. See `tracks.index`."""

    camera = models.ForeignKey(Camera, models.CASCADE, related_name="index_pages")
    number = models.BigIntegerField()  # negative for a page of the archive
    stamp = models.UUIDField()  # renewed with every change to its tracks
    written = models.BooleanField(default=False, db_index=True)  # until then the other fields are stale
    tracks = models.IntegerField(default=0)
    undated = models.BooleanField(default=False)  # some of them have no known start
    first = models.FloatField(null=True)  # Unix time
    last = models.FloatField(null=True)
    summaries = models.BinaryField(default=b"")
    corners = models.BinaryField(default=b"")
    descriptors = models.BinaryField(default=b"", db_default=b"")  # empty if no track has one

    class Meta:
        constraints = [models.UniqueConstraint(fields=["camera", "number"], name="one_ledger_page_a_range")]
        # Holds all that is read to choose pages. Each row of the table takes a disk page of its own.
        indexes = [
            models.Index(
                fields=["camera", "last", "first", "written", "undated", "number", "stamp", "tracks"],
                name="index_page_headers",
            )
        ]


class StopLink(models.Model):
    """Links a track that ended standing still to the one that later departed from that spot.

    An object may stop several times; `arrival` is the first track of the whole chain.
    """

    camera = models.ForeignKey(Camera, models.CASCADE, related_name="+")
    # `stop_links.forget` deletes these. A cascade would make Django load every track of a deleted camera.
    track = models.OneToOneField(Track, models.DO_NOTHING, db_constraint=False, related_name="+")
    arrival = models.ForeignKey(Track, models.DO_NOTHING, db_constraint=False, related_name="+")
    departure = models.OneToOneField(
        Track, models.DO_NOTHING, db_constraint=False, null=True, related_name="+"
    )
    duration = models.FloatField()  # of the track when the link was made
    box = models.JSONField()  # centre x and y, width, height
