"""Taking footage in, and what users do with it afterwards."""

import os
from datetime import datetime
from functools import partial
from typing import Any
from uuid import UUID, uuid4

from django.conf import settings
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import UploadedFile
from django.db import transaction

from analytics.alarms import alarms
from analytics.analysis import results
from analytics.analysis.files import dating, job
from analytics.core.errors import InputError
from analytics.jobs import events
from analytics.media.disk import NO_ROOM, has_room
from analytics.models.cameras import Camera
from analytics.models.footage import BUSY, Footage, StartSource, Status
from analytics.models.site import Site
from analytics.video.starts import start_from_name


def announce(camera: Camera, name: str, size: int, batch: UUID | None = None) -> Footage:
    """The unsaved row for a file that is about to arrive."""
    if camera.is_demo:
        raise InputError("The demo holds only generated footage. Add a camera of your own for this file.")
    name = "".join(filter(str.isprintable, name))[-255:] or "Unnamed file"
    footage = Footage(camera=camera, name=name, size=size, batch=batch or uuid4())
    if start := start_from_name(name):
        footage.started_at, footage.start_source = Site.get().aware(start), StartSource.NAME
    footage.path.parent.mkdir(exist_ok=True)
    return footage


def add(
    camera: Camera, file: UploadedFile[Any], start: datetime | None = None, batch: UUID | None = None
) -> Footage:
    footage = announce(camera, file.name or "", file.size or 0, batch)
    if start:
        footage.started_at, footage.start_source = dating.checked(start), StartSource.USER
    if not has_room(footage.size):
        raise InputError(NO_ROOM)
    default_storage.save(str(footage.path.relative_to(settings.MEDIA_ROOT)), file)
    arrived(footage)
    return footage


def arrived(footage: Footage) -> None:
    with footage.path.open("r+b") as file:
        os.fsync(file)  # the sender may delete its copy as soon as we answer
    with transaction.atomic():
        footage.status = Status.QUEUED
        footage.save(update_fields=["status"] if footage.id else None)
        _wake(footage.camera_id)


@transaction.atomic
def cancel(footage: Footage) -> None:
    busy = Footage.objects.filter(id=footage.id, status__in=BUSY)
    busy.update(status=Status.CANCELLED, seconds_left=None)
    events.publish("footage", footage.camera_id)


@transaction.atomic
def retry(footage: Footage) -> None:
    """Go on from the last checkpoint."""
    stopped = Footage.objects.filter(id=footage.id, status__in=[Status.FAILED, Status.CANCELLED])
    stopped.update(status=Status.QUEUED, error="", strikes=0)
    _wake(footage.camera_id)


@transaction.atomic
def reanalyse(footage: Footage) -> None:
    footage = footage.locked()
    never_begun = footage.status == Status.QUEUED and not footage.run
    if footage.status != Status.UPLOADING and not never_begun:
        job.restart(footage)


def reanalyse_outdated(camera: Camera) -> None:
    for footage in camera.footage.filter(status=Status.DONE).exclude(revision=camera.revision):
        reanalyse(footage)


@transaction.atomic
def set_rate(footage: Footage, rate: float | None) -> None:
    footage = footage.locked()
    if footage.status == Status.UPLOADING:
        raise InputError("Wait for the upload to finish before setting its frame rate.")
    footage.rate, footage.digest, footage.needs_copy = rate, "", None
    job.restart(footage)


@transaction.atomic
def delete(footage: Footage) -> None:
    results.forget(footage)
    alarms.delete(footage.alarms.all())
    discard_files(footage)
    footage.delete()
    dating.settle_overlaps(footage.camera_id, [])
    events.publish("footage", footage.camera_id)


def discard_files(footage: Footage) -> None:
    paths = (footage.path, footage.copy_path, footage.digest_path, footage.lock_path, footage.checkpoint_path)
    for path in filter(None, paths):
        transaction.on_commit(partial(path.unlink, missing_ok=True))


def _wake(camera_id: int) -> None:
    job.analyse.request(camera_id)
    events.publish("footage", camera_id)
