"""Each worker process says every few seconds that it is there, so that an idle one is seen too."""

import os
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import psutil
from django.db import Error, connection
from django.utils import timezone

from analytics.core import cpus
from analytics.jobs import events, leases
from analytics.maintenance import health, retention
from analytics.media import disk
from analytics.models.maintenance import Worker

EVERY = 2.0  # seconds


def start(queues: Iterable[str]) -> None:
    worker = Worker(leases.worker_name(), list(queues), timezone.now(), cores=cpus.available(), load=0)
    threading.Thread(target=_keep, args=[worker], name="heartbeat", daemon=True).start()


def _keep(worker: Worker) -> None:
    had_room, cpu, then = True, _use()[0], time.monotonic() - EVERY
    while not leases.stopping.is_set():
        (used, worker.memory), now, has_room = _use(), time.monotonic(), disk.has_room()
        worker.load, cpu, then = max(used - cpu, 0) / (now - then), used, now
        if has_room != had_room:
            events.publish("disk")
        _report(worker, needs_room=had_room and not has_room)
        had_room = has_room
        leases.stopping.wait(EVERY)
    with suppress(Error):
        worker.delete()


def _report(worker: Worker, needs_room: bool) -> None:
    with suppress(Error, OSError):  # a worker that cannot report is rightly shown as silent
        leases.renew_cameras()
        worker.seen_at = timezone.now()
        worker.save()
        if needs_room:
            retention.tidy.request()
        alive = os.environ.get("SURVEIL_ALIVE_FILE")
        if alive and not any(it.stuck for it in health.State().queues if it.name in worker.queues):
            Path(alive).touch()
    connection.close()


def _use() -> tuple[float, int]:
    """Seconds of CPU and bytes of memory, with the children that do its analysis."""
    cpu, memory, me = 0.0, 0, psutil.Process()
    for process in [me, *me.children()]:
        with suppress(psutil.Error):
            cpu, memory = cpu + sum(process.cpu_times()[:2]), memory + process.memory_info().rss
    return cpu, memory
