"""The tracks or visits that answer a query, best first."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import cached_property
from typing import Literal

import cv2
import numpy as np

from analytics.core.arrays import Array
from analytics.models.tracks import Track
from analytics.search import appearance, scan
from analytics.search.appearance import Example
from analytics.search.query import Query, firsts, hits
from analytics.search.scan import Partial
from analytics.tracks import geometry, index, measures, simplified
from analytics.tracks.batches import LABELS, Batch
from analytics.vision.records import Label

Order = Literal["newest", "oldest", "unusual", "longest", "fastest", "largest"]
ORDERS: dict[Order, str] = {
    "newest": "Newest first",
    "oldest": "Oldest first",
    "unusual": "Most unusual first",
    "longest": "Longest stay first",
    "fastest": "Fastest first",
    "largest": "Largest first",
}

PATH_POINTS = 8
# Twice the speed or size counts as much as a path that is this far off, as a share of the picture.
DOUBLING = 0.08
PathFeatures = tuple[float, ...]
Ranking = Order | PathFeatures | Example  # the last two put the most similar first

# `at` is Unix time, or NaN. A hit that `remains` lasted to the end of a track that ended in a stop.
FOUND = np.dtype(
    [("id", "i8"), ("rank", "f8"), ("at", "f8"), ("t", "f4"), ("stay", "f4"), ("way", "i1"), ("remains", "?")]
)
_FIELDS = (
    *("run", "started_at", "start_s", "duration", "unusual", "reason", "simplified_path", "label", "colours"),
    *("thumbnail", "descriptor", "camera__name", "footage__name", "activity__name", "shape__name"),
    "camera__calibration",
)


@dataclass(frozen=True)
class Match:
    track: Track
    t: float  # from the track's start
    stay: float
    way: int
    remains: bool
    path: Array  # rows of t, x and y
    similarity: float | None = None  # from 0 to 1, in a ranking by appearance
    matched_on: Sequence[str] = ()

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
        shares = simplified.read(self.track.simplified_path)[0]
        return {name: round(100 * float(shares[name]), 2) for name in ("speed", "size")}

    @property
    def speed_kmh(self) -> float | None:
        return measures.speed_kmh(self.track)

    @property
    def aspect(self) -> float:
        """Of its thumbnail, so that a grid has its layout before the pictures come."""
        data = np.frombuffer(self.track.thumbnail, np.uint8)
        picture = cv2.imdecode(data, cv2.IMREAD_REDUCED_GRAYSCALE_4) if len(data) else None
        return 1.0 if picture is None else round(picture.shape[1] / picture.shape[0], 2)


@dataclass(frozen=True)
class Results:
    matches: list[Match]
    labels: dict[Label, int]  # how many of all that were found have each

    @property
    def count(self) -> int:
        return sum(self.labels.values())


def find(
    query: Query, order: Ranking = "newest", offset: int = 0, limit: int = 48, visits: bool = False
) -> Results:
    """A track that meets the place again is listed again only among `visits`."""
    wanted, totals, best = offset + limit, np.zeros(len(LABELS), int), [np.zeros(0, FOUND)]
    # Rounded up, so that the next few pages of results come from the cache.
    kept = -(-wanted // 200) * 200
    by_path, by_appearance = isinstance(order, tuple), isinstance(order, Example)
    if order in ("fastest", "largest") and len(calibrated := measures.calibrated(query.cameras)) == len(
        query.cameras
    ):
        query = replace(query, calibrated=calibrated)
    for counts, found in scan.partials(
        query, _best, order, kept, visits, archived=False, corners=by_path, descriptors=by_appearance
    ):
        totals += counts
        best.append(found)
        if len(best) > 64:
            best = [_top(np.concatenate(best, dtype=FOUND), wanted)]
    labels = {LABELS[code]: int(totals[code]) for code in np.argsort(-totals, kind="stable") if totals[code]}
    return Results(_matches(_top(np.concatenate(best, dtype=FOUND), wanted)[offset:], order), labels)


def every(query: Query, visits: bool = False) -> Iterator[tuple[Array, Array]]:
    """All that is found, in batches of `FOUND` with their summaries, in the order in which it was stored."""
    for batch in scan.batches(query):
        met = _hits(batch, query, visits)
        yield _found(batch, met), batch.summaries[met["row"]]


def every_with_speed(query: Query, visits: bool) -> Iterator[tuple[Array, Array, Array]]:
    """Also their tracks' speeds in km/h, or NaN."""
    query = replace(query, calibrated=measures.calibrated(query.cameras))
    for batch in scan.batches(query):
        met = _hits(batch, query, visits)
        speeds, _ = measures.on_ground(batch, query.calibrated)
        yield _found(batch, met), batch.summaries[met["row"]], speeds[met["row"]]


def path_features(track: Track) -> PathFeatures:
    return tuple(_features(Batch.of(track.simplified_path), np.arange(1))[0].tolist())


def whole(track: Track) -> Match:
    path = simplified.path(index.paths([track])[track.id])
    return Match(track, 0, float(path[-1, 0]), 0, False, path)


def _matches(found: Array, order: Ranking) -> list[Match]:
    rows = Track.objects.select_related("camera__calibration", "activity", "shape", "footage")
    tracks = rows.only(*_FIELDS).in_bulk(found["id"].tolist())
    paths, matches = index.paths(list(tracks.values())), []
    for track_id, _, _, t, stay, way, remains in found.tolist():
        if track := tracks.get(track_id):
            match = Match(track, t, stay, way, remains, simplified.path(paths[track_id]))
            if isinstance(order, Example):
                reasons = appearance.matched_on(order, track)
                match = replace(match, similarity=appearance.similarity(order, track), matched_on=reasons)
            matches.append(match)
    return matches


def _best(batch: Batch, query: Query, order: Ranking, most: int, visits: bool) -> Partial:
    met = _hits(batch, query, visits)
    found = _found(batch, met)
    found["rank"] = _rank(batch, query, met, found["at"], order)
    return np.bincount(batch.summaries["label"][met["row"]], minlength=len(LABELS)), _top(found, most)


def _hits(batch: Batch, query: Query, visits: bool) -> Array:
    return hits(batch, query) if visits else firsts(hits(batch, query))


def _found(batch: Batch, met: Array) -> Array:
    summaries, rows, found = batch.summaries, met["row"], np.zeros(len(met), FOUND)
    found["id"], found["at"] = summaries["id"][rows], summaries["start"][rows] + met["t"]
    found["t"], found["stay"], found["way"] = met["t"], met["stay"], met["way"]
    found["remains"] = summaries["remains"][rows] & (
        met["t"] + met["stay"] > summaries["duration"][rows] - 0.01
    )
    return found


def _rank(batch: Batch, query: Query, met: Array, at: Array, order: Ranking) -> Array:
    """Lowest first."""
    rows = met["row"]
    if isinstance(order, tuple):
        return np.asarray(np.linalg.norm(_features(batch, rows.copy()) - order, axis=1))
    if isinstance(order, Example):
        return -appearance.scores(order, batch, rows)
    if order in ("newest", "oldest"):
        # Footage with no known start sorts as if it were older than any that has one.
        times = np.where(np.isnan(at), batch.summaries["id"][rows] - 1e12, at)
        return times if order == "oldest" else -times
    if query.calibrated and order in ("fastest", "largest"):
        speeds, areas = measures.on_ground(batch, query.calibrated)
        return np.asarray(np.nan_to_num(-(speeds if order == "fastest" else areas)[rows], nan=np.inf))
    column = {"unusual": "unusual", "fastest": "speed", "largest": "size"}.get(order)
    return np.asarray(np.nan_to_num(-(batch.summaries[column][rows] if column else met["stay"]), nan=np.inf))


def _features(batch: Batch, rows: Array) -> Array:
    points = np.empty((len(rows), PATH_POINTS, 2))
    geometry.resample(batch.corners, batch.ends, rows, points)
    doublings = [
        np.log2(batch.summaries[name][rows] + floor)
        for name, floor in (("speed", simplified.STILL), ("size", 1e-4))
    ]
    along = points.reshape(len(rows), 2 * PATH_POINTS) / np.sqrt(PATH_POINTS)
    return np.column_stack([along, *(DOUBLING * doubling for doubling in doublings)])


def _top(found: Array, most: int) -> Array:
    if len(found) > most:
        found = found.compress(found["rank"] <= np.partition(found["rank"], most)[most])
    return found.take(np.lexsort((found["t"], found["id"], found["rank"]))[:most])
