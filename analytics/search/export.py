"""Tracks, point by point, for other programs."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import datetime
from itertools import islice
from typing import NamedTuple

import numpy as np

from analytics.media.downloads import Download
from analytics.models.cameras import Camera
from analytics.models.footage import Footage
from analytics.models.index import StopLink
from analytics.models.tracks import Track
from analytics.search import matches
from analytics.search.query import Query
from analytics.vision import exchange, packing

CHUNK_BYTES = 300_000  # of packed points; each chunk that is sent costs a change of thread


class Exported(NamedTuple):
    id: int
    started_at: datetime | None
    start_s: float
    duration: float
    packed_points: bytes


def points_csv(camera: Camera, query: Query) -> Download:
    chunks = points(camera, _tracks(query), in_file=bool(query.footage))
    return Download(chunks, "text/csv", f"{camera.name} tracks", "csv")


def points(camera: Camera, tracks: Iterable[Track | Exported], in_file: bool = False) -> Iterator[str]:
    """As `surveil learn` reads them. Times are Unix time if it is known, or else seconds into the file."""
    yield exchange.CSV_HEADER
    rows, count = [], 0
    for track in tracks:
        start = track.started_at.timestamp() if track.started_at and not in_file else track.start_s
        rows.append((track.id, start, bytes(track.packed_points)))
        if (count := count + len(track.packed_points)) > CHUNK_BYTES:
            yield _lines(camera, rows)
            rows, count = [], 0
    if rows:
        yield _lines(camera, rows)


def _lines(camera: Camera, rows: list[tuple[int, float, bytes]]) -> str:
    ids, starts, packed = zip(*rows, strict=True)
    # Tracks of one version unpack as one.
    found = packing.unpack_points(packed[0][:1] + b"".join(data[1:] for data in packed))
    sizes = np.array([len(data) - 1 for data in packed])
    counts = sizes * len(found) // sizes.sum()
    size = camera.width, camera.height
    return exchange.csv_lines(np.repeat(ids, counts), found, size, np.repeat(starts, counts))


def mot(footage: Footage, query: Query) -> Download:
    """A row for each of the file's frames in which a track is in view, taking the frames as evenly spaced."""
    rate = footage.frames / footage.duration if footage.duration else 0

    def chunks() -> Iterator[str]:
        for track in _tracks(replace(query, footage=footage.id)):
            first, last = round(track.start_s * rate), round((track.start_s + track.duration) * rate)
            frames = np.arange(max(first, 0), min(last + 1, footage.frames))
            times, size = frames / (rate or 1) - track.start_s, (footage.width, footage.height)
            found = packing.unpack_points(track.packed_points)
            yield exchange.mot_lines(exchange.mot_rows(track.id, found, size, frames + 1, times))

    return Download(_gathered(chunks()), "text/plain", f"{footage.name} tracks", "txt")


def _tracks(query: Query) -> Iterator[Exported]:
    for found, _ in matches.every(query):
        for first in range(0, len(found), 200):
            ids = found["id"][first : first + 200].tolist()
            departures = StopLink.objects.filter(arrival__in=ids).values_list("departure", flat=True)
            tracks = Track.objects.filter(id__in=[*ids, *filter(None, departures)])
            tracks = tracks.filter(footage=query.footage) if query.footage else tracks
            yield from map(Exported._make, tracks.order_by("id").values_list(*Exported._fields))


def _gathered(chunks: Iterator[str]) -> Iterator[str]:
    """Each chunk that is sent costs a change of thread."""
    while text := "".join(islice(chunks, 100)):
        yield text
