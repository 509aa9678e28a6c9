"""Moving footage in time, with its results."""

from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import Q, QuerySet

from analytics.analysis import results
from analytics.analysis.files import job, sequence
from analytics.core import checks
from analytics.core.errors import InputError
from analytics.jobs import events
from analytics.models.cameras import Camera
from analytics.models.footage import Footage, StartSource, Status
from analytics.models.site import Site
from analytics.video.starts import start_from_name


@transaction.atomic
def set_start(footage: Footage, start: datetime, with_batch: bool = False) -> None:
    """With its batch, dated files all move by the same amount, and undated ones follow on one another."""
    footage, start = footage.locked(), checked(start)
    files = list(batch_of(footage).select_for_update()) if with_batch else [footage]
    for file in files:
        file.start_source = StartSource.USER
    _move(footage.camera, files, _starts(files, footage, start))


@transaction.atomic
def set_time_zone(name: str) -> None:
    """Starts that were read off a recorder's local clock keep their reading, in the new zone."""
    old = Site.get().zone
    Site.objects.update(time_zone=name)
    site = Site.get()
    for camera in Camera.objects.defer("picture") if site.zone != old else []:
        files = list(filter(_is_local, camera.footage.select_for_update()))
        readings = [file.started_at.astimezone(old) for file in files if file.started_at]
        if files:
            _move(camera, files, [site.aware(reading.replace(tzinfo=None)) for reading in readings])


def _is_local(footage: Footage) -> bool:
    named = footage.start_source == StartSource.NAME and start_from_name(footage.name)
    return footage.start_source == StartSource.CLOCK or bool(named and not named.tzinfo)


def _move(camera: Camera, files: list[Footage], starts: list[datetime]) -> None:
    for file, start in zip(files, starts, strict=True):
        file.started_at = checked(start)
        file.save(update_fields=["started_at", "start_source"])
        results.redate(file)
    settle_overlaps(camera.id, files)
    _settle_times(camera, files)
    events.publish("footage", camera.id)


def batch_of(footage: Footage) -> QuerySet[Footage]:
    """The file, and those that were dropped with it and can move with it."""
    alike = footage.camera.footage.filter(batch=footage.batch, started_at__isnull=footage.started_at is None)
    return alike.filter(~Q(status=Status.FAILED) | Q(id=footage.id))


def _starts(files: list[Footage], anchor: Footage, start: datetime) -> list[datetime]:
    if anchor.started_at:
        return [start + (file.started_at - anchor.started_at) for file in files if file.started_at]
    if len(files) > 1 and not all(file.duration for file in files):
        raise InputError("The length of some files in this batch is not known yet. Wait for their analysis.")
    starts = [start - timedelta(seconds=sum(file.duration for file in files[: files.index(anchor)]))]
    for file in files[:-1]:
        starts.append(starts[-1] + timedelta(seconds=file.duration))
    return starts


def settle_overlaps(camera_id: int, moved: list[Footage]) -> None:
    """Analyse again what is now counted twice, or no longer counted at all."""
    skipping = Footage.objects.filter(camera_id=camera_id).exclude(skipped=[])
    for file in dict.fromkeys([*moved, *skipping]):
        file = file.locked()
        if file.status != Status.DONE or (not file.run and sequence.twin(file)):
            continue
        counted_elsewhere = sequence.seconds_in(sequence.covered(file), file)
        if not file.run or abs(counted_elsewhere - sequence.seconds_in(file.skipped, file)) > sequence.SEAM:
            job.restart(file)


def _settle_times(camera: Camera, moved: list[Footage]) -> None:
    """Analyse again what now falls in other hours of a zone's schedule, or now leads into another file."""
    scheduled = any(zone.schedule for zone in camera.plain_zones())
    earlier = camera.footage.filter(started_at__lt=moved[0].started_at).last()
    for file in filter(None, [earlier, *moved]):
        file = file.locked()
        if file.run and ((scheduled and file != earlier) or sequence.latecomers_successor(file)):
            job.restart(file)


def checked(start: datetime) -> datetime:
    return Site.get().aware(checks.moment(start))
