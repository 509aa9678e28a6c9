"""A camera that has been turned no longer fits its calibration."""

from collections.abc import Sequence
from datetime import UTC, datetime

from django.db.models import Q, QuerySet
from django.utils import timezone

from analytics.models.alarms import Alarm, State
from analytics.models.cameras import Camera
from analytics.models.ground import Calibration
from analytics.tracks.sources import Source
from analytics.vision.background.tamper import REASONS
from analytics.vision.background.view import Fault
from analytics.vision.records import AlarmRecord, Kind

# For a turn in undated footage. Any limit on a view leaves out the tracks with no known time.
LONG_AGO = datetime(1971, 1, 1, tzinfo=UTC)


def mark_stale(source: Source, alarms: Sequence[AlarmRecord]) -> None:
    for alarm in alarms:
        if alarm.fault == Fault.TURNED.value and alarm.cleared is None:
            at = source.when(alarm.since) or timezone.now()
            rows = Calibration.objects.filter(camera=source.camera, turned_at=None)
            # A turn before the picture that was calibrated ends an earlier view, not this one.
            if _turns(source.camera).filter(run=source.run, number=alarm.id).exists():
                rows.filter(Q(since=None) | Q(since__lt=at), seen_until__gt=at).update(since=at)
            rows.exclude(seen_until__gt=at).update(turned_at=at)


def last_turn(camera: Camera) -> datetime | None:
    return max((at or LONG_AGO for at in _turns(camera).values_list("since_at", flat=True)), default=None)


def _turns(camera: Camera) -> QuerySet[Alarm]:
    """An operator dismisses the alarm if the view was only blocked."""
    return camera.alarms.filter(kind=Kind.TAMPER, reason=REASONS[Fault.TURNED]).exclude(state=State.DISMISSED)
