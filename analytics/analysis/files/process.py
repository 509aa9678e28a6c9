"""What a child process does with a file: inspect it, and analyse it. No Django here."""

import hashlib
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from analytics.analysis.files import seams
from analytics.analysis.session import Config, Results, Session
from analytics.core import state
from analytics.core.errors import InputError
from analytics.core.state import StaleState
from analytics.video.channels import SEAM
from analytics.video.files import VideoFile
from analytics.video.frame import Frame
from analytics.video.survey import Survey, survey
from analytics.vision.records import Snapshot, Stay
from analytics.vision.settings import Settings


@dataclass(frozen=True)
class FileInfo:
    sha256: str
    survey: Survey


def inspect(files: Sequence[tuple[Path, float | None]]) -> Iterator[list[FileInfo | InputError] | None]:
    """Takes paths and rates. Gives None as a sign of progress while it reads, and the results last."""
    results: list[FileInfo | InputError] = []
    for path, rate in files:
        try:
            sha256, found = hashlib.sha256(), survey(path, rate)
        except InputError as error:
            results.append(error)
            continue
        with path.open("rb") as file:
            while block := file.read(2**24):
                sha256.update(block)
                yield None
        results.append(FileInfo(sha256.hexdigest(), found))
    yield results


class Follower(NamedTuple):
    """A file that the session goes on into, if it turns out to start where the one before it ends."""

    path: Path
    rate: float | None
    started_at: datetime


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
    started_at: datetime | None = None
    followers: Sequence[Follower] = ()


@dataclass(frozen=True)
class FileUpdate:
    """One file's part of an update.

    The parts are stored in one transaction, and the last has a checkpoint, so that resuming equals one run.
    """

    results: Results
    progress: float
    frames: int
    seconds: float
    spans: list[list[float]]
    complete: bool
    warnings: list[str]
    stays: list[Stay]
    finished: bool


def checkpoint_prefix(path: Path) -> Path:
    """Whatever is named after a file is deleted with it."""
    return Path(f"{path}.")


def analyse(config: Config, file: FileConfig) -> Iterator[list[FileUpdate] | bytes]:
    with _open(file, config.settings) as video:
        yield from FileSession(config, file, video).run()


def _open(file: FileConfig, settings: Settings) -> VideoFile:
    return VideoFile(
        file.path, file.rate, needed_rate=settings.analysis_rate, needed_side=settings.analysis_size
    )


class FileSession(Session[list[FileUpdate]]):
    def __init__(self, config: Config, file: FileConfig, video: VideoFile) -> None:
        super().__init__(config)
        self._parts: list[FileUpdate] = []  # of the files that have ended since the last update
        self._real_time_origin: float | None = None
        self._begin(file, video)

    def _begin(self, file: FileConfig, video: VideoFile) -> None:
        self.file, self.video = file, video
        self.spans = [list(span) for span in file.spans]
        self.skipping = self.finished = False

    def frames(self) -> Iterator[Frame | None]:
        self.start_pipeline(saved := self.read_checkpoint())
        # Without the decoder's position, the frames that are done are decoded again and passed over.
        with suppress(StaleState, KeyError):
            if self.file.frames_done:
                state.restore(self.video, saved["video"])
                self.skipping = saved["file"]["skipping"]
        yield from self._frames_of_file()
        while self.finished and (file := self._next_file()):
            self._parts.append(self._part())
            with _open(file, self.config.settings) as video:
                self._begin(file, video)
                self.config = replace(self.config, checkpoint_prefix=checkpoint_prefix(file.path))
                self._set_clock()
                yield from self._frames_of_file()

    def _frames_of_file(self) -> Iterator[Frame | None]:
        assert self.pipeline
        for frame in self.video.frames():
            yield frame if frame.index > self.file.frames_done and self._admit(frame) else None
            if self.control.stop:
                return
        self.collect(self.pipeline.flush())
        self.finished = True

    def _next_file(self) -> FileConfig | None:
        file, seconds = self.file, self.video.seconds
        # After a shorter file, the next might overlap the one before that.
        if not (file.followers and file.started_at and seconds > SEAM):
            return None
        (path, rate, start), *later = file.followers
        pause = start - (file.started_at + timedelta(seconds=seconds))
        if not seams.is_bridged(pause):
            return None
        offset, after_gap = seams.crossed(file.offset + seconds, pause)
        return FileConfig(path, rate, offset, after_gap, started_at=start, followers=later)

    def _set_clock(self) -> None:
        """The small pauses that seams swallow add up, so each file's own start tells zones the time."""
        assert self.pipeline and self.origin and self.file.started_at
        origin = (self.file.started_at - timedelta(seconds=self.file.offset)).astimezone(self.origin.tzinfo)
        moved, self.origin = origin.timestamp() != self.origin.timestamp(), origin
        if moved and any(zone.schedule or zone.speed_limit for zone in self.config.zones):
            self.config = replace(self.config, open_alarms=list(self.alarms.open.values()))
            self.start_pipeline(self.saved())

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

    def next_update(self, last: bool = False) -> list[FileUpdate]:
        self.write_checkpoint(video=state.save(self.video), file={"skipping": self.skipping})
        parts, self._parts = self._parts, []
        return [*parts, self._part()]

    def _part(self) -> FileUpdate:
        assert self.pipeline
        video = self.video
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
