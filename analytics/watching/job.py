"""The job that holds one live camera: its thread decodes, analyses and shows, and waits for nothing."""

import multiprocessing
import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, suppress
from functools import cache
from uuid import UUID, uuid4
from weakref import WeakSet

import numpy as np
from django.conf import settings
from django.db import connection
from django.db.models import Max

from analytics import events, live
from analytics.accounts import sealing
from analytics.errors import InputError
from analytics.ingest import recordings
from analytics.live import Interest
from analytics.models.site import Site
from analytics.models.streams import Stream, folder
from analytics.models.tracks import Track
from analytics.tuning import zones
from analytics.video.addresses import Address
from analytics.video.frame import Frame
from analytics.video.streams import VideoStream
from analytics.vision.masks.foreground import analysis_size
from analytics.vision.records import Snapshot
from analytics.watching import excerpts
from analytics.watching.analysis import LiveAnalysis
from analytics.watching.clerk import Clerk
from analytics.watching.reports import Report
from analytics.work import jobs
from analytics.work.jobs import Lease, job

REPORT_EVERY = 2.0  # seconds
# Pictures a second. A wall of many small tiles needs fewer of each, and a browser can draw only so many.
FASTEST_PICTURES, SLOWEST_PICTURES, ALL_PICTURES = 15, 1, 64
# The end of a warm-up is a burst of work, so cameras that are added together begin theirs in turn.
WARM_UPS_APART = 0.4

_watchers: WeakSet["Watcher"] = WeakSet()
# One camera is analysed at a time, while the others decode. Two at once spend more on passing the GIL between
# their many short kernels than the second core gives, and dozens would starve the pages of it.
_analysing = threading.Lock()
_turns = threading.Lock()
_next_turn = 0.0


@job(queue="live")
def watch(lease: Lease) -> float | None:
    """Ends, to be run again at once, when the camera's address, settings or zones change."""
    stream = Stream.objects.select_related("camera").filter(camera_id=lease.subject, paused=False).first()
    if stream is None:
        return None
    rate = stream.camera.settings.analysis_rate
    with (
        closing(VideoStream(lambda: Address(stream.host, sealing.unseal(stream.sealed_url)), rate)) as video,
        excerpts.taken_from(lease.subject, video.buffer) as keeper,
    ):
        watcher = Watcher(stream, video, Clerk(lease, stream, keeper))
        connection.close()
        watcher.run()
    return 0


class Watcher:
    def __init__(self, stream: Stream, video: VideoStream, clerk: Clerk) -> None:
        self.camera, self.video, self.clerk = stream.camera, video, clerk
        self.analysis = LiveAnalysis(
            self.camera.settings, zones.of(self.camera), Site.get().zone, settings.DEVICE
        )
        self.run_id = _resume(self.analysis, stream) or uuid4()
        self.kernels, self.turn = load_kernels(), 0.0 if self.analysis.warm else None
        self.accepted: set[int] = set()
        self.began = self.reported = time.time()
        self.cpu, self.shown = time.thread_time(), 0.0
        self.has_news = self.unfit = False
        _watchers.add(self)

    def run(self) -> None:
        setup = self.clerk.orders.setup
        self.clerk.send(self.report())
        while not self.unfit and self.clerk.orders.setup == setup and not jobs.stopping.is_set():
            for frame in self.video.read(timeout=0.2):
                with _analysing:
                    self.take(frame)
            self.obey()
            if self.is_report_due():
                self.clerk.send(self.report())
        self.clerk.finish(self.report(last=True))

    def take(self, frame: Frame) -> None:
        self.has_news |= frame.index == 1
        if not self.analysis.fits(frame):
            self.unfit = True
            return
        if self.has_begun():
            self.analysis.push(frame, self.look)
        else:
            self.video.dropped = 0  # none was wanted yet
        if not (self.analysis.warm and self.has_begun()) and self.clerk.orders.interest:
            picture = frame.yuv(analysis_size(frame.size, self.camera.settings))
            self.show(
                Snapshot(0, frame.t - self.analysis.origin, picture, np.zeros_like(picture[0]), list, {})
            )

    def has_begun(self) -> bool:
        if not self.kernels.done():
            return False
        if self.turn is None:
            self.turn = _take_turn()
        return time.monotonic() >= self.turn

    def look(self, snapshot: Snapshot) -> None:
        if (spotter := self.clerk.spotter) and (odd := spotter.spot(snapshot)):
            self.analysis.findings.records += odd
            self.has_news = True
        self.show(snapshot)

    def show(self, snapshot: Snapshot) -> None:
        interest, spotter = self.clerk.orders.interest, self.clerk.spotter
        if interest is not Interest.NONE and time.monotonic() - self.shown > _between_pictures(interest):
            self.shown, moment = time.monotonic(), self.analysis.origin + snapshot.t
            label = spotter.label if spotter else None
            packet = live.packet(snapshot, interest, label, camera=self.camera.id, time=moment)
            events.publish_picture(self.camera.id, packet)

    def obey(self) -> None:
        for incident_id in set(self.clerk.orders.accepted) - self.accepted:
            self.analysis.accept(incident_id)
            self.accepted.add(incident_id)

    def is_report_due(self) -> bool:
        """While the last is being stored, findings gather, so that a slow database gets fewer and larger."""
        is_news = self.analysis.urgent or self.has_news
        return self.clerk.is_free() and (is_news or abs(time.time() - self.reported) >= REPORT_EVERY)

    def report(self, last: bool = False) -> Report:
        video, findings, now, cpu = self.video, self.analysis.hand_over(last), time.time(), time.thread_time()
        if not (findings.records or self.clerk.unstored):  # or an alarm's cause may not have been kept yet
            video.buffer.pinned = self.analysis.causes()
        elapsed = max(now - self.reported, REPORT_EVERY)
        dropped, video.dropped = divmod(video.dropped, 1)
        report = Report(
            run=self.run_id,
            ends_run=self.unfit,
            origin=self.analysis.origin,
            size=self.analysis.size,
            findings=findings,
            at=now,
            watching_since=self.began,
            last_frame=video.alive_at,
            problem=video.problem,
            dropped=int(dropped),
            rate=round(findings.analysed / elapsed, 1),
            lag=video.lag,
            load=(cpu - self.cpu) / elapsed,
        )
        self.reported, self.cpu, self.has_news = now, cpu, False
        return report


def _between_pictures(interest: Interest) -> float:
    share = FASTEST_PICTURES if interest is Interest.LAYERS else ALL_PICTURES / len(_watchers)
    return 0.9 / min(max(share, SLOWEST_PICTURES), FASTEST_PICTURES)  # a frame that is a little early will do


def _resume(analysis: LiveAnalysis, stream: Stream) -> UUID | None:
    """The run that the checkpoint belongs to, if it can be used."""
    for path in folder(stream.camera_id).glob("*.npz"):
        if path.name != stream.checkpoint:
            path.unlink(missing_ok=True)  # written for a transaction that never committed
    if stream.run and stream.checkpoint:
        last_track = Track.objects.filter(run=stream.run).aggregate(last=Max("number", default=0))["last"]
        with suppress(OSError, InputError):
            if analysis.restore((folder(stream.camera_id) / stream.checkpoint).read_bytes(), last_track):
                return stream.run
    return None


def load_kernels() -> Future[None]:
    """Once a process, and on no camera's thread: it can take longer than a lease lasts."""
    with _turns:
        return _loading()


@cache
def _loading() -> Future[None]:
    return ThreadPoolExecutor(1, "kernels").submit(_compile_and_load)


def _compile_and_load() -> None:
    # Compiling holds the GIL for many seconds, which would bring pages and the database to a crawl.
    compiler = multiprocessing.get_context("spawn").Process(target=recordings.warm_up, daemon=True)
    compiler.start()
    compiler.join()
    recordings.warm_up()


def _take_turn() -> float:
    global _next_turn
    with _turns:
        _next_turn = max(_next_turn + WARM_UPS_APART, time.monotonic())
        return _next_turn
