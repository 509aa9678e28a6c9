"""What a child process does with a file: inspect it, and analyse it. No Django here."""

import hashlib
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from analytics.analysis.session import Config, Results, Session
from analytics.core import state
from analytics.core.state import StaleState
from analytics.video.files import VideoFile
from analytics.video.frame import Frame
from analytics.video.survey import Survey, survey
from analytics.vision.records import Snapshot, Stay


@dataclass(frozen=True)
class FileInfo:
    sha256: str
    survey: Survey


def inspect(path: Path, rate: float | None) -> Iterator[FileInfo | None]:
    """Gives None as a sign of progress while it reads a large file, and the result last."""
    sha256, found = hashlib.sha256(), survey(path, rate)
    with path.open("rb") as file:
        while block := file.read(2**24):
            sha256.update(block)
            yield None
    yield FileInfo(sha256.hexdigest(), found)


@dataclass(frozen=True)
class FileConfig:
    path: Path
    rate: float | None = None
    offset: float = 0.0  # the pipeline's clock at this file's first frame
    after_gap: bool = False  # between the file before and this one
    skip: Sequence[Sequence[float]] = ()  # [start, end] seconds that other files cover
    frames_done: int = 0  # if any, the checkpoint is of this file, and not of the one before
    spans: Sequence[Sequence[float]] = ()  # [start, end] seconds that those frames cover
    real_time: bool = False


@dataclass(frozen=True)
class FileUpdate:
    """To be stored in one transaction. Each has a checkpoint, so that resuming equals one run."""

    results: Results
    progress: float
    frames: int
    seconds: float
    spans: list[list[float]]
    complete: bool
    warnings: list[str]
    stays: list[Stay]
    finished: bool


def analyse(config: Config, file: FileConfig) -> Iterator[FileUpdate | bytes]:
    with VideoFile(file.path, file.rate, needed_rate=config.settings.analysis_rate) as video:
        yield from FileSession(config, file, video).run()


class FileSession(Session[FileUpdate]):
    def __init__(self, config: Config, file: FileConfig, video: VideoFile) -> None:
        super().__init__(config)
        self.file, self.video = file, video
        self.spans = [list(span) for span in file.spans]
        self.skipping = self.finished = False
        self._real_time_origin: float | None = None

    def frames(self) -> Iterator[Frame | None]:
        pipeline = self.start_pipeline(saved := self.read_checkpoint())
        # Without the decoder's position, the frames that are done are decoded again and passed over.
        with suppress(StaleState, KeyError):
            if self.file.frames_done:
                state.restore(self.video, saved["video"])
                self.skipping = saved["file"]["skipping"]
        for frame in self.video.frames():
            yield frame if frame.index > self.file.frames_done and self._admit(frame) else None
            if self.control.stop:
                return
        self.collect(pipeline.flush())
        self.finished = True

    def _admit(self, frame: Frame) -> bool:
        """Leave out what another file has covered, and put the rest on the pipeline's clock."""
        was_skipping = self.skipping
        self.skipping = any(start <= frame.t < end for start, end in self.file.skip)
        if self.skipping:
            return False
        if not self.spans:
            frame.after_gap = self.file.after_gap
        frame.after_gap |= was_skipping and bool(self.spans)
        if frame.after_gap or not self.spans:
            self.spans.append([frame.t, frame.t])
        self.spans[-1][1] = self.video.seconds
        if self.file.real_time:
            self._real_time_origin = self._real_time_origin or time.monotonic() - frame.t
            time.sleep(min(max(self._real_time_origin + frame.t - time.monotonic(), 0), 1))
        frame.t += self.file.offset
        return True

    def show(self, snapshot: Snapshot, **header: object) -> None:
        if self.classifier:
            self.classifier.update(snapshot)  # only for its labels: alarms follow when the tracks are stored
        super().show(snapshot, seconds=snapshot.t - self.file.offset)

    def next_update(self, last: bool = False) -> FileUpdate:
        assert self.pipeline
        video = self.video
        self.write_checkpoint(video=state.save(video), file={"skipping": self.skipping})
        return FileUpdate(
            self.take_results(),
            progress=video.progress,
            frames=max(video.frame_count, self.file.frames_done),
            seconds=video.seconds,
            spans=self.spans,
            complete=video.complete,
            warnings=video.warnings + self.pipeline.warnings,
            stays=self.pipeline.stays(),
            finished=self.finished,
        )
