"""The files that may be video in the folders and zip archives that people bring."""

import os
import re
import shutil
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from pathlib import Path, PurePosixPath
from typing import IO
from zipfile import BadZipFile, ZipFile

from analytics.core.errors import InputError

MAX_FILES = 50_000
MAX_UNPACKED_BYTES = 500 * 10**9
# Video is already compressed, so an archive that grows by more than this holds something else.
MAX_GROWTH, SMALL_BYTES = 200, 10**8
FINGERPRINT_BYTES = 2**16
# What recorders and their players leave beside the video.
_NOT_VIDEO = re.compile(
    r"(^|/)(\.[^/.]|__MACOSX/)|\.(bmp|csv|db|dll|docx?|exe|gif|html?|idx|inf|ini|jpe?g|json|log|md5?|pdf|png"
    r"|smi|srt|thm|txt|xlsx?|xml)$",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Entry:
    name: str  # with its folders, from the folder or archive that was brought
    size: int
    path: Path
    member: str = ""  # its name in the archive at `path`, if it is in one
    error: str = ""  # why it cannot be opened, if it is an archive that could not be listed

    @property
    def full_name(self) -> str:
        """The folders above the one that was brought may hold its date."""
        return self.name if self.member else self.path.as_posix()


def may_be_video(name: str) -> bool:
    return not _NOT_VIDEO.search(name)


def is_archive(name: str) -> bool:
    return name.lower().endswith(".zip")


def natural(name: str) -> list[str | int]:
    """A sort key that puts part 2 before part 10, and `a.mp4` before `a (1).mp4`."""
    parts = re.split(r"([0-9]{1,30})", re.sub(r"\.[A-Za-z]\w*$", "", name))
    return [int(part) if n % 2 else part.casefold() for n, part in enumerate(parts)]


def entries(paths: Iterable[Path]) -> list[Entry]:
    found: dict[tuple[Path, str], Entry] = {}
    for name, path in chain.from_iterable(map(_files, paths)):
        found |= {(entry.path, entry.member): entry for entry in _inside(name, path)}
        if len(found) > MAX_FILES:
            raise InputError(f"Bring at most {MAX_FILES:,} files at a time.")
    return sorted(found.values(), key=lambda entry: natural(entry.name))


def _inside(name: str, path: Path) -> list[Entry]:
    """One bad archive must not keep out the rest of a disk."""
    try:
        return members(path, name) if is_archive(name) else [Entry(name, path.stat().st_size, path)]
    except InputError as error:
        return [Entry(name, 0, path, error=str(error))]


def _files(root: Path) -> Iterator[tuple[str, Path]]:
    root = Path(os.path.abspath(root))  # noqa: PTH100 - a link keeps its own name, which may hold the date
    if not root.exists():
        raise InputError(f"There is no file or folder {root}.")
    if not root.is_dir():
        yield root.name, root
        return

    def refuse(error: OSError) -> None:
        raise InputError(f"The folder {error.filename} cannot be read: {error.strerror}.")

    walked = [root.resolve()]
    for folder, subfolders, names in os.walk(root, onerror=refuse, followlinks=True):
        subfolders[:] = [name for name in sorted(subfolders) if _enters(Path(folder, name), walked)]
        for path in (Path(folder, name) for name in names if may_be_video(name)):
            if path.is_file():
                yield path.relative_to(root.parent).as_posix(), path


def _enters(folder: Path, walked: list[Path]) -> bool:
    """A link is followed, as to a second disk, unless it leads into or above a tree that is `walked`."""
    if folder.name == "lost+found" or not may_be_video(f"{folder.name}/"):
        return False
    if folder.is_symlink():
        target = folder.resolve()
        if any(target.is_relative_to(it) or it.is_relative_to(target) for it in walked):
            return False
        walked.append(target)
    return True


def members(archive: Path, name: str) -> list[Entry]:
    """An archive inside it is not opened."""
    with _zip(archive, name) as opened:
        files = [it for it in opened.infolist() if not it.is_dir()]
    size = sum(it.file_size for it in files)
    if len(files) > MAX_FILES or size > MAX_UNPACKED_BYTES:
        raise InputError(f"A zip may hold {MAX_FILES:,} files and {MAX_UNPACKED_BYTES // 10**9} GB.")
    if size > max(MAX_GROWTH * archive.stat().st_size, SMALL_BYTES):
        raise InputError(
            f"{name} would grow more than {MAX_GROWTH} times when unpacked, which no video does."
        )
    folder = PurePosixPath(name).with_suffix("")
    named = ((it.filename.replace("\\", "/").removeprefix("./"), it) for it in files)
    return [
        Entry(f"{folder}/{inner}", it.file_size, archive, it.filename)
        for inner, it in named
        if may_be_video(inner)
    ]


class Opener:
    """Keeps the last archive open, since opening one reads the list of all that it holds."""

    def __init__(self) -> None:
        self._archive: ZipFile | None = None

    def close(self) -> None:
        if self._archive:
            self._archive.close()

    @contextmanager
    def open(self, entry: Entry) -> Iterator[IO[bytes]]:
        if entry.error:
            raise InputError(entry.error)
        with _errors(entry.name):
            if entry.member and not (self._archive and self._archive.filename == str(entry.path)):
                self.close()
                self._archive = ZipFile(entry.path)
            with (
                self._archive.open(entry.member)
                if self._archive and entry.member
                else entry.path.open("rb") as file
            ):
                yield file

    def fingerprint(self, entry: Entry) -> str:
        """Tells a file again without reading it all. `upload.js` computes the same."""
        with self.open(entry) as file:
            opening = file.read(FINGERPRINT_BYTES) + PurePosixPath(entry.name).name.encode(errors="replace")
        return f"{entry.size}-{zlib.crc32(opening)}"

    def unpack(self, entry: Entry, target: Path, beat: Callable[[], None] = lambda: None) -> None:
        """The target is named by the caller, so a member's name never reaches the file system."""
        if shutil.disk_usage(target.parent).free < entry.size:
            raise InputError(f"There is no room to unpack {entry.name}.")
        with self.open(entry) as source, target.open("wb") as file:
            while block := source.read(2**22):
                file.write(block)
                beat()


@contextmanager
def _zip(path: Path, name: str) -> Iterator[ZipFile]:
    with _errors(name), ZipFile(path) as archive:
        yield archive


@contextmanager
def _errors(name: str) -> Iterator[None]:
    try:
        yield
    except (BadZipFile, zlib.error, EOFError):
        raise InputError(f"{name} cannot be unpacked: the zip is damaged or cut short.") from None
    except RuntimeError:  # as zipfile reports both
        raise InputError(f"{name} has a password or an unusual compression. Unpack it first.") from None
    except OSError as error:
        raise InputError(f"{name} cannot be read: {error.strerror or error}.") from None
