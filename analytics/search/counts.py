"""How many crossed a line, entered a region or came into view: by interval, direction and group."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from analytics.core.arrays import Array
from analytics.models.cameras import Coverage
from analytics.search import groups, scan
from analytics.search.groups import Group, Split
from analytics.search.query import ANY, Query, Range, counted, overlapping, times
from analytics.search.scan import Partial
from analytics.tracks import coverage, periods
from analytics.tracks.batches import Batch
from analytics.tracks.coverage import Span
from analytics.tracks.periods import QUARTER, Interval

UNDATED = -(1 << 28)  # stands in for the slot
STAY_EDGES = np.concatenate([[0], np.geomspace(0.1, 1e7, 801)])  # seconds, 2% apart


@dataclass(frozen=True)
class Tally:
    """A count for each slot of time, group and way; and the time spent in each slot."""

    query: Query
    known: dict[int, Group]
    step: int  # seconds; slots are numbered from 1970
    stays: Array  # how many fall between each pair of STAY_EDGES
    stayed: Array  # their sum, for each page
    slots: Array
    codes: Array  # of the groups
    ways: Array
    counts: Array
    busy_slots: Array
    busy_seconds: Array

    def total(self, way: int | None = None, code: int | None = None) -> int:
        return int(self.counts[self.where(way, code)].sum())

    def where(self, way: int | None = None, code: int | None = None) -> Array:
        ways = self.ways == (self.ways if way is None else way)
        return np.asarray(ways & (self.codes == (self.codes if code is None else code)))

    @cached_property
    def groups(self) -> dict[int, Group]:
        """Those that occur, largest first."""
        codes = sorted(np.unique(self.codes).tolist(), key=lambda code: -self.total(code=code))
        return {code: self.known[code] for code in codes}

    @cached_property
    def is_gap(self) -> bool:
        return not self.total() and is_gap(self.query)

    @property
    def undated(self) -> int:
        return int(self.counts[self.slots == UNDATED].sum())

    @property
    def mean_stay(self) -> float | None:
        return float(self.stayed.sum() / self.total()) if self.total() else None

    def stay_at(self, share: float) -> float | None:
        """The quantile of the stays, to within 1%."""
        if not self.total():
            return None
        place = np.searchsorted(np.cumsum(self.stays), share * self.total())
        return float(STAY_EDGES[place : place + 2].mean())


@dataclass(frozen=True)
class Timeline:
    """A tally by interval. Where nothing was analysed a value is NaN, never zero."""

    tally: Tally
    interval: Interval
    edges: Array  # of whole intervals, so the first and last may lie outside the period
    seen: Array  # seconds analysed

    def counts(self, way: int | None = None, code: int | None = None) -> Array:
        chosen = self.tally.where(way, code)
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


def tally(query: Query, by: Split = "activity", step: int = QUARTER) -> Tally:
    empty = (*(np.zeros(0, int),) * 6, np.zeros(len(STAY_EDGES) - 1, int), np.zeros(0))
    *columns, stays, stayed = zip(empty, *scan.partials(query, _tally, by, step), strict=True)
    slots, codes, *others = map(np.concatenate, columns)
    known = groups.of(query.cameras, by)
    codes = np.where(np.isin(codes, list(known)), codes, 0)  # the archive keeps ids of deleted classes
    return Tally(query, known, step, np.sum(stays, axis=0), np.concatenate(stayed), slots, codes, *others)


def by_camera(query: Query) -> dict[int, Counter[int]]:
    """The totals of each camera's `tally`, by class id, in one pass over all the cameras."""
    totals: dict[int, Counter[int]] = defaultdict(Counter)
    for keys, counts in scan.partials(query, _by_camera):
        for key, count in zip(keys.tolist(), counts.tolist(), strict=True):
            totals[key >> 32][key & 0xFFFFFFFF] += count
    return totals


def timeline(
    query: Query,
    interval: Interval | None = None,
    by: Split = "activity",
    max_intervals: int = 0,
    trim: bool = False,
) -> Timeline:
    """Over the whole period. An open end, or with `trim` either end, stops at the first or last footage."""
    spans, found = analysed(query), tally(query, by)
    if (extent := _extent(spans, found, trim)) is None:
        return Timeline(found, interval or "hour", np.zeros(1), np.zeros(0))
    seconds = extent[1] - extent[0]
    if interval is None or 0 < max_intervals < seconds / periods.SECONDS[interval]:
        interval = periods.fitting(seconds)
    if interval == "minute":
        found = tally(query, by, periods.SECONDS[interval])
    edges = periods.edges(*(_extent(spans, found, trim) or extent), interval)
    return Timeline(found, interval, edges, periods.seen(spans, edges.clip(*query.period)))


def analysed(query: Query) -> list[Span]:
    rows = Coverage.objects.filter(camera__in=query.cameras)
    start, end = (periods.utc(edge) if np.isfinite(edge) else None for edge in query.period)
    return coverage.touching(rows.filter(footage=query.footage) if query.footage else rows, start, end)


def is_gap(query: Query) -> bool:
    """Nothing in the period was analysed, so a count of zero would mislead."""
    return query.period != ANY and not analysed(query)


def _extent(spans: list[Span], found: Tally, trim: bool) -> Range | None:
    period, slots = found.query.period, found.slots[found.slots != UNDATED]
    moments = [moment.timestamp() for span in spans[:1] + spans[-1:] for moment in span]
    if len(slots):
        moments += [float(slots.min()) * found.step, (float(slots.max()) + 1) * found.step]
    if not trim:
        moments += [edge for edge in period if np.isfinite(edge)]
    return (max(period[0], min(moments)), min(period[1], max(moments))) if len(moments) > 1 else None


def _tally(batch: Batch, query: Query, by: Split, step: int) -> Partial:
    found = overlapping(batch, query)
    starts = times(batch, found)
    dated, counts = ~np.isnan(starts), counted(batch, query, found)
    busy = _busy(starts[dated], (starts + found["stay"])[dated], query, step)
    found, starts = found.compress(counts), np.maximum(starts[counts], query.period[0])
    slots = np.nan_to_num(np.floor(starts / step), nan=UNDATED).astype(np.int64)
    # One number for each slot, group and way, since numbers sort far faster than rows do.
    keys = (slots << 33) + (batch.summaries[by][found["row"]].astype(np.int64) << 2) + found["way"] + 1
    keys, counts = np.unique(keys, return_counts=True)
    columns = (keys >> 33, (keys >> 2) & 0x7FFFFFFF, (keys & 3) - 1, counts)
    stays = np.histogram(found["stay"], STAY_EDGES)[0].astype(np.int32)
    return *(column.astype(np.int32) for column in columns), *busy, stays, found["stay"].sum(keepdims=True)


def _by_camera(batch: Batch, query: Query) -> Partial:
    found = overlapping(batch, query)
    rows = found["row"][counted(batch, query, found)]
    return np.unique((batch.cameras[rows] << 32) + batch.summaries["activity"][rows], return_counts=True)


def _busy(starts: Array, ends: Array, query: Query, step: int) -> Partial:
    """The slots that these stays cover, and the seconds spent in each."""
    starts, ends = starts.clip(*query.period), ends.clip(*query.period)
    first = np.floor(starts / step).astype(np.int64)
    lengths = np.floor(ends / step).astype(np.int64) - first + 1
    stay = np.repeat(np.arange(len(first)), lengths)
    slot = first[stay] + np.arange(len(stay)) - (np.cumsum(lengths) - lengths)[stay]
    seconds = np.minimum(ends[stay], (slot + 1) * step) - np.maximum(starts[stay], slot * step)
    slots, place = np.unique(slot, return_inverse=True)
    return slots, np.bincount(place, seconds)
