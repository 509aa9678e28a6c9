"""What a file's session is told: its config at the start, and controls as it goes."""

import time
from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta

from django.utils import timezone

from analytics.activities import classifying
from analytics.alarms import alarms
from analytics.analysis import results
from analytics.analysis.files.process import FileConfig, Follower, checkpoint_prefix
from analytics.analysis.session import Config, Control
from analytics.jobs import leases
from analytics.models.cameras import Camera
from analytics.models.demo import OF_DEMO
from analytics.models.footage import BUSY, Footage
from analytics.tracks.sources import Source
from analytics.vision.liveview import Interest

TURN, REAL_TIME_TURN = 20, 2  # seconds after which a file makes way for other work that is waiting
# Pictures a second. Each costs the server and the browser as much as analysing many frames.
PICTURE_RATE, REAL_TIME_PICTURE_RATE = 4, 15


def must_wait(camera: Camera) -> bool:
    """Generated footage makes way for every upload."""
    return not camera.takes_video and Footage.objects.filter(~OF_DEMO, status__in=BUSY).exists()


def of_footage(footage: Footage, followers: Sequence[Footage]) -> tuple[Config, FileConfig]:
    config = results.config(Source.of(footage), checkpoint_prefix(footage.path), footage.checkpoint_path)
    return config, FileConfig(
        footage.path,
        rate=footage.rate,
        offset=footage.offset,
        after_gap=footage.after_gap,
        skip=footage.skipped,
        frames_done=footage.frames,
        spans=footage.spans,
        real_time=footage.real_time,
        started_at=footage.started_at,
        followers=[Follower(it.path, it.rate, it.started_at) for it in followers if it.started_at],
    )


class Controller:
    """Steers a file's session, and estimates the time left."""

    def __init__(self, footage: Footage) -> None:
        self.footage = footage
        self.began = self.checked = time.monotonic()
        self.sent: Control | None = None
        self.ended = 0  # bytes of the files that it has finished

    def control(self) -> Control | None:
        """None while there is nothing new to say."""
        if self.sent and time.monotonic() - self.checked < 0.5:
            return None
        rate = REAL_TIME_PICTURE_RATE if self.footage.real_time else PICTURE_RATE
        previous, self.sent = self.sent, Control(self.interest(), rate, stop=self.should_pause())
        self.checked = time.monotonic()
        if previous:
            return None if self.sent == previous else self.sent
        classifier = classifying.online_classifier(self.footage.camera_id)
        return replace(self.sent, accepted=alarms.accepted(self.footage.run), classifier=classifier)

    def interest(self) -> Interest:
        """The pictures of a camera with a stream are always live, and never from an upload."""
        camera = Camera.objects.filter(id=self.footage.camera_id, stream=None).defer("picture").first()
        return camera.interest if camera else Interest.NONE

    def should_pause(self) -> bool:
        if must_wait(self.footage.camera):
            return True
        overdue = leases.claimable().filter(queue="batch", due_at__lt=timezone.now() - timedelta(seconds=1))
        turn = REAL_TIME_TURN if self.footage.real_time else TURN
        return time.monotonic() - self.began > turn and overdue.exists()

    def seconds_left(self, files: Sequence[Footage], progress: float) -> float | None:
        """For the last of an update's files. The others have ended."""
        *ended, last = files
        self.ended += sum(file.size for file in ended)
        done = self.ended + progress * last.size - self.footage.progress * self.footage.size
        return (time.monotonic() - self.began) * (1 - progress) * last.size / done if done > 0 else None
