"""The track index: tracks as arrays, thousands to a row, since reading a million rows takes ten seconds.

It is derived from the tracks' rows. Code that changes those calls `touch` in the same transaction, which
blanks their pages. Until a job has written a blank page again, readers build it from the rows.

A page holds one camera's tracks in a range of ids. Cameras that run at once share each range, so readers
join the pages of a range into one batch.
"""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import compress, groupby
from typing import Any, Literal, NamedTuple
from uuid import UUID, uuid4

import numpy as np
import psycopg
from django.db import connection
from django.db.models import F, Q, QuerySet

from analytics.core.arrays import Array
from analytics.jobs.leases import Lease, job
from analytics.models.index import IndexPage, StopLink
from analytics.models.tracks import Track
from analytics.tracks import simplified
from analytics.tracks.batches import COLUMNS, LABELS, MAX_COLOURS, SUMMARY, Batch, colour_codes
from analytics.tracks.simplified import CORNER, MEASURES
from analytics.vision.descriptors import LENGTH

PAGE_IDS = 4096
BATCHES_PER_QUERY = 24
WRITE_EVERY = 5.0  # seconds

Bytes = bytes | memoryview
Column = Sequence[Any]
_ARRAYS = ("summaries", "corners", "descriptors")
_FIELDS = (
    *("id", "started_at", "duration", "unusual", "footage_id", "activity_id", "shape_id"),
    *("simplified_path", "label", "colours", "descriptor"),
)


class Page(NamedTuple):
    """An `IndexPage` without its arrays, and far quicker to load by the thousand."""

    number: int
    camera_id: int
    stamp: UUID
    written: bool
    first: float | None
    last: float | None


def touch(tracks: QuerySet[Track]) -> None:
    """Call after changing these tracks' times, classes or unusualness, and before deleting them."""
    own = tracks.order_by().annotate(page=F("id") / PAGE_IDS).values_list("camera_id", "page").distinct()
    chains = StopLink.objects.filter(
        Q(arrival__in=tracks) | Q(track__in=tracks) | Q(departure__in=tracks)
    ).exclude(departure=None)
    links = chains.values_list("camera_id", "arrival_id", "departure_id")
    _blank({*own, *((camera, track // PAGE_IDS) for camera, *pair in links for track in pair)})


def blank(camera_id: int, track_ids: Iterable[int]) -> None:
    _blank({(camera_id, track_id // PAGE_IDS) for track_id in track_ids})


def seconds_between(first: Track, second: Track) -> float:
    """From start to start. Without dates they must be of one file."""
    if first.started_at and second.started_at:
        return (second.started_at - first.started_at).total_seconds()
    return second.start_s - first.start_s


def paths(tracks: Sequence[Track]) -> dict[int, Array]:
    """Each track's corners, followed by those of its linked departures."""
    chains = _chains(Q(arrival__in=tracks))
    return {track.id: _joined(track, chains.get(track.id, [])) for track in tracks}


def pages(
    cameras: Collection[int],
    period: tuple[float, float] = (-math.inf, math.inf),
    undated: bool = True,
    archived: bool | None = None,
) -> list[Page]:
    """Those that may hold tracks of a period, in order. `archived` chooses the archive's, or the others."""
    bounds = zip(("last__gte", "first__lt"), period, strict=True)
    dated = Q(first__isnull=False, **{name: edge for name, edge in bounds if math.isfinite(edge)})
    rows = IndexPage.objects.filter(camera__in=cameras)
    rows = rows.filter(dated | Q(written=False) | (Q(undated=True) if undated else Q()))
    if archived is not None:
        rows = rows.filter(Q(number__lt=0) if archived else Q(number__gte=0))
    return sorted(map(Page._make, rows.values_list(*Page._fields)))


def by_number(wanted: Iterable[Page]) -> list[list[Page]]:
    return [list(same) for _, same in groupby(wanted, lambda page: page.number)]


def batches(wanted: Sequence[Page], corners: bool = True, descriptors: bool = False) -> Iterator[Batch]:
    """One for each page number, in order. Only a few are in memory at a time."""
    names, groups = list(compress(_ARRAYS, (True, corners, descriptors))), by_number(wanted)
    rows = IndexPage.objects.filter(camera__in={page.camera_id for page in wanted}, written=True)
    for first in range(0, len(groups), BATCHES_PER_QUERY):
        some = groups[first : first + BATCHES_PER_QUERY]
        found = rows.filter(number__in=[group[0].number for group in some])
        stored = {row[:2]: row[2:] for row in _fetch(found.values_list("number", "camera", *names))}
        for group in some:
            arrays = [stored.get(page[:2]) or _built(page, names) for page in group]
            yield _together(group, **dict(zip(names, zip(*arrays, strict=True), strict=True)))


def _built(page: Page, names: Sequence[str]) -> tuple[bytes, ...]:
    batch = _from_tracks(page.camera_id, page.number)
    return tuple(getattr(batch, name).tobytes() for name in names)


def _together(
    group: Sequence[Page], summaries: Column, corners: Column = (), descriptors: Column = ()
) -> Batch:
    sizes = [len(data) // SUMMARY.itemsize for data in summaries]
    padded = (
        data if len(data) == size * LENGTH else bytes(size * LENGTH)
        for data, size in zip(descriptors, sizes, strict=False)
    )
    batch = unpack(b"".join(summaries), b"".join(corners), b"".join(padded))
    return replace(batch, cameras=np.repeat([page.camera_id for page in group], sizes))


def _fetch(rows: QuerySet[IndexPage, tuple[Any, ...]]) -> list[tuple[Any, ...]]:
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


def blank_pages() -> QuerySet[IndexPage]:
    return IndexPage.objects.filter(written=False).order_by("-number")


def write(page: IndexPage) -> None:
    batch = _from_tracks(page.camera_id, page.number)
    # If a track has changed since the stamp was read, this finds no row and the page stays blank.
    unchanged = IndexPage.objects.filter(id=page.id, stamp=page.stamp)
    if not len(batch.summaries):
        unchanged.delete()
        return
    unchanged.update(**columns(batch))


def columns(batch: Batch) -> dict[str, object]:
    """The field values of the page that holds a batch."""
    dated = batch.summaries[~np.isnan(batch.summaries["start"])]
    return {
        "written": True,
        "tracks": len(batch.summaries),
        "undated": len(dated) < len(batch.summaries),
        "first": dated["start"].min() if len(dated) else None,
        "last": (dated["start"] + dated["duration"]).max() if len(dated) else None,
        "summaries": batch.summaries.tobytes(),
        "corners": batch.corners.tobytes(),
        "descriptors": batch.descriptors.tobytes() if batch.descriptors.any() else b"",
    }


def _blank(keys: Iterable[tuple[int, int]]) -> None:
    # Sorted, so that two transactions cannot deadlock on each other's pages.
    blanks = [IndexPage(camera_id=camera, number=number, stamp=uuid4()) for camera, number in sorted(keys)]
    IndexPage.objects.bulk_create(
        blanks,
        update_conflicts=True,
        unique_fields=["camera", "number"],
        update_fields=["stamp", "written", *_ARRAYS],
    )


def unpack(summaries: Bytes, corners: Bytes = b"", descriptors: Bytes = b"") -> Batch:
    tracks = np.frombuffer(summaries, SUMMARY)
    return Batch(tracks, np.frombuffer(corners, CORNER), _descriptor_rows(descriptors, len(tracks)))


def _descriptor_rows(data: Bytes, tracks: int) -> Array:
    """Zeros if there are none, or only those of another version."""
    if len(data) != tracks * LENGTH:
        return np.broadcast_to(np.uint8(0), (tracks, LENGTH))
    return np.frombuffer(data, np.uint8).reshape(tracks, LENGTH)


def _from_tracks(camera_id: int, number: int) -> Batch:
    first = number * PAGE_IDS
    return batch_of(camera_id, "range", (first, first + PAGE_IDS - 1))


def batch_of(camera_id: int, lookup: Literal["range", "in"], ids: Sequence[int]) -> Batch:
    """Built from the tracks' rows. A linked departure is merged into its arrival."""
    departures = StopLink.objects.filter(**{f"departure__id__{lookup}": ids}).values("departure")
    tracks = Track.objects.filter(camera_id=camera_id, **{f"id__{lookup}": ids}).exclude(id__in=departures)
    rows = list(tracks.exclude(simplified_path=b"").order_by("id").values_list(*_FIELDS))
    *columns, packed, labels, colours, descriptors = zip(*rows, strict=True) if rows else [()] * len(_FIELDS)
    summaries = _summaries(columns, packed, labels, colours)
    paths = [data[MEASURES.itemsize :] for data in packed]
    for track_id, chain in _chains(Q(**{f"arrival__id__{lookup}": ids})).items():
        for row in np.flatnonzero(summaries["id"] == track_id):
            corners = _joined(chain[0].arrival, chain)
            paths[row] = corners.tobytes()
            summaries["corners"][row], summaries["duration"][row] = len(corners), corners["t"][-1]
            _, summaries["dx"][row], summaries["dy"][row] = np.diff(
                simplified.path(corners[[0, -1]]), axis=0
            )[0]
            summaries["remains"][row] = chain[-1].departure is None
    padded = b"".join(data if len(data) == LENGTH else bytes(LENGTH) for data in descriptors)
    return Batch(summaries, np.frombuffer(b"".join(paths), CORNER), _descriptor_rows(padded, len(rows)))


def _summaries(columns: Sequence[Column], packed: Column, labels: Column, colours: Column) -> Array:
    ids, starts, durations, scores, *keys = columns
    starts = [start.timestamp() if start else None for start in starts]
    keys = [[key or 0 for key in column] for column in keys]
    summaries = np.zeros(len(ids), SUMMARY)
    for name, values in zip(COLUMNS.names or (), (ids, starts, durations, scores, *keys), strict=True):
        summaries[name] = np.array(values, COLUMNS[name])
    measures = b"".join(data[: MEASURES.itemsize] for data in packed)
    summaries[list(MEASURES.names or ())] = np.frombuffer(measures, MEASURES)
    summaries["label"] = list(map(LABELS.index, labels))
    codes = b"".join(map(colour_codes, colours))
    summaries["colours"] = np.frombuffer(codes, np.uint8).reshape(-1, MAX_COLOURS)
    return summaries


def _chains(which: Q) -> dict[int, list[StopLink]]:
    names = [
        f"{link}__{name}"
        for link in ("arrival", "departure")
        for name in ("simplified_path", "started_at", "start_s")
    ]
    chains = defaultdict(list)
    for link in (
        StopLink.objects.filter(which).select_related("arrival", "departure").only(*names).order_by("id")
    ):
        chains[link.arrival_id].append(link)
    return chains


def _joined(arrival: Track, chain: list[StopLink]) -> Array:
    parts = [simplified.read(arrival.simplified_path)[1]]
    for departure in filter(None, (link.departure for link in chain)):
        corners = simplified.read(departure.simplified_path)[1].copy()
        corners["t"] += max(seconds_between(arrival, departure), parts[-1]["t"][-1])
        # It stood where it was until just before it was seen again.
        stood = parts[-1][-1:].copy()
        stood["t"] = max(corners["t"][0] - 1, stood["t"][0])
        parts += [stood, corners]
    return np.concatenate(parts)
