"""Background work, held by leases in the database so that the broker may lose everything at any moment.

@job("learn_tree", queue="batch")
def learn(lease: Lease) -> None: ...      # lease.subject is the id that it was asked for

learn.request(camera.id)
"""

import logging
import os
import socket
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from typing import Literal

from celery import current_app
from django.conf import settings
from django.db import transaction
from django.db.models import F, Q, QuerySet, Value
from django.db.models.functions import Coalesce, Least
from django.utils import timezone
from kombu.exceptions import OperationalError
from redis import RedisError

from analytics.models.jobs import Job
from analytics.models.maintenance import Worker

logger = logging.getLogger(__name__)

Queue = Literal["live", "batch", "control"]
LEASE, GRACE = timedelta(seconds=6), timedelta(seconds=3)
RESEND_AFTER = timedelta(seconds=5)
MAX_ATTEMPTS = 3
MAX_PASSES = 8  # times that a camera is handed on: the worker with most room may be full, or dead

stopping = threading.Event()
_running: list["Lease"] = []
_places = threading.Semaphore(settings.MAX_CAMERAS_PER_WORKER)


class LeaseLost(Exception):
    """Another worker has the job now, or this one is shutting down. Write nothing more."""


@dataclass(eq=False)
class Lease:
    job: Job
    renewed: float = 0.0

    @property
    def subject(self) -> int:
        return self.job.subject

    @property
    def row(self) -> QuerySet[Job]:
        return Job.objects.filter(id=self.job.id, epoch=self.job.epoch)

    def beat(self) -> None:
        """Call on every bit of progress, and at least every few seconds; most calls cost nothing."""
        if stopping.is_set():
            raise LeaseLost
        if time.monotonic() - self.renewed > 1.5:
            self.renew()

    @contextmanager
    def writing(self) -> Iterator[None]:
        """A transaction that commits only while this worker still holds the job."""
        with transaction.atomic():
            self.renew()
            yield

    def renew(self) -> None:
        if not self.row.update(leased_until=timezone.now() + LEASE, overdue=False):
            raise LeaseLost
        self.renewed = time.monotonic()


@dataclass(frozen=True)
class Work:
    """A kind of job. Its function may return the seconds after which to run again."""

    kind: str  # stored in the job's row, so changing it takes a migration
    function: Callable[[Lease], float | None]
    queue: Queue
    give_up: Callable[[int], object] | None

    def request(self, subject: int = 0, after: float = 0) -> None:
        """Have it run within `after` seconds; if it is running now, again when that run ends."""
        due = timezone.now() + timedelta(seconds=after)
        with transaction.atomic():
            row, _ = Job.objects.select_for_update().get_or_create(
                kind=self.kind, subject=subject, defaults={"queue": self.queue}
            )
            Job.objects.filter(id=row.id).update(due_at=Least(Coalesce("due_at", Value(due)), Value(due)))
        if not after:
            transaction.on_commit(dispatch, robust=True)

    def cancel(self, subject: int = 0) -> None:
        """A run that is under way loses its lease."""
        Job.objects.filter(kind=self.kind, subject=subject).delete()

    def pending(self, subject: int = 0) -> bool:
        """Whether it is running, or due and waiting for a worker."""
        active = Q(due_at__lte=timezone.now()) | Q(leased_until__isnull=False)
        return Job.objects.filter(active, kind=self.kind, subject=subject).exists()


def job(
    kind: str, queue: Queue, give_up: Callable[[int], object] | None = None
) -> Callable[[Callable[[Lease], float | None]], Work]:
    """With `give_up`, the subject goes to it after three failures in a row; without, retries never end."""
    return lambda function: Work(kind, function, queue, give_up)


def claimable() -> QuerySet[Job]:
    return Job.objects.filter(leased_until=None, due_at__lte=timezone.now())


def sweep() -> None:
    _take_back()
    dispatch()


def _take_back() -> None:
    """A lease that has run out first gets a grace, which starts only once the database takes writes.

    So an outage of the database, in which nobody could renew anything, costs no worker its jobs.
    """
    held = Job.objects.exclude(id__in=[lease.job.id for lease in _cameras()], worker=worker_name())
    if not held.filter(leased_until__lt=timezone.now()).exists():
        return
    with transaction.atomic():
        now = timezone.now()
        _revoke(held.filter(leased_until__lt=now, overdue=True))
        held.filter(leased_until__lt=now).update(overdue=True, leased_until=now + GRACE)


def _revoke(jobs: QuerySet[Job]) -> None:
    jobs.update(leased_until=None, worker="", epoch=F("epoch") + 1, due_at=timezone.now())


def _cameras() -> list[Lease]:
    return [lease for lease in _running[:] if lease.job.queue == "live"]


def renew_cameras() -> None:
    """All of this worker's at once, so that none waits behind the others' results after an outage."""
    if ids := [lease.job.id for lease in _cameras()]:
        own = Job.objects.filter(id__in=ids, worker=worker_name())
        own.update(leased_until=timezone.now() + LEASE, overdue=False)


def dispatch() -> None:
    """Send a message for every job that is due and unleased. A second one is harmless: one claim wins."""
    now = timezone.now()
    with _broker():
        waiting = list(claimable().order_by("due_at"))
        late = {row for row in waiting if row.sent_at and row.sent_at < now - RESEND_AFTER}
        # A message is taken for lost only if its queue is short of some. Otherwise Redis would fill up
        # while no worker is listening.
        counts = Counter(row.queue for row in waiting)
        short = {queue for queue in {row.queue for row in late} if _length(queue) < counts[queue]}
        for row in waiting:
            if not row.sent_at or (row in late and row.queue in short):
                Job.objects.filter(id=row.id).update(sent_at=now)
                _send(row.id, row.queue)


@contextmanager
def _broker() -> Iterator[None]:
    try:
        yield
    except (OperationalError, RedisError):
        logger.warning("The broker cannot be reached; jobs wait until it is back.")


def _length(queue: str) -> int:
    with current_app.connection_for_write() as broker, broker.channel() as channel:
        return int(channel.queue_declare(queue).message_count)


def _send(job_id: int, queue: str, passes: int = 0) -> None:
    current_app.send_task("analytics.tasks.run", [job_id, passes], queue=queue)


def has_more_than_its_share(name: str) -> bool:
    """Whether another worker would hold fewer cameras for each of its cores, after taking one more."""
    held = Counter(Job.objects.filter(queue="live").values_list("worker", flat=True))
    workers = [worker for worker in Worker.objects.all() if worker.alive and "live" in worker.queues]
    shares = {worker.name: (held[worker.name] + 1) / worker.cores for worker in workers}
    return shares.get(name, 0) > min(shares.values(), default=0)


def worker_name() -> str:
    return f"{socket.gethostname()}:{os.getpid()}"


def claim(job_id: int) -> Lease | None:
    with transaction.atomic():
        won = (
            claimable()
            .filter(id=job_id)
            .update(
                epoch=F("epoch") + 1,
                attempts=F("attempts") + 1,
                leased_until=timezone.now() + LEASE,
                overdue=False,
                worker=worker_name(),
                due_at=None,
                sent_at=None,
            )
        )
        return Lease(Job.objects.get(id=job_id), time.monotonic()) if won else None


def run(job_id: int, work: Work, passes: int = 0) -> None:
    if work.queue == "live":
        _take_camera(job_id, work, passes)
    else:
        _run(job_id, work)


def _take_camera(job_id: int, work: Work, passes: int) -> None:
    """A worker that is full, or has more than its share, passes it on."""
    may_pass = passes < MAX_PASSES
    better_elsewhere = may_pass and has_more_than_its_share(worker_name())
    if not better_elsewhere and _places.acquire(blocking=False):
        try:
            _run(job_id, work)
        finally:
            _places.release()
    elif may_pass:
        with _broker():
            _send(job_id, "live", passes + 1)


def _run(job_id: int, work: Work) -> None:
    lease = None if stopping.is_set() else claim(job_id)
    if lease is None:
        return
    _running.append(lease)
    try:
        _attempt(lease, work)
    finally:
        _running.remove(lease)


def stop(within: float) -> None:
    stopping.set()
    deadline = time.monotonic() + within
    while _running and time.monotonic() < deadline:
        time.sleep(0.02)


def _attempt(lease: Lease, work: Work) -> None:
    began = time.monotonic()
    try:
        if work.give_up and lease.job.attempts > MAX_ATTEMPTS:
            work.give_up(lease.subject)
            _release(lease, work, again=None)
        else:
            _release(lease, work, again=work.function(lease))
    except LeaseLost:
        _release(lease, work, again=0)
    except Exception:
        logger.exception("%s failed for %s", work.kind, lease.subject)
        # A camera that ran well for a while must not wait for the sake of failures long past.
        recovered = work.queue == "live" and time.monotonic() - began > 30
        attempts = 1 if recovered else lease.job.attempts
        _release(lease, work, again=min(2 ** min(attempts, 6), 60), attempts=attempts)


def _release(lease: Lease, work: Work, again: float | None, attempts: int = 0) -> None:
    with transaction.atomic():
        if not lease.row.update(leased_until=None, worker="", attempts=attempts):
            return
        if again is not None:
            work.request(lease.subject, after=again)
        lease.row.filter(due_at=None).delete()
    dispatch()


def release_all() -> None:
    """For a process that is sure to be the only worker: leases from before a crash need not run out."""
    _revoke(Job.objects.exclude(leased_until=None))
    Job.objects.update(sent_at=None)
