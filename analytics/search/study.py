"""A traffic study: a junction's turning movements by label and quarter of an hour."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from analytics.core.arrays import Array
from analytics.core.errors import InputError
from analytics.models.cameras import Camera
from analytics.models.places import Place
from analytics.search import counts, movements, scan
from analytics.search.counts import UNDATED
from analytics.search.movements import UNSEEN
from analytics.search.query import Query, firsts, hits
from analytics.search.scan import Partial
from analytics.tracks import periods
from analytics.tracks.batches import LABELS, Batch
from analytics.tracks.periods import QUARTER
from analytics.vision.records import Label, Polygon

ROW = np.dtype([(name, "i8") for name in ("id", "slot", "origin", "destination", "label")])
COLUMNS = ("start", "end", "analysed_s", "origin", "destination", "label", "count")


@dataclass(frozen=True)
class Peak:
    slot: int  # its first quarter
    total: int
    factor: float  # the hour's total over four times its busiest quarter's
    whole: bool  # whether all of the hour was analysed

    @property
    def period(self) -> tuple[float, float]:
        return self.slot * QUARTER, (self.slot + 4) * QUARTER


@dataclass(frozen=True)
class Study:
    query: Query
    arms: Sequence[Place]
    slots: Array  # quarters of an hour since 1970, or UNDATED
    origins: Array  # positions in `arms`, or UNSEEN
    destinations: Array
    labels: Array  # positions in LABELS
    counts: Array

    @cached_property
    def assigned(self) -> Array:
        return np.asarray((self.origins != UNSEEN) & (self.destinations != UNSEEN))

    @cached_property
    def analysed(self) -> dict[int, float]:
        """The seconds of video in each quarter that has any, or has a count."""
        spans = counts.analysed(self.query)
        found = dict.fromkeys(np.unique(self.slots[self.slots != UNDATED]).tolist(), 0.0)
        if spans:
            since, until = np.clip((spans[0][0].timestamp(), spans[-1][1].timestamp()), *self.query.period)
            edges = periods.edges(since, until, "quarter")
            seen = periods.seen(spans, edges.clip(*self.query.period))
            slots = (edges[:-1] // QUARTER).astype(int)
            found |= dict(zip(slots[seen > 0].tolist(), seen[seen > 0].round(1).tolist(), strict=True))
        return dict(sorted(found.items()))

    def table(self, chosen: Array | slice = slice(None)) -> Array:
        """Origins by destinations. The last row and column are UNSEEN."""
        totals = np.zeros((len(self.arms) + 1,) * 2, int)
        np.add.at(totals, (self.origins[chosen], self.destinations[chosen]), self.counts[chosen])
        return totals

    def in_hour(self, slot: int) -> Array:
        return np.asarray((self.slots >= slot) & (self.slots < slot + 4))

    @cached_property
    def peak(self) -> Peak | None:
        """The four consecutive quarters with the most assigned movements."""
        dated = self.assigned & (self.slots != UNDATED)
        if not dated.any():
            return None
        first = int(self.slots[dated].min())
        quarters = np.bincount(self.slots[dated] - first, self.counts[dated], 4)
        best = int(np.convolve(quarters, np.ones(4), "valid").argmax())
        hour = quarters[best : best + 4]
        seconds = sum(self.analysed.get(first + best + n, 0) for n in range(4))
        return Peak(first + best, int(hour.sum()), float(hour.mean() / hour.max()), seconds > 0.98 * 3600)

    def rows(self) -> Iterator[dict[str, Any]]:
        """Of COLUMNS. Each analysed quarter has a row for every movement and label that ever occurs."""
        keys = np.column_stack([self.origins, self.destinations, self.labels])
        found = dict(
            zip(map(tuple, np.column_stack([self.slots, keys]).tolist()), self.counts.tolist(), strict=True)
        )
        kinds, names = np.unique(keys, axis=0).tolist(), [*map(str, self.arms), None]
        for slot in [*self.analysed, *[UNDATED] * (UNDATED in self.slots)]:
            start, end = (None if slot == UNDATED else periods.utc((slot + n) * QUARTER) for n in (0, 1))
            for origin, destination, label in kinds:
                count = found.get((slot, origin, destination, label), 0)
                values = start, end, self.analysed.get(slot), names[origin], names[destination], LABELS[label]
                yield dict(zip(COLUMNS, (*values, count), strict=True))

    def labels_found(self) -> dict[int, Label]:
        return {code: LABELS[code] for code in np.unique(self.labels).tolist()}


def arms_of(camera: Camera) -> list[Place]:
    arms = list(camera.places.filter(is_arm=True))
    if len(arms) < 2:
        raise InputError("A study needs two or more arms: draw a line across each, and name it.")
    return arms


def run(query: Query, arms: Sequence[Place]) -> Study:
    parts = scan.partials(query, _count, _outlines(arms), corners=True)
    rows, totals = map(np.concatenate, zip((np.zeros((0, 4), int), np.zeros(0, int)), *parts, strict=True))
    rows, same = np.unique(rows, axis=0, return_inverse=True)
    slots, origins, destinations, labels = rows.T
    return Study(query, arms, slots, origins, destinations, labels, np.bincount(same, totals).astype(int))


def track_ids(query: Query, arms: Sequence[Place], origin: int | None, destination: int | None) -> Array:
    """Of one cell, in the order in which they were stored. With neither arm, all that are not assigned."""
    found = [np.zeros(0, int)]
    for (rows,) in scan.partials(query, _rows, _outlines(arms), archived=False, corners=True):
        wanted = (rows["origin"] == origin) & (rows["destination"] == destination)
        unassigned = (rows["origin"] == UNSEEN) | (rows["destination"] == UNSEEN)
        found.append(rows["id"][unassigned if origin is destination is None else wanted])
    return np.sort(np.concatenate(found))


def _outlines(arms: Sequence[Place]) -> tuple[Polygon, ...]:
    return tuple(arm.outline for arm in arms)


def _rows(batch: Batch, query: Query, arms: tuple[Polygon, ...]) -> Partial:
    """A movement belongs to the moment at which it came in, whenever its track began."""
    found = movements.assign(batch, firsts(hits(batch, replace(query, ongoing=True)))["row"].copy(), arms)
    tracks = batch.summaries[found["row"]]
    at, rows = tracks["start"] + found["t"], np.zeros(len(found), ROW)
    rows["id"], rows["label"] = tracks["id"], tracks["label"]
    rows["origin"], rows["destination"] = found["origin"], found["destination"]
    rows["slot"] = np.nan_to_num(np.floor(at / QUARTER), nan=UNDATED)
    return (rows[~((at < query.period[0]) | (at >= query.period[1]))],)


def _count(batch: Batch, query: Query, arms: tuple[Polygon, ...]) -> Partial:
    (rows,) = _rows(batch, query, arms)
    table = np.column_stack([rows[name] for name in ("slot", "origin", "destination", "label")])
    return np.unique(table, axis=0, return_counts=True)
