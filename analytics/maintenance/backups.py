"""A backup is one zip file: the rows as a SQLite database, the secret key, and the media."""

import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, cast
from zipfile import BadZipFile, ZipFile

from django.conf import settings
from django.db import DatabaseError, OperationalError, connection, connections
from django.db.migrations.loader import MigrationLoader
from rich.progress import Progress

from analytics.core.errors import InputError
from analytics.maintenance import copying, counters, orphans, periodic, usage
from analytics.maintenance.copying import BACKUP
from analytics.media import disk, recordings
from analytics.models.accounts import User
from analytics.models.cameras import Camera
from analytics.models.demo import REAL_CAMERAS
from analytics.models.maintenance import Retention
from analytics.models.recordings import Recording

DATABASE, KEY = "surveil.sqlite3", "secret_key"
MEDIA = ("footage/*", "clips/*", "live/*/*.npz")  # not recordings, nor what is soon made again
CHUNK = 2**20  # bytes


class _Pipe(list[bytes]):
    """What `ZipFile` has written, until it is sent."""

    def write(self, data: bytes) -> int:
        self.append(bytes(data))
        return len(data)

    def flush(self) -> None:
        pass

    def take(self) -> bytes:
        data = b"".join(self)
        self.clear()
        return data


def write(path: Path, with_media: bool, progress: Progress) -> None:
    with (
        _plain_errors(f"{path} cannot be written"),
        TemporaryDirectory(".part", path.name, path.parent) as work,
    ):
        rows, partial_zip = Path(work, DATABASE), Path(work, "backup.zip")
        _snapshot(rows, progress)
        with partial_zip.open("wb") as file:
            file.writelines(_zipped(rows, with_media, progress))
        _commit(partial_zip, path)


def download(with_media: bool) -> Iterator[bytes]:
    """The zip file in chunks. The rows are copied now, so that a failure can still be shown."""
    work, progress = TemporaryDirectory(".part", "backup"), Progress(disable=True)
    with _plain_errors("The backup cannot be made"):
        _snapshot(Path(work.name, DATABASE), progress)

    def chunks() -> Iterator[bytes]:
        with work:
            yield from _zipped(Path(work.name, DATABASE), with_media, progress)

    return chunks()


def _zipped(rows: Path, with_media: bool, progress: Progress) -> Iterator[bytes]:
    """Files are listed after the rows were copied: each is written before its row, so none is missed."""
    media, pipe = _media(settings.MEDIA_ROOT) if with_media else [], _Pipe()
    files = {rows: DATABASE} | {path: f"media/{path.relative_to(settings.MEDIA_ROOT)}" for path in media}
    task = progress.add_task("Files", total=sum(map(usage.size, files)))
    with ZipFile(cast(IO[bytes], pipe), "w") as archive:
        archive.writestr(KEY, settings.SECRET_KEY)
        for file, name in files.items():
            with (
                suppress(FileNotFoundError),  # deleted meanwhile
                file.open("rb") as source,
                archive.open(name, "w", force_zip64=True) as member,
            ):
                while chunk := source.read(CHUNK):
                    progress.advance(task, member.write(chunk))
                    yield pipe.take()
    yield pipe.take()


def restore(path: Path, replace: bool, progress: Progress) -> Path | None:
    """Nothing changes until the backup has been found whole. Gives the folder of any uploads set aside."""
    if not replace and (Camera.objects.filter(REAL_CAMERAS).exists() or User.objects.people().exists()):
        raise InputError("This site is in use. Add --replace to swap all that it holds for the backup.")
    with (
        _plain_errors(f"{path} cannot be restored"),
        TemporaryDirectory(".part", "restore", settings.MEDIA_ROOT) as work,
    ):
        _unpack(path, Path(work), progress)
        with copying.attached(Path(work, DATABASE)):
            _upgrade(path)
            _move_media(Path(work, "media"))
            _list_recordings()
            _replace_rows(Path(work, KEY).read_text(), progress)
    aside = orphans.set_aside()
    orphans.claim_media()
    periodic.request_all()
    return aside


def _snapshot(path: Path, progress: Progress) -> None:
    if connection.vendor == "sqlite":
        task = progress.add_task("Rows", total=None)
        connection.cursor().execute("VACUUM INTO %s", [str(path)])
        progress.update(task, total=1, completed=1)
        return
    with copying.attached(path):
        counters.migrate(BACKUP)
        task = progress.add_task("Rows", total=copying.count("default"))
        copying.copy("default", BACKUP, partial(progress.advance, task))


def _media(root: Path) -> list[Path]:
    paths = (path for pattern in MEDIA for path in root.glob(pattern))
    return [path for path in paths if path.suffix not in (".lock", ".part") and path.is_file()]


def _unpack(path: Path, folder: Path, progress: Progress) -> None:
    with progress.open(path, "rb", description="Files") as file, ZipFile(file) as archive:
        if not {DATABASE, KEY} <= set(archive.namelist()):
            raise InputError(f"{path} is not a backup of Surveil.")
        if not disk.has_room(size := sum(member.file_size for member in archive.infolist())):
            raise InputError(f"The disk is too full: the backup needs {size / 10**9:.1f} GB above the floor.")
        archive.extractall(folder)


def _upgrade(path: Path) -> None:
    """Migrating would make a valid, empty site of any database, so first see that it holds one."""
    loader = MigrationLoader(connections[BACKUP])
    if ("analytics", "0001_initial") not in loader.applied_migrations:
        raise InputError(f"{path} is not a backup of Surveil: its database holds no site.")
    if loader.applied_migrations.keys() - loader.disk_migrations.keys():
        raise InputError("This backup is from a newer Surveil. Upgrade first.")
    counters.migrate(BACKUP)
    if is_empty(BACKUP):
        raise InputError(f"{path} holds no people and no cameras, so restoring it would only empty the site.")


def is_empty(database: str = "default") -> bool:
    return not (Camera.objects.using(database).exists() or User.objects.using(database).exists())


def _move_media(unpacked: Path) -> None:
    for file in _media(unpacked):
        place = settings.MEDIA_ROOT / file.relative_to(unpacked)
        place.parent.mkdir(parents=True, exist_ok=True)
        _commit(file, place)


def _list_recordings() -> None:
    """Their files are not in a backup, so its rows are made to name those that are on this disk.

    Another site's cameras have the same ids as this one's, and must not get their video.
    """
    listed = Recording.objects.using(BACKUP)
    if Retention.objects.using(BACKUP).filter(key=Retention.get().key).exists():
        names, facts = ["camera_id", "start"], ["end", "size", "kept"]
        for camera_id in Camera.objects.using(BACKUP).values_list("id", flat=True):
            own = [
                Recording(**it) for it in Recording.objects.filter(camera_id=camera_id).values(*names, *facts)
            ]
            listed.bulk_create(own, update_conflicts=True, unique_fields=names, update_fields=facts)
    missing = [row.id for row in listed.iterator() if not row.path.exists()]
    for first in range(0, len(missing), recordings.BATCH):
        listed.filter(id__in=missing[first : first + recordings.BATCH]).delete()


def _replace_rows(key: str, progress: Progress) -> None:
    task = progress.add_task("Rows", total=copying.count(BACKUP))
    replace = partial(copying.copy, BACKUP, "default", partial(progress.advance, task), source_key=key)
    for _ in range(4):
        with suppress(OperationalError):  # a running site's transactions can deadlock with this one
            return replace()
        progress.reset(task)
    return replace()


def _commit(written: Path, path: Path) -> None:
    with written.open("r+b") as file:
        os.fsync(file)
    written.replace(path)


@contextmanager
def _plain_errors(what: str) -> Iterator[None]:
    try:
        yield
    except (BadZipFile, EOFError, zlib.error):
        raise InputError(f"{what}: it is damaged, cut short, or not a backup.") from None
    except OSError as error:
        raise InputError(f"{what}: {error.strerror}.") from None
    except DatabaseError as error:
        raise InputError(f"{what}: {str(error).splitlines()[0]}") from None
