"""The analysis of one file or one stream, in a child process: frames in, updates out. No Django here.

The job starts a session with a `Config`, steers it with `Control`s, and stores its updates.
"""

import os
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Generic, TypeVar
from uuid import uuid4

from analytics.analysis.open_alarms import OpenAlarms
from analytics.core import checkpoint
from analytics.core.arrays import Image
from analytics.core.state import StaleState, State
from analytics.jobs import child
from analytics.learning.online import OnlineClassifier
from analytics.video.frame import Frame, Size
from analytics.video.pixels import yuv_to_jpeg
from analytics.vision import liveview
from analytics.vision.detection import model
from analytics.vision.detection.detector import Detector
from analytics.vision.liveview import Interest
from analytics.vision.pipeline import Pipeline
from analytics.vision.records import AlarmRecord, Record, Snapshot, Track
from analytics.vision.settings import Settings
from analytics.vision.zones import Zone

U = TypeVar("U")

UPDATE_EVERY = 1.8  # seconds; a crash loses at most this much


@dataclass(frozen=True)
class Config:
    camera_id: int
    settings: Settings
    checkpoint_prefix: Path  # a new checkpoint's path is this and a unique ending
    zones: Sequence[Zone] = ()
    device: str = "cpu"
    origin: datetime | None = None  # of the pipeline's clock, in the site's time zone
    checkpoint: Path | None = None  # to go on from
    last_id: int = 0  # the highest track or alarm number that is stored for the run
    open_alarms: Sequence[AlarmRecord] = ()  # that are stored for it, with their pictures
    data_dir: Path | None = None  # where the detector's model is


@dataclass(frozen=True)
class Control:
    interest: Interest = Interest.NONE
    picture_rate: float = 1  # live pictures a second
    accepted: Sequence[int] = ()  # alarms whose objects are to become background
    classifier: OnlineClassifier | None = None  # None keeps the last one
    stop: bool = False


@dataclass
class Results:
    """What is new since the last update."""

    records: list[Track | AlarmRecord] = field(default_factory=list)
    analysed: int = 0  # frames
    checkpoint: str = ""  # a new file's name; the old one stands until these results are stored
    background: bytes = b""  # JPEG
    size: Size = (0, 0)


class Session(ABC, Generic[U]):
    """A subclass supplies the frames, and wraps each batch of results in its own kind of update."""

    def __init__(self, config: Config) -> None:
        self.config, self.control = config, Control()
        self.origin = config.origin
        self.pipeline: Pipeline | None = None
        self.classifier: OnlineClassifier | None = None
        self.results, self.alarms = Results(), OpenAlarms(config.open_alarms)
        self.detector: Detector | None = None
        self.size: Size = (0, 0)
        self.updated = time.monotonic()
        self._accepting: list[int] = []
        self._draw_background: Callable[[], Image] | None = None
        self._picture, self._pictured = b"", 0.0

    @abstractmethod
    def frames(self) -> Iterator[Frame | None]:
        """On the pipeline's clock, until the end or a stop. None passes time without a frame."""

    @abstractmethod
    def next_update(self, last: bool = False) -> U: ...

    def run(self, controls: Callable[[], Iterable[Control]] = child.controls) -> Iterator[U | bytes]:
        """Gives updates, and live pictures while someone watches."""
        for control in controls():
            self.obey(control)
        for frame in self.frames():
            if frame:
                self.push(frame)
            if self._picture:
                yield self._picture
                self._picture = b""
            for control in controls():
                self.obey(control)
            if self.is_update_due():
                yield self.next_update()
                self.updated = time.monotonic()
        yield self.next_update(last=True)

    def obey(self, control: Control) -> None:
        self.control, self.classifier = control, control.classifier or self.classifier
        self._accepting = list({*self._accepting, *control.accepted})

    def is_update_due(self) -> bool:
        return time.monotonic() - self.updated >= UPDATE_EVERY

    def start_pipeline(self, saved: State) -> Pipeline:
        """What does not fit in `saved` is learned again."""
        config = self.config
        self.pipeline = Pipeline(config.settings, config.zones, origin=self.origin, device=config.device)
        if self.pipeline.restore(saved.get("pipeline", {}), config.last_id):
            self.alarms = OpenAlarms(config.open_alarms, saved.get("alarms"))
        self.load_detector()
        return self.pipeline

    def load_detector(self) -> None:
        self.detector = model.load(self.config.data_dir) if self.config.data_dir else None

    def may_detect(self) -> bool:
        return True

    def push(self, frame: Frame) -> None:
        assert self.pipeline
        while self._accepting:
            self.pipeline.accept(number := self._accepting.pop())
            self.collect(self.alarms.accept(number, frame.t))
        self.size, self.pipeline.detector = frame.size, self.detector if self.may_detect() else None
        unchanged = self.pipeline.unchanged
        self.collect(self.pipeline.push(frame), frame)
        self.results.analysed += self.pipeline.unchanged - unchanged

    def collect(self, records: Iterable[Record], frame: Frame | None = None) -> None:
        for record in records:
            if isinstance(record, Snapshot):
                self.count(record)
                self.collect(self.alarms.check(record))
                if frame and record.index == frame.index:  # and not the warm-up's backlog
                    self.look(record)
            elif isinstance(record, Track):
                self.add(record)
            elif self.alarms.is_echo(record):
                self.collect(self.alarms.fetched(record))
                self._accepting.append(record.id)
            else:
                self.add(self.alarms.note(record, after_gap=bool(frame and frame.after_gap)))

    def add(self, record: Track | AlarmRecord) -> None:
        self.results.records.append(record)

    def count(self, snapshot: Snapshot) -> None:
        self.results.analysed += 1
        self._draw_background = snapshot.layers["background"]

    def look(self, snapshot: Snapshot) -> None:
        if self.is_picture_due():
            self.show(snapshot)

    def is_picture_due(self) -> bool:
        waited = time.monotonic() - self._pictured
        return bool(self.control.interest) and waited * self.control.picture_rate > 0.9  # a little early

    def show(self, snapshot: Snapshot, **header: object) -> None:
        header = {"time": self.origin and self.origin.timestamp() + snapshot.t} | header
        self._pictured, label = time.monotonic(), self.classifier.label if self.classifier else None
        self._picture = liveview.packet(
            snapshot,
            self.control.interest,
            label,
            camera=self.config.camera_id,
            **header,
        )

    def take_results(self) -> Results:
        results, self.results = self.results, Results()
        results.size = self.size
        return results

    def read_checkpoint(self) -> State:
        """Empty if there is none, or it is lost or damaged."""
        with suppress(OSError, StaleState):
            if self.config.checkpoint:
                return checkpoint.loads(self.config.checkpoint.read_bytes())
        return {}

    def saved(self) -> State:
        assert self.pipeline
        return {"pipeline": self.pipeline.save(), "alarms": self.alarms.save()}

    def write_checkpoint(self, **own: State) -> None:
        path = Path(f"{self.config.checkpoint_prefix}{uuid4().hex}.npz")
        try:
            with path.open("wb") as file:
                checkpoint.dump(own | self.saved(), file)
                file.flush()
                os.fsync(file)  # before a row names it
        except OSError:
            path.unlink(missing_ok=True)
            raise
        self.results.checkpoint = path.name
        if self._draw_background:
            self.results.background = yuv_to_jpeg(self._draw_background())
