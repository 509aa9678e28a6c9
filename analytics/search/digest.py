"""The stretches of a recording in which something moves, to play in turn or to keep as one video."""

from typing import Any

import numpy as np
from django.db import transaction
from django.db.models import F

from analytics.core.errors import InputError
from analytics.jobs import child
from analytics.jobs.leases import Lease, job
from analytics.media.disk import NO_ROOM, has_room
from analytics.models.digests import Digest
from analytics.models.footage import Footage
from analytics.models.tracks import Track
from analytics.search.summary_video import condense
from analytics.tracks import simplified

MARGIN = 1.5  # seconds before and after
SHORTEST_SKIP = 2.0


def stretches(footage: Footage) -> list[list[float]]:
    """Start and end seconds, in order. Something that only stands there is no activity."""
    merged: list[list[float]] = []
    for start, end in sorted(_movements(footage)):
        start, end = round(max(start - MARGIN, 0), 2), round(min(end + MARGIN, footage.duration), 2)
        if merged and start - merged[-1][1] < SHORTEST_SKIP:
            merged[-1][1] = max(merged[-1][1], end)
        elif start < end:
            merged.append([start, end])
    return merged


def state(footage: Footage) -> dict[str, Any]:
    wanted = stretches(footage)
    made = Digest.objects.filter(footage=footage).first()
    # A video that was made before the recording's tracks changed is as good as none.
    if made and (made.stretches != wanted or (made.progress == 1 and not footage.digest_path.exists())):
        made = None
    return {
        "stretches": wanted,
        "duration_s": round(sum(end - start for start, end in wanted), 2),
        "progress": made.progress if made and not made.error else None,
        "error": made.error if made else "",
    }


def request(footage: Footage) -> None:
    now = state(footage)
    if not now["stretches"]:
        raise InputError("Nothing moves in this recording, so it has no digest.")
    if now["progress"] is not None:
        return
    if not has_room(footage.size):
        raise InputError(NO_ROOM)
    fresh = {"stretches": now["stretches"], "progress": 0, "error": ""}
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
    footage = digest.footage
    try:
        for share in child.stream(
            lease.beat, condense, footage.path, digest.stretches, footage.digest_path, footage.rate
        ):
            with lease.writing():
                rows.update(progress=share)
    except InputError as error:
        _give_up(footage.id, str(error))
        return
    with lease.writing():
        if not rows.update(progress=1):
            footage.digest_path.unlink()  # the recording was deleted meanwhile


def _movements(footage: Footage) -> list[tuple[float, float]]:
    """Of its own tracks, and of those that began in an earlier file of the same run."""
    earlier = Footage.objects.filter(run=footage.run, offset__lte=footage.offset).order_by("-offset")[:2]
    tracks = Track.objects.filter(
        footage__in=list(earlier.values_list("id", flat=True)) if footage.run else []
    )
    tracks = tracks.exclude(activity__clutter=True).exclude(shape__clutter=True).exclude(simplified_path=b"")
    movements = []
    for start, simplified_path in tracks.values_list(
        F("start_s") + F("footage__offset") - footage.offset, "simplified_path"
    ):
        path = simplified.path(simplified.read(simplified_path)[1])
        steps = np.diff(path, axis=0)
        for n in np.flatnonzero(np.hypot(steps[:, 1], steps[:, 2]) > simplified.STILL * steps[:, 0]):
            movements.append((start + float(path[n, 0]), start + float(path[n + 1, 0])))
    return movements
