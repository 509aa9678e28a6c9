"""Alarms for objects whose feet cross a line, by the same rule as the counts at a saved line."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime

import numpy as np

from analytics.core.arrays import Array
from analytics.ground.paths import WINDOW, Paths
from analytics.vision.records import ActiveTrack, AlarmRecord, Kind, Polygon
from analytics.vision.zones import Zone, ZoneKind

REPLAY_SECONDS = 10.0  # of a new track's path: it may have crossed before it was confirmed
GONE_SECONDS = 3.0  # out of sight for this long, an object has left
FORGET_SECONDS = 60.0  # longer than REPLAY_SECONDS, so that no crossing is found twice


def margin(size: Array | float) -> Array:
    """How far clear of a line or region a box of this area must get, since it wobbles with its size."""
    return np.asarray(np.maximum(0.15 * np.sqrt(size), 0.006))


@dataclass(slots=True)
class Passage:
    """One track's movement relative to one line."""

    line: Polygon = ()
    t: float = 0.0  # when it was last seen
    side: float = 0.0  # its signed distance from the line; forward is positive
    along: float = 0.0  # its position along the line, from 0 to 1 between the ends
    was_clear: bool = False
    net: int = 0  # crossings since it was last clear of the line: forward minus backward
    crossed_at: float = 0.0
    waiting: list[AlarmRecord] = field(default_factory=list)  # for the track to get one of the line's labels
    raised: list[AlarmRecord] = field(default_factory=list)  # and not yet cleared

    def move(self, line: Polygon, t: float, x: float, y: float, clearance: float) -> int:
        """Returns the way of a crossing that is now complete, or 0."""
        side, along = _relative(line, x, y)
        if line != self.line:  # the first step, or the line has been moved
            self.line, self.side, self.net = line, side, 0
        if (self.side > 0) != (side > 0):
            share = self.side / (self.side - side)
            if 0 <= self.along + share * (along - self.along) <= 1:
                self.net += 1 if side > 0 else -1
                self.crossed_at = self.t + share * (t - self.t)
        self.was_clear |= max(abs(self.side), abs(side)) > clearance
        self.t, self.side, self.along = t, side, along
        return self.settle() if abs(side) > clearance else 0

    def settle(self) -> int:
        net, self.net = self.net, 0
        return int(np.sign(net)) if self.was_clear else 0


class Lines:
    """One alarm for each crossing, which clears when the object has left the view."""

    _passages: dict[tuple[int, int], Passage]  # by zone and track
    count: int  # of the alarms raised

    def __init__(self, zones: Sequence[Zone]) -> None:
        self.lines = {zone.id: zone for zone in zones if zone.kind is ZoneKind.LINE}
        self._passages = {}
        self._latest: dict[int, ActiveTrack] = {}
        self.count = 0

    def update(
        self, t: float, local: datetime | None, active_tracks: Callable[[], list[ActiveTrack]]
    ) -> Iterator[AlarmRecord]:
        for track in active_tracks() if self.lines else ():
            self._latest[track.id] = track
            for line in self.lines.values():
                for way, at in self._follow(line, track, t):
                    self._note(line, track, way, at, local)
        for key in list(self._passages):
            yield from self._report(key, t, local)

    def _follow(self, line: Zone, track: ActiveTrack, t: float) -> Iterator[tuple[int, float]]:
        left, top, width, height = track.box
        steps = [(t, left + width / 2, top + height)]
        if (key := (line.id, track.id)) not in self._passages:
            points = track.points()
            recent = points[(points["t"] > t - REPLAY_SECONDS) & (points["t"] < t)]
            steps[:0] = [(at, x, y + h / 2) for at, x, y, h in recent[["t", "x", "y", "h"]].tolist()]
            self._passages[key] = Passage()
        passage, clearance = self._passages[key], float(margin(width * height))
        for at, x, y in steps:
            if way := passage.move(line.polygon, at, x, y, clearance):
                yield way, passage.crossed_at

    def _note(self, line: Zone, track: ActiveTrack, way: int, at: float, local: datetime | None) -> None:
        if line.way not in (0, way) or not line.applies(local):
            return
        what = f"crossed “{line.name}” {'forward' if way > 0 else 'backward'}"
        if line.speed_limit:
            if (kmh := _speed(line, track, at, local)) <= line.speed_limit:
                return
            what += f" at {line.unit.show(kmh)}, over the limit of {line.unit.show(line.speed_limit)}"
        alarm = AlarmRecord(Kind.CROSSING, 0, at, at, what, track_id=track.id, zone_id=line.id)
        self._passages[line.id, track.id].waiting.append(alarm)

    def _report(self, key: tuple[int, int], t: float, local: datetime | None) -> Iterator[AlarmRecord]:
        passage, line, track = self._passages[key], self.lines.get(key[0]), self._latest.get(key[1])
        unseen = t - passage.t
        if line and track:
            # At the picture's edge, an object leaves before it gets clear of the line.
            if unseen > GONE_SECONDS and (way := passage.settle()) and not line.speed_limit:
                self._note(line, track, way, passage.crossed_at, local)
            while passage.waiting and line.admits(track.label):
                passage.raised.append(self._raise(passage.waiting.pop(0), track, t))
                yield passage.raised[-1]
        while passage.raised and unseen > GONE_SECONDS:
            yield replace(passage.raised.pop(0), cleared=t)
        if unseen > FORGET_SECONDS:
            del self._passages[key]
            self._latest.pop(key[1], None)

    def _raise(self, crossing: AlarmRecord, track: ActiveTrack, t: float) -> AlarmRecord:
        self.count += 1
        reason = f"{track.label.subject} {crossing.reason}."
        return replace(crossing, id=self.count, raised=t, reason=reason, box=track.box, label=track.label)


def _speed(line: Zone, track: ActiveTrack, at: float, local: datetime | None) -> float:
    """In km/h, or 0 if it is not measured. A median of short stretches, so that a box may jump."""
    if not (line.ground and line.ground.holds(np.array(local.timestamp() if local else np.nan))):
        return 0.0
    points = track.points()
    points = points[abs(points["t"] - at) <= WINDOW]
    if len(points) < 2:
        return 0.0
    path = Paths.single(np.column_stack([points["t"], points["x"], points["y"] + points["h"] / 2]), 0)
    speeds = path.speeds_at(line.ground, np.zeros(len(points), int), path.corners[:, 0], WINDOW / 3)
    return float(np.median(np.nan_to_num(speeds)))


def _relative(line: Polygon, x: float, y: float) -> tuple[float, float]:
    (ax, ay), (bx, by) = line
    ux, uy, px, py = bx - ax, by - ay, x - ax, min(y, 1) - ay
    length = math.hypot(ux, uy)
    return (px * uy - py * ux) / length, (px * ux + py * uy) / length**2
