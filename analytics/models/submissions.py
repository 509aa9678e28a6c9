from django.db import models
from django.utils import timezone

from analytics.models.accounts import User


class Submission(models.Model):
    """The form that a user sent last. See `web.submissions`."""

    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    fingerprint = models.CharField(max_length=64, unique=True)
    at = models.DateTimeField(default=timezone.now)  # when it came, and then when it was answered
    reply = models.BinaryField(default=b"")  # empty until then
