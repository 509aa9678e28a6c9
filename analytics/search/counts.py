"""How many crossed a line, entered a region or came into view: by interval, direction and class."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from analytics.core.arrays import Array
from analytics.models.cameras import Camera
from analytics.models.trees import TrackClass
from analytics.search import query
from analytics.search.query import Answer, Question, Range
from analytics.tracks import coverage, periods
from analytics.tracks.batches import Batch
from analytics.tracks.coverage import Span
from analytics.tracks.periods import QUARTER, Interval

UNDATED = -(1 << 28)  # stands in for the slot
STAY_EDGES = np.concatenate([[0], np.geomspace(0.1, 1e7, 801)])  # seconds, 2% apart


@dataclass(frozen=True)
class Tally:
    """Rows that share a slot of time, a class and a way; and the time spent, by slot."""

    step: int  # seconds; slots are numbered from 1970
    stays: Array  # how many fall between each pair of STAY_EDGES
    stayed: Array  # their sum, for each page
    slots: Array
    classes: Array
    ways: Array
    counts: Array
    busy_slots: Array
    busy_seconds: Array

    def total(self, way: int | None = None, class_id: int | None = None) -> int:
        return int(self.counts[self.where(way, class_id)].sum())

    def where(self, way: int | None = None, class_id: int | None = None) -> Array:
        ways = self.ways == (self.ways if way is None else way)
        return np.asarray(ways & (self.classes == (self.classes if class_id is None else class_id)))

    @cached_property
    def class_ids(self) -> list[int]:
        return sorted(np.unique(self.classes).tolist(), key=lambda class_id: -self.total(class_id=class_id))

    @property
    def undated(self) -> int:
        return int(self.counts[self.slots == UNDATED].sum())

    @property
    def mean_stay(self) -> float | None:
        return float(self.stayed.sum() / self.total()) if self.total() else None

    def stay_at(self, share: float) -> float | None:
        """The stay that this share of them do not exceed, to within 1%."""
        if not self.total():
            return None
        place = np.searchsorted(np.cumsum(self.stays), share * self.total())
        return float(STAY_EDGES[place : place + 2].mean())


@dataclass(frozen=True)
class Timeline:
    """A tally by interval. Where nothing was analysed a value is NaN, never zero."""

    tally: Tally
    interval: Interval
    edges: Array
    seen: Array  # seconds analysed

    def counts(self, way: int | None = None, class_id: int | None = None) -> Array:
        chosen = self.tally.where(way, class_id)
        return np.where(self.gaps, np.nan, self._sum(self._intervals[chosen], self.tally.counts[chosen]))

    def occupancy(self) -> Array:
        """The mean number present."""
        busy = self._sum(self._place(self.tally.busy_slots), self.tally.busy_seconds)
        return np.asarray(busy / np.where(self.seen > 0, self.seen, np.nan))

    @cached_property
    def gaps(self) -> Array:
        return np.asarray((self.seen == 0) & (self._sum(self._intervals, self.tally.counts) == 0))

    @cached_property
    def _intervals(self) -> Array:
        return self._place(self.tally.slots)

    def _place(self, slots: Array) -> Array:
        return np.searchsorted(self.edges, slots * float(self.tally.step), "right")

    def _sum(self, places: Array, values: Array) -> Array:
        return np.bincount(places, values, len(self.edges) + 1)[1:-1]


def tally(question: Question, by: str = "activity", step: int = QUARTER) -> Tally:
    empty = (np.zeros(0, int),) * 6
    parts = [
        (*empty, np.zeros(len(STAY_EDGES) - 1, int), np.zeros(0)),
        *query.ask(question, _tally, by, step),
    ]
    *columns, stays, stayed = zip(*parts, strict=True)
    slots, classes, *link = map(np.concatenate, columns)
    # The archive remembers classes that have since gone.
    known = TrackClass.objects.filter(camera=question.camera_id).values_list("id", flat=True)
    classes = np.where(np.isin(classes, list(known)), classes, 0)
    return Tally(step, np.sum(stays, axis=0), np.concatenate(stayed), slots, classes, *link)


def timeline(
    camera: Camera, question: Question, interval: Interval | None = None, by: str = "activity", most: int = 0
) -> Timeline:
    """From the period's first footage to its last, in longer intervals if there would be over `most`."""
    spans = coverage.spans(
        camera, *(periods.utc(end) if np.isfinite(end) else None for end in question.period)
    )
    counted = tally(question, by)
    if (extent := _extent(question, spans, counted)) is None:
        return Timeline(counted, interval or "hour", np.zeros(1), np.zeros(0))
    seconds = extent[1] - extent[0]
    if interval is None or 0 < most < seconds / periods.SECONDS[interval]:
        interval = periods.fitting(seconds)
    if interval == "minute":
        counted = tally(question, by, periods.SECONDS[interval])
    edges = periods.edges(*(_extent(question, spans, counted) or extent), interval)
    return Timeline(counted, interval, edges, periods.seen(spans, edges.clip(*question.period)))


def _extent(question: Question, spans: list[Span], counted: Tally) -> Range | None:
    slots = counted.slots[counted.slots != UNDATED]
    times = [moment.timestamp() for span in spans[:1] + spans[-1:] for moment in span]
    if len(slots):
        times += [float(slots.min()) * counted.step, (float(slots.max()) + 1) * counted.step]
    return (max(question.period[0], min(times)), min(question.period[1], max(times))) if times else None


def _tally(batch: Batch, question: Question, by: str, step: int) -> Answer:
    hits = query.hits(batch, question)
    at = batch.summaries["start"][hits["row"]] + hits["t"]
    busy = _busy(at[~np.isnan(at)], (at + hits["stay"])[~np.isnan(at)], question, step)
    hits = query.arrivals(batch, question, hits)
    slots = np.nan_to_num(np.floor((batch.summaries["start"][hits["row"]] + hits["t"]) / step), nan=UNDATED)
    # One number for each slot, class and way, since those sort far faster than rows do.
    keys = (
        (slots.astype(np.int64) << 33)
        + (batch.summaries[by][hits["row"]].astype(np.int64) << 2)
        + hits["way"]
        + 1
    )
    keys, counts = np.unique(keys, return_counts=True)
    columns = (keys >> 33, (keys >> 2) & 0x7FFFFFFF, (keys & 3) - 1, counts)
    stays = np.histogram(hits["stay"], STAY_EDGES)[0].astype(np.int32)
    return *(column.astype(np.int32) for column in columns), *busy, stays, hits["stay"].sum(keepdims=True)


def _busy(starts: Array, ends: Array, question: Question, step: int) -> Answer:
    starts, ends = starts.clip(*question.period), ends.clip(*question.period)
    first = np.floor(starts / step).astype(np.int64)
    lengths = np.floor(ends / step).astype(np.int64) - first + 1
    owner = np.repeat(np.arange(len(first)), lengths)
    slot = first[owner] + np.arange(len(owner)) - (np.cumsum(lengths) - lengths)[owner]
    seconds = np.minimum(ends[owner], (slot + 1) * step) - np.maximum(starts[owner], slot * step)
    slots, place = np.unique(slot, return_inverse=True)
    return slots, np.bincount(place, seconds)
