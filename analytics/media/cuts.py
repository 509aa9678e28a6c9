"""Short videos that are made when someone wants to see them, and deleted soon after."""

import hashlib
import os
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from itertools import chain
from pathlib import Path

from django.conf import settings
from django.db import transaction

from analytics.core import cpus
from analytics.core.errors import InputError
from analytics.jobs import child
from analytics.media import disk, privacy
from analytics.models.alarms import Alarm
from analytics.models.footage import Footage
from analytics.models.recordings import Recording, folder
from analytics.video.clips import write_piece, write_whole
from analytics.video.redaction import Polygons

KEPT_FOR = 600.0  # seconds since it was last used
_encoders = threading.Semaphore(max(cpus.available() // 2, 2))


def path(camera_id: int, footage: Footage | None, *content: object) -> Path:
    """It is named after all that decides its `content`, and lies where it is deleted with its source."""
    ending = f".cut-{hashlib.sha256(repr(content).encode()).hexdigest()[:24]}.mp4"
    return footage.path.with_suffix(ending) if footage else folder(camera_id) / f"live{ending}"


def made(out: Path, write: Callable[..., object], *args: object) -> Path:
    """Unless it is there, `write(out, *args)` runs while the caller waits: a job could wait for minutes."""
    with suppress(FileNotFoundError):
        os.utime(out, ns=(time.time_ns(), out.stat().st_mtime_ns))  # a browser's ranges rely on the mtime
        return out
    if not disk.has_room():
        raise InputError("The disk is too full to prepare this video. Free some space, then try again.")
    with _encoders:
        if not out.exists():
            child.call(lambda: None, write, out, *args, urgent=True)
    return out


def piece(source: Footage | Recording, first: float, last: float) -> Path:
    """Some seconds of a file, for the player."""
    hidden, footage = privacy.hidden(source.camera_id), source if isinstance(source, Footage) else None
    rate = footage.rate if footage else None
    out = path(source.camera_id, footage, source.path, first, last, rate, hidden)
    if not (footage or hidden or first) and last >= source.duration:
        return made(out, write_whole, source.path)
    return made(out, write_piece, (source.path, first, last), rate, hidden)


def alarm_clip(alarm: Alarm, hidden: Polygons) -> Path:
    """The stored clip is evidence, so a copy is blacked out."""
    stored = alarm.clip_path
    if not (hidden and stored.exists()):
        return stored
    out = path(alarm.camera_id, alarm.footage, alarm.clip_key, hidden)
    return made(out, write_piece, (stored, 0, float("inf")), None, hidden)


def discard(files: Iterable[Footage]) -> None:
    keys = {file.key.hex for file in files}
    for cut in settings.MEDIA_ROOT.glob("footage/*.cut-*.mp4"):
        if cut.name.partition(".")[0] in keys:
            transaction.on_commit(partial(cut.unlink, missing_ok=True))


def expire() -> None:
    media = settings.MEDIA_ROOT
    for cut in chain(media.glob("footage/*.cut-*.mp4"), media.glob("recordings/*/*.cut-*.mp4")):
        with suppress(FileNotFoundError):
            if time.time() - cut.stat().st_atime > KEPT_FOR:
                cut.unlink()
