"""What is left of tracks whose rows have expired: their facts and corners, with no picture, for statistics.

The archive's pages have negative numbers. Unlike the ledger's others, they cannot be made again.
"""

from collections import defaultdict
from uuid import uuid4

import numpy as np
from django.db import transaction
from django.db.models import QuerySet

from analytics.models.index import LedgerPage, Rest
from analytics.models.tracks import Track
from analytics.tracks import index
from analytics.tracks.batches import Batch
from analytics.tracks.index import PAGE_IDS


def take_in(tracks: QuerySet[Track]) -> list[int]:
    """Gives the ids to delete in the same transaction: these, and those that went on from their rests."""
    pages, every = defaultdict(list), []
    for camera_id, track_id in tracks.values_list("camera_id", "id"):
        pages[camera_id, -1 - track_id // PAGE_IDS].append(track_id)
        every.append(track_id)
    for (camera_id, number), ids in sorted(pages.items()):
        _append(camera_id, number, index.sheet_of(camera_id, "in", ids))
    sequels = Rest.objects.filter(arrival__in=every).exclude(sequel=None)
    return [*every, *sequels.values_list("sequel", flat=True)]


@transaction.atomic
def relabel(camera_id: int, kind: str, old: int, new: int) -> None:
    """For when one class is merged into another."""
    pages = LedgerPage.objects.filter(camera_id=camera_id, number__lt=0)
    for page_id in pages.order_by("number").values_list("id", flat=True):
        page = pages.filter(id=page_id)
        facts = index.unpack(page.select_for_update().values_list("facts", flat=True).get()).facts.copy()
        if old in facts[kind]:
            facts[kind][facts[kind] == old] = new
            page.update(facts=facts.tobytes(), stamp=uuid4())


def _append(camera_id: int, number: int, more: Batch) -> None:
    pages = LedgerPage.objects.select_for_update()
    page, _ = pages.get_or_create(camera_id=camera_id, number=number, defaults={"stamp": uuid4()})
    kept = index.unpack(page.facts, page.corners)
    sheet = Batch(np.concatenate([kept.facts, more.facts]), np.concatenate([kept.corners, more.corners]))
    pages.filter(id=page.id).update(stamp=uuid4(), **index.columns(sheet))
