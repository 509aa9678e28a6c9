"""The job that holds one live camera: it briefs a watcher, and stores and answers its reports."""

import logging
import math
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from functools import partial
from queue import Empty
from typing import TypeVar

from django.conf import settings
from django.db import Error, connection
from django.db.models import Max

from analytics.accounts import encryption
from analytics.activities import classifying
from analytics.alarms import alarms
from analytics.analysis.live import processes, reports
from analytics.analysis.live.messages import Brief, Orders, Report
from analytics.analysis.live.processes import Post
from analytics.core.errors import InputError
from analytics.jobs import events, leases
from analytics.jobs.child import ChildFailed
from analytics.jobs.leases import Lease, LeaseLost, job
from analytics.learning.online import OnlineClassifier
from analytics.media import segments
from analytics.models.site import Site
from analytics.models.streams import Stream, folder
from analytics.models.tracks import Track
from analytics.video.addresses import Address
from analytics.vision.liveview import Interest

logger = logging.getLogger(__name__)
T = TypeVar("T")

# Pictures a second. A wall of many small tiles needs fewer of each, and a browser can draw only so many.
FASTEST_PICTURES, SLOWEST_PICTURES, ALL_PICTURES = 15, 1, 64
# Storing twenty tracks costs little more than storing two, so many cameras each gather theirs for longer.
ALL_TRACK_BATCHES, LONGEST_GATHERING = 5, 10.0  # a second, and seconds
CLASSIFIER_LASTS = 30.0  # seconds, after which a new tree or class name takes effect
PATIENCE = 60.0  # seconds without a report
RETRY_EVERY, MAX_RETRIES = 2.0, 60  # while the database is away

# Shared by all of a process's cameras, so that a hundred of them need two connections.
_clerks = ThreadPoolExecutor(2, "clerk")


@job("watch_stream", queue="live")
def watch(lease: Lease) -> float | None:
    """Ends, to be run again at once, when the camera's address, settings or zones change."""
    stream = Stream.objects.select_related("camera").filter(camera_id=lease.subject, paused=False).first()
    if stream is None:
        return None
    show = partial(events.publish_picture, lease.subject)
    with segments.gathered(lease.subject), processes.posted(_brief(stream), show) as post:
        supervisor = Supervisor(lease, stream, post)
        connection.close()
        supervisor.run()
    return 0


def _brief(stream: Stream) -> Brief:
    camera = stream.camera
    for path in folder(camera.id).glob("*.npz"):
        if path.name != stream.checkpoint:
            path.unlink(missing_ok=True)  # written for a transaction that never committed
    tracks = Track.objects.filter(run=stream.run) if stream.run else Track.objects.none()
    last_track = tracks.aggregate(last=Max("number", default=0))["last"]
    setup = camera.settings, camera.plain_zones(), Site.get().zone, settings.DEVICE, folder(camera.id)
    return Brief(camera.id, _address(stream), *setup, stream.run, stream.checkpoint, last_track)


def _address(stream: Stream) -> Address | InputError:
    try:
        return Address(stream.host, encryption.decrypt(stream.sealed_url))
    except InputError as error:
        return error


def _setup(stream: Stream) -> tuple[object, ...]:
    """All that the job has to start again for."""
    return stream.sealed_url, stream.paused, stream.camera.revision, Site.get().time_zone


def _by_clerk(work: Callable[..., T], *args: object) -> T:
    def attempt() -> T:
        try:
            return work(*args)
        except (Error, OSError) as error:
            connection.close()
            logger.warning("A camera cannot store its results for now: %s", error)
            raise

    return _clerks.submit(attempt).result()


class Supervisor:
    def __init__(self, lease: Lease, stream: Stream, post: Post) -> None:
        self.lease, self.post, self.setup = lease, post, _setup(stream)
        self.classifier_due = -math.inf
        self.stopping = False

    def run(self) -> None:
        while True:
            report = self.next_report()
            stream = self.patiently(reports.store, self.lease, report)
            if report.last:
                return
            orders = self.patiently(self.orders, stream)
            self.stopping |= orders.stop
            self.post.order(replace(orders, stop=self.stopping))

    def next_report(self) -> Report:
        """The lease is kept while a lookout starts or hangs, or the camera would only go back to it."""
        for _ in range(round(PATIENCE / 0.25)):
            if leases.stopping.is_set() and not self.stopping:
                self.stopping = True
                self.post.order(Orders(stop=True))
            with suppress(Empty):
                report = self.post.reports.get(timeout=0.25)
                if isinstance(report, ChildFailed):
                    raise report
                return report
            if time.monotonic() - self.lease.renewed > leases.LEASE.seconds / 2:
                with suppress(Error):
                    _by_clerk(self.lease.renew)
        self.post.kill()
        raise ChildFailed(f"No report for {PATIENCE:g} s.")

    def patiently(self, work: Callable[..., T], *args: object) -> T:
        """Through an outage of the database, while the watcher gathers what it finds."""
        for _ in range(MAX_RETRIES):
            with suppress(Error, OSError):
                return _by_clerk(work, *args)
            if leases.stopping.wait(RETRY_EVERY):
                break
        raise LeaseLost

    def orders(self, stream: Stream) -> Orders:
        interest, cameras = stream.camera.interest, max(processes.cameras(), 1)
        share = FASTEST_PICTURES if interest is Interest.LAYERS else ALL_PICTURES / cameras
        return Orders(
            interest=interest,
            pictures_a_second=min(max(share, SLOWEST_PICTURES), FASTEST_PICTURES),
            tracks_every=min(cameras / ALL_TRACK_BATCHES, LONGEST_GATHERING),
            accepted=alarms.accepted(stream.run),
            stop=_setup(stream) != self.setup,
            classifier=self.new_classifier(),
            wanted=segments.take_wanted(stream),
        )

    def new_classifier(self) -> OnlineClassifier | None:
        if time.monotonic() < self.classifier_due:
            return None
        self.classifier_due = time.monotonic() + CLASSIFIER_LASTS
        return classifying.online_classifier(self.lease.subject)
