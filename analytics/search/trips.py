"""Many places at once: the totals at each, and the trips from one to another."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from analytics.core.arrays import Array
from analytics.models.places import Place
from analytics.search import counts, scan
from analytics.search.query import Query, firsts, hits
from analytics.search.scan import Partial
from analytics.tracks import simplified
from analytics.tracks.batches import Batch
from analytics.vision.records import Polygon
from analytics.vision.zones import WAYS

SIDES = ("Left", "Top", "Right", "Bottom")

Trips = list[tuple[str, list[int | None]]]  # each origin, and how many went from it to each of them


@dataclass(frozen=True)
class Survey:
    places: Sequence[Place]
    totals: Array  # for each place: all, forward and backward
    between_places: Array  # from the first that a track met to the last
    between_sides: Array  # from the side nearest its start to the one nearest its end
    is_gap: bool

    def trips(self, between: str) -> Trips:
        names, table = (
            (SIDES, self.between_sides) if between == "sides" else (self.places, self.between_places)
        )
        rows = np.full(table.shape, None) if self.is_gap else table
        return list(zip(map(str, names), rows.tolist(), strict=True))


def survey(query: Query, places: Sequence[Place]) -> Survey:
    """The trips are those of the query's tracks. For the totals, each place replaces the query's own."""
    sums = [np.zeros(shape, int) for shape in ((len(places), 3), (len(places),) * 2, (len(SIDES),) * 2)]
    for parts in scan.partials(query, _survey, tuple(place.outline for place in places), corners=True):
        sums = [total + part for total, part in zip(sums, parts, strict=True)]
    totals, between_places, between_sides = sums
    is_gap = not (totals.any() or between_sides.any()) and counts.is_gap(query)
    return Survey(places, totals, between_places, between_sides, is_gap)


def _survey(batch: Batch, query: Query, places: tuple[Polygon, ...]) -> Partial:
    heading = "" if query.heading in WAYS else query.heading  # the ways belong to the query's own line
    ways = [hits(batch, replace(query, place=place, heading=heading))["way"] for place in places]
    totals = np.array([(len(way), (way > 0).sum(), (way < 0).sum()) for way in ways], int).reshape(-1, 3)
    rows = firsts(hits(batch, query))["row"].copy()
    sides = _side(batch.corners[batch.ends[rows]]), _side(batch.corners[batch.ends[rows + 1] - 1])
    return totals, _between(batch, rows, places), _pairs(*sides, len(SIDES))


def _between(batch: Batch, rows: Array, places: tuple[Polygon, ...]) -> Array:
    if not places:
        return np.zeros((0, 0), int)
    shape = len(places), len(batch.summaries)
    came, went, meetings = np.full(shape, np.inf), np.full(shape, -np.inf), np.zeros(shape[1], int)
    for n, place in enumerate(places):
        met = batch.meet(rows, place)
        np.minimum.at(came[n], met["row"], met["t"])
        np.maximum.at(went[n], met["row"], met["t"] + met["stay"])
        meetings += np.bincount(met["row"], minlength=shape[1])
    rows = rows[meetings[rows] > 1]
    return _pairs(came[:, rows].argmin(axis=0), went[:, rows].argmax(axis=0), len(places))


def _side(corners: Array) -> Array:
    _, x, y = simplified.path(corners).T
    return np.asarray(np.argmin([x, y, 1 - x, 1 - y], axis=0))


def _pairs(origins: Array, destinations: Array, places: int) -> Array:
    return np.bincount(origins * places + destinations, minlength=places**2).reshape(places, places)
