from django.db import models

from analytics.models.cameras import Camera
from analytics.models.tracks import Track


class LedgerPage(models.Model):
    """A camera's tracks in one range of ids, as arrays. See `questions.ledger`."""

    camera = models.ForeignKey(Camera, models.CASCADE, related_name="ledger")
    number = models.BigIntegerField()  # below zero for a page of the archive
    stamp = models.UUIDField()  # new with every change to its tracks
    written = models.BooleanField(default=False, db_index=True)  # until then the rest means nothing
    tracks = models.IntegerField(default=0)
    undated = models.BooleanField(default=False)  # some of them have no known start
    first = models.FloatField(null=True)  # Unix time
    last = models.FloatField(null=True)
    facts = models.BinaryField(default=b"")
    corners = models.BinaryField(default=b"")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["camera", "number"], name="one_ledger_page_a_range")]


class Rest(models.Model):
    """A track that ended standing still, and the one that set off from there. `arrival` began the chain."""

    camera = models.ForeignKey(Camera, models.CASCADE, related_name="+")
    # `rests.forget` tidies these up. A cascade would make Django load every track of a camera to delete it.
    track = models.OneToOneField(Track, models.DO_NOTHING, db_constraint=False, related_name="+")
    arrival = models.ForeignKey(Track, models.DO_NOTHING, db_constraint=False, related_name="+")
    sequel = models.OneToOneField(Track, models.DO_NOTHING, db_constraint=False, null=True, related_name="+")
    duration = models.FloatField()  # the track's, when this was noted
    box = models.JSONField()  # centre x and y, width, height
