"""The paths of followed objects, with the clean segments in them."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import groupby
from operator import attrgetter

import numpy as np

from analytics.core.arrays import Array
from analytics.vision.records import POINT, ActiveTrack, Box, Label, Track
from analytics.vision.tracking.colours import has_colour
from analytics.vision.tracking.groups import Division
from analytics.vision.tracking.sightings import Sighting
from analytics.vision.tracking.smoothing import smoothed
from analytics.vision.tracking.thumbnails import Appearance, View

REPORT_SECONDS = 20.0  # how often a track that goes on is given out
COLOUR_CHECK_SECONDS = 2.0
DOUBTFUL_SECONDS = 1.5  # before a break in a track, in which it may have followed something else
MAX_POINTS = 4096
FIRST_POINTS, UNCONFIRMED_POINTS = 64, 256
_STEP = np.dtype([*POINT.descr, ("segment", "i4")])  # segment 0 holds the points that are in none
_POINT_LENGTH = len(POINT.descr)


@dataclass(slots=True)
class OpenTrack:
    id: int = 0
    label: Label = Label.UNKNOWN
    count: int = 0
    segment: int = 0  # negative between segments
    report_due: float = 0.0
    steps: Array = field(default_factory=lambda: np.zeros(FIRST_POINTS, _STEP))
    appearance: Appearance = field(default_factory=Appearance)

    def add(self, sighting: Sighting) -> None:
        self.label = sighting.label
        if not sighting.clean:
            self.segment = -abs(self.segment)
        elif self.segment <= 0:
            self.segment = 1 - self.segment
        if not sighting.seen:
            return
        if self.count == len(self.steps):
            self._make_room()
        self.steps[self.count] = (*sighting[-_POINT_LENGTH:], max(self.segment, 0))
        self.count += 1

    def _make_room(self) -> None:
        steps = self.steps
        if len(steps) >= (MAX_POINTS if self.id else UNCONFIRMED_POINTS):
            steps = _thinned(steps) if self.id else steps[len(steps) // 2 :]
        self._hold(steps)

    def _hold(self, steps: Array) -> None:
        self.count = len(steps)
        self.steps = np.zeros(min(max(2 * self.count, FIRST_POINTS), max(MAX_POINTS, self.count + 1)), _STEP)
        self.steps[: self.count] = steps

    def trim_start(self) -> None:
        """Before it was confirmed, the hypothesis may have followed a scrap that the object then passed."""
        steps = self.steps[: self.count]
        areas = steps["w"] * steps["h"]
        if self.count and (first := np.argmax(areas > areas[-1] / 6)):
            self._hold(steps[first:])

    def prepend(self, earlier: "OpenTrack") -> None:
        """Put the track of an object that was lost in front of this one."""
        before, after = earlier.steps[: earlier.count], self.steps[: self.count]
        after = after[np.argmax(after["h"] > 0.8 * after["h"][-1]) :]  # at first it was only partly in sight
        after["segment"][after["segment"] > 0] += abs(earlier.segment)
        self.segment += abs(earlier.segment) * (1 if self.segment > 0 else -1)
        before = before[before["t"] < after["t"][0]]
        if len(before) < earlier.count:  # it went on, so it had been following something else
            before = before[(before["segment"] > 0) | (before["t"] < after["t"][0] - DOUBTFUL_SECONDS)]
        self._hold(np.concatenate([before, after]))
        self.appearance.merge(earlier.appearance)

    def share(self, division: Division, whole: bool) -> "OpenTrack":
        """A member's part of this track, since it was last seen narrower; or else the `whole`."""
        steps = self.steps[: self.count].copy()
        shape = steps["w"] / steps["h"]
        narrower = np.flatnonzero((shape < 0.7 * shape[-1]) & (steps["segment"] > 0))
        together = steps[min(narrower[-1] + 1, len(steps) - 1) if len(narrower) else 0 :]
        together["x"] += division.offset * together["w"]
        together["w"] *= division.width
        together["area"] *= division.width
        member = OpenTrack(segment=self.segment, appearance=Appearance(samples=self.appearance.samples[:]))
        member._hold(steps if whole else together)
        return member

    def segments(self) -> Array:
        return _segments(self.steps["segment"][: self.count])

    def points(self) -> Array:
        return self.steps[: self.count][list(POINT.names or ())].astype(POINT)

    def track(self) -> Track:
        seen, palette = self.appearance, self.appearance.palette
        described = self.label, palette.colours(self.label), palette.descriptor()
        return Track(
            self.id,
            smoothed(self.points()),
            self.segments(),
            seen.silhouettes(),
            seen.thumbnail(),
            *described,
        )

    def active(self, box: Box) -> ActiveTrack:
        colours = partial(self.appearance.palette.colours, self.label)
        return ActiveTrack(self.id, box, self.points, self.segments, self.label, colours)


class TrackRecorder:
    _open: dict[int, OpenTrack]
    _coloured: bool
    _colour_check_due: float

    def __init__(self) -> None:
        self._open = {}
        self._coloured, self._colour_check_due = True, -np.inf

    def update(self, t: float, sightings: list[Sighting], view: View) -> list[Track]:
        """Returns the tracks that have ended, and those that have gone on for long."""
        if sightings and t >= self._colour_check_due:
            self._coloured, self._colour_check_due = has_colour(view.picture), t + COLOUR_CHECK_SECONDS
        view = view._replace(coloured=self._coloured)
        before, self._open = self._open, {}
        due = []
        for sighting in sightings:
            path = before.pop(sighting.serial, None) or self._open.get(sighting.serial) or OpenTrack()
            self._open[sighting.serial] = path
            path.add(sighting)
            if sighting.seen and sighting.id:
                path.appearance.offer(sighting, view)
            if sighting.id != path.id:
                path.trim_start()
                path.id, path.report_due = sighting.id, t + REPORT_SECONDS
            elif path.id and t >= path.report_due:
                path.report_due = t + REPORT_SECONDS
                due.append(path)
        ended = [path for path in before.values() if path.id and not self._hand_on(path)]
        return [path.track() for path in ended + due]

    def divide(self, divisions: list[Division]) -> None:
        """Give each member of a group a track of its own, before the update in which they first appear."""
        for group, members in groupby(divisions, attrgetter("group")):
            path = self._open.pop(group)
            for place, division in enumerate(members):
                self._open[division.member] = path.share(division, whole=place == 0)

    def _hand_on(self, ended: OpenTrack) -> bool:
        heir = next((path for path in self._open.values() if path.id == ended.id), None)
        if heir:
            heir.prepend(ended)
        return heir is not None

    def points(self, sighting: Sighting) -> Array:
        return self._open[sighting.serial].points()

    def active_tracks(self, sightings: list[Sighting]) -> list[ActiveTrack]:
        return [self._open[it.serial].active(it.box) for it in sightings if it.id and it.seen]

    def tracks(self) -> Iterator[Track]:
        return (path.track() for path in self._open.values() if path.id)


def _segments(numbers: Array) -> Array:
    spans, start = [], 0
    for number, run in groupby(numbers.tolist()):
        stop = start + len(list(run))
        if number > 0 and stop - start > 1:
            spans.append((start, stop))
        start = stop
    return np.array(spans, int).reshape(-1, 2)


def _thinned(steps: Array) -> Array:
    """Drop a quarter of the points: of every second one, those nearest the line between their neighbours."""
    kept, between = steps[::2], steps[1:-1:2]
    off_line = sum(abs(between[axis] - np.interp(between["t"], kept["t"], kept[axis])) for axis in "xy")
    return np.delete(steps, 1 + 2 * np.argsort(off_line, kind="stable")[: len(between) // 2])
