"""The pipeline's stage: holds things against the zones, and raises and clears their alarms."""

from collections.abc import Callable, Sequence
from datetime import datetime

import cv2
import numpy as np

from analytics.arrays import Array, Image, State, nest, part
from analytics.vision.records import Box, Incident, Kind, Mover, Stay
from analytics.vision.settings import Settings
from analytics.vision.static.album import jpeg
from analytics.vision.static.changes import SMALLEST, first_background
from analytics.vision.static.dual import Pixel
from analytics.vision.static.origins import NOBODY, TICK, Role
from analytics.vision.static.scene import CEILING, Scene
from analytics.vision.static.things import Sight, Thing
from analytics.vision.zones import Zone, ZoneKind, raster

KINDS = {Role.OBJECT: Kind.ABANDONED, Role.GAP: Kind.REMOVED, Role.VEHICLE: Kind.PARKED}
STOP = 5.0  # seconds that make a vehicle's stop worth listing
MOST_STOPS = 20


class StaticObjects:
    def __init__(self, settings: Settings, zones: Sequence[Zone] = (), device: str = "cpu") -> None:
        self._settings, self._zones, self._device = settings, zones, device
        self._scene: Scene | None = None
        self._due = self._last = -np.inf
        self._stops = np.zeros((0, 6))  # box, since and seconds of vehicles that have driven on
        self.layers: dict[str, Callable[[], Image]] = {
            "long": lambda: _white(self.scene.dual.states >= Pixel.STATIC),
            "short": lambda: _white(self.scene.dual.states % 2 == 1),
            "evidence": lambda: (self.scene.dual.evidence * (255 / CEILING)).astype(np.uint8),
        }

    @property
    def scene(self) -> Scene:
        assert self._scene, "seed() or restore() comes first"
        return self._scene

    def seed(self, pictures: Sequence[Image], times: Sequence[float]) -> list[Incident]:
        """Start from a warm-up. Alarms of an earlier view come back cleared."""
        earlier = self._scene
        cleared = [self._incident(thing, times[-1]) for thing in self._things() if thing.alarmed]
        early = np.flatnonzero(np.array(times) <= times[0] + 1)
        samples = (_spaced(early, 3), _spaced(np.arange(len(times)), 15))
        self._start(first_background(*([shrink(pictures[i]) for i in sample] for sample in samples)))
        self.scene.next_id = earlier.next_id if earlier else 1
        return cleared

    def _start(self, background: Image) -> None:
        height, width = background.shape[1:]
        smallest = max(SMALLEST, self._settings.smallest_object / 100 * width * height)
        watched = raster(self._of(ZoneKind.IGNORE), (width, height)) == 0
        self._scene = Scene(background, smallest, watched, self._device)

    def update(
        self,
        t: float,
        picture: Image,
        movers: Callable[[], list[Mover]],
        local: datetime | None,
        after_gap: bool,
    ) -> list[Incident]:
        if after_gap:
            self._due = self._last = -np.inf
        if t < self._due:
            return []
        dt = TICK if self._last == -np.inf else t - self._last
        self._last, self._due = t, t + 0.95 * TICK
        scene, small = self.scene, shrink(picture)
        scale = np.tile(small.shape[:0:-1], 2)
        accepted = self._clear(t)
        scene.update(t, dt, small, [(mover.id, mover.box * scale) for mover in movers()])
        scene.album.offer(t, picture, scene.dual.age > 0)
        cleared = self._clear(t)
        raised = [
            self._incident(thing) for thing in scene.things if self._raises(thing, t, dt, picture, local)
        ]
        return accepted + cleared + raised

    def _clear(self, t: float) -> list[Incident]:
        gone = [thing for thing in self.scene.things if thing.sight is Sight.GONE]
        for thing in gone:
            self.scene.things.remove(thing)
            if thing.role is Role.VEHICLE and thing.clock >= STOP and not thing.overstay:
                stop = (*self._box(thing), thing.since, thing.clock)
                self._stops = np.vstack([self._stops, stop])[-MOST_STOPS:]
        return [self._incident(thing, t) for thing in gone if thing.alarmed]

    def _raises(self, thing: Thing, t: float, dt: float, picture: Image, local: datetime | None) -> bool:
        if thing.alarmed or thing.role not in KINDS:
            return False
        rules = [(wait, zone) for wait, zone in self._rules(thing) if not zone or zone.applies(local)]
        if thing.role is Role.VEHICLE:
            thing.overstay = (thing.overstay or min(thing.clock, 2.4)) + dt if rules else 0
        if not rules or thing.sight is not Sight.PRESENT or not thing.sure:
            return False
        wait, zone = rules[0]
        if (thing.overstay if thing.role is Role.VEHICLE else thing.clock) < wait or not thing.clock:
            return False
        thing.raised, thing.after, thing.zone = t, jpeg(picture), zone.id if zone else NOBODY
        thing.reason = _reason(thing, wait, zone)
        return True

    def _rules(self, thing: Thing) -> list[tuple[float, Zone | None]]:
        """The waits that hold where it is, shortest first, each with the zone that sets it."""
        zones = self._of(ZoneKind.NO_PARKING if thing.role is Role.VEHICLE else ZoneKind.WATCH)
        if not zones and thing.role is not Role.VEHICLE:
            return [(self._settings.static_after, None)]
        left, top, width, height = self._box(thing)
        x, centre, foot = left + width / 2, top + height / 2, top + 0.85 * height
        inside = (zone for zone in zones if zone.contains(x, centre) or zone.contains(x, foot))
        return [(zone.wait, zone) for zone in sorted(inside, key=lambda zone: zone.wait)]

    def _incident(self, thing: Thing, cleared: float | None = None) -> Incident:
        return Incident(
            KINDS[thing.role],
            thing.id,
            thing.since,
            thing.raised,
            thing.reason,
            cleared,
            self._box(thing),
            thing.patch.outline(self.scene.dual.age.shape),
            None if thing.owner == NOBODY else thing.owner,
            None if thing.zone == NOBODY else thing.zone,
            thing.before,
            thing.after,
        )

    def stays(self) -> list[Stay]:
        """What is alone but has raised no alarm yet, and the vehicles that have stopped."""
        stays = [Stay(tuple(stop[:4]), stop[4], stop[5], None) for stop in self._stops.tolist()]
        for thing in self._things():
            if (
                thing.alarmed
                or not thing.sure
                or not thing.clock
                or thing.role not in (Role.OBJECT, Role.VEHICLE)
            ):
                continue
            wait = next((wait for wait, _ in self._rules(thing)), None)
            if wait is not None or thing.role is Role.VEHICLE:
                stays.append(Stay(self._box(thing), thing.since, thing.clock, wait))
        return stays

    def accept(self, incident_id: int) -> None:
        """Take an alarm's object into the background. The next update clears the alarm."""
        for thing in self._things():
            if thing.id == incident_id and thing.alarmed:
                self.scene.absorb(thing)

    def _things(self) -> list[Thing]:
        return self._scene.things if self._scene else []

    def _of(self, kind: ZoneKind) -> list[Zone]:
        return [zone for zone in self._zones if zone.kind is kind]

    def _box(self, thing: Thing) -> Box:
        return thing.patch.box(self.scene.dual.age.shape)

    def state(self) -> State:
        state = {"clock": np.array([self._due, self._last]), "stops": self._stops}
        return state | (nest("scene", self._scene.state()) if self._scene else {})

    def restore(self, state: State) -> None:
        (self._due, self._last), self._stops, self._scene = state["clock"].tolist(), state["stops"], None
        if scene := part("scene", state):
            self._start(scene["dual.expected"])
            self.scene.restore(scene)


def shrink(picture: Image) -> Image:
    """To a quarter of the pixels, as in the paper, unless the picture is small already."""
    _, height, width = picture.shape
    if max(width, height) < 256:
        return picture.copy()
    even = picture[:, : height // 2 * 2, : width // 2 * 2].reshape(-1, width // 2 * 2)
    return cv2.resize(even, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA).reshape(3, height // 2, -1)


def _spaced(items: Array, count: int) -> Array:
    return items[np.linspace(0, len(items) - 1, min(count, len(items))).astype(int)]


def _white(mask: Array) -> Image:
    return mask.view(np.uint8) * np.uint8(255)


def _reason(thing: Thing, wait: float, zone: Zone | None) -> str:
    where = f" in {zone.name}" if zone else ""
    known = thing.owner != NOBODY
    if thing.role is Role.VEHICLE:
        return f"A vehicle has stood{where} for longer than the {_span(wait)} allowed."
    if thing.role is Role.GAP:
        who = "Someone took it away" if known else "Who took it is unknown"
        return f"Part of the scene{where} has been missing for {_span(wait)}. {who}."
    who = "Whoever left it has gone" if known else "Owner unknown"
    return f"An object{where} has been unattended for {_span(wait)}. {who}."


def _span(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.3g} min" if seconds < 7200 else f"{seconds / 3600:.3g} h"
