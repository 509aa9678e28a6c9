"""The job that holds one live camera: it starts a session, stores its updates and steers it."""

import logging
import math
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial
from itertools import count, islice
from typing import TypeVar
from uuid import UUID, uuid4

from django.conf import settings
from django.db import InterfaceError, OperationalError, connection

from analytics.accounts import encryption
from analytics.activities import classifying
from analytics.alarms import alarms
from analytics.analysis import results
from analytics.analysis.live import journal, process, updates
from analytics.analysis.live.process import StreamConfig, StreamUpdate
from analytics.analysis.session import UPDATE_EVERY, Config, Control
from analytics.core.errors import InputError
from analytics.jobs import child, events, leases
from analytics.jobs.leases import Lease, LeaseLost, job
from analytics.models import recordings
from analytics.models.alarms import Alarm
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
OUTAGE, RETRY_EVERY = (OperationalError, InterfaceError), 1.0  # seconds
# With many cameras, each gathers its tracks for longer before it stores them. The journal keeps them safe.
RESULTS_A_SECOND, MAX_GATHERING, MAX_GATHERED = 5, 10.0, 100  # transactions, seconds, updates
BACKLOG_AFTER = 10.0  # seconds

# Shared by all of a process's cameras, so that a hundred of them need two connections.
_writers = ThreadPoolExecutor(2, "writer")


def start_process() -> None:
    """Ahead of need, or a camera that this worker takes over would wait for it to start."""
    child.call(lambda: None, process.preload, shared=True)


@job("watch_stream", queue="live")
def watch(lease: Lease) -> float | None:
    """Ends, to be run again at once, when the camera's address, settings or zones change."""
    streams = Stream.objects.select_related("camera").filter(camera_id=lease.subject)
    if (stream := streams.first()) and stream.run:
        _replay(lease, stream.run)
    if not (stream := streams.filter(paused=False).first()):
        return None
    Supervisor(lease, stream).run()
    return 0


def _replay(lease: Lease, run: UUID) -> None:
    """Store what the last session could not, because its worker stopped or lost the database."""
    entries = journal.read(folder(lease.subject), run)
    try:
        while batch := list(islice(entries, MAX_GATHERED)):
            updates.store(lease, batch, batch)
    except (LeaseLost, *OUTAGE):
        raise
    except Exception:  # or an update that can never be stored would keep the camera from being watched
        logger.exception("Some results of camera %s cannot be stored", lease.subject)


def _configs(lease: Lease, stream: Stream) -> tuple[Config, StreamConfig]:
    if not stream.run:
        stream.run = uuid4()
        with lease.writing():
            stream.save(update_fields=["run"])
    files = folder(stream.camera_id)
    entries = journal.create(files, stream.run)
    for path in files.glob("*.npz"):
        if path.name != stream.checkpoint:
            path.unlink(missing_ok=True)  # written for a transaction that never committed
    source = Source(stream.camera, stream.run, _origin(stream.run))
    return results.config(source, files / "checkpoint-", stream.checkpoint_path), StreamConfig(
        _address(stream),
        Site.get().zone,
        entries,
        recordings.folder(stream.camera_id),
        settings.MIN_FREE_BYTES,
    )


def _origin(run: UUID) -> datetime | None:
    """All of a run's results share one clock, even where its checkpoint has to be given up."""
    track = Track.objects.filter(run=run).order_by("number").values_list("started_at", "start_s").last()
    alarm = Alarm.with_withdrawn.filter(run=run).values_list("raised_at", "raised_s").last()
    moment, seconds = track or alarm or (None, 0)
    return moment and moment - timedelta(seconds=seconds)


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


def _retrying(work: Callable[..., T], *args: object) -> T:
    """Through an outage of the database, however long. The session goes on, and its updates queue up."""

    def attempt() -> T:
        try:
            return work(*args)
        except OUTAGE:
            connection.close()
            raise

    for tries in count():
        try:
            return _writers.submit(attempt).result()
        except OUTAGE as error:
            if not tries:
                logger.warning("A camera's results wait for the database: %s", error)
        if leases.stopping.wait(RETRY_EVERY):
            break
    raise LeaseLost


class Supervisor:
    """The worker's heartbeat renews its lease."""

    def __init__(self, lease: Lease, stream: Stream) -> None:
        self.lease, self.configs = lease, _configs(lease, stream)
        self.setup = _setup(stream)
        self.classifier_due = -math.inf
        self.stopping = False
        self.unsent: Control | None = self.control(stream)
        self.fresh: list[StreamUpdate] = []  # whose health has not been stored
        self.gathered: list[StreamUpdate] = []  # whose results have not

    def run(self) -> None:
        connection.close()
        show = partial(events.publish_picture, self.lease.subject)
        session = child.stream(
            lambda: None,
            process.watch,
            *self.configs,
            steer=self.steer,
            on_bytes=show,
            patience=PATIENCE,
            shared=True,
        )
        with closing(session):
            for update in session:
                assert isinstance(update, StreamUpdate)
                self.take(update)
        if self.gathered:
            self.store(with_results=True)

    def take(self, update: StreamUpdate) -> None:
        self.fresh.append(update)
        self.gathered.append(update)
        is_full = len(self.gathered) >= MAX_GATHERED
        if time.time() - update.at > BACKLOG_AFTER and not is_full and not update.urgent:
            return  # later ones are waiting, after an outage
        wait = min(child.shared_tasks() / RESULTS_A_SECOND, MAX_GATHERING)
        is_due = abs(update.at - self.gathered[0].at) + UPDATE_EVERY >= wait
        self.store(with_results=is_due or is_full or update.urgent)

    def store(self, with_results: bool) -> None:
        stream = _retrying(updates.store, self.lease, self.fresh, self.gathered if with_results else [])
        self.fresh, self.gathered = [], [] if with_results else self.gathered
        self.unsent = _retrying(self.control, stream)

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
            stop=_setup(stream) != self.setup,
        )
