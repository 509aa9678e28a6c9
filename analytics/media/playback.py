"""Playing footage: a copy for browsers where the original will not do, and the tracks to draw over it."""

from typing import Any

import numpy as np
from django.db.models import F

from analytics.core.errors import InputError
from analytics.jobs import child, events
from analytics.jobs.leases import Lease, job
from analytics.media.disk import NO_ROOM, has_room
from analytics.models.footage import Footage
from analytics.models.tracks import Track
from analytics.video.clips import plays_in_browser, write_playable


def is_ready(footage: Footage) -> bool:
    """Copies are made when first wanted: most footage is never watched."""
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
        Footage.objects.filter(id=footage.id).update(needs_copy=needs_copy)
    except InputError as error:
        _give_up(footage.id, str(error))
    events.publish("playable", footage.camera_id)


def _copy(lease: Lease, footage: Footage) -> None:
    if not has_room(footage.size):
        raise InputError(NO_ROOM)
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


def tracks(footage: Footage, start: float, end: float) -> list[dict[str, Any]]:
    """Those in view between two of the file's seconds, including any that began in the file before."""
    before = Footage.objects.filter(run=footage.run, offset__lt=footage.offset).order_by("offset").last()
    found = _overlapping(footage, 0.0, start, end)
    if footage.run and before:
        found += _overlapping(before, before.offset - footage.offset, start, end)
    return found


def _overlapping(footage: Footage, shift: float, start: float, end: float) -> list[dict[str, Any]]:
    rows = Track.objects.filter(
        footage=footage, start_s__lte=end - shift, start_s__gte=start - shift - F("duration")
    )
    return [_drawn(row, shift) for row in rows.only("number", "start_s", "packed_points")]


def _drawn(track: Track, shift: float) -> dict[str, Any]:
    points = track.points
    columns = np.column_stack([points["t"] + track.start_s + shift, *(points[name] for name in "xywh")])
    return {"id": track.number, "points": columns.round(4).tolist()}
