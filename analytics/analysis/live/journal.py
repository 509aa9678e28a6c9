"""A stream's updates wait on disk until they are stored, so that neither an outage nor a crash loses them.

Each session has a folder of its own. Once the next session has replayed and removed it, a frozen worker that
thaws can add nothing.
"""

import pickle
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any
from uuid import UUID, uuid4


def create(camera_folder: Path, run: UUID) -> Path:
    """For a new session. What earlier ones left is removed, so replay it first."""
    for old in camera_folder.glob("journal-*"):
        shutil.rmtree(old, ignore_errors=True)
    folder = camera_folder / f"journal-{run.hex}-{uuid4().hex}"
    with suppress(OSError):
        folder.mkdir(parents=True)
    return folder


def entry(folder: Path, number: int) -> Path:
    return folder / f"{number:012}"


def write(path: Path, update: object) -> None:
    with suppress(OSError):  # on a full disk the update is still sent
        path.write_bytes(pickle.dumps(update))


def read(camera_folder: Path, run: UUID) -> Iterator[Any]:
    """In order. An entry that a crash cut short, or that another release wrote, is passed over."""
    for path in sorted(camera_folder.glob(f"journal-{run.hex}-*/*")):
        try:
            update = pickle.loads(path.read_bytes())
        except (OSError, EOFError, pickle.UnpicklingError, AttributeError, ImportError):
            continue
        yield update
