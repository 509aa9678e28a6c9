"""A live camera's dealings with the database, on other threads, so that a slow database costs no frames."""

import logging
import math
import time
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from typing import NamedTuple

from django.db import Error, connection

from analytics import events
from analytics.alarming import alarms
from analytics.knowledge import classifying
from analytics.learning.spotter import Spotter
from analytics.live import Interest
from analytics.models.site import Site
from analytics.models.streams import Stream
from analytics.watching import reports
from analytics.watching.excerpts import Keeper
from analytics.watching.reports import Report
from analytics.work.jobs import Lease

logger = logging.getLogger(__name__)

MOST_UNSTORED = 60  # reports that wait while the database is away
SPOTTER_LASTS = 30.0  # seconds, after which a new tree or class name takes effect

# Shared by all of a process's cameras, so that a hundred of them need two connections.
_threads = ThreadPoolExecutor(2, "clerk")


class Orders(NamedTuple):
    """What is wanted of a camera."""

    setup: tuple[object, ...]  # all that the job has to start again for
    interest: Interest
    accepted: list[int]  # incidents whose objects are to become background

    @classmethod
    def of(cls, stream: Stream) -> "Orders":
        setup = stream.sealed_url, stream.paused, stream.camera.revision, Site.get().time_zone
        return cls(setup, events.interest(stream.camera_id), alarms.accepted(stream.run))


class Clerk:
    def __init__(self, lease: Lease, stream: Stream, keeper: Keeper) -> None:
        self.orders = Orders.of(stream)
        self.unstored: deque[Report] = deque()
        self._lease, self._keeper = lease, keeper
        self._work: Future[None] | None = None
        self.spotter: Spotter | None = None
        self._renewed = -math.inf

    def send(self, report: Report) -> None:
        """Only when it `is_free`."""
        self.unstored.append(report)
        self._work = _threads.submit(self._store_all)

    def is_free(self) -> bool:
        """Raises what the last piece of work raised, such as `LeaseLost`."""
        if self._work and self._work.done():
            self.wait()
        return self._work is None

    def finish(self, report: Report) -> None:
        self.wait()
        self.send(report)
        self.wait()

    def wait(self) -> None:
        work, self._work = self._work, None
        if work:
            work.result()

    def _store_all(self) -> None:
        try:
            while self.unstored:
                stream = reports.store(self._lease, self.unstored[0])
                self.unstored.popleft()
                self._keep_excerpts(stream)
                self._renew_spotter()
                self.orders = Orders.of(stream)
        except (Error, OSError) as error:
            connection.close()
            if len(self.unstored) > MOST_UNSTORED:
                raise
            logger.warning("Camera %s cannot store its results for now: %s", self._lease.subject, error)

    def _keep_excerpts(self, stream: Stream) -> None:
        if stream.wanted:
            self._keeper.wanted.append(tuple(stream.wanted))
            Stream.objects.filter(pk=stream.pk, wanted=stream.wanted).update(wanted=None)
        self._keeper.write()

    def _renew_spotter(self) -> None:
        if time.monotonic() - self._renewed > SPOTTER_LASTS:
            self.spotter, self._renewed = classifying.spotter(self._lease.subject), time.monotonic()
