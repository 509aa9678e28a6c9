"""Taking footage in, and what users do with it afterwards."""

import os
from contextlib import closing
from datetime import datetime
from typing import Any
from uuid import UUID, uuid4

from django.conf import settings
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import UploadedFile
from django.db import transaction
from django.db.models import QuerySet

from analytics.alarms import alarms, evidence
from analytics.analysis import results
from analytics.analysis.files import dating, invalidation, job, sequence, stated
from analytics.core.errors import InputError
from analytics.jobs import events
from analytics.media import cuts, exports
from analytics.media.disk import NO_ROOM, has_room
from analytics.models.alarms import Alarm, State
from analytics.models.cameras import Camera
from analytics.models.footage import STOPPED, Footage, StartSource, Status
from analytics.models.site import Site
from analytics.video import folders
from analytics.video.starts import numbered, start_from_name


def printable(name: str) -> str:
    return "".join(filter(str.isprintable, name))[-255:] or "Unnamed file"


def announce(camera: Camera, name: str, size: int, batch: UUID | None = None) -> Footage:
    """The unsaved row for a file that is about to arrive."""
    camera.require_takes_video()
    footage = Footage(camera=camera, name=printable(name), size=size, batch=batch or uuid4())
    if start := start_from_name(name):
        stated.take(footage, start, StartSource.NAME, Site.get())
    footage.path.parent.mkdir(exist_ok=True)
    return footage


def add(
    camera: Camera, file: UploadedFile[Any], start: datetime | None = None, batch: UUID | None = None
) -> Footage:
    footage = announce(camera, file.name or "", file.size or 0, batch)
    if start:
        stated.take(footage, dating.checked(start), StartSource.USER, Site.get())
    if not has_room(footage.size):
        raise InputError(NO_ROOM)
    default_storage.save(str(footage.path.relative_to(settings.MEDIA_ROOT)), file)
    if folders.is_archive(footage.name):
        return _unpack(footage, start)
    arrived(footage)
    return footage


def _unpack(archive: Footage, start: datetime | None) -> Footage:
    """Its files become one batch, of which the first is given."""
    files = []
    try:
        entries = sorted(folders.members(archive.path, archive.name), key=lambda it: folders.natural(it.name))
        if not entries or (start and len(entries) > 1):
            raise InputError(
                f"{archive.name} holds {len(entries)} videos"
                + (", and only one can be given a start." if entries else ".")
            )
        if not has_room(sum(entry.size for entry in entries)):
            raise InputError(NO_ROOM)
        counters = numbered(entry.name for entry in entries)
        with closing(folders.Opener()) as opener:
            for entry in entries:
                files.append(file := announce(archive.camera, entry.name, entry.size, archive.batch))
                if entry.name in counters:
                    file.started_at, file.stated_start, file.start_source = None, "", ""
                if archive.started_at and len(entries) == 1 and (start or not file.started_at):
                    stated.take(
                        file, datetime.fromisoformat(archive.stated_start), archive.start_source, Site.get()
                    )
                opener.unpack(entry, file.path)
    except InputError:
        for file in files:
            file.path.unlink(missing_ok=True)
        raise
    finally:
        archive.path.unlink()
    for file in files:
        arrived(file)
    return files[0]


def arrived(footage: Footage) -> None:
    with footage.path.open("r+b") as file:
        os.fsync(file)  # the sender may delete its copy as soon as we answer
    with transaction.atomic():
        footage.status = Status.QUEUED
        footage.save(update_fields=["status"] if footage.id else None)
        job.wake(footage.camera_id)


@transaction.atomic
def cancel(footage: Footage) -> None:
    if (footage := footage.locked()).busy:
        invalidation.stop(footage, Status.CANCELLED)
        job.wake(footage.camera_id)


@transaction.atomic
def retry(footage: Footage) -> None:
    """Go on from the last checkpoint."""
    stopped = Footage.objects.filter(id=footage.id, status__in=STOPPED)
    stopped.update(status=Status.QUEUED, error="", strikes=0)
    job.wake(footage.camera_id)


@transaction.atomic
def reanalyse(footage: Footage) -> None:
    footage = footage.locked()
    never_begun = footage.status == Status.QUEUED and not footage.run
    if footage.status != Status.UPLOADING and not never_begun:
        _restart(footage)


def _restart(footage: Footage) -> None:
    if missing := sequence.without_video(footage):
        raise InputError(f"The video of {missing.name} is missing, so nothing was analysed again.")
    footage.status, footage.error = Status.QUEUED, ""
    invalidation.restart(footage, whole_run=True)
    job.wake(footage.camera_id)


def reanalyse_outdated(camera: Camera) -> None:
    outdated = camera.footage.filter(status=Status.DONE).exclude(revision=camera.revision)
    runs = {file.run or file.id: file for file in outdated}
    missing = {file: sequence.without_video(file) for file in runs.values()}
    for file in runs.values():
        if not missing[file]:
            reanalyse(file)
    if names := ", ".join(file.name for file in list(filter(None, missing.values()))[:3]):
        raise InputError(f"Some files keep their earlier results, since the video is missing of {names}.")


@transaction.atomic
def set_rate(footage: Footage, rate: float | None) -> None:
    footage = footage.locked()
    if footage.status == Status.UPLOADING:
        raise InputError("Wait for the upload to finish before setting its frame rate.")
    affected = invalidation.dependents(footage)
    footage.rate, footage.sha256, footage.needs_copy = rate, "", None
    _restart(footage)
    invalidation.settle(affected)


def confirmed(footage: Footage) -> QuerySet[Alarm]:
    return Alarm.objects.filter(footage=footage, state=State.CONFIRMED)


@transaction.atomic
def delete(footage: Footage, with_confirmed: bool = False) -> None:
    """The other files end up with the results that they would have had without it."""
    footage = footage.locked()
    affected = invalidation.dependents(footage)
    evidence.recut_before(footage)
    cuts.discard(footage.run_files().only("key"))  # a track's clip may reach across a seam
    invalidation.restart(footage)
    if with_confirmed:
        alarms.delete(confirmed(footage))
    if copy := sequence.copies(footage).filter(started_at=footage.started_at).first():
        Alarm.with_withdrawn.filter(footage=footage).update(footage=copy)  # it will find them again
    _remove(footage)
    invalidation.settle(affected)
    job.wake(footage.camera_id)


@transaction.atomic
def expire(footage: Footage) -> None:
    """Delete a file for its age. What the others found with its help was real, and stays."""
    results.forget(footage)
    _remove(footage)
    events.publish("footage", footage.camera_id)


def _remove(footage: Footage) -> None:
    alarms.delete(Alarm.with_withdrawn.filter(footage=footage).exclude(state=State.CONFIRMED))
    exports.delete_showing(footage)
    results.replace_checkpoint(footage, "")
    Footage.objects.filter(id=footage.id).update(status=Status.DELETED, run=None, checkpoint="")
    evidence.purge_deleted(footage.camera_id)
