"""Many places at once: the totals at each, and the trips from one to another."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from analytics.core.arrays import Array
from analytics.models.places import Place
from analytics.search import query
from analytics.search.query import Answer, Question
from analytics.tracks import simplified
from analytics.tracks.batches import Batch
from analytics.vision.records import Polygon

SIDES = ("Left", "Top", "Right", "Bottom")


@dataclass(frozen=True)
class Survey:
    places: Sequence[Place]
    totals: Array  # for each place: all, forward and backward
    between_places: Array  # from the first that a track met to the last
    between_sides: Array  # from the side nearest its start to the one nearest its end

    def trips(self, between: str) -> list[tuple[str, list[int]]]:
        """Each origin, and how many went from it to each of them."""
        if between == "sides":
            return list(zip(SIDES, self.between_sides.tolist(), strict=True))
        return list(zip(map(str, self.places), self.between_places.tolist(), strict=True))


def survey(question: Question, places: Sequence[Place]) -> Survey:
    """In one reading of the ledger. The question's own place plays no part."""
    direction = "" if question.direction in query.WAYS else question.direction
    anywhere, outlines = (
        replace(question, place=(), direction=direction),
        tuple(place.outline for place in places),
    )
    sums = [np.zeros(shape, int) for shape in ((len(places), 3), (len(places),) * 2, (len(SIDES),) * 2)]
    for parts in query.ask(anywhere, _survey, outlines, paths=True):
        sums = [total + part for total, part in zip(sums, parts, strict=True)]
    return Survey(places, *sums)


def _survey(batch: Batch, question: Question, places: tuple[Polygon, ...]) -> Answer:
    rows = query.arrivals(batch, question, query.hits(batch, question))["row"]
    met = [query.hits(batch, replace(question, place=place)) for place in places]
    ways = [query.arrivals(batch, question, hits)["way"] for hits in met]
    totals = np.array([(len(way), (way > 0).sum(), (way < 0).sum()) for way in ways], int).reshape(-1, 3)
    sides = _side(batch.corners[batch.ends[rows]]), _side(batch.corners[batch.ends[rows + 1] - 1])
    return totals, _between(met, len(batch.summaries), rows), _pairs(*sides, len(SIDES))


def _between(met: list[Array], tracks: int, rows: Array) -> Array:
    if not met:
        return np.zeros((0, 0), int)
    came, went = np.full((len(met), tracks), np.inf), np.full((len(met), tracks), -np.inf)
    meetings = np.zeros(tracks, int)
    for n, hits in enumerate(met):
        np.minimum.at(came[n], hits["row"], hits["t"])
        np.maximum.at(went[n], hits["row"], hits["t"] + hits["stay"])
        meetings += np.bincount(hits["row"], minlength=tracks)
    rows = rows[meetings[rows] > 1]
    return _pairs(came[:, rows].argmin(axis=0), went[:, rows].argmax(axis=0), len(met))


def _side(corners: Array) -> Array:
    _, x, y = simplified.path(corners).T
    return np.asarray(np.argmin([x, y, 1 - x, 1 - y], axis=0))


def _pairs(origins: Array, destinations: Array, places: int) -> Array:
    return np.bincount(origins * places + destinations, minlength=places**2).reshape(places, places)
