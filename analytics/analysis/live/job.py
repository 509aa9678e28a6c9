"""The job that holds one live camera: it starts a session, stores its updates and steers it."""

import logging
import math
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial
from typing import TypeVar
from uuid import UUID, uuid4

from django.db import Error, connection

from analytics.accounts import encryption
from analytics.activities import classifying
from analytics.alarms import alarms
from analytics.analysis import results
from analytics.analysis.live import process, updates
from analytics.analysis.live.process import StreamUpdate
from analytics.analysis.session import Config, Control
from analytics.core.errors import InputError
from analytics.jobs import child, events, leases
from analytics.jobs.leases import Lease, LeaseLost, job
from analytics.media import segments
from analytics.models.site import Site
from analytics.models.streams import Stream, folder
from analytics.models.tracks import Track
from analytics.tracks.sources import Source
from analytics.video.addresses import Address
from analytics.vision.liveview import Interest

logger = logging.getLogger(__name__)
T = TypeVar("T")

# Pictures a second. A wall of many small tiles needs fewer of each, and a browser can draw only so many.
MIN_PICTURE_RATE, MAX_PICTURE_RATE, TOTAL_PICTURE_RATE = 1, 15, 64
CLASSIFIER_LASTS = 30.0  # seconds, after which a new tree or class name takes effect
PATIENCE = 60.0  # seconds without an update
RETRY_EVERY = 1.0  # seconds, while the database is away

# Shared by all of a process's cameras, so that a hundred of them need two connections.
_writers = ThreadPoolExecutor(2, "writer")


def start_process() -> None:
    """Ahead of need, or a camera that this worker takes over would wait for it to start."""
    child.call(lambda: None, process.preload, shared=True)


@job("watch_stream", queue="live")
def watch(lease: Lease) -> float | None:
    """Ends, to be run again at once, when the camera's address, settings or zones change."""
    stream = Stream.objects.select_related("camera").filter(camera_id=lease.subject, paused=False).first()
    if stream is None:
        return None
    with segments.gathered(lease.subject):
        Supervisor(lease, stream).run()
    return 0


def _config(lease: Lease, stream: Stream) -> Config:
    if not stream.run:
        stream.run = uuid4()
        with lease.writing():
            stream.save(update_fields=["run"])
    files = folder(stream.camera_id)
    files.mkdir(parents=True, exist_ok=True)
    for path in files.glob("*.npz"):
        if path.name != stream.checkpoint:
            path.unlink(missing_ok=True)  # written for a transaction that never committed
    source = Source(stream.camera, stream.run, _origin(stream.run))
    return results.config(source, files / "checkpoint-", stream.checkpoint_path)


def _origin(run: UUID) -> datetime | None:
    """The tracks of a run share one clock, even where its checkpoint has to be given up."""
    track = Track.objects.filter(run=run).only("started_at", "start_s").order_by("number").last()
    return track.started_at - timedelta(seconds=track.start_s) if track and track.started_at else None


def _address(stream: Stream) -> Address | InputError:
    try:
        url = encryption.decrypt(stream.sealed_url)
        return Address(stream.host, url, stream.certificate, stream.saved_at.timestamp())
    except InputError as error:
        return error


def _setup(stream: Stream) -> tuple[object, ...]:
    """All that the job has to start again for."""
    return (
        (stream.sealed_url, stream.certificate),
        stream.paused,
        stream.run,
        stream.camera.revision,
        Site.get().time_zone,
    )


def _in_writer(work: Callable[..., T], *args: object) -> T:
    def attempt() -> T:
        try:
            return work(*args)
        except (Error, OSError) as error:
            connection.close()
            logger.warning("A camera cannot store its results for now: %s", error)
            raise

    return _writers.submit(attempt).result()


def _retrying(work: Callable[..., T], *args: object) -> T:
    """Through an outage of the database, however long. The session's updates wait their turn."""
    while True:
        with suppress(Error, OSError):
            return _in_writer(work, *args)
        if leases.stopping.wait(RETRY_EVERY):
            raise LeaseLost


class Supervisor:
    def __init__(self, lease: Lease, stream: Stream) -> None:
        self.lease, self.config = lease, _config(lease, stream)
        self.setup, self.address, self.time_zone = _setup(stream), _address(stream), Site.get().zone
        self.classifier_due = -math.inf
        self.stopping = False
        self.unsent: Control | None = self.control(stream)

    def run(self) -> None:
        connection.close()
        session = child.stream(
            self.beat,
            process.watch,
            *(self.config, self.address, self.time_zone),
            steer=self.steer,
            on_bytes=partial(events.publish_picture, self.lease.subject),
            patience=PATIENCE,
            shared=True,
        )
        with closing(session):
            for update in session:
                assert isinstance(update, StreamUpdate)
                self.unsent = _retrying(self.control, _retrying(updates.store, self.lease, update))

    def beat(self) -> None:
        """The lease is kept while the process starts or hangs, or the camera would only go back to it."""
        if time.monotonic() - self.lease.renewed > leases.LEASE.seconds / 2:
            with suppress(Error):
                _in_writer(self.lease.renew)

    def steer(self) -> Control | None:
        control, self.unsent = self.unsent, None
        if not self.stopping and (leases.stopping.is_set() or (control and control.stop)):
            self.stopping = True
            return replace(control or Control(), stop=True)
        return None if self.stopping else control

    def control(self, stream: Stream) -> Control:
        interest, classifier = stream.camera.interest, None
        share = TOTAL_PICTURE_RATE / max(1 if interest is Interest.LAYERS else child.shared_tasks(), 1)
        if time.monotonic() > self.classifier_due:
            classifier = classifying.online_classifier(stream.camera_id)
            self.classifier_due = time.monotonic() + CLASSIFIER_LASTS
        return Control(
            interest=interest,
            picture_rate=min(max(share, MIN_PICTURE_RATE), MAX_PICTURE_RATE),
            accepted=alarms.accepted(stream.run),
            classifier=classifier,
            wanted=segments.take_wanted(stream),
            stop=_setup(stream) != self.setup,
        )
