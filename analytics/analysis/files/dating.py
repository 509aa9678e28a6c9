"""Moving footage in time, with its results."""

from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import Q, QuerySet

from analytics.analysis.files import invalidation, job, sequence, stated
from analytics.core import checks
from analytics.core.errors import InputError
from analytics.models.cameras import Camera
from analytics.models.footage import Footage, StartSource, Status
from analytics.models.site import Site


@transaction.atomic
def set_start(footage: Footage, start: datetime, with_batch: bool = False) -> None:
    """With its batch, dated files all move by the same amount, and undated ones follow on one another."""
    footage, start = footage.locked(), checked(start)
    files = list(batch_of(footage).select_for_update()) if with_batch else [footage]
    starts = _starts(files, footage, start)
    for file, moment in list(starts.items()):
        # Copies follow their original. A copy that is moved by itself is said to be of another time.
        if not (file.started_at and sequence.original(file)):
            copies = sequence.copies(file).filter(started_at=file.started_at).select_for_update()
            starts = dict.fromkeys(copies, moment) | starts
    for file, moment in starts.items():
        checks.moment(moment)
        file.start_source, file.stated_start = StartSource.USER, ""
    invalidation.move(footage.camera, starts)
    job.wake(footage.camera_id)


@transaction.atomic
def set_time_zone(name: str) -> None:
    changed = Site.get().time_zone != name
    Site.objects.update(time_zone=name)
    for camera in Camera.objects.filter(footage__isnull=False).distinct().only("id") if changed else []:
        stated.follow_zone(camera, Site.get())
        job.wake(camera.id)


def batch_of(footage: Footage) -> QuerySet[Footage]:
    """The file, and those that were dropped with it and can move with it."""
    alike = footage.camera.footage.filter(batch=footage.batch, started_at__isnull=footage.started_at is None)
    return alike.filter(~Q(status=Status.FAILED) | Q(id=footage.id))


def _starts(files: list[Footage], anchor: Footage, start: datetime) -> dict[Footage, datetime]:
    if anchor.started_at:
        return {file: start + (file.started_at - anchor.started_at) for file in files if file.started_at}
    if len(files) > 1 and not all(file.duration for file in files):
        raise InputError("The length of some files in this batch is not known yet. Wait for their analysis.")
    offsets, end = dict[str, timedelta](), timedelta()
    for file in files:
        if file.sha256 not in offsets:  # a second copy takes no time of its own
            offsets[file.sha256], end = end, end + file.length
    return {file: start + offsets[file.sha256] - offsets[anchor.sha256] for file in files}


def checked(start: datetime) -> datetime:
    return Site.get().aware(checks.moment(start))
