"""What a child process does with a file: look into it, and run it through the pipeline. No Django here."""

import hashlib
import os
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from uuid import uuid4

from analytics.core import checkpoint, state
from analytics.core.state import State
from analytics.jobs import child
from analytics.learning.online import OnlineClassifier
from analytics.simulation.demo import demo_scene
from analytics.video.files import VideoFile
from analytics.video.frame import Frame, Size
from analytics.video.pixels import yuv_to_jpeg
from analytics.vision import liveview
from analytics.vision.pipeline import Pipeline
from analytics.vision.records import AlarmRecord, Record, Snapshot, Stay, Track
from analytics.vision.settings import Settings
from analytics.vision.zones import Zone

PAUSE = -1  # a hint from the parent, beside the values of `live.Interest`
CHECKPOINT_EVERY = 2.0  # seconds of work
PICTURE_EVERY = 1 / 4  # seconds; each costs the server and the browser as much as analysing many frames


@dataclass(frozen=True)
class Facts:
    digest: str
    size: Size
    duration: float
    recorded_at: datetime | None


def inspect(path: Path, rate: float | None) -> Iterator[Facts | None]:
    """Gives None as a sign of progress while it reads a large file, and the facts last."""
    digest = hashlib.sha256()
    with VideoFile(path, rate) as video, path.open("rb") as file:
        while block := file.read(2**24):
            digest.update(block)
            yield None
        yield Facts(digest.hexdigest(), video.size, video.duration or 0.0, video.recorded_at)


@dataclass(frozen=True)
class Order:
    camera_id: int
    path: Path
    settings: Settings
    zones: Sequence[Zone] = ()
    rate: float | None = None
    origin: datetime | None = None  # of the pipeline's clock, in the site's zone
    offset: float = 0.0  # the pipeline's clock at this file's first frame
    after_gap: bool = False  # between the file before and this one
    skip: Sequence[Sequence[float]] = ()  # [start, end] seconds
    checkpoint: Path | None = None
    resume: bool = False  # the checkpoint is of this file, not of the one before
    accepted: Sequence[int] = ()  # incidents whose objects belong to the background
    classifier: OnlineClassifier | None = None  # labels the objects in live pictures
    device: str = "cpu"
    real_time: bool = False


@dataclass
class Update:
    """All that is new since the last one, to be stored in one transaction."""

    records: list[Track | AlarmRecord] = field(default_factory=list)
    analysed: int = 0  # frames
    picture: bytes = b""
    checkpoint: str = ""  # the name of a file beside the footage
    progress: float = 0.0
    frames: int = 0
    seconds: float = 0.0
    spans: list[list[float]] = field(default_factory=list)
    complete: bool = True
    warnings: list[str] = field(default_factory=list)
    stays: list[Stay] = field(default_factory=list)
    last: bool = False


def analyse(order: Order) -> Iterator[Update | bytes]:
    """Gives updates, and live packets while someone watches."""
    with VideoFile(order.path, order.rate, needed_rate=order.settings.analysis_rate) as video:
        yield from Analysis(order, video).run()


class Analysis:
    def __init__(self, order: Order, video: VideoFile) -> None:
        self.order, self.video = order, video
        self.pipeline = Pipeline(order.settings, order.zones, origin=order.origin, device=order.device)
        self.spans: list[list[float]] = []
        self.skipping = False
        self.update = Update()
        self.saved = self.began = time.monotonic()
        self.shown = 0.0
        if order.checkpoint:
            self.restore(checkpoint.loads(order.checkpoint.read_bytes()))
        self.began_at = video.seconds if order.resume else 0.0

    def run(self) -> Iterator[Update | bytes]:
        for frame in self.video.frames():
            if self.admit(frame):
                yield from self.take(self.pipeline.push(frame))
            pause = child.hint() == PAUSE
            if pause or time.monotonic() - self.saved > CHECKPOINT_EVERY:
                yield self.save()
            if pause:
                return
        yield from self.take(self.pipeline.flush())
        yield self.save(last=True)

    def admit(self, frame: Frame) -> bool:
        """Leave out what another file has covered, and put the rest on the pipeline's clock."""
        was_skipping = self.skipping
        self.skipping = any(start <= frame.t < end for start, end in self.order.skip)
        if self.skipping:
            return False
        if not self.spans:
            frame.after_gap = self.order.after_gap
        frame.after_gap |= was_skipping and bool(self.spans)
        if frame.after_gap or not self.spans:
            self.spans.append([frame.t, frame.t])
        self.spans[-1][1] = self.video.seconds
        if self.order.real_time:
            time.sleep(min(max(self.began + frame.t - self.began_at - time.monotonic(), 0), 1))
        frame.t += self.order.offset
        return True

    def take(self, records: Iterator[Record]) -> Iterator[bytes]:
        for record in records:
            if not isinstance(record, Snapshot):
                self.update.records.append(record)
                continue
            self.update.analysed += 1
            if not self.update.picture:
                self.update.picture = yuv_to_jpeg(record.layers["background"]())
            due = self.order.real_time or time.monotonic() - self.shown > PICTURE_EVERY
            if due and (interest := child.hint()) > 0:
                self.shown = time.monotonic()
                yield self.packet(record, liveview.Interest(interest))

    def packet(self, snapshot: Snapshot, interest: liveview.Interest) -> bytes:
        order, label = self.order, None
        if order.classifier:
            label = order.classifier.label
            order.classifier.update(snapshot)  # alarms follow when the tracks are stored
        moment = order.origin and order.origin.timestamp() + snapshot.t
        seconds = snapshot.t - order.offset
        return liveview.packet(
            snapshot,
            interest,
            label,
            camera=order.camera_id,
            time=moment,
            seconds=seconds,
        )

    def save(self, last: bool = False) -> Update:
        update, self.update, video = self.update, Update(), self.video
        update.checkpoint = self.write_checkpoint()
        update.progress, update.frames, update.seconds = video.progress, video.frame_count, video.seconds
        update.spans, update.complete, update.last = self.spans, video.complete, last
        update.warnings, update.stays = video.warnings + self.pipeline.warnings, self.pipeline.stays()
        self.saved = time.monotonic()
        return update

    def write_checkpoint(self) -> str:
        path = self.order.path.with_suffix(f".{uuid4().hex}.npz")
        with path.open("wb") as file:
            file.write(checkpoint.dumps(self.state()))
            file.flush()
            os.fsync(file)  # before a row names it
        return path.name

    def state(self) -> State:
        own = {"spans": self.spans, "skipping": self.skipping}
        return own | {"video": state.save(self.video), "pipeline": self.pipeline.save()}

    def restore(self, saved: State) -> None:
        self.pipeline.restore(saved["pipeline"])
        for incident_id in self.order.accepted:
            self.pipeline.accept(incident_id)
        if self.order.resume:
            state.restore(self.video, saved["video"])
            self.spans, self.skipping = saved["spans"], saved["skipping"]


def write_demo(episode: int, path: Path) -> None:
    demo_scene(episode).write(path)
