"""One stretch of video through several settings at once, keeping every stage's pictures. No Django here."""

import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import partial
from pathlib import Path
from statistics import median
from zipfile import ZipFile

import cv2
import numpy as np

from analytics.core.arrays import Image
from analytics.core.errors import InputError
from analytics.video.clips import Stretch, joined, read_stretch
from analytics.video.frame import Frame
from analytics.video.pixels import fit
from analytics.vision import liveview
from analytics.vision.detection import model
from analytics.vision.pipeline import Pipeline
from analytics.vision.records import AlarmRecord, Record, Snapshot, Track
from analytics.vision.settings import Settings
from analytics.vision.zones import Zone

SECONDS = 30.0
PICTURE_EVERY = 0.25  # seconds
MAX_SIDE = 640


@dataclass
class Outcome:
    times: list[float] = field(default_factory=list)  # of the frames that were kept
    size: tuple[int, int] = (0, 0)
    tracks: int = 0
    alarms: list[str] = field(default_factory=list)  # their kinds
    frame_ms: float = 0.0  # the usual CPU time for one frame


@dataclass(frozen=True)
class PreviewConfig:
    stretches: Sequence[Stretch]
    rate: float | None
    settings: Mapping[str, Settings]
    zones: Sequence[Zone]
    origin: datetime | None
    start_s: float
    out: Path  # a ZIP of live packets, each named "<settings>/<number>"
    data_dir: Path  # where the detector's model is


def preview_settings(config: PreviewConfig) -> Iterator[float | dict[str, Outcome]]:
    """Gives its progress, and the outcomes last."""
    config.out.parent.mkdir(parents=True, exist_ok=True)
    with ZipFile(config.out, "w") as archive:
        variants = [Variant(name, config, archive) for name in config.settings]
        for frame in joined(read_stretch(*stretch, config.rate) for stretch in config.stretches):
            for variant in variants:
                variant.push(frame)
            if frame.index % 25 == 0:
                yield min(frame.t / SECONDS, 1.0)
        outcomes = {variant.name: variant.finish() for variant in variants}
    yield outcomes


class Variant:
    def __init__(self, name: str, config: PreviewConfig, archive: ZipFile) -> None:
        self.name, self._config, self._archive = name, config, archive
        detector = model.load(config.data_dir)
        self._pipeline = Pipeline(
            config.settings[name], config.zones, origin=config.origin, detector=detector
        )
        self._outcome = Outcome()
        self._tracks: set[int] = set()
        self._costs: list[float] = []

    def push(self, frame: Frame) -> None:
        self._collect(self._pipeline.push(frame))

    def finish(self) -> Outcome:
        self._collect(self._pipeline.flush())
        if not self._costs:
            raise InputError("There is no video from that time.")
        return replace(self._outcome, tracks=len(self._tracks), frame_ms=1000 * median(self._costs))

    def _collect(self, records: Iterator[Record]) -> None:
        began = time.thread_time()
        for record in records:
            if isinstance(record, Track):
                self._tracks.add(record.id)
            elif isinstance(record, AlarmRecord) and record.cleared is None:
                self._outcome.alarms.append(record.kind.value)
            elif isinstance(record, Snapshot):
                self._costs.append(time.thread_time() - began)
                self._keep(record)
                began = time.thread_time()

    def _keep(self, snapshot: Snapshot) -> None:
        times, config = self._outcome.times, self._config
        if times and snapshot.t // PICTURE_EVERY == times[-1] // PICTURE_EVERY:
            return
        self._outcome.size = snapshot.mask.shape[1], snapshot.mask.shape[0]
        moment = config.origin and config.origin.timestamp() + snapshot.t
        packet = liveview.packet(
            _shrunk(snapshot), liveview.Interest.STAGES, time=moment, seconds=config.start_s + snapshot.t
        )
        self._archive.writestr(f"{self.name}/{len(times)}", packet)
        times.append(snapshot.t)


def _shrunk(snapshot: Snapshot) -> Snapshot:
    layers = {name: partial(_small, draw()) for name, draw in snapshot.layers.items()}
    return replace(snapshot, picture=_small(snapshot.picture), mask=_small(snapshot.mask), layers=layers)


def _small(image: Image) -> Image:
    if image.ndim == 3:
        return np.stack([_small(plane) for plane in image])
    size = fit((image.shape[1], image.shape[0]), MAX_SIDE)
    return np.asarray(cv2.resize(image, size, interpolation=cv2.INTER_AREA), np.uint8)
