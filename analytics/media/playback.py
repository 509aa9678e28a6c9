"""Playing footage: a copy for browsers where the original will not do, and the tracks to draw over it."""

from typing import Any

import numpy as np
from django.db.models import F, QuerySet

from analytics.core.errors import InputError
from analytics.jobs import child, events
from analytics.jobs.leases import Lease, job
from analytics.media import disk, privacy
from analytics.models.footage import Footage, Status
from analytics.models.tracks import Track
from analytics.video.clips import plays_in_browser, write_playable
from analytics.vision.records import Label


def is_ready(footage: Footage) -> bool:
    """Copies are made when first wanted: most footage is never watched."""
    if privacy.hidden(footage.camera_id):  # it is played in blacked-out pieces, cut from the original
        return footage.path.exists()
    if footage.needs_copy is not None and footage.playable_path.exists():
        return True
    if not footage.copy_error and not prepare.pending(footage.id):
        prepare.request(footage.id)
    return False


def _give_up(footage_id: int, error: str = "A copy for the browser could not be made.") -> None:
    Footage.objects.filter(id=footage_id).update(copy_error=error)


@job("prepare_playback", queue="batch", give_up=_give_up)
def prepare(lease: Lease) -> None:
    footage = Footage.objects.filter(id=lease.subject).first()
    if footage is None:
        return
    try:
        needs_copy = bool(footage.rate or not footage.complete)
        needs_copy = needs_copy or not child.call(lease.beat, plays_in_browser, footage.path)
        if needs_copy:
            _copy(lease, footage)
        Footage.objects.filter(id=footage.id, rate=footage.rate).update(needs_copy=needs_copy)
    except InputError as error:
        _give_up(footage.id, str(error))
    finally:
        disk.discard_if_deleted(footage)
    events.publish("playable", footage.camera_id)


def _copy(lease: Lease, footage: Footage) -> None:
    if not disk.has_room(footage.size):
        raise InputError(disk.NO_ROOM)
    patience = child.PATIENCE + 5 * footage.duration
    child.call(
        lease.beat,
        write_playable,
        footage.path,
        footage.copy_path,
        footage.rate,
        footage.complete,
        patience=patience,
    )


def parts(footage: Footage, start: float, end: float) -> list[tuple[Footage, float, float]]:
    """The files that hold a period of this one's seconds, which may reach past its ends, and their share."""
    files = footage.run_files().filter(
        offset__lt=footage.offset + end, offset__gt=footage.offset + start - F("duration")
    )
    found, reached = [], footage.offset + start
    for file in files:
        first, last = max(reached - file.offset, 0), min(footage.offset + end - file.offset, file.duration)
        if first < last:
            found.append((file, first, last))
            reached = file.offset + last  # files may overlap
    return found


def locate(footage: Footage, seconds: float, within: float) -> tuple[Footage, float] | None:
    """The first file that can be played from a moment in this one's seconds, and the seconds into it."""
    onward = parts(footage, seconds, seconds + within)
    return next(((file, first) for file, first, _ in onward if file.path.exists()), None)


def following(footage: Footage) -> tuple[Footage, float] | None:
    """Where playing goes on after a file's end. It passes over failed files, and what was just shown."""
    if not footage.ended_at:
        return None
    later = footage.camera.footage.filter(started_at__gt=footage.started_at).exclude(status=Status.FAILED)
    for file in later.exclude(sha256="").filter(copy_error="").iterator(20):
        assert file.started_at
        shown = (footage.ended_at - file.started_at).total_seconds()
        if shown < file.duration - 1 and file.path.exists():
            return file, shown if shown > 1 else 0
    return None


def tracks_in(footage: Footage, start: float, end: float) -> QuerySet[Any]:
    """Those in view between two of the file's seconds, wherever they began; `begins` is in those seconds."""
    # A track is stored with the file in which it was confirmed, which may be after the one where it begins.
    files = footage.run_files().filter(offset__range=(footage.tracks_from, footage.offset + end + 60))
    rows = Track.objects.filter(footage__in=files.order_by()).annotate(
        begins=F("start_s") + F("footage__offset") - footage.offset
    )
    return rows.filter(begins__lte=end, begins__gte=start - F("duration"))


def drawn(track: Track, begins: float) -> dict[str, Any]:
    """For the player, with times on an axis on which the track `begins`."""
    points = track.points
    columns = np.column_stack([points["t"].astype(float) + begins, *(points[name] for name in "xywh")])
    label = None if track.label in ("", Label.UNKNOWN) else f"{track.label.capitalize()} {track.number}"
    return {"id": track.number, "row": track.id, "label": label, "points": columns.round(4).tolist()}
