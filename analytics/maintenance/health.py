"""How the site stands, for the system page, its API call and /metrics."""

import shutil
from dataclasses import dataclass
from functools import cached_property
from typing import get_args

from django.conf import settings
from django.db import connection
from django.db.models import Count, Min
from django.utils import timezone

from analytics.jobs import leases
from analytics.maintenance.usage import Usage
from analytics.media import disk
from analytics.models.jobs import Job
from analytics.models.maintenance import Retention, Worker
from analytics.models.streams import Stream
from analytics.notifications import delivery
from analytics.vision.detection import model

STUCK_AFTER, BEHIND_AFTER = 20.0, 600.0  # seconds for which a job has been due
FAILING_AFTER = 3  # attempts in a row
PURPOSES = {
    "live": "live cameras",
    "batch": "uploads, clips and learning",
    "control": "notifications and upkeep",
}


@dataclass(frozen=True)
class Queue:
    name: str
    workers: int
    running: int
    waiting: int
    longest_wait_s: float
    stuck: bool  # it has a worker, and yet its jobs are not being started

    @property
    def purpose(self) -> str:
        return PURPOSES[self.name]

    @property
    def problem(self) -> str:
        what = f"{self.purpose} (the {self.name} queue)"
        if not self.workers:
            return f"No worker is running for {what}."
        if self.stuck:
            return f"Work for {what} is not being started. Check Redis, or restart or add a worker."
        if self.longest_wait_s > BEHIND_AFTER:
            return f"Work for {what} is {self.longest_wait_s / 60:.0f} minutes behind. Add a worker."
        return ""


@dataclass(frozen=True)
class Disk:
    total: int
    used: int
    free: int
    floor: int
    full: bool
    database: int


class State:
    @cached_property
    def streams(self) -> list[Stream]:
        """One that nobody analyses has no rate, whatever it last reported."""
        streams = list(
            Stream.objects.select_related("camera").defer("camera__picture").order_by("camera__name")
        )
        for stream in streams:
            if stream.status != "online":
                stream.rate, stream.lag, stream.load, stream.warning = 0, 0, 0, ""
        return streams

    @cached_property
    def workers(self) -> list[Worker]:
        return list(Worker.objects.all())

    @cached_property
    def queues(self) -> list[Queue]:
        return [
            _queue(name, [worker for worker in self.workers if worker.alive and name in worker.queues])
            for name in get_args(leases.Queue)
        ]

    @property
    def detector(self) -> model.Status:
        return model.status(settings.DATA_DIR)

    @cached_property
    def disk(self) -> Disk:
        space = shutil.disk_usage(settings.MEDIA_ROOT)
        return Disk(
            space.total,
            space.total - space.free,
            space.free,
            settings.MIN_FREE_BYTES,
            not disk.has_room(),
            _database_bytes(),
        )

    @cached_property
    def retention(self) -> Retention:
        return Retention.get()

    @property
    def usage(self) -> Usage:
        return Usage(**self.retention.usage)

    @property
    def notices_waiting(self) -> int:
        return delivery.waiting().count()

    @property
    def problems(self) -> list[str]:
        found = [queue.problem for queue in self.queues if queue.problem]
        failing = Job.objects.filter(attempts__gte=FAILING_AFTER, leased_until=None)
        if kinds := sorted(set(failing.values_list("kind", flat=True))):
            found.append(f"Some work keeps failing: {', '.join(kinds).replace('_', ' ')}. The log says why.")
        if stalled := sum(stream.status == "stalled" for stream in self.streams):
            found.append(f"No worker is analysing {stalled} of the cameras, so they can raise no alarm.")
        if impaired := sum(bool(stream.warning) for stream in self.streams):
            found.append(f"{impaired} of the cameras cannot see properly. The list below says why.")
        if self.detector.state is model.State.BROKEN:
            found.append(self.detector.message)
        if behind := sum(stream.dropping for stream in self.streams if stream.status == "online"):
            found.append(
                f"Frames are being dropped on {behind} of the cameras. Use substreams, or add a worker."
            )
        if self.retention.over_budget:
            found.append(
                "The disk budget is exceeded by confirmed alarms and the last day, which are always kept."
            )
        return found + delivery.problems()


def _queue(name: str, workers: list[Worker]) -> Queue:
    """A worker's heartbeat proves only that its process is there, so this looks at the jobs as well."""
    now = timezone.now()
    running = Job.objects.filter(queue=name, leased_until__gte=now).count()
    waiting = leases.claimable().filter(queue=name).aggregate(count=Count("id"), since=Min("due_at"))
    since = waiting["since"] or now
    ignored = now - max(since, min((worker.started_at for worker in workers), default=now))
    # Batch jobs may rightly wait for long ones. The other queues have threads to spare.
    stuck = ignored.total_seconds() > STUCK_AFTER and not (name == "batch" and running)
    return Queue(name, len(workers), running, waiting["count"], max((now - since).total_seconds(), 0), stuck)


def _database_bytes() -> int:
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute("SELECT page_count * page_size FROM pragma_page_count(), pragma_page_size()")
        else:
            cursor.execute("SELECT pg_database_size(current_database())")
        return int(cursor.fetchone()[0])
