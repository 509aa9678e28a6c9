"""How many crossed a line, entered a region or came into view: by interval, direction and class."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from analytics import coverage
from analytics.arrays import Array
from analytics.models.cameras import Camera
from analytics.models.places import Place
from analytics.models.trees import TrackClass
from analytics.questions import asking, periods
from analytics.questions.asking import Answer, Question
from analytics.questions.periods import QUARTER, Interval
from analytics.questions.sheets import Sheet
from analytics.vision.records import Polygon

UNDATED = -(1 << 28)  # stands in for the quarter hour
STAY_EDGES = np.concatenate([[0], np.geomspace(0.1, 1e7, 801)])  # seconds, 2% apart
SIDES: dict[str, Polygon] = {
    "Left": ((0, 0), (0.5, 0.5), (0, 1)),
    "Top": ((0, 0), (1, 0), (0.5, 0.5)),
    "Right": ((1, 0), (1, 1), (0.5, 0.5)),
    "Bottom": ((0, 1), (0.5, 0.5), (1, 1)),
}


@dataclass(frozen=True)
class Tally:
    """Rows that share a quarter hour, a class and a way; and the time spent, by quarter hour."""

    stays: Array  # how many fall between each pair of STAY_EDGES
    stayed: Array  # their sum, for each page
    quarters: Array
    classes: Array
    ways: Array
    counts: Array
    busy_quarters: Array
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
        return int(self.counts[self.quarters == UNDATED].sum())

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
        busy = self._sum(self._place(self.tally.busy_quarters), self.tally.busy_seconds)
        return np.asarray(busy / np.where(self.seen > 0, self.seen, np.nan))

    @cached_property
    def gaps(self) -> Array:
        return np.asarray((self.seen == 0) & (self._sum(self._intervals, self.tally.counts) == 0))

    @cached_property
    def _intervals(self) -> Array:
        return self._place(self.tally.quarters)

    def _place(self, quarters: Array) -> Array:
        return np.searchsorted(self.edges, quarters * float(QUARTER), "right")

    def _sum(self, places: Array, values: Array) -> Array:
        return np.bincount(places, values, len(self.edges) + 1)[1:-1]


def tally(question: Question, by: str = "activity") -> Tally:
    empty = (np.zeros(0, int),) * 6
    parts = [(*empty, np.zeros(len(STAY_EDGES) - 1, int), np.zeros(0)), *asking.ask(question, _tally, by)]
    *columns, stays, stayed = zip(*parts, strict=True)
    quarters, classes, *rest = map(np.concatenate, columns)
    # The archive remembers classes that have since gone.
    known = TrackClass.objects.filter(camera=question.camera_id).values_list("id", flat=True)
    classes = np.where(np.isin(classes, list(known)), classes, 0)
    return Tally(np.sum(stays, axis=0), np.concatenate(stayed), quarters, classes, *rest)


def timeline(
    camera: Camera, question: Question, tally: Tally, interval: Interval | None = None, most: int = 0
) -> Timeline:
    """From the period's first footage to its last, in longer intervals if there would be over `most`."""
    start, end = question.period
    bounds = (periods.utc(bound) if np.isfinite(bound) else None for bound in question.period)
    spans = coverage.spans(camera, *bounds)
    quarters = tally.quarters[tally.quarters != UNDATED]
    times = [moment.timestamp() for span in spans[:1] + spans[-1:] for moment in span]
    if len(quarters):
        times += [float(quarters.min()) * QUARTER, (float(quarters.max()) + 1) * QUARTER]
    if not times:
        return Timeline(tally, interval or "hour", np.zeros(1), np.zeros(0))
    start, end = max(start, min(times)), min(end, max(times))
    if interval is None or 0 < most < (end - start) / periods.SECONDS[interval]:
        interval = periods.fitting(end - start)
    edges = periods.edges(start, end, interval)
    return Timeline(tally, interval, edges, periods.seen(spans, edges.clip(*question.period)))


def totals(question: Question, places: list[Polygon]) -> Array:
    """For each place, in one reading of the ledger: the total, forward and backward."""
    return _summed(question, _totals, places, (len(places), 3))


def trips(question: Question, places: list[Polygon]) -> Array:
    """How many went from each place, the first that they met, to each, the last."""
    return _summed(question, _trips, places, (len(places), len(places)))


def ends(between: str, saved: list[Place]) -> dict[str, Polygon]:
    return {place.name: place.outline for place in saved} if between == "places" else SIDES


def _summed(
    question: Question, answer: Callable[..., Answer], places: list[Polygon], shape: tuple[int, int]
) -> Array:
    table = np.zeros(shape, int)
    anywhere = replace(
        question, place=(), direction="" if question.direction in asking.WAYS else question.direction
    )
    for (part,) in asking.ask(anywhere, answer, tuple(places), paths=True) if places else ():
        table += part
    return table


def _tally(sheet: Sheet, question: Question, by: str) -> Answer:
    hits = asking.hits(sheet, question)
    at, stay = sheet.facts["start"][hits["row"]] + hits["t"], hits["stay"]
    undated = np.isnan(at)
    busy = _busy(at[~undated], (at + stay)[~undated], question)
    # One that came before the period takes up room in it, but is counted where it came.
    came = undated | (at >= question.period[0])
    quarters = np.where(undated, UNDATED, np.floor(at / QUARTER)).astype(np.int64)
    keys = (quarters << 34) + (sheet.facts[by][hits["row"]].astype(np.int64) << 2) + hits["way"] + 1
    keys, counts = np.unique(keys[came], return_counts=True)
    columns = (keys >> 34, (keys >> 2) & 0xFFFFFFFF, (keys & 3) - 1, counts)
    stays = np.histogram(stay[came], STAY_EDGES)[0].astype(np.int32)
    return *(column.astype(np.int32) for column in columns), *busy, stays, stay[came].sum(keepdims=True)


def _busy(starts: Array, ends: Array, question: Question) -> Answer:
    starts, ends = starts.clip(*question.period), ends.clip(*question.period)
    first = np.floor(starts / QUARTER).astype(np.int64)
    lengths = np.floor(ends / QUARTER).astype(np.int64) - first + 1
    owner = np.repeat(np.arange(len(first)), lengths)
    quarter = first[owner] + np.arange(len(owner)) - (np.cumsum(lengths) - lengths)[owner]
    seconds = np.minimum(ends[owner], (quarter + 1) * QUARTER) - np.maximum(starts[owner], quarter * QUARTER)
    quarters, place = np.unique(quarter, return_inverse=True)
    return quarters, np.bincount(place, seconds)


def _trips(sheet: Sheet, question: Question, places: tuple[Polygon, ...]) -> Answer:
    tracks = len(sheet.facts)
    rows = asking.hits(sheet, question)["row"].copy()
    rows = rows[~(sheet.facts["start"][rows] < question.period[0])]
    came, went = np.full((len(places), tracks), np.inf), np.full((len(places), tracks), -np.inf)
    meetings = np.zeros(tracks, int)
    for n, place in enumerate(places):
        hits = sheet.meet(rows, place)
        np.minimum.at(came[n], hits["row"], hits["t"])
        np.maximum.at(went[n], hits["row"], hits["t"] + hits["stay"])
        meetings += np.bincount(hits["row"], minlength=tracks)
    pairs = (came.argmin(axis=0) * len(places) + went.argmax(axis=0))[meetings > 1]
    return (np.bincount(pairs, minlength=len(places) ** 2).reshape(len(places), len(places)),)


def _totals(sheet: Sheet, question: Question, places: tuple[Polygon, ...]) -> Answer:
    rows = []
    for place in places:
        hits = asking.hits(sheet, replace(question, place=place))
        ways = hits["way"][~(sheet.facts["start"][hits["row"]] + hits["t"] < question.period[0])]
        rows.append((len(ways), (ways > 0).sum(), (ways < 0).sum()))
    return (np.array(rows),)
