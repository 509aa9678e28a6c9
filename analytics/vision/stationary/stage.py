"""The pipeline's stage: holds things against the zones, and raises and clears their alarms."""

from collections.abc import Callable, Iterator, Sequence
from datetime import datetime

import cv2
import numpy as np

from analytics.core.arrays import Array, Image
from analytics.video.pixels import yuv_to_jpeg
from analytics.vision.records import ActiveTrack, AlarmRecord, Stay
from analytics.vision.settings import Settings
from analytics.vision.stationary.alarms import KINDS, Rule, incident, reason, rules_for
from analytics.vision.stationary.changes import SMALLEST, first_background
from analytics.vision.stationary.classify import Role
from analytics.vision.stationary.dual import Pixel
from analytics.vision.stationary.history import TICK
from analytics.vision.stationary.objects import Sight, Thing
from analytics.vision.stationary.scene import CEILING, SETTLING, Scene
from analytics.vision.stationary.sightings import NOBODY
from analytics.vision.zones import Zone, ZoneKind, raster

STOP = 5.0  # seconds that make a vehicle's stop worth listing
MAX_STOPS = 20
MIN_ROWS = 120


class StaticObjects:
    _scene: Scene | None
    _due: float
    _last: float
    _stops: Array

    def __init__(self, settings: Settings, zones: Sequence[Zone] = (), device: str = "cpu") -> None:
        self._settings, self._zones, self._device = settings, zones, device
        self._scene = None
        self._ignored: list[Zone] = []
        self._due = self._last = -np.inf
        self._stops = np.zeros((0, 6))  # box, since and seconds of vehicles that have driven on
        self.layers: dict[str, Callable[[], Image]] = {
            "long": lambda: _white(self.scene.dual.states >= Pixel.STATIC),
            "short": lambda: _white(self.scene.dual.states % 2 == 1),
            "evidence": lambda: (self.scene.dual.evidence * (255 / CEILING)).astype(np.uint8),
        }

    @property
    def scene(self) -> Scene:
        assert self._scene, "seed() comes first"
        return self._scene

    @property
    def _shape(self) -> tuple[int, ...]:
        return self.scene.watched.shape

    def seed(self, pictures: Sequence[Image], times: Sequence[float]) -> list[AlarmRecord]:
        """Start from a warm-up. Alarms of an earlier view come back cleared."""
        earlier = self._scene
        cleared = [incident(thing, self._shape, times[-1]) for thing in self._things() if thing.alarmed]
        early = np.flatnonzero(np.array(times) <= times[0] + 1)
        samples = (_spaced(early, 3), _spaced(np.arange(len(times)), 15))
        self._start(first_background(*([shrink(pictures[i]) for i in sample] for sample in samples)))
        self.scene.next_id = earlier.next_id if earlier else 1
        return cleared

    def _start(self, background: Image) -> None:
        height, width = background.shape[1:]
        smallest = max(SMALLEST, self._settings.smallest_object / 100 * width * height)
        self._scene, self._ignored = Scene(background, smallest, self._device), []

    def update(
        self,
        t: float,
        picture: Image,
        active_tracks: Callable[[], list[ActiveTrack]],
        local: datetime | None,
        after_gap: bool,
    ) -> list[AlarmRecord]:
        if after_gap:
            self._due = self._last = -np.inf
        if t < self._due:
            return []
        dt = TICK if self._last == -np.inf else t - self._last
        self._last, self._due = t, t + 0.95 * TICK
        scene, scale = self.scene, np.tile(self._shape[::-1], 2)
        accepted = self._clear(t)
        self._ignore(local)
        scene.update(t, dt, shrink(picture), [(mover.id, scale * mover.box) for mover in active_tracks()])
        scene.album.offer(t, picture, scene.dual.age > 0)
        return accepted + self._clear(t) + list(self._raise(t, dt, picture, local))

    def _ignore(self, local: datetime | None) -> None:
        zones = [zone for zone in self._zones if zone.kind == ZoneKind.IGNORE and zone.applies(local)]
        if zones != self._ignored:
            height, width = self._shape
            self._ignored, self.scene.watched = zones, raster(zones, (width, height)) == 0

    def _clear(self, t: float) -> list[AlarmRecord]:
        gone = [thing for thing in self.scene.things if thing.sight is Sight.GONE]
        for thing in gone:
            self.scene.things.remove(thing)
            if thing.role is Role.VEHICLE and thing.clock >= STOP and thing.zone == NOBODY:
                stop = (*thing.patch.box(self._shape), thing.since, thing.clock)
                self._stops = np.vstack([self._stops, stop])[-MAX_STOPS:]
        return [incident(thing, self._shape, t) for thing in gone if thing.alarmed]

    def _raise(self, t: float, dt: float, picture: Image, local: datetime | None) -> Iterator[AlarmRecord]:
        for thing, rules in self._pending():
            rule = next((rule for rule in rules if rule.applies(local)), None)
            zone = (rule or rules[0]).zone if rules else None
            thing.zone = zone.id if zone else NOBODY
            # A vehicle's limit runs from the start of the zone's hours.
            thing.overstay = min((thing.overstay or SETTLING) + dt, thing.clock) if rule else 0
            if rule and thing.due(rule.wait) and thing.patch.share(self.scene.watched) > 0.5:
                thing.raised, thing.after, thing.reason = t, yuv_to_jpeg(picture), reason(thing, rule)
                yield incident(thing, self._shape)

    def _pending(self) -> Iterator[tuple[Thing, list[Rule]]]:
        for thing in self._things():
            if thing.role in KINDS and not thing.alarmed:
                box = thing.patch.box(self._shape)
                yield thing, rules_for(thing.role, box, self._zones, self._settings.static_after)

    def stays(self) -> list[Stay]:
        """What is alone but has raised no alarm yet, and the vehicles that have stopped."""
        stays = [
            Stay((x, y, w, h), since, seconds, None) for x, y, w, h, since, seconds in self._stops.tolist()
        ]
        for thing, rules in self._pending():
            listed = thing.role is Role.VEHICLE or (thing.role is Role.OBJECT and rules)
            if listed and thing.sure and thing.clock and not thing.company:
                wait = rules[0].wait if rules else None
                stays.append(Stay(thing.patch.box(self._shape), thing.since, thing.clock, wait))
        return stays

    def causes(self) -> list[float]:
        """The moments that a clip must show, should something that stands in view raise an alarm later."""
        figures = [thing.since for thing in self._things() if thing.role is Role.FIGURE]  # may leave a bag
        return figures + [thing.since for thing, rules in self._pending() if rules]

    def accept(self, incident_id: int) -> None:
        """Take an alarm's object into the background. The next update clears the alarm."""
        for thing in self._things():
            if thing.id == incident_id and thing.alarmed:
                self.scene.absorb(thing)

    def _things(self) -> list[Thing]:
        return self._scene.things if self._scene else []


def shrink(picture: Image) -> Image:
    """To a quarter of the pixels, as in the paper, or less far where that would leave a bag too few."""
    side = min(picture.shape[1:])
    scale = next((scale for scale in (0.5, 0.625, 0.75) if scale * side >= MIN_ROWS), 1)
    return np.stack([cv2.resize(plane, None, fx=scale, fy=scale) for plane in picture])


def _spaced(items: Array, count: int) -> Array:
    return items.take(np.linspace(0, len(items) - 1, min(count, len(items))).astype(int))


def _white(mask: Array) -> Image:
    return mask.view(np.uint8) * np.uint8(255)
