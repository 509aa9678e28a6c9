"""Tracks, point by point, for other programs."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice

import numpy as np

from analytics.arrays import Array
from analytics.models.cameras import Camera
from analytics.models.footage import Footage
from analytics.models.ledger import Rest
from analytics.models.tracks import Track
from analytics.questions import search
from analytics.questions.asking import Question
from analytics.web.downloads import Download


def points_csv(camera: Camera, question: Question) -> Download:
    chunks = points(camera, _tracks(question), in_file=bool(question.footage))
    return Download(_gathered(chunks), "text/csv", f"{camera.name} tracks", "csv")


def points(camera: Camera, tracks: Iterable[Track], in_file: bool = False) -> Iterator[str]:
    """As `surveil learn` reads them. Times are Unix time if it is known, or else seconds into the file."""
    yield "track_id,t,x,y,w,h\n"
    for track in tracks:
        rows = track.points
        start = track.started_at.timestamp() if track.started_at and not in_file else track.start_s
        table = np.column_stack([start + rows["t"], _boxes(rows, rows["t"], camera)])
        yield _lines(f"{track.id},%.3f,%.2f,%.2f,%.2f,%.2f\n", table)


def mot(footage: Footage, question: Question) -> Download:
    """A row for each of the file's frames in which a track is in view, taking the frames as evenly spaced."""
    rate = footage.frames / footage.duration if footage.duration else 0

    def chunks() -> Iterator[str]:
        for track in _tracks(replace(question, footage=footage.id)):
            first, last = round(track.start_s * rate), round((track.start_s + track.duration) * rate)
            frames = np.arange(max(first, 0), min(last + 1, footage.frames))
            boxes = _boxes(track.points, frames / (rate or 1) - track.start_s, footage)
            boxes[:, :2] -= boxes[:, 2:] / 2
            yield _lines(
                f"%d,{track.id},%.2f,%.2f,%.2f,%.2f,1,-1,-1,-1\n", np.column_stack([frames + 1, boxes])
            )

    return Download(_gathered(chunks()), "text/plain", f"{footage.name} tracks", "txt")


def _tracks(question: Question) -> Iterator[Track]:
    for found, _ in search.every(question):
        for first in range(0, len(found), 200):
            ids = found["id"][first : first + 200].tolist()
            sequels = (
                Rest.objects.filter(arrival__in=ids).exclude(sequel=None).values_list("sequel", flat=True)
            )
            tracks = Track.objects.filter(
                id__in=[*ids, *sequels], **({"footage": question.footage} if question.footage else {})
            )
            yield from tracks.only("started_at", "start_s", "duration", "packed_points").order_by("id")


def _boxes(points: Array, times: Array, picture: Camera | Footage) -> Array:
    """Centres and sizes in pixels."""
    scales = zip("xywh", (picture.width, picture.height) * 2, strict=True)
    return np.column_stack([np.interp(times, points["t"], points[name]) * scale for name, scale in scales])


def _lines(line: str, table: Array) -> str:
    return line * len(table) % tuple(table.ravel().tolist())


def _gathered(chunks: Iterator[str]) -> Iterator[str]:
    """Each chunk that is sent costs a change of thread."""
    while text := "".join(islice(chunks, 100)):
        yield text
