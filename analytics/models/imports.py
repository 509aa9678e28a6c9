import uuid
from pathlib import Path

from django.conf import settings
from django.db import models
from django.urls import reverse

from analytics.models.accounts import User
from analytics.models.cameras import Camera


class Stage(models.TextChoices):
    RECEIVING = "receiving"
    SORTING = "sorting"
    PLANNED = "planned"
    STARTED = "started"  # its files have gone to their cameras


class Import(models.Model):
    """Files that were brought together, held until the user agrees to how they are sorted into cameras."""

    user = models.ForeignKey(User, models.CASCADE, null=True, related_name="imports")
    camera = models.ForeignKey(
        Camera, models.SET_NULL, null=True, related_name="+"
    )  # the one it was dropped on
    name = models.CharField(max_length=255)
    stage = models.CharField(max_length=10, choices=Stage, default=Stage.RECEIVING)
    needs_consent = models.BooleanField(default=True)  # even if all its files are of one camera
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["id"]

    def get_absolute_url(self) -> str:
        return reverse("import", args=[self.id])


class ImportGroup(models.Model):
    """The files that will go to one camera: a stored one, or else a new one of this name."""

    plan = models.ForeignKey(Import, models.CASCADE, related_name="groups")
    camera = models.ForeignKey(Camera, models.SET_NULL, null=True, related_name="+")
    name = models.CharField(max_length=100)
    left_out = models.BooleanField(default=False)

    class Meta:
        ordering = ["id"]


class ImportFile(models.Model):
    plan = models.ForeignKey(Import, models.CASCADE, related_name="files")
    group = models.ForeignKey(ImportGroup, models.SET_NULL, null=True, related_name="files")
    key = models.UUIDField(default=uuid.uuid4, unique=True)  # its footage keeps it, and so its file
    name = models.CharField(max_length=255)
    size = models.BigIntegerField()
    fingerprint = models.CharField(max_length=40, db_index=True)
    received = models.BooleanField(default=False)
    known_on = models.ForeignKey(
        Camera, models.SET_NULL, null=True, related_name="+"
    )  # has this file already
    error = models.TextField(blank=True)
    stated_start = models.CharField(max_length=40, blank=True)  # as in Footage
    start_source = models.CharField(max_length=10, blank=True)
    duration = models.FloatField(default=0)
    picture = models.BinaryField(default=b"")  # empty until it has been surveyed

    class Meta:
        ordering = ["stated_start", "id"]

    @property
    def path(self) -> Path:
        return Path(settings.MEDIA_ROOT, "footage", self.key.hex)

    @property
    def lock_path(self) -> Path:
        return self.path.with_suffix(".lock")
