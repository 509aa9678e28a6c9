from datetime import datetime, timedelta
from functools import cached_property
from pathlib import Path
from uuid import uuid4

from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone

from analytics.models.accounts import User
from analytics.models.cameras import Camera
from analytics.models.footage import Footage
from analytics.models.tracks import Track
from analytics.vision.records import Kind

KINDS = {
    Kind.ABANDONED.value: "Left object",
    Kind.REMOVED.value: "Taken object",
    Kind.PARKED.value: "Parked vehicle",
    Kind.INTRUSION.value: "Intrusion",
    Kind.LOITERING.value: "Loitering",
    Kind.CROSSING.value: "Line crossed",
    Kind.UNUSUAL_PATH.value: "Unusual path",
    Kind.UNUSUAL_VOLUME.value: "Unusual volume",
    Kind.TAMPER.value: "Tampering",
    Kind.OFFLINE.value: "Camera offline",
}
URGENT = (Kind.ABANDONED, Kind.REMOVED, Kind.INTRUSION, Kind.CROSSING, Kind.TAMPER, Kind.OFFLINE)
OF_OBJECTS = (Kind.ABANDONED, Kind.REMOVED, Kind.PARKED)


class State(models.TextChoices):
    NEW = "new"
    ACKNOWLEDGED = "acknowledged"
    CONFIRMED = "confirmed"
    DISMISSED = "dismissed"


OPEN = (State.NEW, State.ACKNOWLEDGED)


class Clip(models.TextChoices):
    PENDING = "pending"
    READY = "ready"
    NONE = "none"


class Standing(models.Manager["Alarm"]):
    def get_queryset(self) -> models.QuerySet["Alarm"]:
        """What a person has confirmed stands, whatever a later analysis finds."""
        return super().get_queryset().filter(models.Q(withdrawn=False) | models.Q(state=State.CONFIRMED))


class Alarm(models.Model):
    """One incident."""

    camera = models.ForeignKey(Camera, models.CASCADE, related_name="alarms")
    footage = models.ForeignKey(Footage, models.CASCADE, null=True, related_name="alarms")  # None if live
    kind = models.CharField(max_length=20, choices=KINDS)
    key = models.CharField(max_length=100)  # names the incident, so that it is stored only once
    run = models.UUIDField(null=True, db_index=True)
    number = models.BigIntegerField(null=True)  # the pipeline's id for the incident within the run
    reason = models.TextField()
    details = models.JSONField(default=dict)  # the figures behind an unusual volume

    created_at = models.DateTimeField(default=timezone.now)
    since_at = models.DateTimeField(null=True)  # like the next, unknown while its footage has no start
    raised_at = models.DateTimeField(null=True)
    raised_s = models.FloatField(default=0)  # into its footage
    waited = models.FloatField(default=0)  # seconds from the cause to the alarm
    lasted = models.FloatField(null=True)  # seconds from the alarm to its clearing, once it has cleared

    box = models.JSONField(null=True)
    outline = models.JSONField(default=list)
    zone_number = models.BigIntegerField(null=True)  # the zone may since have been deleted
    track_number = models.BigIntegerField(null=True)  # a track is stored only when its journey ends

    state = models.CharField(max_length=12, choices=State, default=State.NEW)
    accepted = models.BooleanField(default=False)  # its object belongs to the background
    clip = models.CharField(max_length=10, choices=Clip, default=Clip.PENDING)
    clip_key = models.UUIDField(default=uuid4)  # names its file
    # Its footage is being analysed afresh. If the incident is found again, it gets this row and its reviews.
    withdrawn = models.BooleanField(default=False)

    objects = Standing()
    with_withdrawn = models.Manager["Alarm"]()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["camera", "kind", "key"], condition=models.Q(withdrawn=False), name="one_row_an_alarm"
            )
        ]
        indexes = [
            models.Index(fields=["camera", "raised_at"]),
            models.Index(fields=["state", "kind"]),
            models.Index(
                fields=["camera", "since_at"], condition=models.Q(withdrawn=True), name="withdrawn_alarms"
            ),
        ]

    def __str__(self) -> str:
        return self.get_kind_display()

    def get_absolute_url(self) -> str:
        return reverse("alarm", args=[self.id])

    @property
    def live(self) -> bool:
        return self.footage_id is None

    @property
    def urgent(self) -> bool:
        return self.kind in URGENT

    @property
    def is_open(self) -> bool:
        """Nobody has given a verdict yet."""
        return self.state in OPEN

    @property
    def can_belong(self) -> bool:
        return self.kind in OF_OBJECTS and self.lasted is None and not self.accepted

    @property
    def since_s(self) -> float:
        return self.raised_s - self.waited

    @property
    def cleared_s(self) -> float | None:
        return None if self.lasted is None else self.raised_s + self.lasted

    @property
    def cleared_at(self) -> datetime | None:
        return None if self.lasted is None else self.when(self.lasted)

    def when(self, after_raising: float) -> datetime | None:
        return self.raised_at + timedelta(seconds=after_raising) if self.raised_at else None

    @property
    def tracks(self) -> models.QuerySet[Track]:
        """At most one."""
        if self.run is None or self.track_number is None:
            return Track.objects.none()
        return Track.objects.filter(run=self.run, number=self.track_number)

    @cached_property
    def track(self) -> Track | None:
        return self.tracks.first()

    @property
    def clip_path(self) -> Path:
        return Path(settings.MEDIA_ROOT, "clips", f"{self.clip_key.hex}.mp4")


class Pictures(models.Model):
    """JPEGs of the whole scene, apart from their alarm so that lists of alarms stay quick."""

    alarm = models.OneToOneField(Alarm, models.CASCADE, primary_key=True, related_name="pictures")
    before = models.BinaryField(default=b"")
    after = models.BinaryField(default=b"")


class Action(models.TextChoices):
    ACKNOWLEDGE = "acknowledge", "Acknowledged"
    CONFIRM = "confirm", "Confirmed"
    DISMISS = "dismiss", "Dismissed"
    ACCEPT = "accept", "Marked as belonging here"
    REOPEN = "reopen", "Reopened"
    NOTE = "note", "Noted"


class Review(models.Model):
    """Who did what to an alarm, and when."""

    alarm = models.ForeignKey(Alarm, models.CASCADE, related_name="reviews")
    user = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    by = models.CharField(max_length=150)  # outlasts the account
    action = models.CharField(max_length=12, choices=Action)
    note = models.TextField(blank=True)
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return f"{self.get_action_display()} by {self.by}"
