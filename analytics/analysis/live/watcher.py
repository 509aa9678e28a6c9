"""The thread that watches one camera: it decodes, analyses and shows, and never waits for the database."""

import threading
import time
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import replace
from queue import SimpleQueue
from uuid import UUID, uuid4

import numpy as np

from analytics.analysis.live.analysis import LiveAnalysis
from analytics.analysis.live.messages import Brief, Orders, Report
from analytics.core.errors import InputError
from analytics.learning.online import OnlineClassifier
from analytics.video.addresses import Address
from analytics.video.frame import Frame
from analytics.video.streams import VideoStream
from analytics.vision import liveview
from analytics.vision.background.foreground import analysis_size
from analytics.vision.records import Snapshot

REPORT_EVERY = 2.0  # seconds
# The end of a warm-up is a burst of work, so cameras that are added together begin theirs in turn.
WARM_UPS_APART = 0.4


class Turns:
    """What the watchers in one process share."""

    def __init__(self) -> None:
        self.kernels_loaded = threading.Event()
        # One camera is analysed at a time, while the others decode. Two at once spend more on passing the GIL
        # between their many short kernels than they gain.
        self.analysing = threading.Lock()
        self._next = 0.0

    def take(self) -> float:
        """When a warm-up may begin. Call while `analysing`."""
        self._next = max(self._next + WARM_UPS_APART, time.monotonic())
        return self._next


class Watcher:
    """It sends reports and live pictures. None in its inbox dismisses it without a last report."""

    def __init__(self, brief: Brief, turns: Turns, send: Callable[[Report | bytes], None]) -> None:
        self.brief, self.turns, self.send = brief, turns, send
        self.inbox: SimpleQueue[Orders | None] = SimpleQueue()
        self.analysis = LiveAnalysis(brief.settings, brief.zones, brief.time_zone, brief.device)
        self.orders = Orders()
        self.classifier: OnlineClassifier | None = None
        self.turn: float | None = None
        self.began = self.reported = self.tracks_reported = time.time()
        self.cpu = self.shown = 0.0
        self.packet = b""
        self.answered = self.has_news = self.unfit = False

    def run(self) -> None:
        self.run_id = self.resume() or uuid4()
        with closing(VideoStream(self.address, self.brief.settings.analysis_rate)) as self.video:
            self.report()
            while not (self.answered and (self.unfit or self.orders.stop)):
                self.read()
                if not self.inbox.empty():
                    if (orders := self.inbox.get()) is None:
                        return
                    self.obey(orders)
                if self.is_report_due():
                    self.report()
            self.report(last=True)

    def address(self) -> Address:
        if isinstance(self.brief.address, InputError):
            raise InputError(*self.brief.address.args)
        return self.brief.address

    def resume(self) -> UUID | None:
        """The run that the checkpoint belongs to, if it can be used."""
        with suppress(OSError, InputError):
            saved = self.brief.checkpoint and (self.brief.folder / self.brief.checkpoint).read_bytes()
            if saved and self.analysis.restore(saved, self.brief.last_track):
                self.turn = 0.0
                return self.brief.run
        return None

    def read(self) -> None:
        for frame in self.video.read(timeout=0.2):
            with self.turns.analysing:
                self.take(frame)
        if self.packet:
            self.send(self.packet)
            self.packet = b""

    def take(self, frame: Frame) -> None:
        self.has_news |= frame.index == 1
        self.unfit |= not self.analysis.fits(frame)
        if self.unfit:
            return
        if begun := self.has_begun():
            self.analysis.push(frame, self.look)
        else:
            self.video.dropped = 0  # none was wanted yet
        if not (begun and self.analysis.warm) and self.is_picture_due():
            picture = frame.yuv(analysis_size(frame.size, self.brief.settings))
            nothing = np.zeros_like(picture[0])
            self.show(Snapshot(0, frame.t - self.analysis.origin, picture, nothing, list, {}))

    def has_begun(self) -> bool:
        if not self.turns.kernels_loaded.is_set():
            return False
        if self.turn is None:
            self.turn = self.turns.take()
        return time.monotonic() >= self.turn

    def look(self, snapshot: Snapshot) -> None:
        if self.classifier and (odd := self.classifier.update(snapshot)):
            self.analysis.findings.records += odd
            self.has_news = True
        if self.is_picture_due():
            self.show(snapshot)

    def is_picture_due(self) -> bool:
        waited = time.monotonic() - self.shown
        return bool(self.orders.interest) and waited * self.orders.pictures_a_second > 0.9  # a little early

    def show(self, snapshot: Snapshot) -> None:
        self.shown, moment = time.monotonic(), self.analysis.origin + snapshot.t
        label = self.classifier.label if self.classifier else None
        self.packet = liveview.packet(
            snapshot, self.orders.interest, label, camera=self.brief.camera_id, time=moment
        )

    def obey(self, orders: Orders) -> None:
        for incident_id in set(orders.accepted) - set(self.orders.accepted):
            self.analysis.accept(incident_id)
        self.video.buffer.wanted += orders.wanted
        self.has_news |= bool(orders.wanted)
        self.orders, self.classifier, self.answered = orders, orders.classifier or self.classifier, True

    def is_report_due(self) -> bool:
        """While the last is being stored, findings gather, so that a slow database gets fewer and larger."""
        is_news = self.analysis.urgent or self.has_news
        is_due = is_news or abs(time.time() - self.reported) >= REPORT_EVERY
        return is_due and self.answered and not (self.unfit or self.orders.stop)

    def report(self, last: bool = False) -> None:
        video, now, cpu = self.video, time.time(), time.thread_time()
        tracks_due = self.has_news or abs(now - self.tracks_reported) >= self.orders.tracks_every
        findings, pieces = self.analysis.hand_over(last, tracks_due), video.buffer.hand_over(now)
        if findings.records:
            self.tracks_reported = now
        else:  # with records, an alarm's cause may have yet to be asked for
            video.buffer.pinned = self.analysis.causes()
        elapsed = max(now - self.reported, REPORT_EVERY)
        dropped, video.dropped = divmod(video.dropped, 1)
        report = Report(
            run=self.run_id,
            origin=self.analysis.origin,
            size=self.analysis.size,
            findings=replace(findings, checkpoint=b""),
            checkpoint=self.save(findings.checkpoint) if findings.checkpoint else "",
            at=now,
            watching_since=self.began,
            last_frame=video.alive_at,
            problem=video.problem,
            dropped=int(dropped),
            rate=round(findings.analysed / elapsed, 1),
            lag=video.lag,
            load=(cpu - self.cpu) / elapsed,
            pieces=pieces,
            last=last,
            ends_run=self.unfit,
        )
        self.reported, self.cpu, self.has_news, self.answered = now, cpu, False, False
        self.send(report)

    def save(self, checkpoint: bytes) -> str:
        """On a full disk the last one stands, and the alarms still go out."""
        path = self.brief.folder / f"{uuid4().hex}.npz"
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(checkpoint)
        except OSError:
            path.unlink(missing_ok=True)
            return ""
        return path.name
