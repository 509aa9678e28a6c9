"""Where the detector's model comes from: `SURVEIL_DETECTOR`, a file that was installed, or one download.

Every function takes the site's data folder. Only `download` uses the network.
"""

import hashlib
import logging
import os
import shutil
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

from filelock import FileLock, Timeout

from analytics.core.errors import InputError
from analytics.vision.detection.detector import Detector

logger = logging.getLogger(__name__)

# Copies on Hugging Face of the makers' file, which is the only one that is accepted from them.
REPOSITORIES = ("skillsafe-ai/yolox-nano", "hr16/yolox-onnx")
FILE_NAME = "yolox_nano.onnx"
SHA256 = "c789161ed43c8269fcd4e67c67eeeb4e80c622da2eb296a20bc6007bd18a0b7d"
MAKERS_URL = f"https://github.com/Megvii-BaseDetection/YOLOX/releases/download/0.1.1rc0/{FILE_NAME}"
MAX_BYTES = 500 * 10**6  # the largest YOLOX has 400 MB
ANSWER_SECONDS = 2.0
DOWNLOAD_SECONDS = 60.0
RETRY_SECONDS = 3600.0


class State(StrEnum):
    READY = "ready"
    OFF = "off"
    DOWNLOADING = "downloading"
    MISSING = "missing"
    BROKEN = "broken"


@dataclass(frozen=True)
class Status:
    state: State
    message: str  # for an operator


def load(data_dir: Path) -> Detector | None:
    """Cheap after the first call, so it may be called again to pick up a model that has just arrived."""
    found = _open(_path(data_dir))
    return found if isinstance(found, Detector) else None


def status(data_dir: Path) -> Status:
    path = _path(data_dir)
    if not path:
        return Status(State.OFF, "Objects are not labelled, because SURVEIL_DETECTOR is off.")
    found = _open(path)
    if isinstance(found, Detector):
        return Status(State.READY, f"Objects are labelled by {path}.")
    if _chosen() or path.exists():
        return Status(State.BROKEN, f"Objects are not labelled, because {path} cannot be used. {found}")
    if _is_downloading(path.parent):
        return Status(
            State.DOWNLOADING, "The detector is being downloaded. Until then objects have no labels."
        )
    return Status(
        State.MISSING,
        f"Objects are not labelled, because the detector has not been downloaded. Fetch {MAKERS_URL}, "
        "then upload it under System or set SURVEIL_DETECTOR to its path.",
    )


def install(data_dir: Path, file: IO[bytes]) -> None:
    """Use this model from now on. One that does not work raises InputError, and changes nothing."""
    if _chosen():
        raise InputError("SURVEIL_DETECTOR chooses the detector. Unset it to use an uploaded one.")
    if file.seek(0, os.SEEK_END) > MAX_BYTES:
        raise InputError(f"A detector may have at most {MAX_BYTES // 10**6} MB.")
    file.seek(0)
    path = _installed(data_dir)
    _make_folder(path)
    with TemporaryDirectory(dir=path.parent) as folder:
        with (draft := Path(folder, path.name)).open("wb") as out:
            shutil.copyfileobj(file, out)
        Detector(draft)
        draft.replace(path)


def download(data_dir: Path, wait: bool = False, retry: bool = False) -> None:
    """Fetch the default model in the background, if one is wanted and there is none.

    With `wait`, wait for it if the hub answers promptly. After a failure nothing is tried for an hour,
    unless `retry` is set.
    """
    path = _installed(data_dir)
    if _chosen() or path.exists() or (not retry and _tried_lately(path.parent)):
        return
    answered = threading.Event()
    thread = threading.Thread(target=_download, args=(path, answered), name="detector-download", daemon=True)
    thread.start()
    if wait and answered.wait(ANSWER_SECONDS):
        thread.join(DOWNLOAD_SECONDS)


def _download(path: Path, answered: threading.Event) -> None:
    # A timeout means that another process is at it. A folder that cannot be written leaves the model missing.
    with suppress(Timeout, OSError):
        _make_folder(path)
        with FileLock(path.with_name("download.lock"), timeout=1):
            if not any(path.exists() or _fetch(repository, path, answered) for repository in REPOSITORIES):
                path.with_name("download.failed").touch()
    answered.set()


def _fetch(repository: str, path: Path, answered: threading.Event) -> bool:
    from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url

    with TemporaryDirectory(dir=path.parent) as folder:
        try:
            # Unlike the download, this does not keep trying when there is no network.
            get_hf_file_metadata(hf_hub_url(repository, FILE_NAME), token=False, timeout=5 * ANSWER_SECONDS)
            answered.set()
            fetched = Path(hf_hub_download(repository, FILE_NAME, local_dir=folder, token=False))
        except Exception as error:  # the client's own, its HTTP library's and the system's
            logger.info("The detector could not be downloaded from %s: %s", repository, error)
            return False
        if hashlib.sha256(fetched.read_bytes()).hexdigest() != SHA256:
            logger.warning("The detector in %s has the wrong SHA-256, and is not used.", repository)
            return False
        if not path.exists():  # a user may have installed one meanwhile
            fetched.replace(path)
    return True


def _make_folder(path: Path) -> None:
    path.parents[1].mkdir(mode=0o700, parents=True, exist_ok=True)  # a site may be made here later
    path.parent.mkdir(exist_ok=True)


def _tried_lately(folder: Path) -> bool:
    with suppress(OSError):
        return time.time() - (folder / "download.failed").stat().st_mtime < RETRY_SECONDS
    return False


def _is_downloading(folder: Path) -> bool:
    lock = folder / "download.lock"
    try:
        if lock.exists():
            with FileLock(lock, timeout=0):
                pass
    except Timeout:
        return True
    return False


def _chosen() -> str:
    return os.environ.get("SURVEIL_DETECTOR", "").strip()


def _installed(data_dir: Path) -> Path:
    return data_dir / "models" / "detector.onnx"


def _path(data_dir: Path) -> Path | None:
    if _chosen().lower() == "off":
        return None
    return Path(_chosen()).expanduser() if _chosen() else _installed(data_dir)


def _open(path: Path | None) -> Detector | str:
    """The detector, or why there is none."""
    if not path or not path.is_file():
        return "There is no such file."
    stat = path.stat()
    return _open_version(path, stat.st_ino, stat.st_mtime_ns)


@lru_cache(maxsize=1)
def _open_version(path: Path, inode: int, modified: int) -> Detector | str:
    try:
        return Detector(path)
    except InputError as error:
        return str(error)
