"""The stages that every analysed frame goes through, and what each tells the others."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import NamedTuple

import cv2
import numpy as np

from analytics.core import state
from analytics.core.arrays import Array, Image
from analytics.core.state import StaleState, State
from analytics.video.frame import Frame, Size
from analytics.video.pixels import to_bgr, to_yuv, yuv_to_jpeg
from analytics.vision.background.drift import Drift
from analytics.vision.background.foreground import Foreground
from analytics.vision.background.tamper import Tamper
from analytics.vision.detection import windows
from analytics.vision.detection.detector import Detector
from analytics.vision.detection.windows import Window
from analytics.vision.lines import Lines
from analytics.vision.records import AlarmRecord, Box, Record, Snapshot
from analytics.vision.settings import Settings
from analytics.vision.stationary import StationaryObjects
from analytics.vision.tracking.recorder import TrackRecorder
from analytics.vision.tracking.thumbnails import View, crop
from analytics.vision.tracking.tracker import DEFAULTS, Tracker
from analytics.vision.tracking.visits import Visits
from analytics.vision.zones import UNTRACKED, Zone

# An object that has not stirred for this long, beyond any loitering wait, becomes background.
MAX_STOP = 600.0
THUMBNAIL_SIDE = 200
# The stages of a group refer to each other's state, so they are restored together or not at all.
GROUPS = (
    ("foreground", "_was_blind"),
    ("tamper",),
    ("drift",),
    ("tracker", "recorder", "visits", "lines"),
    ("static",),
)


class Sample(NamedTuple):
    """A frame that is to be analysed. Those of the warm-up let go of their `frame`, which is large."""

    number: int
    t: float
    dt: float
    after_gap: bool
    damaged: bool
    picture: Image
    frame: Frame | None = None
    keyframe: bool = False

    def jpeg(self, box: Box | None = None) -> bytes:
        if self.frame:
            return self.frame.jpeg(box, THUMBNAIL_SIDE) if box else self.frame.jpeg()
        return yuv_to_jpeg(crop(self.picture, box) if box else self.picture)

    def bgr(self, box: Box, size: Size) -> Image:
        if self.frame:
            return to_bgr(to_yuv(self.frame.source, size, box), self.frame.source.colorspace)
        rows, columns = self.picture.shape[1:]
        left, top, right, bottom = np.rint(
            np.multiply([*box[:2], *np.add(box[:2], box[2:])], (columns, rows) * 2)
        ).astype(int)
        return np.asarray(cv2.resize(to_bgr(self.picture[:, top:bottom, left:right]), size))


class Stages:
    def __init__(
        self,
        settings: Settings,
        zones: Sequence[Zone],
        size: Size,
        warmup: Sequence[Image],
        times: Sequence[float],
        pixel_rate: float,
        origin: datetime | None,
        device: str,
        thumbnails: bool,
    ) -> None:
        """`pixel_rate` is the source's pixels a second."""
        self._origin, self._thumbnails = origin, thumbnails
        self._ignorable = self._ignored = [zone for zone in zones if zone.kind in UNTRACKED]
        self.foreground = Foreground(settings, zones, warmup, device)
        self.tamper = Tamper(self.foreground)
        self.drift = Drift()
        tuning = DEFAULTS._replace(pixel_rate=max(DEFAULTS.pixel_rate, DEFAULTS.source_share * pixel_rate))
        self.tracker = Tracker(size, settings.smallest_object / 100 * size[0] * size[1], tuning)
        self.recorder = TrackRecorder()
        self.visits = Visits(zones)
        self.lines = Lines(zones)
        self.static = StationaryObjects(settings, zones, warmup, times, device)
        self._was_blind = False
        self._longest_rest = MAX_STOP + max((zone.wait for zone in self.visits.zones.values()), default=0)

    def update(self, sample: Sample, detector: Detector | None) -> Iterator[Record]:
        number, t, dt, after_gap, damaged, picture, frame, keyframe = sample
        local = self._local(t)
        self._follow_schedules(local)
        if after_gap:
            self.tracker.clear()
        if damaged:
            mask = np.zeros_like(picture[0])
            yield from self.tamper.update_damaged(picture, t, dt)
        else:
            mask = yield from self._find_foreground(t, dt, picture, keyframe)
        blind = damaged or self.foreground.fault is not None
        detect = partial(self._detect, detector, sample) if detector and not blind else None
        sightings = self.tracker.update(t, dt, picture, mask, detect)
        self.recorder.divide(self.tracker.divisions)
        view = View(picture, mask, sample.jpeg if self._thumbnails else None, frame is not None)
        yield from self.recorder.update(t, sightings, view)
        active_tracks = partial(self.recorder.active_tracks, sightings)
        visits = self.visits.update(t, dt, local, sightings, self.recorder.points)
        for alarm in (*visits, *self.lines.update(t, local, active_tracks)):
            colours = next((it.colours() for it in active_tracks() if it.id == alarm.track_id), ())
            yield self._illustrated(replace(alarm, colours=" ".join(colours)), sample)
        blind = blind or self.tamper.cover.present
        if not blind:
            gap = after_gap or self._was_blind
            yield from self.static.update(t, picture, frame, active_tracks, local, gap, detector)
        self._was_blind = blind
        layers = {**self.foreground.layers, **self.static.layers}
        sharp = partial(frame.jpeg, None) if frame else None
        yield Snapshot(number, t, picture, mask, active_tracks, layers, sharp)

    def _find_foreground(
        self, t: float, dt: float, picture: Image, keyframe: bool
    ) -> Generator[AlarmRecord, None, Image]:
        held, retired = self.tracker.hold(t, self._longest_rest)
        for box in retired:  # at once: a fading remnant would seem to shrink and move
            self.foreground.absorb(box)
        had_fault = self.foreground.fault is not None
        mask = self.foreground.update(picture, dt, held)
        yield from self.tamper.update(picture, mask, keyframe, t, dt)
        if self.foreground.renewed and had_fault:  # the camera has been accepted where it now points
            self.tamper.cover.reset(picture)
            yield from self.static.restart(picture, t)
        self.drift.update(t, picture)
        return mask

    def _detect(self, detector: Detector, sample: Sample, where: list[Window]) -> Array:
        rows, columns = sample.picture.shape[1:]
        sharpness = sample.frame.size[0] / columns if sample.frame else 1
        found = windows.detect(detector, sample.bgr, (columns, rows), sharpness, where)
        for zone in self._ignored:
            found = found.compress([not zone.contains(it["x"] / columns, it["y"] / rows) for it in found])
        return found

    def _follow_schedules(self, local: datetime | None) -> None:
        ignored = [zone for zone in self._ignorable if zone.applies(local)]
        if ignored != self._ignored:
            self._ignored = ignored
            self.foreground.ignore(ignored)

    def _local(self, t: float) -> datetime | None:
        if not self._origin:
            return None
        # Adding to a local time would lose or gain an hour when the clocks change.
        return (self._origin.astimezone(UTC) + timedelta(seconds=t)).astimezone(self._origin.tzinfo)

    def _illustrated(self, alarm: AlarmRecord, sample: Sample) -> AlarmRecord:
        if alarm.cleared is not None:
            return alarm
        return replace(alarm, before=yuv_to_jpeg(self.foreground.background()), after=sample.jpeg())

    def number_after(self, last_id: int) -> None:
        self.tracker.number_after(last_id)
        self.tamper.count = self.visits.count = self.lines.count = last_id
        self.static.next_id = last_id + 1

    def save(self) -> State:
        return {name: state.save(getattr(self, name)) for group in GROUPS for name in group}

    def restore(self, saved: State) -> State:
        """Gives the part of `saved` that fits."""
        fitting: State = {}
        for group in GROUPS:
            with suppress(StaleState, KeyError):
                for name in group:
                    setattr(
                        self, name, state.load(type(getattr(self, name)), saved[name], getattr(self, name))
                    )
                fitting |= {name: saved[name] for name in group}
        return fitting
