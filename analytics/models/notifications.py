import uuid
from datetime import datetime

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.utils import timezone

from analytics.core import schedules
from analytics.models.alarms import KINDS, Alarm
from analytics.models.cameras import Camera

USUAL_COOLDOWN = 5  # minutes


class Channel(models.TextChoices):
    EMAIL = "email", "Email"
    APPRISE = "apprise", "Chat or push"
    WEBHOOK = "webhook", "Webhook"
    MQTT = "mqtt", "MQTT"


class Rule(models.Model):
    """Which alarms go to one destination, and when."""

    key = models.UUIDField(default=uuid.uuid4)
    name = models.CharField(max_length=100)
    enabled = models.BooleanField(default=True)
    snoozed_until = models.DateTimeField(null=True)

    channel = models.CharField(max_length=10, choices=Channel, default=Channel.APPRISE)
    sealed_address = models.TextField()
    sealed_secret = models.TextField()  # signs webhooks
    target = models.TextField()  # all of the address that is ever shown
    with_picture = models.BooleanField(default=True)
    takes_arming = models.BooleanField(default=False)  # obeys commands from its MQTT broker

    all_cameras = models.BooleanField(default=True)
    cameras = models.ManyToManyField(Camera, blank=True, related_name="+")
    kinds = models.JSONField(default=list)
    labels = models.JSONField(default=list, blank=True)  # empty for all
    schedule = models.JSONField(default=list, blank=True)  # see vision.zones.Schedule
    with_clearing = models.BooleanField(default=False)
    with_uploads = models.BooleanField(default=False)
    cooldown_minutes = models.FloatField(
        null=True, blank=True, validators=[MinValueValidator(0), MaxValueValidator(24 * 60)]
    )

    class Meta:
        ordering = ["name", "id"]

    def __str__(self) -> str:
        return self.name

    @property
    def snoozed(self) -> bool:
        return bool(self.snoozed_until and self.snoozed_until > timezone.now())

    @property
    def cooldown(self) -> float:
        """In minutes. By default, people are spared repeats and programs get every alarm."""
        if self.cooldown_minutes is not None:
            return self.cooldown_minutes
        return USUAL_COOLDOWN if self.channel in (Channel.EMAIL, Channel.APPRISE) else 0

    @property
    def hours(self) -> str:
        return schedules.describe(self.schedule)

    @property
    def kind_names(self) -> list[str]:
        return ["Every kind"] if len(self.kinds) == len(KINDS) else [KINDS[kind] for kind in self.kinds]


class Event(models.TextChoices):
    RAISED = "alarm.raised", "Raised"
    CLEARED = "alarm.cleared", "Cleared"
    UNWATCHED = "alarm.unwatched", "No longer watched"
    TEST = "test", "Test"


class Outcome(models.TextChoices):
    WAITING = "waiting"
    SENT = "sent"
    FAILED = "failed"
    SKIPPED = "skipped"
    HELD = "held"  # by the cooldown; a later notice counts it


class Delivery(models.Model):
    """One notice for one destination. It is stored with its alarm, and marked only after it was sent."""

    key = models.UUIDField(default=uuid.uuid4)  # the same in every try, so that receivers can drop repeats
    rule = models.ForeignKey(Rule, models.CASCADE, related_name="deliveries")
    alarm = models.ForeignKey(Alarm, models.CASCADE, null=True, related_name="deliveries")  # None for a test
    event = models.CharField(max_length=20, choices=Event)
    created_at = models.DateTimeField(default=timezone.now)
    note = models.TextField(blank=True)  # why the alarm is no longer watched
    priority = models.SmallIntegerField(default=0)  # lowest first
    group = models.CharField(max_length=100, blank=True)  # shared by alike alarms, which share a cooldown
    held_back = models.IntegerField(default=0)  # alike alarms since the last notice

    status = models.CharField(max_length=10, choices=Outcome, default=Outcome.WAITING)
    due_at = models.DateTimeField(default=timezone.now)
    tries = models.IntegerField(default=0)
    sent_at = models.DateTimeField(null=True)
    error = models.TextField(blank=True)

    class Meta:
        verbose_name_plural = "deliveries"
        ordering = ["-id"]
        constraints = [models.UniqueConstraint(fields=["alarm", "rule", "event"], name="one_notice_an_event")]
        indexes = [
            models.Index(fields=["status", "due_at"]),
            models.Index(fields=["rule", "status", "priority", "id"]),
            models.Index(fields=["rule", "group"]),
        ]

    @property
    def is_deferred(self) -> bool:
        """Whether it waits for a cooldown to end."""
        return self.status == Outcome.WAITING and not self.tries and self.due_at > timezone.now()

    @property
    def next_try(self) -> datetime | None:
        return self.due_at if self.status == Outcome.WAITING else None
