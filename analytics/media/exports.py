"""Exporting a stretch of a camera's video as one MP4."""

from datetime import datetime, timedelta
from functools import partial

import numpy as np
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from analytics.core.errors import InputError
from analytics.jobs import child
from analytics.jobs.leases import Lease, job
from analytics.media import disk, privacy, recordings
from analytics.media.export_video import LINGER, ExportConfig, TrackBoxes, write_export
from analytics.media.timeline import Part, Timeline
from analytics.models.exports import Blur, Export, folder
from analytics.models.footage import Footage, Status
from analytics.models.site import Site
from analytics.models.tracks import Track
from analytics.video.clips import Excerpt
from analytics.video.redaction import Polygons

MAX_DURATION = 3600  # seconds
MAX_EXPORTS = 20  # of a camera
KEPT_FOR = timedelta(days=1)
BYTES_A_SECOND = 500_000  # allowed for when checking the disk


@transaction.atomic
def start(export: Export) -> Export:
    """Check and save a new export, and have it made."""
    if export.duration > MAX_DURATION:
        raise InputError(f"An export can be at most an hour ({MAX_DURATION} s) long. Export it in parts.")
    if not export.footage:
        export.duration = min(export.duration, timezone.now().timestamp() - export.start)
    _check(export)
    if export.camera.exports.count() >= MAX_EXPORTS:
        raise InputError(f"A camera keeps at most {MAX_EXPORTS} exports. Delete one first.")
    if not disk.has_room(int(export.duration * BYTES_A_SECOND)):
        raise InputError("The disk is too full for this export. Free some space, then try again.")
    if export.original:
        privacy.disclose(export.user, export.camera, f"Exported the original of {name(export)}")
    export.save()
    make.request(export.id)
    return export


def _check(export: Export) -> None:
    """Also each time that it is made: its footage may have been deleted or analysed again since."""
    timeline, end = Timeline(export.camera, export.footage), export.start + export.duration
    if not (parts := list(timeline.parts(export.start, end))):
        raise InputError("There is no video from that time.")
    unanalysed = [it.footage for it in parts if it.footage and it.footage.status != Status.DONE]
    if unanalysed and export.blur == Blur.OTHERS:
        raise InputError(f"{unanalysed[0]} is not fully analysed, so not everyone in it could be blurred.")
    if absent := set(export.track_ids) - {track.id for track, _ in timeline.tracks(export.start, end)}:
        raise InputError(
            f"Track {min(absent)} is not in view of this camera in that time, or was analysed again."
        )


def name(export: Export) -> str:
    zero = _zero(export)
    when = f"{zero:%Y-%m-%d %H.%M.%S}" if isinstance(zero, datetime) else f"{export.footage} at {zero:.0f} s"
    return f"{export.camera.name} {when}"


def refreshed(export: Export) -> Export:
    """One that was made with other privacy zones than the camera now has is made again."""
    if export.progress == 1 and export.hidden != privacy.as_json(_hidden(export)):
        export.progress = 0
        with transaction.atomic():
            Export.objects.filter(id=export.id).update(progress=0)
            make.request(export.id)
    return export


@transaction.atomic
def delete(exports: QuerySet[Export]) -> None:
    for export in exports:
        make.cancel(export.id)
        for path in {export.path, *folder().glob(f"{export.key.hex}.*")}:
            transaction.on_commit(partial(path.unlink, missing_ok=True))
    exports.delete()


def delete_showing(footage: Footage) -> None:
    keys = [note.stem for note in folder().glob(f"*.{footage.key.hex}")]
    delete(Export.objects.filter(Q(key__in=keys) | Q(footage=footage)))


@transaction.atomic
def _note_sources(export: Export, parts: list[Part]) -> bool:
    """Uploads may be moved in time, so an empty file names each one that it shows. False if one is gone."""
    files = {part.footage.id: part.footage for part in parts if part.footage}
    folder().mkdir(exist_ok=True)
    for file in files.values():
        export.path.with_suffix(f".{file.key.hex}").touch()
    return len(Footage.objects.select_for_update().filter(id__in=files).only("id")) == len(files)


def expire() -> None:
    delete(Export.objects.filter(created_at__lt=timezone.now() - KEPT_FOR))
    # A row also goes with its user, and then leaves its file behind.
    paths = list(folder().glob("*"))
    keys = {key.hex for key in Export.objects.values_list("key", flat=True)}
    for path in paths:
        if path.name.partition(".")[0] not in keys:
            path.unlink(missing_ok=True)


def _give_up(export_id: int, error: str = "The video could not be made.") -> None:
    Export.objects.filter(id=export_id).update(error=error)


@job("make_export", queue="batch", give_up=_give_up)
def make(lease: Lease) -> float | None:
    rows = Export.objects.filter(id=lease.subject)
    if (export := rows.first()) is None:
        return None
    timeline = Timeline(export.camera, export.footage)
    # The last seconds may still be on their way to the disk, unless the camera has gone quiet.
    is_new = timezone.now() - export.created_at < 5 * recordings.ON_DISK_AFTER
    if is_new and timeline.is_recording(export.start + export.duration):
        return 2
    parts = list(timeline.parts(export.start, export.start + export.duration))
    if not _note_sources(export, parts):
        return 1
    try:
        _check(export)
        config = _config(export, timeline, parts)
        for share in child.stream(lease.beat, write_export, config, export.path):
            if share >= export.progress + 0.01:
                export.progress = share
                with lease.writing():
                    rows.update(progress=share)
    except InputError as error:
        _give_up(export.id, str(error))
        return None
    with lease.writing():
        rows.update(progress=1, hidden=privacy.as_json(config.hidden))
    return None


def _config(export: Export, timeline: Timeline, parts: list[Part]) -> ExportConfig:
    start, end = export.start, export.start + export.duration
    excerpts = [
        Excerpt(*part.stretch, part.start - start, part.footage.rate if part.footage else None)
        for part in parts
    ]
    tracks = timeline.tracks(start - LINGER, end + LINGER) if export.boxes or export.blur != Blur.NONE else []
    return ExportConfig(
        excerpts,
        _zero(export),
        export.duration,
        [_boxes(track, begins - start, track.id in export.track_ids) for track, begins in tracks],
        export.boxes,
        export.blur == Blur.OTHERS,
        export.blur == Blur.SCENE,
        _hidden(export),
    )


def _boxes(track: Track, begins: float, chosen: bool) -> TrackBoxes:
    points = track.points
    return TrackBoxes(np.column_stack([points["t"] + begins, *(points[name] for name in "xywh")]), chosen)


def _zero(export: Export) -> datetime | float:
    at = export.footage.when(export.start) if export.footage else recordings.moment(export.start)
    return at.astimezone(Site.get().zone) if at else export.start


def _hidden(export: Export) -> Polygons:
    return () if export.original else privacy.hidden(export.camera_id)
