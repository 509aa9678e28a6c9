"""A pipeline that runs for months: what it has found since the last report, and when it must be saved."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, tzinfo

import numpy as np

from analytics.core import checkpoint
from analytics.core.state import State
from analytics.video.buffer import Period
from analytics.video.clips import AFTER_CAUSE, BEFORE_CAUSE
from analytics.video.frame import Frame, Size
from analytics.video.pixels import yuv_to_jpeg
from analytics.vision.background.foreground import analysis_size
from analytics.vision.pipeline import Pipeline
from analytics.vision.records import AlarmRecord, Record, Snapshot, Track
from analytics.vision.settings import Settings
from analytics.vision.zones import Zone

# A checkpoint is megabytes, so it is written only this often unless something has happened.
CHECKPOINT_EVERY = 300.0
SETTLED = 5.0  # seconds after which something that stands still is worth remembering
STAYS_SAVED_EVERY = 20.0
LONGEST_SETBACK = 30.0  # of the clock, that is waited out


@dataclass
class Findings:
    records: list[Track | AlarmRecord] = field(default_factory=list)
    spans: list[Period] = field(default_factory=list)  # what was analysed, in seconds since 1970
    analysed: int = 0  # frames
    checkpoint: bytes = b""
    picture: bytes = b""  # of the empty scene


class LiveAnalysis:
    """Frames come timed since 1970; the pipeline's clock counts from `origin`."""

    def __init__(self, settings: Settings, zones: Sequence[Zone], time_zone: tzinfo, device: str) -> None:
        self._settings = settings
        self._make_pipeline: Callable[[], Pipeline] = lambda: Pipeline(
            settings, zones, origin=datetime.fromtimestamp(self.origin, time_zone), device=device
        )
        self.origin = 0.0
        self.size: Size = (0, 0)
        self.findings = Findings()
        self.urgent = False  # an alarm was raised or cleared
        self.warm = False
        self._pipeline: Pipeline | None = None
        self._last = self._resumed = self._saved = -math.inf
        self._after_gap = False
        self._saved_stays: set[float] = set()
        self._background: Callable[[], bytes] = bytes

    def restore(self, data: bytes, last_track: int) -> bool:
        """False if the settings have changed so that the saved backgrounds are of no use."""
        state = checkpoint.loads(data)
        size = tuple(state["size"].tolist())
        if state["shape"].tolist() != self._shape(size):
            return False
        self.size, (self.origin, self._last) = size, state["times"].tolist()
        self._pipeline = self._make_pipeline()
        self._pipeline.restore(state["pipeline"], last_track)
        self._pipeline.number_after(last_track)
        self._resumed = self._saved = self._last
        self.warm = self._after_gap = True
        return True

    def fits(self, frame: Frame) -> bool:
        """Whether the backgrounds still serve: another shape is another view, and enlarging would blur."""
        if not self._pipeline:
            return True
        (width, height), (known_width, known_height) = frame.size, self.size
        return (
            math.isclose(width / height, known_width / known_height, rel_tol=0.03)
            and width >= analysis_size(self.size, self._settings)[0]
            and frame.t - self.origin > self._last - LONGEST_SETBACK
        )

    def push(self, frame: Frame, show: Callable[[Snapshot], None]) -> None:
        if not self._pipeline:
            self.origin, self.size = math.floor(frame.t), frame.size
            self._pipeline = self._make_pipeline()
        t, self._after_gap = frame.t - self.origin, self._after_gap or frame.after_gap
        if t <= self._last:
            return
        frame, self._last, self._after_gap = replace(frame, t=t, after_gap=self._after_gap), t, False
        for record in self._pipeline.push(frame):
            self._take(record)
            if isinstance(record, Snapshot) and record.index == frame.index:  # not the warm-up's backlog
                show(record)

    def _take(self, record: Record) -> None:
        if isinstance(record, Snapshot):
            self._note(record)
        elif isinstance(record, AlarmRecord):
            self.findings.records.append(record)
            self.urgent = True
        elif record.points["t"][-1] > self._resumed:  # or more of it may be stored than the checkpoint knew
            self.findings.records.append(record)

    def _note(self, snapshot: Snapshot) -> None:
        spans, now = self.findings.spans, self.origin + snapshot.t
        start = spans.pop()[0] if spans and now - spans[-1][1] < 2 else now
        spans.append((start, now))
        self.findings.analysed += 1
        self.warm, draw = True, snapshot.layers["background"]
        self._background = lambda: yuv_to_jpeg(draw())

    def accept(self, incident_id: int) -> None:
        if self._pipeline:
            self._pipeline.accept(incident_id)

    def causes(self) -> list[Period]:
        """Around the beginning of whatever may yet raise an alarm."""
        moments = [self.origin + since for since in self._pipeline.causes()] if self._pipeline else []
        return [(moment - BEFORE_CAUSE, moment + AFTER_CAUSE) for moment in moments]

    def hand_over(self, last: bool = False, tracks: bool = True) -> Findings:
        """An alarm always comes with a checkpoint that knows of it, so that no restart raises it again.

        Without `tracks`, they are kept for later, unless a checkpoint would lose them.
        """
        if self._pipeline and self.warm:
            for record in self._pipeline.flush() if last else ():
                self._take(record)
            stays = {stay.since for stay in self._pipeline.stays() if stay.seconds >= SETTLED}
            interval = CHECKPOINT_EVERY if stays == self._saved_stays else STAYS_SAVED_EVERY
            if last or self.urgent or self._last - self._saved > interval:
                self.findings.checkpoint = checkpoint.dumps(self._state(self._pipeline))
                self.findings.picture = self._background()
                self._saved, self._saved_stays = self._last, stays
        findings, self.findings, self.urgent = self.findings, Findings(), False
        if not (tracks or findings.checkpoint):
            self.findings.records, findings.records = findings.records, []
        return findings

    def _state(self, pipeline: Pipeline) -> State:
        own = {"size": self.size, "shape": self._shape(self.size), "times": (self.origin, self._last)}
        return {name: np.array(value) for name, value in own.items()} | {"pipeline": pipeline.save()}

    def _shape(self, size: Size) -> list[int]:
        return [*analysis_size(size, self._settings), self._settings.gaussians]
