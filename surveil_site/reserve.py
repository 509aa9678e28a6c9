"""Disk space set aside in the data folder, so that on a full disk Surveil still starts and can delete things.

It is in parts, since whatever filled the disk may take each one as it is given up.
"""

import os
import shutil
import threading
import time
from contextlib import suppress
from pathlib import Path

PARTS, PART_BYTES = 16, 2 * 2**20
PARTS_FOR_PEOPLE = 8  # the analysis cannot have these
REFILL_ABOVE = 10 * PARTS * PART_BYTES  # bytes free


def draw(data: Path, keep: int = 0) -> None:
    """Give up a part if the disk is full."""
    with suppress(OSError):
        if shutil.disk_usage(data).free < PART_BYTES // 2:
            for part in sorted((data / "reserve").iterdir())[keep:][-1:]:
                part.unlink()


def refill(data: Path) -> None:
    with suppress(OSError):
        for part in (data / "reserve" / f"{number:02}" for number in range(PARTS)):
            if not part.exists() and shutil.disk_usage(data).free > REFILL_ABOVE:
                part.parent.mkdir(exist_ok=True)
                part.write_bytes(os.urandom(PART_BYTES))  # zeros take no room on a compressing file system


def guard(data: Path) -> None:
    threading.Thread(target=_guard, args=[data], name="reserve", daemon=True).start()


def _guard(data: Path) -> None:
    from django.db import Error, connection

    if connection.vendor == "sqlite":
        # The first connection makes a shared-memory file, and the last deletes it. This one stays open,
        # so that reading never needs free space.
        with suppress(Error), connection.cursor() as cursor:
            cursor.execute("SELECT count(*) FROM sqlite_master")
    while True:
        draw(data, keep=PARTS_FOR_PEOPLE)
        refill(data)
        time.sleep(2)
