"""What the child that analyses a file is told: its order at the start, and hints as it goes."""

import time
from datetime import timedelta

from django.conf import settings
from django.utils import timezone

from analytics.activities import classifying
from analytics.alarms import alarms
from analytics.analysis.files import process
from analytics.analysis.files.process import Order
from analytics.jobs import leases
from analytics.models.cameras import Camera
from analytics.models.footage import BUSY, Footage
from analytics.models.site import Site
from analytics.tracks.sources import Source
from analytics.vision.liveview import Interest

TURN_SECONDS = 20  # after which a long file makes way for other work that is waiting


def uploads_waiting() -> bool:
    return Footage.objects.filter(camera__is_demo=False, status__in=BUSY).exists()


def order(footage: Footage) -> Order:
    camera, source = footage.camera, Source.of(footage)
    return Order(
        camera.id,
        footage.path,
        camera.settings,
        camera.plain_zones(),
        rate=footage.rate,
        origin=source.origin and source.origin.astimezone(Site.get().zone),
        offset=footage.offset,
        after_gap=footage.after_gap,
        skip=footage.skipped,
        checkpoint=footage.checkpoint_path,
        resume=footage.frames > 0,
        accepted=alarms.accepted(source.run),
        device=settings.DEVICE,
        real_time=footage.real_time,
        classifier=classifying.online_classifier(camera.id),
    )


class Pace:
    """Tells the child what is wanted of it, and estimates the time left."""

    def __init__(self, footage: Footage) -> None:
        self.footage = footage
        self.began = time.monotonic()
        self.asked, self.answer = -1.0, 0

    def hint(self) -> int:
        if time.monotonic() - self.asked > 0.5:
            self.asked = time.monotonic()
            self.answer = process.PAUSE if self.should_pause() else self.interest()
        return self.answer

    def interest(self) -> Interest:
        camera = Camera.objects.filter(id=self.footage.camera_id).defer("picture").first()
        return camera.interest if camera else Interest.NONE

    def should_pause(self) -> bool:
        if self.footage.camera.is_demo:
            if uploads_waiting():
                return True
        elif time.monotonic() - self.began < TURN_SECONDS:
            return False
        overdue = timezone.now() - timedelta(seconds=1)
        return (
            time.monotonic() - self.began > 2
            and leases.claimable().filter(queue="batch", due_at__lt=overdue).exists()
        )

    def seconds_left(self, progress: float) -> float | None:
        done = progress - self.footage.progress
        return (time.monotonic() - self.began) * (1 - progress) / done if done > 0 else None
