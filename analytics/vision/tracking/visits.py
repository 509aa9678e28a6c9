"""Intrusion and loitering: how long each object has had its feet in each zone."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

import cv2
import numpy as np

from analytics.core.arrays import Array
from analytics.vision.records import AlarmRecord, Box, Kind, Label, trail
from analytics.vision.tracking.sightings import Sighting
from analytics.vision.zones import Zone, ZoneKind

KINDS = {ZoneKind.INTRUSION: Kind.INTRUSION, ZoneKind.LOITERING: Kind.LOITERING}
# Stepping over the edge and back is still the same visit.
GRACE_SECONDS = 3.0
# A wait this short is there to forgive a foot over the edge, and not something that drives through.
BRIEF_WAIT = 1.0


@dataclass(slots=True)
class Visit:
    zone_id: int
    track_id: int
    kind: Kind
    since: float
    entry: tuple[float, float]  # where its feet were then
    depth: float = 0.0  # the farthest from there that it has been inside
    seconds: float = 0.0  # inside, while the zone's schedule applied
    away: float = 0.0
    number: int = 0  # of its alarm, once that is raised
    raised: float = 0.0
    reason: str = ""
    box: Box = (0, 0, 0, 0)
    label: Label = Label.UNKNOWN

    def alarm(self, cleared: float | None = None) -> AlarmRecord:
        left, top, width, height = self.box
        box = left, top, width, height
        return AlarmRecord(
            Kind(self.kind),
            self.number,
            self.since,
            self.raised,
            self.reason,
            cleared,
            box,
            track_id=self.track_id,
            zone_id=self.zone_id,
            label=self.label,
        )


class Visits:
    """One alarm for each object that outstays a zone's wait, which clears when it has gone."""

    _open: dict[tuple[int, int], Visit]
    _newest_track: int
    count: int  # of the alarms raised

    def __init__(self, zones: Sequence[Zone]) -> None:
        self.zones = {zone.id: zone for zone in zones if zone.kind in KINDS}
        self._open = {}
        self._newest_track = self.count = 0

    def update(
        self,
        t: float,
        dt: float,
        local: datetime | None,
        sightings: list[Sighting],
        points: Callable[[Sighting], Array],
    ) -> list[AlarmRecord]:
        if not self.zones and not self._open:
            return []
        objects = {it.id: it for it in sightings if it.id}
        armed = [zone for zone in self.zones.values() if zone.applies(local)]
        for it in objects.values():
            if it.id > self._newest_track:
                self._recall(it.id, points(it), armed)
        self._newest_track = max(self._newest_track, *objects, 0)
        inside = {(zone.id, it.id) for zone in armed for it in objects.values() if _is_inside(zone, it)}
        for zone_id, track_id in sorted(inside - self._open.keys()):
            kind, it = KINDS[self.zones[zone_id].kind], objects[track_id]
            self._open[zone_id, track_id] = Visit(
                zone_id, track_id, kind, t, _feet(it.x, it.y, it.h), seconds=-dt
            )
        return list(self._advance(t, dt, objects, inside, points))

    def _recall(self, track_id: int, points: Array, armed: list[Zone]) -> None:
        """An object is confirmed only once it has moved, and by then it may have been through a zone."""
        feet = [_feet(*point) for point in points[["x", "y", "h"]].tolist()]
        for zone in armed:
            inside = np.array([zone.contains(*place) for place in feet])
            if inside[:-1].any():
                seconds = float(np.diff(points["t"][:-1])[inside[:-2] & inside[1:-1]].sum())
                first, last = np.flatnonzero(inside)[[0, -1]]
                since, depth = float(points["t"][first]), math.dist(feet[first], feet[last])
                visit = Visit(zone.id, track_id, KINDS[zone.kind], since, feet[first], depth, seconds)
                self._open[zone.id, track_id] = visit

    def _advance(
        self,
        t: float,
        dt: float,
        objects: dict[int, Sighting],
        inside: set[tuple[int, int]],
        points: Callable[[Sighting], Array],
    ) -> Iterator[AlarmRecord]:
        for key, visit in list(self._open.items()):
            it, zone = objects.get(visit.track_id), self.zones.get(visit.zone_id)
            if it and key in inside:
                visit.depth = max(visit.depth, math.dist(visit.entry, _feet(it.x, it.y, it.h)))
                visit.seconds, visit.away = visit.seconds + dt, 0.0
            elif not it or it.seen:  # hidden, it is taken to be where it was
                visit.away += dt
            if it and it.seen and zone and not visit.number and _is_due(visit, zone, it):
                yield replace(self._raise(visit, t, zone, it), trail=trail(points(it), visit.since))
            if not it or visit.away > GRACE_SECONDS:
                del self._open[key]
                if visit.number:
                    yield visit.alarm(cleared=t)

    def _raise(self, visit: Visit, t: float, zone: Zone, it: Sighting) -> AlarmRecord:
        self.count += 1
        visit.number, visit.raised, visit.box, visit.label = self.count, t, it.box, it.label
        entered = visit.kind == Kind.INTRUSION and visit.seconds < BRIEF_WAIT + 0.5
        what = f"entered “{zone.name}”" if entered else f"has been in “{zone.name}” for {visit.seconds:.0f} s"
        visit.reason = f"{it.label.subject} {what}."
        return visit.alarm()

    def causes(self) -> list[float]:
        return [visit.since for visit in self._open.values() if not visit.number]


def _is_due(visit: Visit, zone: Zone, it: Sighting) -> bool:
    if not zone.admits(it.label):
        return False
    if visit.seconds >= zone.wait:
        return True
    if visit.kind != Kind.INTRUSION or zone.wait > BRIEF_WAIT:
        return False
    breadth = min(cv2.minAreaRect(np.array(zone.polygon, np.float32))[1])
    return visit.depth > min(breadth / 2, max(it.w, it.h))


def _is_inside(zone: Zone, it: Sighting) -> bool:
    return it.seen and zone.contains(*_feet(it.x, it.y, it.h))


def _feet(x: float, y: float, height: float) -> tuple[float, float]:
    # Just above the picture's edge, which a zone drawn by hand may stop short of.
    return x, min(y + height / 2, 0.99)
