"""Frames in, records out. Uploads, live cameras, the command line and the benchmarks all drive this."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import partial
from typing import NamedTuple

import numpy as np

from analytics.arrays import Image, State, nest, part
from analytics.video.frame import Frame, Size
from analytics.vision.foreground import WARMUP_SECONDS, Foreground, analysis_size
from analytics.vision.journeys import Journeys
from analytics.vision.records import Record, Snapshot, Stay
from analytics.vision.settings import Settings
from analytics.vision.tamper import Tamper
from analytics.vision.tracker import Tracker
from analytics.vision.zones import Zone


class Sample(NamedTuple):
    """A frame that is to be analysed, at the analysis size."""

    number: int
    t: float
    dt: float
    after_gap: bool
    damaged: bool
    picture: Image


class Stages:
    """Everything that begins once the warm-up is over."""

    def __init__(self, foreground: Foreground, size: Size, settings: Settings) -> None:
        self.foreground = foreground
        self.tamper = Tamper()
        self.tracker = Tracker(size, settings.smallest_object / 100 * size[0] * size[1])
        self.journeys = Journeys()

    def update(self, sample: Sample) -> Iterator[Record]:
        number, t, dt, after_gap, damaged, picture = sample
        if after_gap:
            self.tracker.clear()
        if damaged:
            mask = np.zeros_like(picture[0])
        else:
            mask = self.foreground.update(picture, dt, self.tracker.held())
            yield from self.tamper.update(self.foreground, picture, t, dt)
        self.tracker.update(t, dt, picture, mask)
        sightings = self.tracker.sightings()
        yield from self.journeys.update(t, sightings, picture, mask)
        yield Snapshot(
            number, t, picture, mask, partial(self.journeys.movers, sightings), self.foreground.layers
        )

    def state(self) -> State:
        return {
            key: array
            for name, stage in vars(self).items()
            for key, array in nest(name, stage.state()).items()
        }

    def restore(self, state: State) -> None:
        for name, stage in vars(self).items():
            stage.restore(part(name, state))


class Pipeline:
    """`origin` is the time at t == 0 in the site's time zone; without it, zones apply at all hours."""

    def __init__(
        self,
        settings: Settings,
        zones: Sequence[Zone] = (),
        *,
        origin: datetime | None = None,
        every_frame: bool = False,
        device: str = "cpu",
    ) -> None:
        self._settings, self._zones, self._origin, self._device = settings, zones, origin, device
        self._every_frame, self._period = every_frame, 1 / settings.analysis_rate
        self._size: Size = (0, 0)
        self._due = self._last = -np.inf
        self._warmup: list[Sample] = []
        self._stages: Stages | None = None

    @property
    def warnings(self) -> list[str]:
        return []

    def push(self, frame: Frame) -> Iterator[Record]:
        # A little early is on time, or jitter in the timestamps would skip frames that are wanted.
        if not (self._every_frame or frame.after_gap or frame.t >= self._due - self._period / 4):
            return
        sample = self._sample(frame)
        if self._stages:
            yield from self._stages.update(sample)
            return
        self._warmup.append(sample)
        if sum(sample.dt for sample in self._warmup) >= WARMUP_SECONDS:
            yield from self._begin()

    def _sample(self, frame: Frame) -> Sample:
        first = self._last == -np.inf
        if first:
            self._size = analysis_size(frame.size, self._settings)
        dt = self._period if first or frame.after_gap else frame.t - self._last
        on_time = abs(frame.t - self._due) < self._period
        self._last, self._due = frame.t, (self._due if on_time else frame.t) + self._period
        return Sample(frame.index, frame.t, dt, frame.after_gap, frame.damaged, frame.yuv(self._size))

    def _begin(self) -> Iterator[Record]:
        samples, self._warmup = self._warmup, []
        sound = [sample for sample in samples if not sample.damaged] or samples
        self._stages = self._make_stages([sample.picture for sample in sound])
        for sample in samples:
            yield from self._stages.update(sample)

    def _make_stages(self, warmup: list[Image]) -> Stages:
        foreground = Foreground(self._settings, self._zones, warmup, self._device)
        return Stages(foreground, self._size, self._settings)

    def flush(self) -> Iterator[Record]:
        """Give out what is pending at the end of a file. Nothing ends, so the next file may carry on."""
        if self._warmup:
            yield from self._begin()
        if self._stages:
            yield from self._stages.journeys.tracks()

    def stays(self) -> list[Stay]:
        return []

    def accept(self, incident_id: int) -> None:
        """Take the object of a left, taken or parked incident into the background."""

    def state(self) -> State:
        state = {"size": np.array(self._size), "clock": np.array([self._due, self._last])}
        if self._stages:
            return state | nest("stages", self._stages.state())
        columns = zip(Sample._fields, zip(*self._warmup, strict=True), strict=False)
        return state | nest("warmup", {name: np.array(column) for name, column in columns})

    def restore(self, state: State) -> None:
        self._size, (self._due, self._last) = tuple(state["size"].tolist()), state["clock"].tolist()
        self._warmup, self._stages = [], None
        if stages := part("stages", state):
            self._stages = self._make_stages([])
            self._stages.restore(stages)
        elif warmup := part("warmup", state):
            columns = [warmup[name].tolist() for name in Sample._fields[:-1]]
            self._warmup = list(map(Sample, *columns, warmup["picture"]))
