"""Frames in, records out. Uploads, live cameras, the command line and the benchmarks all drive this."""

import math
from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import partial

import numpy as np

from analytics.core import state
from analytics.core.state import StaleState, State
from analytics.video.frame import Frame, Size
from analytics.video.sampling import EARLY, even_rate
from analytics.vision.background.foreground import WARMUP_SECONDS, analysis_size
from analytics.vision.background.gate import MotionGate
from analytics.vision.background.parameters import GATE
from analytics.vision.background.quality import Quality
from analytics.vision.detection.detector import Detector
from analytics.vision.devices import require
from analytics.vision.records import Record, Stay
from analytics.vision.settings import Settings
from analytics.vision.stages import GROUPS, Sample, Stages
from analytics.vision.zones import Zone

MAX_COUNTED_RATE = 30  # frames a second; some sources state far more than they have


class Pipeline:
    """`origin` is the time at t == 0 in the site's time zone; without it, zones apply at all hours.

    `detector` may be changed between frames: when a model arrives, or to None while a live camera is behind.
    """

    _size: Size
    _pixel_rate: float  # of the source, a second
    _due: float
    _last: float
    _last_id: int
    _warmup: list[Sample]
    _quality: Quality
    _gate: MotionGate
    _keyframe: bool  # whether one has come since the last sample

    def __init__(
        self,
        settings: Settings,
        zones: Sequence[Zone] = (),
        *,
        origin: datetime | None = None,
        every_frame: bool = False,
        device: str = "cpu",
        detector: Detector | None = None,
        thumbnails: bool = True,
    ) -> None:
        require(device)
        self.detector = detector
        self._settings = settings
        self._make_stages = partial(
            Stages, settings, zones, origin=origin, device=device, thumbnails=thumbnails
        )
        self._every_frame = every_frame
        self._size, self._pixel_rate = (0, 0), 0.0
        self._due = self._last = -np.inf
        self._last_id = 0
        self._warmup = []
        self._quality, self._keyframe = Quality(), False
        self._gate = MotionGate(settings.strictness)
        self.unchanged = 0  # frames that were due, and found to need no analysis
        self._kept: State = {}  # of the stages that fit, while the others are learned again
        self._stages: Stages | None = None

    @property
    def warnings(self) -> list[str]:
        return self._quality.warnings + (self._stages.drift.warnings if self._stages else [])

    @property
    def problems(self) -> list[str]:
        """What keeps the analysis from seeing now, where `warnings` sum up the whole run."""
        return self._quality.problems

    def push(self, frame: Frame) -> Iterator[Record]:
        self._keyframe |= bool(frame.source.key_frame)
        period = 1 / even_rate(self._settings.analysis_rate, frame.rate)
        if frame.after_gap:
            self._due = frame.t + period
        elif not (self._every_frame or self._is_wanted(frame, period)):
            return
        sample = self._sample(frame, period)
        if self._stages:
            yield from self._stages.update(sample, self.detector)
            return
        self._warmup.append(sample._replace(frame=None))
        if sum(sample.dt for sample in self._warmup) >= WARMUP_SECONDS:
            yield from self._begin()

    def _is_wanted(self, frame: Frame, period: float) -> bool:
        # A little early is on time, or jitter in the timestamps would skip frames that are wanted.
        if frame.t < self._due - EARLY * period:
            return False
        on_time = abs(frame.t - self._due) < period
        self._due = (self._due if on_time else frame.t) + period
        at_rest = self._stages and self._stages.tracker.is_at_rest(frame.t - GATE.rest)
        passes = not at_rest or frame.damaged or self._gate.passes(frame, max(self._size))
        self.unchanged += not passes
        return passes

    def _sample(self, frame: Frame, period: float) -> Sample:
        first = self._last == -np.inf
        if first:
            self._size = analysis_size(frame.size, self._settings)
            self._pixel_rate = math.prod(frame.size) * min(frame.rate, MAX_COUNTED_RATE)
        dt = period if first or frame.after_gap else frame.t - self._last
        picture, keyframe, self._keyframe = frame.yuv(self._size), self._keyframe, False
        damaged = self._quality.is_damaged(picture, frame.damaged, frame.t - self._last)
        self._last = frame.t
        return Sample(frame.index, frame.t, dt, frame.after_gap, damaged, picture, frame, keyframe)

    def _begin(self) -> Iterator[Record]:
        samples, self._warmup = self._warmup, []
        sound = [sample for sample in samples if not sample.damaged] or samples
        pictures, times = [it.picture for it in sound], [it.t for it in sound]
        self._stages = self._make_stages(self._size, pictures, times, self._pixel_rate)
        self._stages.number_after(self._last_id)
        self._stages.restore(self._kept)
        self._kept = {}
        for sample in samples:
            yield from self._stages.update(sample, self.detector)

    def flush(self) -> Iterator[Record]:
        """Give out what is pending at the end of a file. Nothing ends, so the next file may carry on."""
        if self._warmup:
            yield from self._begin()
        if self._stages:
            yield from self._stages.recorder.tracks()

    def number_after(self, track_id: int) -> None:
        """Give new tracks higher ids than this, which was stored after the state that has been restored."""
        self._last_id = max(self._last_id, track_id)
        if self._stages:
            self._stages.tracker.number_after(track_id)

    def stays(self) -> list[Stay]:
        return self._stages.static.stays() if self._stages else []

    def causes(self) -> list[float]:
        """When each thing began that has raised no alarm and yet may, so that its footage can be kept."""
        return self._stages.static.causes() + self._stages.visits.causes() if self._stages else []

    def economise(self) -> None:
        """For a live camera on a busy machine: keep the detector for labels."""
        if self._stages:
            self._stages.tracker.steering.economise()

    def accept(self, alarm_id: int) -> None:
        """Take the object of a left, taken or parked alarm into the background."""
        if self._stages:
            self._stages.static.accept(alarm_id)

    def save(self) -> State:
        return {"own": state.save(self), "stages": self._stages.save() if self._stages else self._kept}

    def restore(self, saved: State, last_id: int = 0) -> bool:
        """False if any stage has to be learned again. It then numbers its records above `last_id`."""
        try:
            state.restore(self, saved.get("own", {}))
        except StaleState:
            saved = {}
        self._last_id = max(self._last_id, last_id)
        if saved.get("stages"):
            blank = np.zeros((3, *self._size[::-1]), np.uint8)
            stages = self._make_stages(self._size, [blank], [0.0], self._pixel_rate)
            self._kept = stages.restore(saved["stages"])
            if len(self._kept) == sum(map(len, GROUPS)):
                self._stages, self._kept = stages, {}
        return self._stages is not None
