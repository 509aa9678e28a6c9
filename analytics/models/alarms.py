from datetime import datetime, timedelta
from functools import cached_property
from pathlib import Path
from uuid import uuid4

from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone

from analytics.core.arrays import Array
from analytics.models.accounts import User
from analytics.models.cameras import Camera
from analytics.models.footage import Footage, Status
from analytics.models.tracks import Track
from analytics.vision import packing
from analytics.vision.records import Kind, Label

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


class Listed(models.Manager["Alarm"]):
    """Leaves out those that a new analysis has not found again, unless they were confirmed."""

    def get_queryset(self) -> models.QuerySet["Alarm"]:
        return super().get_queryset().filter(models.Q(withdrawn=False) | models.Q(frozen=True))


class Certain(Listed):
    def get_queryset(self) -> models.QuerySet["Alarm"]:
        return super().get_queryset().filter(possible=False)


class Alarm(models.Model):
    camera = models.ForeignKey(Camera, models.CASCADE, related_name="alarms")
    footage = models.ForeignKey(Footage, models.CASCADE, null=True, related_name="alarms")  # None if live
    kind = models.CharField(max_length=20, choices=KINDS)
    key = models.CharField(max_length=100)  # names the event, so that it is stored only once
    run = models.UUIDField(null=True, db_index=True)
    number = models.BigIntegerField(null=True)  # the pipeline's id for it within the run
    reason = models.TextField()
    possible = models.BooleanField(default=False)  # a doubtful change: listed apart, and nobody is notified
    details = models.JSONField(default=dict)  # the figures behind an unusual volume

    created_at = models.DateTimeField(default=timezone.now)
    since_at = models.DateTimeField(null=True)  # like the next, unknown while its footage has no start
    raised_at = models.DateTimeField(null=True)
    raised_s = models.FloatField(default=0)  # into its footage
    waited = models.FloatField(default=0)  # seconds from the cause to the alarm
    lasted = models.FloatField(null=True)  # seconds from the alarm to its clearing, once it has cleared
    interrupted = models.TextField(blank=True)  # why it could no longer be followed, if it ended that way
    moments = models.JSONField(default=dict)  # "settled" and "alone", in seconds from the alarm

    box = models.JSONField(null=True)
    outline = models.JSONField(default=list)
    zone_number = models.BigIntegerField(null=True)  # the zone may since have been deleted
    track_number = models.BigIntegerField(null=True)  # a track is stored only when it ends
    candidates = models.JSONField(default=list)  # numbers of tracks that may have caused it, likeliest first
    label = models.CharField(max_length=12, default=Label.UNKNOWN.value)
    first_colours = models.TextField(blank=True)  # of its track, when it was raised

    state = models.CharField(max_length=12, choices=State, default=State.NEW)
    accepted = models.BooleanField(default=False)  # its object belongs to the background
    clip = models.CharField(max_length=10, choices=Clip, default=Clip.PENDING)
    clip_key = models.UUIDField(default=uuid4)  # names its file
    clip_parts = models.JSONField(default=list)  # where to cut it from, fixed when the alarm is confirmed
    clip_clock = models.DateTimeField(null=True)  # `raised_at` as the clock in the clip shows it
    frozen = models.BooleanField(default=False)  # it has been confirmed, so no analysis changes or hides it
    # Its footage is being analysed afresh. If the event is found again, it gets this row and its reviews.
    withdrawn = models.BooleanField(default=False)

    objects = Certain()
    with_possible = Listed()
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
        return f"Possible {self.get_kind_display().lower()}" if self.possible else self.get_kind_display()

    def get_absolute_url(self) -> str:
        return reverse("alarm", args=[self.id])

    @property
    def live(self) -> bool:
        return self.footage_id is None

    @property
    def file_deleted(self) -> bool:
        return self.footage is not None and self.footage.status == Status.DELETED

    @property
    def urgent(self) -> bool:
        return self.kind in URGENT and not self.possible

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

    @cached_property
    def kept_track(self) -> "KeptTrack | None":
        return self.kept_tracks.filter(candidate=False).first() if self.frozen or self.withdrawn else None

    @cached_property
    def who(self) -> Track | None:
        """Its track as evidence: once it is confirmed, the copy that was made then."""
        return self.kept_track.as_track() if self.kept_track else self.track

    @property
    def object_label(self) -> str:
        """Of its track. That is settled only when the track ends, and until then is the record's."""
        return self.who.label if self.who and self.who.label != Label.UNKNOWN else self.label

    @property
    def colours(self) -> str:
        return (self.who and self.who.colours) or self.first_colours

    @cached_property
    def candidate_tracks(self) -> list[Track]:
        if self.frozen and (kept := self.kept_tracks.filter(candidate=True)):
            return [it.as_track() for it in kept]
        tracks = Track.objects.filter(run=self.run, number__in=self.candidates) if self.run else []
        return sorted(tracks, key=lambda track: self.candidates.index(track.number))

    def seconds_to(self, track: Track) -> float:
        """From the raising to the start of a track of the same run."""
        if self.footage and track.footage and self.footage.run == track.footage.run:
            return track.footage.offset + track.start_s - self.footage.offset - self.raised_s
        if track.started_at and self.raised_at:
            return (track.started_at - self.raised_at).total_seconds()
        return track.start_s - self.raised_s

    @property
    def clip_path(self) -> Path:
        return Path(settings.MEDIA_ROOT, "clips", f"{self.clip_key.hex}.mp4")


class Pictures(models.Model):
    """JPEGs of the whole scene, apart from their alarm so that lists of alarms stay quick."""

    alarm = models.OneToOneField(Alarm, models.CASCADE, primary_key=True, related_name="pictures")
    before = models.BinaryField(default=b"")
    after = models.BinaryField(default=b"")
    scene = models.BinaryField(default=b"")  # the camera's background at confirmation, if there is no `after`


class KeptTrack(models.Model):
    """A copy of an alarm's track, which outlasts the analysis that found it."""

    alarm = models.ForeignKey(Alarm, models.CASCADE, related_name="kept_tracks")
    candidate = models.BooleanField(default=False)
    track_id = models.BigIntegerField()  # of the original, which may be gone
    start = models.FloatField()  # seconds from the raising of the alarm
    duration = models.FloatField()
    label = models.TextField()
    colours = models.TextField()
    packed_points = models.BinaryField()
    thumbnail = models.BinaryField()

    COPIED = ("duration", "label", "colours", "packed_points", "thumbnail")

    class Meta:
        ordering = ["id"]

    @classmethod
    def of(cls, alarm: Alarm, track: Track, **changes: object) -> "KeptTrack":
        fields = {name: getattr(track, name) for name in cls.COPIED} | changes
        return cls(alarm=alarm, track_id=track.id, start=alarm.seconds_to(track), **fields)

    @property
    def points(self) -> Array:
        return packing.unpack_points(self.packed_points)

    def as_track(self) -> Track:
        """Not to be saved."""
        times = {"started_at": self.alarm.when(self.start), "start_s": self.alarm.raised_s + self.start}
        return Track(id=self.track_id, **times, **{name: getattr(self, name) for name in self.COPIED})


class Action(models.TextChoices):
    ACKNOWLEDGE = "acknowledge", "Acknowledged"
    CONFIRM = "confirm", "Confirmed"
    DISMISS = "dismiss", "Dismissed"
    ACCEPT = "accept", "Marked as belonging here"
    REOPEN = "reopen", "Reopened"
    RAISE = "raise", "Raised to an alarm"
    UNDO = "undo", "Undone"
    NOTE = "note", "Noted"


class Review(models.Model):
    """Who did what to an alarm, and when."""

    alarm = models.ForeignKey(Alarm, models.CASCADE, related_name="reviews")
    user = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    by = models.CharField(max_length=150)  # outlasts the account
    action = models.CharField(max_length=12, choices=Action)
    note = models.TextField(blank=True)
    at = models.DateTimeField(default=timezone.now)
    previous = models.JSONField(default=dict)  # the alarm's fields that it changed, as they were

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return f"{self.get_action_display()} by {self.by}"
