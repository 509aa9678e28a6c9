"""The pieces of live video around an alarm, moved from memory to disk until its clip has been made."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path

from analytics import disk
from analytics.models.streams import Stream, folder
from analytics.video.buffer import SECONDS, Buffer, Period
from analytics.video.clips import Stretch
from analytics.work.jobs import Lease, job

KEPT_FOR = 2 * 3600.0  # seconds
LONGEST_WAIT = SECONDS + 10  # for the piece that holds a moment to be closed and written

_keepers: dict[int, "Keeper"] = {}


def keep(camera_id: int, start: datetime, end: datetime) -> None:
    """Call while storing a live camera's alarm, which happens in the process that holds its buffer."""
    if keeper := _keepers.get(camera_id):
        keeper.wanted.append((start.timestamp(), end.timestamp()))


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


class Keeper:
    def __init__(self, camera_id: int, buffer: Buffer) -> None:
        self.wanted: list[Period] = []
        self._camera_id, self._buffer = camera_id, buffer

    def write(self) -> None:
        periods, pieces = self.wanted[:], self._buffer.pieces
        for piece in pieces:
            if piece.touches(periods):
                self._write(f"{piece.start:.3f}-{piece.end:.3f}.mkv", piece.matroska)
        reached = max(pieces[-1].end if pieces else 0, time.time() - LONGEST_WAIT)
        for period in periods:
            if period[1] <= reached:
                self.wanted.remove(period)

    def _write(self, name: str, data: bytes) -> None:
        path = folder(self._camera_id) / name
        if path.exists() or not disk.has_room(len(data)):
            return
        tidy.request(self._camera_id, after=KEPT_FOR)
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_suffix(".part")
        partial.write_bytes(data)
        partial.replace(path)


@contextmanager
def taken_from(camera_id: int, buffer: Buffer) -> Iterator[Keeper]:
    _keepers[camera_id] = keeper = Keeper(camera_id, buffer)
    try:
        yield keeper
    finally:
        if _keepers.get(camera_id) is keeper:
            del _keepers[camera_id]


@job(queue="control")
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
