"""The tracks or visits that answer a question, best first."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import cached_property
from typing import Literal

import numpy as np

from analytics.core.arrays import Array
from analytics.models.tracks import Track
from analytics.search import query
from analytics.search.query import Answer, Question
from analytics.tracks import geometry, index, simplified
from analytics.tracks.batches import Batch

Order = Literal["newest", "oldest", "unusual", "longest", "fastest", "largest"]
ORDERS: dict[Order, str] = {
    "newest": "Newest first",
    "oldest": "Oldest first",
    "unusual": "Most unusual first",
    "longest": "Longest stay first",
    "fastest": "Fastest first",
    "largest": "Largest first",
}

LIKENESS_POINTS = 8
# Twice the speed or size counts as much as a path that is this far off, as a share of the picture.
DOUBLING = 0.08
Likeness = tuple[float, ...]

# `at` is Unix time, or NaN. A hit that `remains` lasted to the end of a track that came to link.
FOUND = np.dtype(
    [("id", "i8"), ("rank", "f8"), ("at", "f8"), ("t", "f4"), ("stay", "f4"), ("way", "i1"), ("remains", "?")]
)


@dataclass(frozen=True)
class Match:
    track: Track
    t: float  # from the track's start
    stay: float
    way: int
    remains: bool
    path: Array  # rows of t, x and y

    @property
    def at(self) -> datetime | None:
        return self.track.started_at and self.track.started_at + timedelta(seconds=self.t)

    @property
    def left(self) -> datetime | None:
        return self.at + timedelta(seconds=self.stay) if self.at and not self.remains else None

    @property
    def seconds_in_file(self) -> float:
        return max(self.track.start_s + self.t, 0)

    @cached_property
    def measures(self) -> dict[str, float]:
        """In per cent of the picture."""
        measures = simplified.read(self.track.simplified_path)[0]
        return {name: round(100 * float(measures[name]), 2) for name in ("speed", "size")}


@dataclass(frozen=True)
class Results:
    matches: list[Match]
    count: int


def find(
    question: Question,
    order: Order | Likeness = "newest",
    offset: int = 0,
    limit: int = 48,
    visits: bool = False,
) -> Results:
    """A track that meets the place again is listed again only among `visits`."""
    most, count, best = offset + limit, 0, [np.zeros(0, FOUND)]
    # Rounded up, so that the next few pages of results come from the same kept answers.
    kept = -(-most // 200) * 200
    for total, found in query.ask(
        replace(question, archived=False), _best, order, kept, visits, paths=isinstance(order, tuple)
    ):
        count += int(total)
        best.append(found)
        if len(best) > 64:
            best = [_top(np.concatenate(best, dtype=FOUND), most)]
    return Results(matches(_top(np.concatenate(best, dtype=FOUND), most)[offset:]), count)


def every(question: Question, visits: bool = False) -> Iterator[tuple[Array, Array]]:
    """All that is found, in batches of `FOUND` with their summaries, in the order in which it was stored."""
    for batch in query.batches(replace(question, archived=False)):
        hits = _hits(batch, question, visits)
        yield _found(batch, hits), batch.summaries[hits["row"]]


def likeness(track: Track) -> Likeness:
    return tuple(_features(Batch.of(track.simplified_path), np.arange(1))[0].tolist())


def whole(track: Track) -> Match:
    path = simplified.path(index.paths([track])[track.id])
    return Match(track, 0, float(path[-1, 0]), 0, False, path)


def matches(found: Array) -> list[Match]:
    rows = Track.objects.select_related("activity", "shape", "footage")
    names = (
        "camera",
        "started_at",
        "start_s",
        "duration",
        "unusual",
        "reason",
        "simplified_path",
        "footage__name",
    )
    classes = (f"{kind}__{name}" for kind in ("activity", "shape") for name in ("name", "color"))
    tracks = rows.only(*names, *classes).in_bulk(found["id"].tolist())
    paths = index.paths(list(tracks.values()))
    return [
        Match(tracks[track_id], t, stay, way, remains, simplified.path(paths[track_id]))
        for track_id, _, _, t, stay, way, remains in found.tolist()
        if track_id in tracks
    ]


def _best(batch: Batch, question: Question, order: Order | Likeness, most: int, visits: bool) -> Answer:
    hits = _hits(batch, question, visits)
    found = _found(batch, hits)
    found["rank"] = _rank(batch, hits, found["at"], order)
    return np.array(len(found)), _top(found, most)


def _hits(batch: Batch, question: Question, visits: bool) -> Array:
    hits = query.hits(batch, question)
    return hits if visits else query.firsts(hits)


def _found(batch: Batch, hits: Array) -> Array:
    summaries, rows, found = batch.summaries, hits["row"], np.zeros(len(hits), FOUND)
    found["id"], found["at"] = summaries["id"][rows], summaries["start"][rows] + hits["t"]
    found["t"], found["stay"], found["way"] = hits["t"], hits["stay"], hits["way"]
    found["remains"] = summaries["remains"][rows] & (
        hits["t"] + hits["stay"] > summaries["duration"][rows] - 0.01
    )
    return found


def _rank(batch: Batch, hits: Array, at: Array, order: Order | Likeness) -> Array:
    """Lowest first."""
    rows = hits["row"]
    if isinstance(order, tuple):
        return np.asarray(np.linalg.norm(_features(batch, rows.copy()) - order, axis=1))
    if order in ("newest", "oldest"):
        # Footage with no known start sorts as if it were older than any that has one.
        times = np.where(np.isnan(at), batch.summaries["id"][rows] - 1e12, at)
        return times if order == "oldest" else -times
    column = {"unusual": "unusual", "fastest": "speed", "largest": "size"}.get(order)
    return np.asarray(np.nan_to_num(-(batch.summaries[column][rows] if column else hits["stay"]), nan=np.inf))


def _features(batch: Batch, rows: Array) -> Array:
    points = np.empty((len(rows), LIKENESS_POINTS, 2))
    geometry.resample(batch.corners, batch.ends, rows, points)
    measures = [
        np.log2(batch.summaries[name][rows] + floor)
        for name, floor in (("speed", simplified.STILL), ("size", 1e-4))
    ]
    along = points.reshape(len(rows), 2 * LIKENESS_POINTS) / np.sqrt(LIKENESS_POINTS)
    return np.column_stack([along, *(DOUBLING * measure for measure in measures)])


def _top(found: Array, most: int) -> Array:
    if len(found) > most:
        found = found.compress(found["rank"] <= np.partition(found["rank"], most)[most])
    return found.take(np.lexsort((found["t"], found["id"], found["rank"]))[:most])
