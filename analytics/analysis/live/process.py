"""What a child process does with a stream, for months on end and without waiting for the database."""

import math
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field, replace
from datetime import datetime, tzinfo
from functools import cache
from itertools import count
from pathlib import Path

import numpy as np

from analytics.analysis.jit_warmup import load_kernels
from analytics.analysis.live import journal
from analytics.analysis.session import UPDATE_EVERY, Config, Results, Session
from analytics.core.errors import InputError
from analytics.core.state import State
from analytics.jobs import child
from analytics.video.addresses import Address
from analytics.video.clips import AFTER_CAUSE, BEFORE_CAUSE
from analytics.video.frame import Frame, Size
from analytics.video.recorder import Period, Recorder, Segment
from analytics.video.streams import BEHIND, VideoStream
from analytics.vision.background.foreground import analysis_size
from analytics.vision.records import AlarmRecord, Kind, Snapshot, Track

# A checkpoint is megabytes, so it is written only this often unless something has happened.
CHECKPOINT_EVERY = 300.0  # seconds
STAYS_SAVED_EVERY = 20.0
SETTLED = 5.0  # seconds after which something that stands still is worth a checkpoint
MAX_SETBACK = 30.0  # seconds; a clock that is put back by less is waited out
# The end of a warm-up is a burst of work, so cameras that are added together begin theirs in turn.
WARM_UPS_APART = 0.4
TRIM_EVERY = 600.0  # seconds; it holds up all of a process's cameras for a moment
LOAD_WINDOW = 2.0  # seconds
MAX_LOAD_FOR_MEASURING = 0.4  # the share of them spent on analysis, beyond which the detector only labels
AROUND_SIGHTING = 3.0  # seconds of video
TOO_SLOW = "The machine is too slow for this camera, and drops so many frames that objects are missed."
SEAM = 2.0  # seconds between periods that count as one


@dataclass(frozen=True)
class StreamConfig:
    address: Address | InputError  # or why it cannot be decrypted, which is shown as the camera's problem
    time_zone: tzinfo
    journal: Path
    recordings: Path
    min_free: int = 0  # bytes on the disk, below which nothing is recorded

    def read_address(self) -> Address:
        if isinstance(self.address, InputError):
            raise InputError(*self.address.args)
        return self.address


@dataclass
class StreamUpdate:
    """Times are seconds since 1970, except in the records, where they count from `origin`."""

    at: float
    watching_since: float
    results: Results = field(default_factory=Results)
    origin: datetime | None = None
    spans: list[Period] = field(default_factory=list)  # that were analysed
    last_frame: float = 0  # 0 if there has been none since the watch began
    problem: str = ""  # why there are no frames
    warning: str = ""  # why they cannot be analysed properly
    dropped: int = 0
    rate: float = 0
    lag: float = 0
    load: float = 0
    segments: list[Segment] = field(default_factory=list)  # of video, that are new or have grown
    sightings: list[Period] = field(default_factory=list)  # in which something was tracked
    causes: list[Period] | None = None  # of alarms that may yet come; None until that is known
    urgent: bool = False
    journal_entry: Path | None = None


class Meter:
    """A session's frames a second and CPU load, over long enough that an early update does not skew them."""

    def __init__(self) -> None:
        self.rate = self.load = 0.0
        self._frames, self._since, self._cpu = 0, time.monotonic(), time.thread_time()

    def add(self, frames: int) -> None:
        self._frames += frames
        if (elapsed := time.monotonic() - self._since) >= UPDATE_EVERY:
            self.rate, self.load = (
                round(self._frames / elapsed, 1),
                (time.thread_time() - self._cpu) / elapsed,
            )
            self._frames, self._since, self._cpu = 0, time.monotonic(), time.thread_time()


class Scheduler:
    """What the sessions in one process share."""

    def __init__(self, compile_kernels: Callable[[], None] = load_kernels) -> None:
        self.compiling = threading.Thread(target=compile_kernels, daemon=True)
        self.compiling.start()
        self._lock, self._next_warm_up = threading.Lock(), 0.0
        self._busy, self._measured = 0.0, time.monotonic()
        self._trimmed = time.monotonic()

    @contextmanager
    def turn(self) -> Iterator[None]:
        """One camera is analysed at a time, while the others decode.

        Two at once spend more on passing the GIL between their many short kernels than they gain.
        """
        with self._lock:
            began = time.monotonic()
            yield
            self._busy = self.load + (time.monotonic() - began) / LOAD_WINDOW
            self._measured = time.monotonic()

    @property
    def load(self) -> float:
        """The share of the last few seconds for which some camera was being analysed."""
        return self._busy * math.exp((self._measured - time.monotonic()) / LOAD_WINDOW)

    def trim_if_due(self) -> None:
        if time.monotonic() - self._trimmed > TRIM_EVERY:
            self._trimmed = time.monotonic()
            child.trim()

    def next_warm_up(self) -> float:
        with self._lock:
            self._next_warm_up = max(self._next_warm_up + WARM_UPS_APART, time.monotonic())
            return self._next_warm_up


_scheduler, _starting = cache(Scheduler), threading.Lock()


def merged(periods: Iterable[Period]) -> list[Period]:
    result: list[Period] = []
    for start, end in sorted(periods):
        if result and start - result[-1][1] < SEAM:
            result[-1] = result[-1][0], max(end, result[-1][1])
        else:
            result.append((start, end))
    return result


def preload() -> None:
    with _starting:
        _scheduler()


def watch(config: Config, stream: StreamConfig) -> Iterator[StreamUpdate | bytes]:
    preload()
    recorder = Recorder(stream.recordings, stream.min_free)
    with closing(VideoStream(stream.read_address, config.settings.analysis_rate, recorder)) as video:
        yield from StreamSession(config, stream, video, _scheduler()).run()


class StreamSession(Session[StreamUpdate]):
    def __init__(
        self, config: Config, stream: StreamConfig, video: VideoStream, scheduler: Scheduler
    ) -> None:
        super().__init__(config)
        self.stream, self.video, self._scheduler = stream, video, scheduler
        self._entries = count()
        self._sightings: list[Period] = []
        self._began, self._meter = time.time(), Meter()
        self._unstored: tuple[Path, Path] | None = None  # the last checkpoint, and its entry in the journal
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
            self._show_unanalysed(frame)
        if not self.pipeline:
            self.video.dropped = 0  # none was wanted yet
            return None
        t, self._after_gap = frame.t - self._epoch, self._after_gap or frame.after_gap
        if t <= self._last:
            return None
        frame, self._last, self._after_gap = replace(frame, t=t, after_gap=self._after_gap), t, False
        return frame

    def _show_unanalysed(self, frame: Frame) -> None:
        """Not by `frame.yuv`, whose kernel would wait for the compiler: on a first start, for minutes."""
        size = analysis_size(frame.size, self.config.settings)
        small = frame.source.reformat(*size, "yuv444p", dst_color_range="MPEG", threads=1)
        picture = np.asarray(small.to_ndarray(), np.uint8)
        self.show(Snapshot(0, 0, picture, np.zeros_like(picture[0]), list, {}), time=frame.t)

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
        return datetime.fromtimestamp(seconds, self.stream.time_zone)

    def push(self, frame: Frame) -> None:
        if self.pipeline and self._scheduler.load > MAX_LOAD_FOR_MEASURING:
            self.pipeline.economise()
        with self._scheduler.turn():
            super().push(frame)

    def may_detect(self) -> bool:
        """A camera that falls behind gives up its labels well before any frames."""
        return self.video.lag < BEHIND / 4

    def add(self, record: Track | AlarmRecord) -> None:
        if isinstance(record, AlarmRecord):
            self._has_alarm = True
        # Of a track that was in view at the checkpoint, more may be stored than the checkpoint knew.
        elif (times := record.points["t"])[-1] <= self._resumed:
            return
        else:
            self._note_sighting(float(times[0]), float(times[-1]))
        super().add(record)

    def _note_sighting(self, start: float, end: float) -> None:
        period = self._epoch + start - AROUND_SIGHTING, self._epoch + end + AROUND_SIGHTING
        self._sightings = merged([*self._sightings, period])

    def count(self, snapshot: Snapshot) -> None:
        super().count(snapshot)
        now, self._warm = self._epoch + snapshot.t, True
        self._spans = merged([*self._spans, (now, now)])
        # Without waiting for the track to end, so that a crash does not cost its video.
        if self.results.analysed % 5 == 1 and snapshot.active_tracks():
            self._note_sighting(snapshot.t, snapshot.t)

    def look(self, snapshot: Snapshot) -> None:
        if self.classifier and (unusual := self.classifier.update(snapshot)):
            self.results.records += unusual
            self._has_news = True
        super().look(snapshot)

    def is_update_due(self) -> bool:
        return self._has_alarm or self._has_news or super().is_update_due()

    def next_update(self, last: bool = False) -> StreamUpdate:
        update = self._health()
        if self.pipeline and self._warm:
            self.collect(self.pipeline.flush() if last else ())
            self._save_if_due({stay.since for stay in self.pipeline.stays() if stay.seconds >= SETTLED}, last)
            causes = [self._epoch + since for since in self.pipeline.causes()]
            update.causes = merged((cause - BEFORE_CAUSE, cause + AFTER_CAUSE) for cause in causes)
            self.load_detector()  # a model may have arrived
        update.results, update.origin, update.spans = self.take_results(), self.origin, self._spans
        update.segments, update.sightings = self.video.recorder.take(), self._sightings
        update.urgent = self._has_alarm or self._has_news or last
        update.journal_entry = journal.entry(self.stream.journal, next(self._entries))
        journal.write(update.journal_entry, update)
        if name := update.results.checkpoint:
            self._supersede(self.config.checkpoint_prefix.with_name(name), update.journal_entry)
        # A sighting is repeated until all of its video has been recorded.
        self._sightings = [period for period in self._sightings if period[1] > self._epoch + self._last]
        self._spans, self._has_news, self._has_alarm = [], False, False
        return update

    def _supersede(self, checkpoint: Path, entry: Path) -> None:
        """In an outage of the database, checkpoints that wait to be stored would fill the disk."""
        if self._unstored and self._unstored[1].exists():
            self._unstored[0].unlink(missing_ok=True)
        self._unstored = checkpoint, entry

    def _health(self) -> StreamUpdate:
        video = self.video
        dropped, video.dropped = divmod(video.dropped, 1)
        self._meter.add(self.results.analysed)
        warnings = [alarm.reason for alarm in self.alarms.open.values() if alarm.kind is Kind.TAMPER]
        if self.pipeline and self.pipeline.problems:
            warnings += [TOO_SLOW] if dropped else self.pipeline.problems
        return StreamUpdate(
            at=time.time(),
            watching_since=self._began,
            last_frame=video.alive_at,
            problem=video.problem,
            warning=" ".join(warnings),
            dropped=int(dropped),
            rate=self._meter.rate,
            lag=video.lag,
            load=self._meter.load,
        )

    def _save_if_due(self, stays: set[float], last: bool) -> None:
        """An alarm always comes with a checkpoint that knows of it, so that no restart raises it again."""
        interval = CHECKPOINT_EVERY if stays == self._saved_stays else STAYS_SAVED_EVERY
        if not (last or self._has_alarm or self._last - self._saved > interval):
            return
        size, self._saved, self._saved_stays = self._first_size, self._last, stays
        own = {"size": size, "shape": self._shape(size), "origin": self._epoch, "last": self._last}
        with suppress(OSError):  # on a full disk the last one stands, and the alarms still go out
            self.write_checkpoint(stream=own)
        self._scheduler.trim_if_due()
