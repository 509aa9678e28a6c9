"""Summaries and simplified paths of expired tracks, kept for counts and maps.

The archive is the index's pages with negative numbers. Unlike the others, they cannot be rebuilt from rows.
"""

from collections import defaultdict
from dataclasses import fields
from datetime import datetime
from uuid import uuid4

import numpy as np
from django.db import transaction
from django.db.models import QuerySet

from analytics.models.cameras import Coverage
from analytics.models.index import IndexPage, StopLink
from analytics.models.tracks import Track
from analytics.tracks import index
from analytics.tracks.batches import Batch
from analytics.tracks.index import PAGE_IDS
from analytics.tracks.periods import utc


def add(tracks: QuerySet[Track]) -> list[int]:
    """Returns the ids to delete in the same transaction: these tracks, and their linked departures."""
    pages, every = defaultdict(list), []
    for camera_id, track_id in tracks.values_list("camera_id", "id"):
        pages[camera_id, -1 - track_id // PAGE_IDS].append(track_id)
        every.append(track_id)
    for (camera_id, number), ids in sorted(pages.items()):
        _append(camera_id, number, index.batch_of(camera_id, "in", ids))
    departures = StopLink.objects.filter(arrival__in=every).exclude(departure=None)
    return [*every, *departures.values_list("departure", flat=True)]


@transaction.atomic
def relabel(camera_id: int, kind: str, old: int, new: int) -> None:
    """For when one class is merged into another."""
    pages = IndexPage.objects.filter(camera_id=camera_id, number__lt=0)
    for page_id in pages.order_by("number").values_list("id", flat=True):
        page = pages.filter(id=page_id)
        summaries = index.unpack(
            page.select_for_update().values_list("summaries", flat=True).get()
        ).summaries.copy()
        if old in summaries[kind]:
            summaries[kind][summaries[kind] == old] = new
            page.update(summaries=summaries.tobytes(), stamp=uuid4())


@transaction.atomic
def forget(page_id: int, before: datetime) -> int:
    """Delete a page's paths that began before a time. Returns the bytes freed."""
    row = IndexPage.objects.filter(id=page_id)
    page = row.select_for_update().get()
    batch = index.unpack(page.summaries, page.corners, page.descriptors)
    tracks = batch.summaries
    kept = ~(tracks["start"] < before.timestamp())
    rest = Batch(tracks[kept], batch.corners[np.repeat(kept, tracks["corners"])], batch.descriptors[kept])
    row.update(stamp=uuid4(), **index.columns(rest))
    # Charts must show that time as a gap, and not as a count of zero.
    end = utc(float((tracks["start"] + tracks["duration"])[~kept].max(initial=0)))
    covered = Coverage.objects.filter(camera_id=page.camera_id, footage=None, start__lt=min(end, before))
    covered.filter(end__lte=before).delete()
    covered.update(start=min(end, before))
    return tracks.nbytes + batch.corners.nbytes - rest.summaries.nbytes - rest.corners.nbytes


def _append(camera_id: int, number: int, more: Batch) -> None:
    pages = IndexPage.objects.select_for_update()
    page, _ = pages.get_or_create(camera_id=camera_id, number=number, defaults={"stamp": uuid4()})
    kept = index.unpack(page.summaries, page.corners, page.descriptors)
    batch = Batch(*(np.concatenate([getattr(kept, it.name), getattr(more, it.name)]) for it in fields(Batch)))
    pages.filter(id=page.id).update(stamp=uuid4(), **index.columns(batch))
