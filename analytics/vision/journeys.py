"""The paths of followed objects, with their clean segments, silhouettes and thumbnails."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import groupby
from operator import attrgetter

import cv2
import numpy as np

from analytics.arrays import Array, Image, State, nest, part
from analytics.vision.groups import Division
from analytics.vision.objects import Sighting
from analytics.vision.records import MOST_SILHOUETTES, POINT, SILHOUETTE_SIDE, Box, Mover, Track

REPORT_SECONDS = 20.0  # how often a journey that goes on is given out
MOST_POINTS = 4096
UNCONFIRMED_POINTS = 256
_STEP = np.dtype([*POINT.descr, ("segment", "i4")])  # segment 0 holds the points that are in none
_POINT_FIELDS = slice(Sighting._fields.index("t"), None)


@dataclass(slots=True)
class Journey:
    id: int = 0
    count: int = 0
    segment: int = 0  # negative between segments
    report_due: float = 0.0
    sample_due: float = 0.0
    sample_every: float = 0.4
    best_view: float = 0.0
    steps: Array = field(default_factory=lambda: np.zeros(64, _STEP))
    silhouettes: list[Array] = field(default_factory=list)
    thumbnail: bytes = b""

    def add(self, sighting: Sighting) -> None:
        if not sighting.clean:
            self.segment = -abs(self.segment)
        elif self.segment <= 0:
            self.segment = 1 - self.segment
        if not sighting.seen:
            return
        if self.count == len(self.steps):
            self._make_room()
        self.steps[self.count] = (*sighting[_POINT_FIELDS], max(self.segment, 0))
        self.count += 1

    def _make_room(self) -> None:
        steps = self.steps
        if len(steps) >= (MOST_POINTS if self.id else UNCONFIRMED_POINTS):
            steps = _thinned(steps) if self.id else steps[len(steps) // 2 :]
        self._hold(steps)

    def _hold(self, steps: Array) -> None:
        self.count = len(steps)
        self.steps = np.resize(steps, min(2 * self.count, max(MOST_POINTS, self.count + 1)))

    def sample(self, t: float, sighting: Sighting, mask: Image) -> None:
        """Keep silhouettes from all along the way: of its whole blob, so that a group is seen as one."""
        blob = sighting.blob_left, sighting.box[1], sighting.blob_right - sighting.blob_left, sighting.h
        self.silhouettes.append(_silhouette(crop(mask, _widened(blob, 0.1))))
        if len(self.silhouettes) == 2 * MOST_SILHOUETTES:
            self.silhouettes, self.sample_every = self.silhouettes[::2], 2 * self.sample_every
        self.sample_due = t + self.sample_every

    def photograph(self, sighting: Sighting, jpeg: Callable[[Box], bytes], sharp: bool) -> None:
        """Only a much better view is worth the encoding."""
        view = sighting.w * sighting.h * (1 if sighting.clean else 0.2) * (1 if sharp else 0.3)
        if view > 2 * self.best_view:
            self.best_view, self.thumbnail = view, jpeg(_widened(sighting.box, 0.2))

    def take_up(self, earlier: "Journey") -> None:
        """Put the journey of an object that was lost in front of this one."""
        before, after = earlier.steps[: earlier.count], self.steps[: self.count]
        after = after[np.argmax(after["h"] > 0.8 * after["h"][-1]) :]  # at first it was only partly in sight
        after["segment"][after["segment"] > 0] += abs(earlier.segment)
        self.segment += abs(earlier.segment) * (1 if self.segment > 0 else -1)
        self._hold(np.concatenate([before[before["t"] < after["t"][0]], after]))
        self.silhouettes = _spread(earlier.silhouettes + self.silhouettes)
        if earlier.best_view > self.best_view:
            self.best_view, self.thumbnail = earlier.best_view, earlier.thumbnail

    def share(self, division: Division, whole: bool) -> "Journey":
        """A member's part of this journey, since it was last seen narrower; or else the `whole`."""
        steps = self.steps[: self.count].copy()
        shape = steps["w"] / steps["h"]
        narrower = np.flatnonzero((shape < 0.7 * shape[-1]) & (steps["segment"] > 0))
        together = steps[min(narrower[-1] + 1, len(steps) - 1) if len(narrower) else 0 :]
        together["x"] += division.offset * together["w"]
        together["w"] *= division.width
        together["area"] *= division.width
        member = Journey(
            segment=self.segment, sample_every=self.sample_every, silhouettes=self.silhouettes[:]
        )
        member._hold(steps if whole else together)
        return member

    def segments(self) -> Array:
        return _segments(self.steps["segment"][: self.count])

    def points(self) -> Array:
        return self.steps[: self.count][list(POINT.names or ())].astype(POINT)

    def track(self) -> Track:
        silhouettes = np.array(_spread(self.silhouettes), bool).reshape(-1, SILHOUETTE_SIDE, SILHOUETTE_SIDE)
        return Track(self.id, self.points(), self.segments(), silhouettes, self.thumbnail)

    def state(self) -> State:
        return {
            "counts": np.array([self.id, self.segment]),
            "times": np.array([self.report_due, self.sample_due, self.sample_every, self.best_view]),
            "steps": self.steps.copy(),
            "count": np.array(self.count),
            "silhouettes": np.array(self.silhouettes, bool),
            "thumbnail": np.frombuffer(self.thumbnail, np.uint8),
        }

    def restore(self, state: State) -> None:
        self.id, self.segment = state["counts"].tolist()
        self.report_due, self.sample_due, self.sample_every, self.best_view = state["times"].tolist()
        self.steps, self.count = state["steps"].copy(), int(state["count"])
        self.silhouettes, self.thumbnail = list(state["silhouettes"]), state["thumbnail"].tobytes()


class Journeys:
    def __init__(self) -> None:
        self._open: dict[int, Journey] = {}

    def update(
        self, t: float, sightings: list[Sighting], mask: Image, jpeg: Callable[[Box], bytes], sharp: bool
    ) -> list[Track]:
        """Returns the journeys that have ended, and those that have gone on for long."""
        before, self._open = self._open, {}
        due = []
        for sighting in sightings:
            journey = before.pop(sighting.serial, None) or self._open.setdefault(sighting.serial, Journey())
            self._open[sighting.serial] = journey
            journey.add(sighting)
            if sighting.clean and sighting.id and t >= journey.sample_due:
                journey.sample(t, sighting, mask)
            if sighting.seen and sighting.id:
                journey.photograph(sighting, jpeg, sharp)
            if sighting.id != journey.id:
                journey.id, journey.report_due = sighting.id, t + REPORT_SECONDS
            elif journey.id and t >= journey.report_due:
                journey.report_due = t + REPORT_SECONDS
                due.append(journey)
        ended = [journey for journey in before.values() if journey.id and not self._hand_on(journey)]
        return [journey.track() for journey in ended + due]

    def divide(self, divisions: list[Division]) -> None:
        """Give each member of a group a journey of its own, before the update in which they first appear."""
        for group, members in groupby(divisions, attrgetter("group")):
            journey = self._open.pop(group)
            for place, division in enumerate(members):
                self._open[division.member] = journey.share(division, whole=place == 0)

    def _hand_on(self, ended: Journey) -> bool:
        heir = next((journey for journey in self._open.values() if journey.id == ended.id), None)
        if heir:
            heir.take_up(ended)
        return heir is not None

    def points(self, sighting: Sighting) -> Array:
        return self._open[sighting.serial].points()

    def movers(self, sightings: list[Sighting]) -> list[Mover]:
        seen = ((it, self._open[it.serial]) for it in sightings if it.id and it.seen)
        return [Mover(it.id, it.box, journey.points, journey.segments) for it, journey in seen]

    def tracks(self) -> Iterator[Track]:
        return (journey.track() for journey in self._open.values() if journey.id)

    def state(self) -> State:
        state = {"serials": np.array(list(self._open), np.int64)}
        for serial, journey in self._open.items():
            state |= nest(str(serial), journey.state())
        return state

    def restore(self, state: State) -> None:
        self._open = {serial: Journey() for serial in state["serials"].tolist()}
        for serial, journey in self._open.items():
            journey.restore(part(str(serial), state))


def _segments(numbers: Array) -> Array:
    edges = np.flatnonzero(np.diff(numbers, prepend=-1, append=-1))
    spans = np.column_stack([edges[:-1], edges[1:]])
    return spans[(numbers[spans[:, 0]] > 0) & (spans[:, 1] - spans[:, 0] > 1)]


def _thinned(steps: Array) -> Array:
    """Drop a quarter of the points: of every second one, those nearest the line between their neighbours."""
    kept, between = steps[::2], steps[1:-1:2]
    off_line = sum(abs(between[axis] - np.interp(between["t"], kept["t"], kept[axis])) for axis in "xy")
    return np.delete(steps, 1 + 2 * np.argsort(off_line, kind="stable")[: len(between) // 2])


def _spread(silhouettes: list[Array]) -> list[Array]:
    count = min(len(silhouettes), MOST_SILHOUETTES)
    return [silhouettes[index * len(silhouettes) // count] for index in range(count)]


def _widened(box: Box, margin: float) -> Box:
    left, top, width, height = box
    return left - margin * width, top - margin * height, (1 + 2 * margin) * width, (1 + 2 * margin) * height


def crop(image: Image, box: Box) -> Image:
    rows, columns = image.shape[-2:]
    left, top, width, height = box
    across = slice(max(0, int(left * columns)), int((left + width) * columns) + 1)
    return image[..., max(0, int(top * rows)) : int((top + height) * rows) + 1, across]


def _silhouette(mask: Image) -> Array:
    """Centred in a square, so that it keeps its proportions."""
    left, top, width, height = cv2.boundingRect(mask)
    scale = max(width, height, 1) / SILHOUETTE_SIDE
    middle = (SILHOUETTE_SIDE - 1) / 2 * scale
    source = np.array(
        [[scale, 0, left + (width - 1) / 2 - middle], [0, scale, top + (height - 1) / 2 - middle]]
    )
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return np.asarray(cv2.warpAffine(mask, source, (SILHOUETTE_SIDE, SILHOUETTE_SIDE), flags=flags) > 127)
