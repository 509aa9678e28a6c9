"""Trying settings on a camera's recent video, which changes none of its results."""

from dataclasses import asdict
from datetime import timedelta
from functools import partial
from zipfile import ZipFile

import numpy as np
from django.conf import settings
from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from analytics.analysis.preview.process import SECONDS, PreviewConfig, preview_settings
from analytics.core.errors import InputError
from analytics.jobs import child
from analytics.jobs.leases import Lease, job
from analytics.media import privacy, recordings
from analytics.models.accounts import User
from analytics.models.cameras import Camera
from analytics.models.footage import Footage, Status
from analytics.models.previews import Preview, folder
from analytics.models.site import Site
from analytics.models.streams import Stream
from analytics.video.clips import Stretch
from analytics.vision import liveview
from analytics.vision.background.foreground import WARMUP_SECONDS
from analytics.vision.settings import Settings

KEPT_FOR = 3600.0  # seconds
STRETCH = timedelta(seconds=SECONDS)


def recent_files(camera: Camera) -> QuerySet[Footage]:
    files = camera.footage.filter(status=Status.DONE).exclude(spans=[])
    return files.order_by(F("started_at").desc(nulls_last=True), "-id")


def is_live(camera: Camera) -> bool:
    stream = Stream.objects.filter(camera=camera).first()
    return stream is not None and stream.status == "online"


@transaction.atomic
def start(
    camera: Camera, user: User, trial: Settings, footage: Footage | None, second: float | None
) -> Preview:
    """With no file named, it takes the stream's last moments, or else the latest file."""
    preview = Preview(camera=camera, user=user, tuning=asdict(trial))
    if footage is None and is_live(camera):
        preview.started_at = timezone.now() - recordings.ON_DISK_AFTER - STRETCH
    elif footage := footage or recent_files(camera).first():
        preview.footage, preview.start_s = footage, _busiest(footage) if second is None else second
        if preview.start_s >= footage.duration:
            raise InputError(f"{footage.name} is only {footage.duration:.0f} s long.")
        preview.started_at = footage.when(preview.start_s)
    else:
        raise InputError("This camera has no analysed footage or live stream to try settings on.")
    delete(Preview.objects.filter(camera=camera, user=user))
    preview.save()
    run.request(preview.id)
    return preview


def _busiest(footage: Footage) -> float:
    """Where a stretch should begin for most to happen in it, once the background has been learned."""
    if footage.duration <= SECONDS or not footage.activity:
        return 0.0
    step = footage.duration / len(footage.activity)
    sums = np.convolve(footage.activity, np.ones(max(round((SECONDS - WARMUP_SECONDS) / step), 1)), "valid")
    return float(round(np.clip(sums.argmax() * step - WARMUP_SECONDS, 0, footage.duration - SECONDS)))


def frame(preview: Preview, name: str, number: int) -> bytes | None:
    if not (preview.outcomes and preview.path.exists() and number < len(preview.outcomes[name]["times"])):
        return None
    with ZipFile(preview.path) as archive:
        return liveview.blacked_out(archive.read(f"{name}/{number}"), privacy.hidden(preview.camera_id))


def _fail(preview_id: int, error: str = "The preview crashed three times. Try other footage.") -> None:
    Preview.objects.filter(id=preview_id).update(error=error)


@job("run_preview", queue="batch", give_up=_fail)
def run(lease: Lease) -> float | None:
    preview = Preview.objects.filter(id=lease.subject).first()
    if preview is None:
        return None
    if (stretches := _stretches(preview)) is None:
        return 1
    expire.request(preview.id, after=KEPT_FOR)
    try:
        for update in child.stream(lease.beat, preview_settings, _config(preview, stretches)):
            with lease.writing():
                outcomes = (
                    None if isinstance(update, float) else {name: asdict(it) for name, it in update.items()}
                )
                Preview.objects.filter(id=preview.id).update(
                    outcomes=outcomes, progress=1 if outcomes else update
                )
    except InputError as error:
        _fail(preview.id, str(error))
    return None


def _stretches(preview: Preview) -> list[Stretch] | None:
    if preview.footage:
        return [(preview.footage.path, preview.start_s, preview.start_s + SECONDS)]
    assert preview.started_at
    return recordings.stretches(preview.camera_id, preview.started_at, preview.started_at + STRETCH)


def _config(preview: Preview, stretches: list[Stretch]) -> PreviewConfig:
    variants = {"saved": preview.camera.settings, "trial": Settings(**preview.tuning)}
    origin = preview.started_at and preview.started_at.astimezone(Site.get().zone)
    rate = preview.footage.rate if preview.footage else None
    return PreviewConfig(
        stretches,
        rate,
        variants,
        preview.camera.plain_zones(),
        origin,
        preview.start_s,
        preview.path,
        settings.DATA_DIR,
    )


@job("expire_previews", queue="control")
def expire(lease: Lease) -> None:
    with lease.writing():
        delete(Preview.objects.filter(id=lease.subject))
    # A row also goes with its user, and then leaves its file behind.
    for path in set(folder().glob("*")) - {preview.path for preview in Preview.objects.only("key")}:
        path.unlink(missing_ok=True)


def delete(previews: QuerySet[Preview]) -> None:
    for preview in previews:
        run.cancel(preview.id)
        transaction.on_commit(partial(preview.path.unlink, missing_ok=True))
    previews.delete()
