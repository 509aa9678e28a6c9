"""A camera that has been turned no longer fits its calibration."""

from collections.abc import Sequence

from django.db.models import Q
from django.utils import timezone

from analytics.models.ground import Calibration
from analytics.tracks.sources import Source
from analytics.vision.background.view import Fault
from analytics.vision.records import AlarmRecord


def mark_stale(source: Source, alarms: Sequence[AlarmRecord]) -> None:
    for alarm in alarms:
        if alarm.fault == Fault.TURNED.value and alarm.cleared is None:
            at = source.when(alarm.since) or timezone.now()
            rows = Calibration.objects.filter(camera=source.camera, turned_at=None)
            # A turn before the picture that was calibrated ends an earlier view, not this one.
            rows.filter(Q(since=None) | Q(since__lt=at), seen_until__gt=at).update(since=at)
            rows.exclude(seen_until__gt=at).update(turned_at=at)
