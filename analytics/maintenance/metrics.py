"""The site's state for Prometheus. It is read from rows, so any web process gives the same."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from django.db.models import Count
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from analytics.maintenance.health import State
from analytics.models.alarms import OPEN, Alarm
from analytics.models.cameras import Camera
from analytics.models.notifications import Delivery, Outcome

Reading = tuple[str, str, Callable[[Any], float]]  # name, help, and how to read it from a row

CAMERAS: list[Reading] = [
    ("frames_analyzed_total", "Frames analysed", lambda camera: camera.frames_analyzed),
    ("frames_dropped_total", "Frames dropped to keep up", lambda camera: camera.frames_dropped),
]
STREAMS: list[Reading] = [
    ("online", "1 while frames arrive", lambda stream: stream.status == "online"),
    ("impaired", "1 while they cannot be analysed properly", lambda stream: bool(stream.warning)),
    ("paused", "1 while an admin has paused it", lambda stream: stream.paused),
    ("frames_per_second", "Frames analysed a second", lambda stream: stream.rate),
    ("lag_seconds", "How far the analysis is behind the camera", lambda stream: stream.lag),
    ("cores", "CPU cores in use", lambda stream: stream.load),
]
QUEUES: list[Reading] = [
    ("workers", "Workers that are running", lambda queue: queue.workers),
    ("running_jobs", "Jobs under way", lambda queue: queue.running),
    ("waiting_jobs", "Jobs that are due and have no worker", lambda queue: queue.waiting),
    ("stuck", "1 while it has a worker that starts none of them", lambda queue: queue.stuck),
    ("longest_wait_seconds", "How long the oldest has been due", lambda queue: queue.longest_wait_s),
]
WORKERS: list[Reading] = [
    ("up", "1 while it reports", lambda worker: worker.alive),
    ("cores", "CPU cores in use", lambda worker: worker.load),
    ("memory_bytes", "Resident memory", lambda worker: worker.memory),
]
DISK: list[Reading] = [
    ("size_bytes", "Size of the disk that holds the media", lambda state: state.disk.total),
    ("free_bytes", "Free space on it", lambda state: state.disk.free),
    ("floor_bytes", "Free space below which intake pauses", lambda state: state.disk.floor),
    ("full", "1 while intake is paused", lambda state: state.disk.full),
    ("database_bytes", "Size of the database", lambda state: state.disk.database),
    ("uploads_bytes", "Uploads and their results", lambda state: state.usage.uploads),
    ("live_alarms_bytes", "Live alarms with their clips", lambda state: state.usage.live_alarms),
    ("recordings_bytes", "Live cameras' recordings", lambda state: state.usage.recordings),
    ("live_tracks_bytes", "Live tracks", lambda state: state.usage.live_tracks),
]
STORED: list[Reading] = [("stored", "Rows kept", lambda row: row["count"])]
UNREVIEWED: list[Reading] = [("open", "Alarms that have no verdict", lambda row: row["count"])]


class SiteCollector(Collector):
    def collect(self) -> Iterator[Metric]:
        state = State()
        yield from _families("camera", CAMERAS, Camera.objects.defer("picture"), _camera)
        yield from _families("camera", STREAMS, state.streams, lambda stream: _camera(stream.camera))
        yield from _families("queue", QUEUES, state.queues, lambda queue: {"queue": queue.name})
        yield from _families("worker", WORKERS, state.workers, lambda worker: {"worker": worker.name})
        yield from _families("disk", DISK, [state], lambda _: {})
        alarms = Alarm.objects.filter(state__in=OPEN).values("kind").annotate(count=Count("id"))
        yield from _families("alarms", UNREVIEWED, alarms, lambda row: {"kind": row["kind"]})
        notices = [
            {"status": it, "count": Delivery.objects.filter(status=it).count()} for it in Outcome.values
        ]
        yield from _families("notices", STORED, notices, lambda row: {"status": row["status"]})


def _camera(camera: Camera) -> dict[str, str]:
    return {"camera": str(camera.id), "name": camera.name}


def _families(
    subject: str, readings: list[Reading], rows: Iterable[Any], labels: Callable[[Any], dict[str, str]]
) -> Iterator[Metric]:
    for suffix, help_text, read in readings:
        name = f"surveil_{subject}_{suffix}"
        family = (CounterMetricFamily if name.endswith("_total") else GaugeMetricFamily)(name, help_text)
        for row in rows:
            family.add_sample(name, labels(row), float(read(row)))
        yield family
