import uuid
from datetime import datetime, timedelta
from pathlib import Path

from django.conf import settings
from django.db import models
from django.urls import reverse

from analytics.models.cameras import Camera


class Status(models.TextChoices):
    UPLOADING = "uploading"
    QUEUED = "queued", "Waiting"
    ANALYSING = "analysing"
    DONE = "done"
    FAILED = "failed"
    CANCELLED = "cancelled"
    DELETED = "deleted"  # only its row remains, to say where its confirmed alarms came from


BUSY = (Status.QUEUED, Status.ANALYSING)
STOPPED = (Status.FAILED, Status.CANCELLED)


class StartSource(models.TextChoices):
    NAME = "name", "from the file's name"
    CLOCK = "clock", "from the recorder's clock"
    METADATA = "metadata", "from the file's metadata"
    COPY = "copy", "from a copy of the file"
    EXPORT = "export", "unknown: the file has only the time of its export"
    USER = "user", "set by hand"


class Existing(models.Manager["Footage"]):
    def get_queryset(self) -> models.QuerySet["Footage"]:
        return super().get_queryset().exclude(status=Status.DELETED)


class Footage(models.Model):
    """One video file. One that was imported in place has a link at its `path`."""

    camera = models.ForeignKey(Camera, models.CASCADE, related_name="footage")
    key = models.UUIDField(default=uuid.uuid4, unique=True)  # names its files
    batch = models.UUIDField(default=uuid.uuid4)  # shared by files that were dropped together
    name = models.CharField(max_length=255)
    size = models.BigIntegerField()
    uploaded_at = models.DateTimeField(auto_now_add=True)

    started_at = models.DateTimeField(null=True)
    start_source = models.CharField(max_length=10, choices=StartSource, blank=True)
    # As its name or metadata has it, in ISO form. With no offset, it is a reading of the recorder's clock.
    stated_start = models.CharField(max_length=40, blank=True, db_index=True)
    fingerprint = models.CharField(max_length=40, blank=True, db_index=True)  # see `video.folders`
    picture = models.BinaryField(default=b"")  # a small JPEG of its first frame
    rate = models.FloatField(null=True)  # a user's frame rate for a file that has no timestamps
    own_rate = models.FloatField(null=True)  # the mean that it had by its own timing, once `rate` is set
    sha256 = models.CharField(max_length=64, blank=True, db_index=True)  # empty until it has been inspected
    duration = models.FloatField(default=0)
    width = models.IntegerField(default=0)
    height = models.IntegerField(default=0)
    real_time = models.BooleanField(default=False)  # analyse no faster than it plays
    needs_copy = models.BooleanField(null=True)  # whether browsers cannot play the original, once known
    copy_error = models.TextField(blank=True)

    status = models.CharField(max_length=10, choices=Status, default=Status.UPLOADING)
    progress = models.FloatField(default=0)
    seconds_left = models.FloatField(null=True)
    strikes = models.IntegerField(default=0)  # failed attempts since the last checkpoint
    error = models.TextField(blank=True)

    # Consecutive files share one run of the pipeline; the offset is its clock at this file's first frame.
    run = models.UUIDField(null=True, db_index=True)
    offset = models.FloatField(default=0)
    tracks_from = models.FloatField(default=0)  # no file at a lower offset has a track that reaches this one
    after_gap = models.BooleanField(default=False)
    revision = models.IntegerField(default=0)  # the camera's, when the run began
    checkpoint = models.CharField(max_length=80, blank=True)  # a file: megabytes are too slow for a row
    frames = models.BigIntegerField(default=0)
    complete = models.BooleanField(default=True)
    warnings = models.JSONField(default=list)
    skipped = models.JSONField(default=list)  # [start, end] seconds that other files already cover
    spans = models.JSONField(default=list)  # [start, end] seconds that were analysed
    stays = models.JSONField(default=list)  # of `vision.records.Stay`, with `since` in this file's seconds
    track_count = models.IntegerField(default=0)
    activity = models.JSONField(default=list)  # mean number of objects in view, in equal parts of the file

    objects = Existing()
    with_deleted = models.Manager["Footage"]()

    RESULT_FIELDS = (
        *("progress", "seconds_left", "strikes", "copy_error", "run", "frames", "complete"),
        *("warnings", "skipped", "spans", "stays", "track_count", "activity"),
    )

    class Meta:
        verbose_name_plural = "footage"
        ordering = [models.F("started_at").asc(nulls_last=True), "id"]
        # With these, nothing that is done for one file reads all of its camera's others.
        indexes = [
            models.Index(fields=["camera", "started_at"]),
            models.Index(fields=["camera", "status", "started_at"]),
            models.Index(fields=["camera", "sha256", "started_at"]),
            models.Index(fields=["camera", "checkpoint"]),
            models.Index(fields=["run", "offset"]),
        ]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("footage", args=[self.id])

    @property
    def path(self) -> Path:
        return Path(settings.MEDIA_ROOT, "footage", self.key.hex)

    @property
    def copy_path(self) -> Path:
        return self.path.with_suffix(".mp4")

    @property
    def digest_path(self) -> Path:
        return self.path.with_suffix(".digest.mp4")

    @property
    def checkpoint_path(self) -> Path | None:
        return self.path.with_name(self.checkpoint) if self.checkpoint else None

    @property
    def lock_path(self) -> Path:
        return self.path.with_suffix(".lock")

    @property
    def playable_path(self) -> Path:
        return self.copy_path if self.needs_copy else self.path

    @property
    def busy(self) -> bool:
        return self.status in BUSY

    @property
    def analysed(self) -> bool:
        """False for a file that is done only because other footage already covers all of it."""
        return bool(self.spans)

    @property
    def aspect(self) -> float:
        return self.width / self.height if self.height else 0

    @property
    def length(self) -> timedelta:
        return timedelta(seconds=self.duration)

    @property
    def ended_at(self) -> datetime | None:
        return self.when(self.duration)

    def run_files(self) -> models.QuerySet["Footage"]:
        """This file and those that were analysed as one recording with it, in order."""
        return Footage.objects.filter(**{"run": self.run} if self.run else {"id": self.id}).order_by("offset")

    def locked(self) -> "Footage":
        """The row as it is now, held until the transaction ends."""
        return Footage.objects.select_for_update().get(id=self.id)

    def when(self, seconds: float) -> datetime | None:
        return self.started_at + timedelta(seconds=seconds) if self.started_at else None
