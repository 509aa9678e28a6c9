"""Tracks kept a second time, thousands to a row, since reading a million rows takes ten seconds.

The tracks' rows stay the record. Whoever changes them calls `touch` in the same transaction, which blanks the
pages that they are on. Readers make up a blank page from the rows, and a job writes it again.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from typing import Any, Literal
from uuid import uuid4

import numpy as np
import psycopg
from django.db import connection
from django.db.models import F, Q, QuerySet

from analytics.core.arrays import Array
from analytics.jobs.leases import Lease, job
from analytics.models.index import LedgerPage, Rest
from analytics.models.tracks import Track
from analytics.tracks import simplified
from analytics.tracks.batches import COLUMNS, FACT, Batch
from analytics.tracks.simplified import CORNER, MEASURES

PAGE_IDS = 4096
PAGES_A_QUERY = 24
WRITE_EVERY = 5.0  # seconds


def touch(tracks: QuerySet[Track]) -> None:
    """Call after changing these tracks' times, classes or unusualness, and before deleting them."""
    own = tracks.order_by().annotate(page=F("id") / PAGE_IDS).values_list("camera_id", "page").distinct()
    chains = Rest.objects.filter(Q(arrival__in=tracks) | Q(track__in=tracks) | Q(sequel__in=tracks)).exclude(
        sequel=None
    )
    links = chains.values_list("camera_id", "arrival_id", "sequel_id")
    _blank({*own, *((camera, track // PAGE_IDS) for camera, *pair in links for track in pair)})


def blank(camera_id: int, track_ids: Iterable[int]) -> None:
    _blank({(camera_id, track_id // PAGE_IDS) for track_id in track_ids})


def seconds_between(first: Track, second: Track) -> float:
    """From start to start. Without dates they must be of one file."""
    if first.started_at and second.started_at:
        return (second.started_at - first.started_at).total_seconds()
    return second.start_s - first.start_s


def journeys(tracks: Sequence[Track]) -> dict[int, Array]:
    """Each track's corners, and then those of the tracks that went on from where it came to rest."""
    chains = _chains(Q(arrival__in=tracks))
    return {track.id: _joined(track, chains.get(track.id, [])) for track in tracks}


def pages(camera_id: int) -> QuerySet[LedgerPage]:
    return LedgerPage.objects.filter(camera_id=camera_id).defer("facts", "corners").order_by("number")


def sheets(wanted: Sequence[LedgerPage], corners: bool = True) -> Iterator[Batch]:
    """One for each page, in order. Only a few are in memory at a time."""
    names = ["facts", "corners"] if corners else ["facts"]
    for first in range(0, len(wanted), PAGES_A_QUERY):
        batch = wanted[first : first + PAGES_A_QUERY]
        rows = LedgerPage.objects.filter(id__in=[page.id for page in batch], written=True)
        stored = {page_id: data for page_id, *data in _fetch(rows.values_list("id", *names))}
        for page in batch:
            yield unpack(*stored.pop(page.id)) if page.id in stored else _from_tracks(page)


def _fetch(rows: QuerySet[LedgerPage, tuple[Any, ...]]) -> list[tuple[Any, ...]]:
    if connection.vendor != "postgresql":
        return list(rows)
    # Django asks PostgreSQL for bytes as hexadecimal text, which takes twice as long.
    connection.ensure_connection()
    with connection.wrap_database_errors, psycopg.Cursor(connection.connection) as cursor:
        sql, parameters = rows.query.sql_with_params()
        return cursor.execute(sql.encode(), parameters, binary=True).fetchall()


@job("index_tracks", queue="control")
def keep(lease: Lease) -> float:
    for page in blank_pages():
        write(page)
        lease.beat()
    return WRITE_EVERY


def blank_pages() -> QuerySet[LedgerPage]:
    return LedgerPage.objects.filter(written=False).order_by("-number")


def write(page: LedgerPage) -> None:
    sheet = _from_tracks(page)
    # If a track has changed since the stamp was read, this finds no row and the page stays blank.
    unchanged = LedgerPage.objects.filter(id=page.id, stamp=page.stamp)
    if not len(sheet.facts):
        unchanged.delete()
        return
    unchanged.update(**columns(sheet))


def columns(sheet: Batch) -> dict[str, object]:
    """Of the page that holds a sheet."""
    dated = sheet.facts[~np.isnan(sheet.facts["start"])]
    return {
        "written": True,
        "tracks": len(sheet.facts),
        "undated": len(dated) < len(sheet.facts),
        "first": dated["start"].min() if len(dated) else None,
        "last": (dated["start"] + dated["duration"]).max() if len(dated) else None,
        "facts": sheet.facts.tobytes(),
        "corners": sheet.corners.tobytes(),
    }


def _blank(keys: Iterable[tuple[int, int]]) -> None:
    # In one order for everybody, so that two transactions cannot each wait for the other's page.
    blanks = [LedgerPage(camera_id=camera, number=number, stamp=uuid4()) for camera, number in sorted(keys)]
    LedgerPage.objects.bulk_create(
        blanks,
        update_conflicts=True,
        unique_fields=["camera", "number"],
        update_fields=["stamp", "written", "facts", "corners"],
    )


def unpack(facts: bytes | memoryview, corners: bytes | memoryview = b"") -> Batch:
    return Batch(np.frombuffer(facts, FACT), np.frombuffer(corners, CORNER))


def _from_tracks(page: LedgerPage) -> Batch:
    first = page.number * PAGE_IDS
    return sheet_of(page.camera_id, "range", (first, first + PAGE_IDS - 1))


def sheet_of(camera_id: int, lookup: Literal["range", "in"], ids: Sequence[int]) -> Batch:
    """From the tracks' rows. One that went on from another's rest is part of that one."""
    sequels = Rest.objects.filter(**{f"sequel__id__{lookup}": ids}).values("sequel")
    tracks = Track.objects.filter(camera_id=camera_id, **{f"id__{lookup}": ids}).exclude(id__in=sequels)
    names = ("sketch", "id", "started_at", "duration", "unusual", "footage_id", "activity_id", "shape_id")
    rows = list(tracks.exclude(sketch=b"").order_by("id").values_list(*names))
    facts = np.zeros(len(rows), FACT)
    facts[list(COLUMNS.names or ())] = np.array([_fact(*row[1:]) for row in rows], COLUMNS)
    facts[list(MEASURES.names or ())] = np.frombuffer(
        b"".join(row[0][: MEASURES.itemsize] for row in rows), MEASURES
    )
    paths = [row[0][MEASURES.itemsize :] for row in rows]
    for track_id, chain in _chains(Q(**{f"arrival__id__{lookup}": ids})).items():
        for row in np.flatnonzero(facts["id"] == track_id):
            corners = _joined(chain[0].arrival, chain)
            paths[row] = corners.tobytes()
            facts["corners"][row], facts["duration"][row] = len(corners), corners["t"][-1]
            facts["remains"][row] = chain[-1].sequel is None
    return Batch(facts, np.frombuffer(b"".join(paths), CORNER))


def _fact(
    track_id: int, start: datetime | None, duration: float, unusual: float | None, *links: int | None
) -> tuple[float | None, ...]:
    return track_id, start.timestamp() if start else None, duration, unusual, *(link or 0 for link in links)


def _chains(which: Q) -> dict[int, list[Rest]]:
    names = [
        f"{link}__{name}" for link in ("arrival", "sequel") for name in ("sketch", "started_at", "start_s")
    ]
    chains = defaultdict(list)
    for rest in Rest.objects.filter(which).select_related("arrival", "sequel").only(*names).order_by("id"):
        chains[rest.arrival_id].append(rest)
    return chains


def _joined(arrival: Track, chain: list[Rest]) -> Array:
    parts = [simplified.read(arrival.sketch)[1]]
    for sequel in filter(None, (rest.sequel for rest in chain)):
        corners = simplified.read(sequel.sketch)[1].copy()
        corners["t"] += max(seconds_between(arrival, sequel), parts[-1]["t"][-1])
        # It stood where it was until just before it was seen again.
        stood = parts[-1][-1:].copy()
        stood["t"] = max(corners["t"][0] - 1, stood["t"][0])
        parts += [stood, corners]
    return np.concatenate(parts)
