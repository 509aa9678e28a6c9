"""A backup is one zip file: the rows as a SQLite database, the secret key, and the media."""

import os
import shutil
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO
from zipfile import BadZipFile, ZipFile

from django.conf import settings
from django.core.management import call_command
from django.db import DatabaseError, OperationalError, connection, connections
from django.db.migrations.loader import MigrationLoader
from rich.progress import Progress

from analytics.core.errors import InputError
from analytics.maintenance import copying, orphans, periodic, usage
from analytics.maintenance.copying import BACKUP
from analytics.media import disk
from analytics.models.accounts import User
from analytics.models.cameras import Camera

DATABASE, KEY = "surveil.sqlite3", "secret_key"
FOLDERS = ("footage", "clips")  # the others hold what is soon made again


def write(path: Path, with_media: bool, progress: Progress) -> None:
    """Rows first: a file is written before the row that names it, so none that they need is missed."""
    with (
        _plain_errors(f"{path} cannot be written"),
        TemporaryDirectory(".part", path.name, path.parent) as work,
    ):
        rows, partial_zip = Path(work, DATABASE), Path(work, "backup.zip")
        _snapshot(rows, progress)
        files = {rows: DATABASE} | (_media() if with_media else {})
        task = progress.add_task("Files", total=sum(map(usage.size, files)))
        with ZipFile(partial_zip, "w", strict_timestamps=False) as archive:
            archive.writestr(KEY, settings.SECRET_KEY)
            for file, name in files.items():
                with suppress(FileNotFoundError), file.open("rb") as source:  # deleted meanwhile
                    _add(archive, name, progress.wrap_file(source, task_id=task))
        _commit(partial_zip, path)


def restore(path: Path, replace: bool, progress: Progress) -> Path | None:
    """Nothing changes until the backup has been found whole. Gives the folder of any uploads set aside."""
    if not replace and (Camera.objects.filter(is_demo=False).exists() or User.objects.people().exists()):
        raise InputError("This site is in use. Add --replace to swap all that it holds for the backup.")
    with (
        _plain_errors(f"{path} cannot be restored"),
        TemporaryDirectory(".part", "restore", settings.MEDIA_ROOT) as work,
    ):
        _unpack(path, Path(work), progress)
        with copying.attached(Path(work, DATABASE)):
            _upgrade()
            _move_media(Path(work, "media"))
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
        call_command("migrate", database=BACKUP, verbosity=0, skip_checks=True)
        task = progress.add_task("Rows", total=copying.count("default"))
        copying.copy("default", BACKUP, partial(progress.advance, task))


def _media() -> dict[Path, str]:
    paths = (
        path for folder in FOLDERS for path, _ in usage.files(folder) if path.suffix not in (".lock", ".part")
    )
    return {path: f"media/{path.parent.name}/{path.name}" for path in paths}


def _add(archive: ZipFile, name: str, source: BinaryIO) -> None:
    with archive.open(name, "w", force_zip64=True) as stored:
        shutil.copyfileobj(source, stored, 2**20)


def _unpack(path: Path, folder: Path, progress: Progress) -> None:
    with progress.open(path, "rb", description="Files") as file, ZipFile(file) as archive:
        if not {DATABASE, KEY} <= set(archive.namelist()):
            raise InputError(f"{path} is not a backup of Surveil.")
        if not disk.has_room(size := sum(member.file_size for member in archive.infolist())):
            raise InputError(f"The disk is too full: the backup needs {size / 10**9:.1f} GB above the floor.")
        archive.extractall(folder)


def _upgrade() -> None:
    loader = MigrationLoader(connections[BACKUP])
    if loader.applied_migrations.keys() - loader.disk_migrations.keys():
        raise InputError("This backup is from a newer Surveil. Upgrade first.")
    call_command("migrate", database=BACKUP, verbosity=0, skip_checks=True)


def _move_media(unpacked: Path) -> None:
    for folder in FOLDERS:
        (settings.MEDIA_ROOT / folder).mkdir(exist_ok=True)
        for file in (unpacked / folder).glob("*"):
            _commit(file, settings.MEDIA_ROOT / folder / file.name)


def _replace_rows(key: str, progress: Progress) -> None:
    task = progress.add_task("Rows", total=copying.count(BACKUP))
    replace = partial(copying.copy, BACKUP, "default", partial(progress.advance, task), sealed_under=key)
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
