from django.db import models
from django.utils import timezone


class Disclosure(models.Model):
    """An admin took what privacy zones would hide, or lifted one. It outlasts the camera and account."""

    at = models.DateTimeField(default=timezone.now)
    by = models.CharField(max_length=150)
    camera_name = models.CharField(max_length=100)
    what = models.TextField()

    class Meta:
        ordering = ["-id"]
