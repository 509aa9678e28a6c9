"""The pieces of live video around an alarm, moved from memory to disk until its clip has been made."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path

from analytics.jobs.leases import Lease, job
from analytics.media import disk
from analytics.models.streams import Stream, folder
from analytics.video.buffer import LONGEST_WAIT, Period, Piece
from analytics.video.clips import Stretch

KEPT_FOR = 2 * 3600.0  # seconds

_wanted: dict[int, list[Period]] = {}


def keep(camera_id: int, start: datetime, end: datetime) -> None:
    """Call while storing a live camera's alarm, which happens in the process that holds the camera."""
    _wanted.get(camera_id, []).append((start.timestamp(), end.timestamp()))


def keep_recent(camera_id: int, start: datetime, end: datetime) -> None:
    """The same from any process, by way of the camera's next report."""
    Stream.objects.filter(camera_id=camera_id).update(wanted=[start.timestamp(), end.timestamp()])


def stretches(camera_id: int, start: datetime, end: datetime) -> list[Stretch] | None:
    """What was kept of a period, or None if more of it may yet come."""
    first, last = start.timestamp(), end.timestamp()
    pieces = sorted((*_period(path), path) for path in folder(camera_id).glob("*.mkv"))
    if time.time() < last + LONGEST_WAIT and not any(stop >= last for _, stop, _ in pieces):
        return None
    return [
        (path, first - began, last - began) for began, stop, path in pieces if began < last and first < stop
    ]


@contextmanager
def gathered(camera_id: int) -> Iterator[None]:
    """For as long as this process holds the camera."""
    _wanted[camera_id] = periods = list[Period]()
    try:
        yield
    finally:
        if _wanted.get(camera_id) is periods:
            del _wanted[camera_id]


def take_wanted(stream: Stream) -> list[Period]:
    """What has been asked for since the last call."""
    periods = _wanted.get(stream.camera_id, [])
    if stream.wanted:
        Stream.objects.filter(pk=stream.pk, wanted=stream.wanted).update(wanted=None)
        periods.append(tuple(stream.wanted))
    return [periods.pop() for _ in range(len(periods))]


def write(camera_id: int, pieces: Sequence[Piece]) -> None:
    for piece in pieces:
        path = folder(camera_id) / f"{piece.start:.3f}-{piece.end:.3f}.mkv"
        if disk.has_room(len(piece.matroska)):
            tidy.request(camera_id, after=KEPT_FOR)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.with_suffix(".part").write_bytes(piece.matroska)
            path.with_suffix(".part").replace(path)


@job("tidy_segments", queue="control")
def tidy(lease: Lease) -> float | None:
    remain = False
    for path in folder(lease.subject).glob("*-*"):
        if time.time() - path.stat().st_mtime >= KEPT_FOR:
            path.unlink()
        else:
            remain = True
    return KEPT_FOR / 10 if remain else None


def _period(path: Path) -> Period:
    start, end = path.stem.split("-")
    return float(start), float(end)
