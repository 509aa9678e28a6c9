"""The periods in which a camera's video was analysed."""

from collections.abc import Iterable
from datetime import datetime, timedelta

from django.db.models import QuerySet

from analytics.models.cameras import Camera, Coverage
from analytics.models.footage import Footage

Span = tuple[datetime, datetime]

# Names and clocks give starts to the second, so stretches this near to each other are consecutive.
SEAM = timedelta(seconds=2)


def spans(camera: Camera, start: datetime | None = None, end: datetime | None = None) -> list[Span]:
    return touching(camera.coverage.all(), start, end)


def touching(rows: QuerySet[Coverage], start: datetime | None, end: datetime | None) -> list[Span]:
    """The analysed stretches that touch a period, merged and in order."""
    if start:
        rows = rows.filter(end__gt=start)
    if end:
        rows = rows.filter(start__lt=end)
    return merge(rows.values_list("start", "end"))


def merge(stretches: Iterable[Span]) -> list[Span]:
    merged: list[Span] = []
    for start, end in sorted(stretches):
        if merged and start - merged[-1][1] <= SEAM:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    return merged


def extend(camera: Camera, start: datetime, end: datetime) -> None:
    """Note that a live stream was analysed from start to end."""
    touching = camera.coverage.filter(footage=None, start__lte=start, end__gte=start - SEAM, end__lte=end)
    if not touching.update(end=end):
        camera.coverage.create(start=start, end=end)


def of_footage(footage: Footage) -> None:
    footage.coverage.all().delete()
    if started := footage.started_at:
        Coverage.objects.bulk_create(
            Coverage(
                camera_id=footage.camera_id,
                footage=footage,
                start=started + timedelta(seconds=start),
                end=started + timedelta(seconds=end),
            )
            for start, end in footage.spans
        )
