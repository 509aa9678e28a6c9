"""The stretches of a recording in which something moves, to play in turn or to keep as one video."""

from typing import Any

import numpy as np
from django.db import transaction

from analytics.core.errors import InputError
from analytics.jobs import child
from analytics.jobs.leases import Lease, job
from analytics.media import disk, playback, privacy
from analytics.models.digests import Digest
from analytics.models.footage import Footage, Status
from analytics.search.summary_video import write_summary
from analytics.tracks import simplified

MARGIN = 1.5  # seconds before and after
MIN_SKIP = 2.0  # seconds
MIN_SPEED = 0.02  # of an object's own size a second, since distant ones cross the picture slowly


def stretches(footage: Footage) -> list[list[float]]:
    """Start and end seconds, in order. Something that only stands there is no activity."""
    merged: list[list[float]] = []
    for start, end in sorted(_movements(footage)):
        start, end = round(max(start - MARGIN, 0), 2), round(min(end + MARGIN, footage.duration), 2)
        if merged and start - merged[-1][1] < MIN_SKIP:
            merged[-1][1] = max(merged[-1][1], end)
        elif start < end:
            merged.append([start, end])
    return merged


def state(footage: Footage) -> dict[str, Any]:
    wanted = stretches(footage)
    made = Digest.objects.filter(footage=footage).first()
    # A video that was made before the recording's tracks or privacy zones changed is as good as none.
    content = wanted, privacy.as_json(privacy.hidden(footage.camera_id))
    if made and (
        (made.stretches, made.hidden) != content or (made.progress == 1 and not footage.digest_path.exists())
    ):
        made = None
    return {
        "stretches": wanted,
        "duration_s": round(sum(end - start for start, end in wanted), 2),
        "progress": made.progress if made and not made.error else None,
        "error": made.error if made else "",
    }


def why_empty(footage: Footage) -> str:
    if not footage.analysed:
        return "This file has not been analysed yet" if footage.busy else "This file was not analysed"
    if footage.status != Status.DONE or footage.skipped or not footage.complete:
        return "Nothing moves in the part that was analysed"
    return "Nothing moves in this recording"


def request(footage: Footage) -> None:
    now = state(footage)
    if not now["stretches"]:
        raise InputError(f"{why_empty(footage)}, so it has no digest.")
    if now["progress"] is not None:
        return
    if not disk.has_room(footage.size):
        raise InputError(disk.NO_ROOM)
    hidden = privacy.as_json(privacy.hidden(footage.camera_id))
    fresh = {"stretches": now["stretches"], "hidden": hidden, "progress": 0, "error": ""}
    with transaction.atomic():
        make.cancel(footage.id)
        Digest.objects.update_or_create(footage=footage, defaults=fresh)
        make.request(footage.id)


def _give_up(footage_id: int, error: str = "The video could not be made.") -> None:
    Digest.objects.filter(footage_id=footage_id).update(error=error)


@job("make_digest", queue="batch", give_up=_give_up)
def make(lease: Lease) -> None:
    rows = Digest.objects.filter(footage_id=lease.subject)
    if (digest := rows.select_related("footage").first()) is None:
        return
    footage, hidden = digest.footage, privacy.hidden(digest.footage.camera_id)
    try:
        for share in child.stream(
            lease.beat,
            write_summary,
            footage.path,
            digest.stretches,
            footage.digest_path,
            footage.rate,
            hidden,
        ):
            with lease.writing():
                rows.update(progress=share)
    except InputError as error:
        _give_up(footage.id, str(error))
        return
    finally:
        disk.discard_if_deleted(footage)
    with lease.writing():
        rows.update(progress=1, hidden=privacy.as_json(hidden))


def _movements(footage: Footage) -> list[tuple[float, float]]:
    """Of all tracks in view, wherever they began. Coming and going count, however slowly it is done."""
    tracks = playback.tracks_in(footage, 0, footage.duration).exclude(simplified_path=b"")
    tracks = tracks.exclude(activity__clutter=True).exclude(shape__clutter=True)
    movements = []
    for start, packed in tracks.values_list("begins", "simplified_path"):
        measures, corners = simplified.read(packed)
        path = simplified.path(corners)
        times, steps = (start + path[:, 0]).tolist(), np.diff(path, axis=0)
        still = min(MIN_SPEED * np.sqrt(measures["size"]), simplified.STILL)
        moving = np.flatnonzero(np.hypot(steps[:, 1], steps[:, 2]) > still * steps[:, 0])
        movements += [
            (times[0], times[0]),
            (times[-1], times[-1]),
            *((times[n], times[n + 1]) for n in moving),
        ]
    return movements
