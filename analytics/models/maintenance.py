import uuid
from datetime import timedelta

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.utils import timezone

SILENCE = timedelta(seconds=15)
_DAYS = [MinValueValidator(1), MaxValueValidator(36500)]


class Retention(models.Model):
    """How long things are kept, in one row. Null is for ever."""

    tracks_days = models.IntegerField(default=90, null=True, blank=True, validators=_DAYS)
    alarms_days = models.IntegerField(default=90, null=True, blank=True, validators=_DAYS)
    recordings_days = models.IntegerField(default=7, null=True, blank=True, validators=_DAYS)
    uploads_days = models.IntegerField(null=True, blank=True, validators=_DAYS)
    paths_days = models.IntegerField(null=True, blank=True, validators=_DAYS)  # of expired tracks
    budget_gb = models.FloatField(
        null=True, blank=True, validators=[MinValueValidator(0.001), MaxValueValidator(10**9)]
    )
    uploads_for_room = models.BooleanField(default=False)

    key = models.UUIDField(default=uuid.uuid4)  # also kept in the media folder that belongs to this database
    usage = models.JSONField(default=dict)  # see `maintenance.usage.Usage`
    over_budget = models.BooleanField(default=False)  # with nothing left that may go
    tidied_at = models.DateTimeField(null=True)

    @classmethod
    def get(cls) -> "Retention":
        return cls.objects.get_or_create(id=1)[0]


class Worker(models.Model):
    """A process that runs jobs, as it last reported itself."""

    name = models.CharField(max_length=300, primary_key=True)  # as in `Job.worker`
    queues = models.JSONField()
    started_at = models.DateTimeField()
    seen_at = models.DateTimeField()
    cores = models.IntegerField()  # of its machine
    load = models.FloatField()  # cores in use by it and its children
    memory = models.BigIntegerField()  # bytes

    class Meta:
        ordering = ["name"]

    @property
    def alive(self) -> bool:
        return timezone.now() - self.seen_at < SILENCE
