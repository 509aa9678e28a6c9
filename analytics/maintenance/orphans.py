"""Files that no row names, which a crash between writing a file and committing its row leaves behind."""

import shutil
import time
from collections.abc import Callable
from pathlib import Path

from django.conf import settings

from analytics.maintenance.usage import Heartbeat, files
from analytics.media import recordings
from analytics.models.alarms import Alarm, Clip
from analytics.models.footage import Footage
from analytics.models.imports import ImportFile
from analytics.models.maintenance import Retention
from analytics.models.streams import Stream

GRACE = 24 * 3600  # seconds since a file last changed: its row may be on the way, or being restored


def sweep(beat: Heartbeat) -> None:
    _delete("../tmp", lambda path: False, beat)
    if not owns_media():
        return
    _delete("footage", _of_an_upload(), beat)
    clips = {
        key.hex for key in Alarm.with_withdrawn.exclude(clip=Clip.NONE).values_list("clip_key", flat=True)
    }
    _delete("clips", lambda path: path.stem in clips, beat)
    streams = set(map(str, Stream.objects.values_list("camera_id", flat=True)))
    _delete(
        "live",
        lambda path: bool(streams & {it.name for it in path.parents[:2]}) and path.suffix != ".mkv",
        beat,
    )
    for day in recordings.orphan_days():
        shutil.rmtree(day, ignore_errors=True)


def set_aside() -> Path | None:
    """Uploads that a restored backup does not know may be somebody's only copy. Says where they went."""
    is_named, folder = _of_an_upload(), Path(settings.MEDIA_ROOT, "set-aside")
    unknown = [path for path, _ in files("footage") if not path.suffix and not is_named(path)]
    for path in unknown:
        folder.mkdir(exist_ok=True)
        path.replace(folder / path.name)
    return folder if unknown else None


def owns_media() -> bool:
    """False after a change of DATABASE_URL, when every file would look like an orphan."""
    if not _marker().exists() and (
        _is_empty("footage") or Footage.objects.exists() or ImportFile.objects.exists()
    ):
        claim_media()
    return _marker().exists() and _marker().read_text() == Retention.get().key.hex


def claim_media() -> None:
    _marker().write_text(Retention.get().key.hex)


def _of_an_upload() -> Callable[[Path], bool]:
    keys = {
        key.hex
        for rows in (ImportFile.objects, Footage.with_deleted)
        for key in rows.values_list("key", flat=True)
    }
    return lambda path: path.name.partition(".")[0] in keys


def _marker() -> Path:
    return Path(settings.MEDIA_ROOT, "site")


def _is_empty(folder: str) -> bool:
    return next(files(folder), None) is None


def _delete(folder: str, is_named: Callable[[Path], bool], beat: Heartbeat) -> None:
    for path, status in files(folder, beat):
        if time.time() - status.st_mtime > GRACE and not is_named(path):
            path.unlink(missing_ok=True)
