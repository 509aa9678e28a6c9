"""The pipeline's stage: holds stationary objects against the zones, and raises and clears their alarms."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime

import cv2
import numpy as np

from analytics.core.arrays import Array, Image
from analytics.video.frame import Frame
from analytics.video.pixels import yuv_to_jpeg
from analytics.vision.background.warmup import median
from analytics.vision.detection.detector import Detector
from analytics.vision.records import ActiveTrack, AlarmRecord, Box, Kind, Stay
from analytics.vision.settings import Settings
from analytics.vision.stationary import parameters as p
from analytics.vision.stationary.alarms import Rule, reason, rules_for
from analytics.vision.stationary.cues import ZERO, contrast_cues
from analytics.vision.stationary.dual import Pixel
from analytics.vision.stationary.history import Sighting, occupant
from analytics.vision.stationary.lighting import exposure, relit
from analytics.vision.stationary.objects import StationaryObject
from analytics.vision.stationary.regions import despeckled, difference, grown, regions
from analytics.vision.stationary.scene import Scene
from analytics.vision.zones import UNTRACKED, Zone, raster


class StationaryObjects:
    scene: Scene
    next_id: int
    _last: float
    _stops: list[Stay]  # of vehicles that have driven on

    def __init__(
        self,
        settings: Settings,
        zones: Sequence[Zone],
        warmup: Sequence[Image],
        times: Sequence[float],
        device: str = "cpu",
    ) -> None:
        self._settings, self._zones, self._device = settings, zones, device
        self._alarm_confidence = _threshold(p.ALARM_CONFIDENCE, settings)
        self.next_id, self._last, self._stops = 1, -np.inf, []
        self._start(first_background(warmup, times))
        self.layers: dict[str, Callable[[], Image]] = {
            "long": lambda: _white(self.scene.dual.states >= Pixel.STATIC),
            "short": lambda: _white(self.scene.dual.states % 2 == 1),
            "evidence": lambda: (self.scene.dual.evidence * (255 / p.MAX_EVIDENCE)).astype(np.uint8),
        }

    def _start(self, background: Image) -> None:
        min_area = self._settings.smallest_object / 100 * background[0].size
        self.scene = Scene(
            background, min_area, _threshold(p.POSSIBLE_CONFIDENCE, self._settings), self._device
        )
        self._ignored: list[Zone] = []

    def restart(self, picture: Image, t: float) -> list[AlarmRecord]:
        """Start again on another view. The alarms of the old one come back cleared."""
        cleared = [replace(it.alarm, cleared=t) for it in self.scene.objects if it.alarm]
        self._start(shrink(picture))
        return cleared

    def update(
        self,
        t: float,
        picture: Image,
        frame: Frame | None,
        active_tracks: Callable[[], list[ActiveTrack]],
        local: datetime | None = None,
        after_gap: bool = False,
        detector: Detector | None = None,
    ) -> list[AlarmRecord]:
        if after_gap and t - self._last > p.MAX_BRIDGED:
            self._last, self.scene.since_gap = -np.inf, 0
        if t < self._last + 0.95 * p.TICK:
            return []
        dt, self._last = p.TICK if self._last == -np.inf else t - self._last, t
        height, width = self.scene.shape
        tracks = [
            Sighting(it.id, tuple(np.multiply(it.box, (width, height) * 2).tolist()), it.label)
            for it in active_tracks()
        ]
        accepted = list(self._clear(t))
        self._ignore(local)
        self.scene.update(t, dt, shrink(picture), frame, tracks, detector)
        return [*accepted, *self._clear(t), *self._raise(t, dt, picture, frame, local)]

    def _ignore(self, local: datetime | None) -> None:
        zones = [zone for zone in self._zones if zone.kind in UNTRACKED and zone.applies(local)]
        if zones != self._ignored:
            height, width = self.scene.shape
            self._ignored, self.scene.watched = zones, raster(zones, (width, height)) == 0

    def _clear(self, t: float) -> Iterator[AlarmRecord]:
        for it in [it for it in self.scene.objects if it.gone]:
            self.scene.objects.remove(it)
            if it.alarm:
                yield replace(it.alarm, cleared=max(t - it.bare, it.alarm.raised))
            elif self._is_vehicle(it) and it.clock >= p.MIN_STOP:
                self._stops = [*self._stops, Stay(self.box(it), it.since, it.clock, None)][-p.MAX_STOPS :]

    def _raise(
        self, t: float, dt: float, picture: Image, frame: Frame | None, local: datetime | None
    ) -> Iterator[AlarmRecord]:
        for it, rules in self._pending():
            rule = next((rule for rule in rules if rule.applies(local)), None)
            it.overstay, it.awaited = it.overstay if it.awaited else it.clock, bool(rules)
            # A vehicle's limit runs from the start of the zone's hours.
            it.overstay = min(it.overstay + dt, it.clock) if rule else 0
            possible = it.moved or it.in_caption or it.score.confidence < self._alarm_confidence
            if not rule or not self._is_due(it, rule) or (possible and it.alarm):
                continue
            if it.alarm and it.alarm.kind != it.kind:
                yield replace(it.alarm, cleared=t)
                it.alarm = None
            it.alarm = self._record(it, t, rule, possible, frame.jpeg() if frame else yuv_to_jpeg(picture))
            yield it.alarm

    def _is_vehicle(self, it: StationaryObject) -> bool:
        return it.kind is Kind.PARKED and it.score.confidence >= self._alarm_confidence / 2

    def _is_due(self, it: StationaryObject, rule: Rule) -> bool:
        waited = it.overstay if it.kind is Kind.PARKED else it.clock
        in_view = not it.hidden and not it.company and it.region.share(self.scene.watched) > 0.5
        return waited >= rule.wait and in_view and len(it.measures) > 1

    def _record(
        self, it: StationaryObject, t: float, rule: Rule, possible: bool, after: bytes
    ) -> AlarmRecord:
        number = it.alarm.id if it.alarm else self.next_id
        self.next_id = max(self.next_id, number + 1)
        outline = np.divide(it.shape.outline, self.scene.shape[::-1]).round(4)
        owner = occupant(it.shape.rect, self.scene.sightings) if it.kind is Kind.PARKED else it.owner
        return AlarmRecord(
            it.kind,
            number,
            since=it.since,
            raised=t,
            reason=reason(it, rule, possible),
            box=self.box(it),
            outline=tuple(map(tuple, outline.tolist())),
            track_id=owner,
            zone_id=rule.zone.id if rule.zone else None,
            before=yuv_to_jpeg(self.scene.detail.before(self.scene.dual.background)),
            after=after,
            possible=possible,
            candidates=tuple(it.visitors[:4]) if owner is None else (),
            settled=it.since,
            alone=t - it.clock if it.kind is Kind.ABANDONED else None,
        )

    def box(self, it: StationaryObject) -> Box:
        (left, top, width, height), (rows, columns) = it.shape.rect, self.scene.shape
        return left / columns, top / rows, width / columns, height / rows

    def _pending(self) -> Iterator[tuple[StationaryObject, list[Rule]]]:
        for it in self.scene.objects:
            if self.scene.is_credible(it) and not it.alarmed:
                yield it, rules_for(it.kind, self.box(it), self._zones, self._settings.static_after)

    def stays(self) -> list[Stay]:
        """What is alone but has not been reported yet, and the vehicles that have stopped."""
        return self._stops + [
            Stay(self.box(it), it.since, it.clock, rules[0].wait if rules else None)
            for it, rules in self._pending()
            if not it.alarm
            and not it.company
            and (self._is_vehicle(it) or (it.kind is Kind.ABANDONED and rules))
        ]

    def causes(self) -> list[float]:
        """The moments that a clip must show, should something that stands in view raise an alarm later."""
        return [it.since for it in self.scene.objects if not it.alarm]

    def accept(self, alarm_id: int) -> None:
        """Take an alarm's object into the background. The next update clears the alarm."""
        for it in self.scene.objects:
            if it.alarm and it.alarm.id == alarm_id:
                self.scene.absorb(it)


def shrink(picture: Image) -> Image:
    """To the grid: a quarter of the pixels, as in the paper, or more where that would leave a bag too few."""
    side = min(picture.shape[1:])
    scale = next((scale for scale in (0.5, 0.625, 0.75) if scale * side >= p.MIN_ROWS), 1)
    return np.array([cv2.resize(plane, None, fx=scale, fy=scale) for plane in picture])


def first_background(warmup: Sequence[Image], times: Sequence[float]) -> Image:
    """The median of the warm-up, but for what was put down after its first second."""
    early = sum(t <= times[0] + 1 for t in times)
    opening, whole = (
        [shrink(picture) for picture in warmup[: end : -(-end // count)]]
        for end, count in ((early, 3), (len(warmup), 15))
    )
    # In one exposure, or the median would be darker wherever something dark stood for a while.
    rough = median(whole)
    first, usual = (median([relit(it, 1 / exposure(it, rough)) for it in some]) for some in (opening, whole))
    for region in regions(despeckled(difference(usual, first) > p.SAME), p.MIN_AREA, 1):
        if (
            contrast_cues(region.crop(usual) - ZERO, region.crop(first) - ZERO, region.mask)["came_outline"]
            > 0
        ):
            np.copyto(region.crop(usual), region.crop(first), where=grown(region.mask, 1))
    return usual


def _threshold(confidence: float, settings: Settings) -> float:
    odds = (
        confidence
        / (1 - confidence)
        * math.exp(p.SENSITIVITY_STEP * (Settings.sensitivity - settings.sensitivity))
    )
    return odds / (1 + odds)


def _white(mask: Array) -> Image:
    return mask.view(np.uint8) * np.uint8(255)
