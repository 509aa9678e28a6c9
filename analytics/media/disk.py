"""The minimum of free space, which keeps room for the database, and removing the files of uploads."""

import shutil
from collections.abc import Iterable

from django.conf import settings
from django.db import transaction

from analytics.models.footage import Footage
from analytics.models.previews import Preview

NO_ROOM = "The disk is too full to take more footage. Free some space, then try again."
MIN_BYTES_TO_ANALYSE = 100 * 10**6


def has_room(size: int = 0) -> bool:
    return bool(shutil.disk_usage(settings.MEDIA_ROOT).free - size > settings.MIN_FREE_BYTES)


def is_full() -> bool:
    """Footage that has been taken in is analysed below the floor too, until almost nothing is left."""
    return shutil.disk_usage(settings.MEDIA_ROOT).free < MIN_BYTES_TO_ANALYSE


def discard(files: Iterable[Footage]) -> None:
    """After the commit, delete all that shows them: originals, copies, checkpoints and previews."""
    keys = {file.key.hex for file in files}
    previews = [
        it for it in Preview.objects.select_related("footage") if it.footage and it.footage.key.hex in keys
    ]
    Preview.objects.filter(id__in=[it.id for it in previews]).delete()

    def unlink() -> None:
        for preview in previews:
            preview.path.unlink(missing_ok=True)
        for path in settings.MEDIA_ROOT.glob("footage/*"):
            if path.name.partition(".")[0] in keys:
                path.unlink(missing_ok=True)

    transaction.on_commit(unlink)


def discard_if_deleted(footage: Footage) -> None:
    """For a job that may have written a file for footage which was deleted while it ran."""
    if not Footage.objects.filter(id=footage.id).exists():
        for path in footage.path.parent.glob(f"{footage.key.hex}.*"):
            path.unlink(missing_ok=True)
