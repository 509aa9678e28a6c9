"""How the site stands, for the system page, its API call and /metrics."""

import shutil
from collections import Counter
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

    @property
    def purpose(self) -> str:
        return PURPOSES[self.name]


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
                stream.rate = stream.lag = stream.load = 0
        return streams

    @cached_property
    def workers(self) -> list[Worker]:
        return list(Worker.objects.all())

    @cached_property
    def queues(self) -> list[Queue]:
        now = timezone.now()
        workers = Counter(queue for worker in self.workers if worker.alive for queue in worker.queues)
        running = Counter(Job.objects.filter(leased_until__gte=now).values_list("queue", flat=True))
        return [_queue(name, workers[name], running[name]) for name in get_args(leases.Queue)]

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
        found = [
            f"No worker is running for {it.purpose} (the {it.name} queue)."
            for it in self.queues
            if not it.workers
        ]
        if behind := sum(stream.dropping for stream in self.streams if stream.status == "online"):
            found.append(
                f"Frames are being dropped on {behind} of the cameras. Use substreams, or add a worker."
            )
        if self.retention.over_budget:
            found.append(
                "The disk budget is exceeded by confirmed alarms and the last day, which are always kept."
            )
        if delivery.waiting().filter(tries__gt=0).exists():
            found.append("Some notifications have not got through yet. See the Notifications page.")
        return found


def _queue(name: str, workers: int, running: int) -> Queue:
    waiting = leases.claimable().filter(queue=name).aggregate(count=Count("id"), since=Min("due_at"))
    wait = (timezone.now() - waiting["since"]).total_seconds() if waiting["since"] else 0
    return Queue(name, workers, running, waiting["count"], max(wait, 0))


def _database_bytes() -> int:
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute("SELECT page_count * page_size FROM pragma_page_count(), pragma_page_size()")
        else:
            cursor.execute("SELECT pg_database_size(current_database())")
        return int(cursor.fetchone()[0])
