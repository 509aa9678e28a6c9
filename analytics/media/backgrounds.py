"""A camera's picture of its empty scene, which must not outlast the file that it was learned from."""

from contextlib import suppress

import numpy as np

from analytics.core.errors import InputError
from analytics.jobs import child, events
from analytics.jobs.leases import Lease, job
from analytics.media.first_frame import first_frame
from analytics.models.cameras import Camera
from analytics.models.footage import Footage
from analytics.video.pixels import to_jpeg

SIDE = 640  # pixels
GREY = 60


def drop_deleted(camera_id: int) -> None:
    """If it shows a deleted file, it is blank until a frame of another file takes its place."""
    camera = Camera.objects.defer("picture").filter(id=camera_id).exclude(picture=b"").first()
    if camera and _shows_deleted(camera):
        blank = to_jpeg(np.full((max(round(SIDE / camera.aspect), 1), SIDE, 3), GREY, np.uint8))
        Camera.objects.filter(id=camera_id).update(picture=blank, picture_of=None)
        replace.request(camera_id)
        events.publish("cameras")


def _shows_deleted(camera: Camera) -> bool:
    if camera.picture_of:
        return not camera.footage.filter(id=camera.picture_of).exists()
    # It is a stream's, or 0.1.0 stored it without saying where it came from.
    live = camera.coverage.filter(footage=None)
    return not (hasattr(camera, "stream") or camera.footage.exists() or live.exists())


@job("replace_picture", queue="batch")
def replace(lease: Lease) -> None:
    footage = Footage.objects.filter(camera_id=lease.subject).exclude(spans=[]).last()
    if footage is None:
        return
    with suppress(InputError):
        picture = child.call(lease.beat, first_frame, footage.path, SIDE)
        with lease.writing():
            still_blank = Camera.objects.filter(id=lease.subject, picture_of=None, stream=None)
            still_blank.update(
                picture=picture, picture_of=footage.id, width=footage.width, height=footage.height
            )
            drop_deleted(lease.subject)  # this file may have gone meanwhile
            events.publish("cameras")
