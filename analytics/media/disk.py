"""The floor of free space, which keeps room for the database."""

import shutil

from django.conf import settings

NO_ROOM = "The disk is too full to take more footage. Free some space, then try again."
LAST_BYTES = 100 * 10**6


def has_room(size: int = 0) -> bool:
    return bool(shutil.disk_usage(settings.MEDIA_ROOT).free - size > settings.MIN_FREE_BYTES)


def is_full() -> bool:
    """Footage that has been taken in is analysed below the floor too, until almost nothing is left."""
    return shutil.disk_usage(settings.MEDIA_ROOT).free < LAST_BYTES
