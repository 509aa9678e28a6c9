"""What a child process does with a stream, for months on end and without waiting for the database."""

import math
import threading
import time
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from datetime import datetime, tzinfo
from functools import cache

import numpy as np

from analytics.analysis.jit_warmup import load_kernels
from analytics.analysis.session import UPDATE_EVERY, Config, Control, Results, Session
from analytics.core.errors import InputError
from analytics.core.state import State
from analytics.video.addresses import Address
from analytics.video.buffer import Period, Piece
from analytics.video.clips import AFTER_CAUSE, BEFORE_CAUSE
from analytics.video.frame import Frame, Size
from analytics.video.streams import VideoStream
from analytics.vision.background.foreground import analysis_size
from analytics.vision.records import AlarmRecord, Snapshot, Track

# A checkpoint is megabytes, so it is written only this often unless something has happened.
CHECKPOINT_EVERY = 300.0  # seconds
STAYS_SAVED_EVERY = 20.0
SETTLED = 5.0  # seconds after which something that stands still is worth a checkpoint
MAX_SETBACK = 30.0  # seconds; a clock that is put back by less is waited out
# The end of a warm-up is a burst of work, so cameras that are added together begin theirs in turn.
WARM_UPS_APART = 0.4


@dataclass
class StreamUpdate:
    """Times are seconds since 1970, except in the records, where they count from `origin`."""

    at: float
    watching_since: float
    results: Results = field(default_factory=Results)
    origin: datetime | None = None
    spans: list[Period] = field(default_factory=list)  # that were analysed
    last_frame: float = 0  # 0 if there has been none since the watch began
    problem: str = ""
    dropped: int = 0
    rate: float = 0
    lag: float = 0
    load: float = 0
    pieces: list[Piece] = field(default_factory=list)  # of the video that was wanted


class Scheduler:
    """What the sessions in one process share."""

    def __init__(self) -> None:
        # One camera is analysed at a time, while the others decode. Two at once spend more on passing the GIL
        # between their many short kernels than they gain.
        self.analysing = threading.Lock()
        self.compiling = threading.Thread(target=load_kernels, daemon=True)
        self.compiling.start()
        self._next = 0.0

    def next_warm_up(self) -> float:
        with self.analysing:
            self._next = max(self._next + WARM_UPS_APART, time.monotonic())
            return self._next


_scheduler, _starting = cache(Scheduler), threading.Lock()


def preload() -> None:
    with _starting:
        _scheduler()


def watch(config: Config, address: Address | InputError, time_zone: tzinfo) -> Iterator[StreamUpdate | bytes]:
    """An address that cannot be decrypted comes as its error, and is shown as the camera's problem."""

    def read_address() -> Address:
        if isinstance(address, InputError):
            raise InputError(*address.args)
        return address

    preload()
    with closing(VideoStream(read_address, config.settings.analysis_rate)) as video:
        yield from StreamSession(config, video, time_zone, _scheduler()).run()


class StreamSession(Session[StreamUpdate]):
    def __init__(self, config: Config, video: VideoStream, time_zone: tzinfo, scheduler: Scheduler) -> None:
        super().__init__(config)
        self.video, self._time_zone, self._scheduler = video, time_zone, scheduler
        self._began, self._cpu = time.time(), time.thread_time()
        self._turn = 0.0 if config.checkpoint else None  # when its warm-up may begin
        self._spans: list[Period] = []
        self._first_size: Size = (0, 0)
        self._last = self._resumed = self._saved = -math.inf  # on the pipeline's clock
        self._saved_stays: set[float] = set()
        self._warm = self._after_gap = self._has_alarm = False
        self._has_news = True  # worth an update at once

    def frames(self) -> Iterator[Frame | None]:
        """Ends also when the picture no longer fits the pipeline. The job then starts another session."""
        while not self.control.stop:
            for frame in self.video.read(timeout=0.2):
                if self.pipeline and not self._fits(frame, self._first_size, self._epoch + self._last):
                    return
                yield self._admit(frame)
            yield None

    @property
    def _epoch(self) -> float:
        assert self.origin
        return self.origin.timestamp()

    def _fits(self, frame: Frame, size: Size, last: float) -> bool:
        """Whether the backgrounds still serve: another shape is another view, and enlarging would blur."""
        return (
            math.isclose(frame.size[0] / frame.size[1], size[0] / size[1], rel_tol=0.03)
            and frame.size[0] >= analysis_size(size, self.config.settings)[0]
            and frame.t > last - MAX_SETBACK
        )

    def _admit(self, frame: Frame) -> Frame | None:
        self._has_news |= frame.index == 1
        if not self.pipeline and self._may_start():
            self._start(frame)
        if not self._warm and self.is_picture_due():
            picture = frame.yuv(analysis_size(frame.size, self.config.settings))
            self.show(Snapshot(0, 0, picture, np.zeros_like(picture[0]), list, {}), time=frame.t)
        if not self.pipeline:
            self.video.dropped = 0  # none was wanted yet
            return None
        t, self._after_gap = frame.t - self._epoch, self._after_gap or frame.after_gap
        if t <= self._last:
            return None
        frame, self._last, self._after_gap = replace(frame, t=t, after_gap=self._after_gap), t, False
        return frame

    def _may_start(self) -> bool:
        if self._scheduler.compiling.is_alive():
            return False
        if self._turn is None:
            self._turn = self._scheduler.next_warm_up()
        return time.monotonic() >= self._turn

    def _start(self, frame: Frame) -> None:
        """The run goes on whether or not the checkpoint fits, so that its open alarms stay open."""
        saved = self.read_checkpoint()
        if (own := saved.get("stream")) and self._can_resume(own, frame):
            self._first_size, self.origin = tuple(own["size"]), self._moment(own["origin"])
            self._last = self._resumed = self._saved = own["last"]
            self._after_gap = True
        else:
            saved, self._first_size = {}, frame.size
            self.origin = self.origin or self._moment(math.floor(frame.t))
        self.start_pipeline(saved).number_after(self.config.last_id)

    def _can_resume(self, own: State, frame: Frame) -> bool:
        size = tuple(own["size"])
        return own["shape"] == self._shape(size) and self._fits(frame, size, own["origin"] + own["last"])

    def _shape(self, size: Size) -> list[int]:
        return [*analysis_size(size, self.config.settings), self.config.settings.gaussians]

    def _moment(self, seconds: float) -> datetime:
        return datetime.fromtimestamp(seconds, self._time_zone)

    def push(self, frame: Frame) -> None:
        with self._scheduler.analysing:
            super().push(frame)

    def add(self, record: Track | AlarmRecord) -> None:
        self._has_alarm |= isinstance(record, AlarmRecord)
        # Of a track that was in view at the checkpoint, more may be stored than the checkpoint knew.
        if isinstance(record, AlarmRecord) or record.points["t"][-1] > self._resumed:
            super().add(record)

    def count(self, snapshot: Snapshot) -> None:
        super().count(snapshot)
        now, self._warm = self._epoch + snapshot.t, True
        start = self._spans.pop()[0] if self._spans and now - self._spans[-1][1] < 2 else now
        self._spans.append((start, now))

    def look(self, snapshot: Snapshot) -> None:
        if self.classifier and (unusual := self.classifier.update(snapshot)):
            self.results.records += unusual
            self._has_news = True
        super().look(snapshot)

    def obey(self, control: Control) -> None:
        super().obey(control)
        self.video.buffer.wanted += control.wanted
        self._has_news |= bool(control.wanted)

    def is_update_due(self) -> bool:
        return self._has_alarm or self._has_news or super().is_update_due()

    def next_update(self, last: bool = False) -> StreamUpdate:
        if self.pipeline and self._warm:
            self.collect(self.pipeline.flush() if last else ())
            self._save_if_due({stay.since for stay in self.pipeline.stays() if stay.seconds >= SETTLED}, last)
        video, now, cpu, results = self.video, time.time(), time.thread_time(), self.take_results()
        pieces = video.buffer.hand_over(now)
        if self.pipeline and not results.records:  # with records, an alarm's cause may yet be asked for
            causes = [self._epoch + since for since in self.pipeline.causes()]
            video.buffer.pinned = [(cause - BEFORE_CAUSE, cause + AFTER_CAUSE) for cause in causes]
        elapsed = max(time.monotonic() - self.updated, UPDATE_EVERY)
        dropped, video.dropped = divmod(video.dropped, 1)
        update = StreamUpdate(
            at=now,
            watching_since=self._began,
            results=results,
            origin=self.origin,
            spans=self._spans,
            last_frame=video.alive_at,
            problem=video.problem,
            dropped=int(dropped),
            rate=round(results.analysed / elapsed, 1),
            lag=video.lag,
            load=(cpu - self._cpu) / elapsed,
            pieces=pieces,
        )
        self._spans, self._cpu, self._has_news, self._has_alarm = [], cpu, False, False
        return update

    def _save_if_due(self, stays: set[float], last: bool) -> None:
        """An alarm always comes with a checkpoint that knows of it, so that no restart raises it again."""
        interval = CHECKPOINT_EVERY if stays == self._saved_stays else STAYS_SAVED_EVERY
        if not (last or self._has_alarm or self._last - self._saved > interval):
            return
        size, self._saved, self._saved_stays = self._first_size, self._last, stays
        own = {"size": size, "shape": self._shape(size), "origin": self._epoch, "last": self._last}
        with suppress(OSError):  # on a full disk the last one stands, and the alarms still go out
            self.write_checkpoint(stream=own)
