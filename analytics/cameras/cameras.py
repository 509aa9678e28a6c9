"""Making, changing and removing cameras."""

import shutil
from collections.abc import Mapping
from dataclasses import asdict, fields, replace
from functools import partial
from typing import Any

from django.db import transaction
from django.db.models import F

from analytics.alarms import evidence
from analytics.analysis.files import job
from analytics.analysis.live import streams
from analytics.analysis.preview import job as previews
from analytics.core import checks
from analytics.core.errors import Conflict
from analytics.jobs import events
from analytics.media import disk, exports
from analytics.models import recordings
from analytics.models.accounts import User
from analytics.models.alarms import Alarm
from analytics.models.cameras import Camera
from analytics.models.footage import Footage
from analytics.models.ground import Plan
from analytics.models.previews import Preview
from analytics.vision.settings import Settings


@transaction.atomic
def create(name: str, by: User | None) -> Camera:
    camera = Camera.objects.create(name=checks.name(name, "camera"))
    if by and not by.all_cameras:
        by.cameras.add(camera)
    events.publish("cameras")
    return camera


def unused_name() -> str:
    taken = set(Camera.objects.values_list("name", flat=True))
    return next(name for number in range(1, len(taken) + 2) if (name := f"Camera {number}") not in taken)


def rename(camera: Camera, name: str) -> None:
    camera.name = checks.name(name, "camera")
    camera.save(update_fields=["name"])
    events.publish("cameras")


@transaction.atomic
def tune(camera: Camera, settings: Settings) -> None:
    if settings == camera.settings:
        return
    defaults = asdict(Settings())
    camera.tuning = {name: value for name, value in asdict(settings).items() if value != defaults[name]}
    camera.save(update_fields=["tuning"])
    outdate(camera)


@transaction.atomic
def change_settings(camera: Camera, changes: Mapping[str, Any], seen: Mapping[str, float]) -> None:
    """`seen` has settings as the user last saw them. One that has been changed since is not overwritten."""
    camera.tuning = Camera.objects.select_for_update().only("tuning").get(id=camera.id).tuning
    stored = asdict(camera.settings)
    theirs = [
        f"“{it.metadata['label']}” to {stored[it.name]:g}"
        for it in fields(Settings)
        if it.name in changes and it.name in seen and stored[it.name] not in (seen[it.name], changes[it.name])
    ]
    if theirs:
        raise Conflict(f"Someone has set {' and '.join(theirs)} in the meantime.")
    tune(camera, replace(camera.settings, **changes))


def outdate(camera: Camera) -> None:
    """Settings or zones have changed, so what was analysed before may no longer be right."""
    Camera.objects.filter(id=camera.id).update(revision=F("revision") + 1)
    camera.refresh_from_db(fields=["revision"])
    events.publish("footage", camera.id)


@transaction.atomic
def delete(camera: Camera) -> None:
    """The demo's cameras go together, with their plan."""
    if camera.is_demo:
        Plan.objects.filter(is_demo=True).delete()
    for each in Camera.objects.filter(is_demo=True) if camera.is_demo else [camera]:
        _delete(each)


def _delete(camera: Camera) -> None:
    streams.remove(camera)
    job.analyse.cancel(camera.id)
    camera.note_removal()
    exports.delete(camera.exports.all())
    previews.delete(Preview.objects.filter(camera=camera))
    disk.discard(Footage.with_deleted.filter(camera=camera).only("key"))
    evidence.drop_clips(Alarm.with_withdrawn.filter(camera=camera))
    transaction.on_commit(partial(shutil.rmtree, recordings.folder(camera.id), ignore_errors=True))
    camera.delete()
    events.publish("cameras")
