"""Answers as rows with named columns: what the API gives as JSON and as CSV, and what pages show."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from analytics.core.arrays import Array
from analytics.models.cameras import Camera
from analytics.models.tracks import Track
from analytics.models.trees import TrackClass
from analytics.search import matches
from analytics.search.counts import Tally, Timeline
from analytics.search.query import Question
from analytics.search.trips import Survey
from analytics.tracks import periods

Row = dict[str, Any]
Classes = dict[int, TrackClass]

FOUND_COLUMNS = (
    "track_id", "arrival", "departure", "stay_s", "direction", "activity", "shape",
    "speed_percent", "size_percent", "unusual", "footage_id", "undated_arrival_s",
)  # fmt: skip
_WAYS = {1: "forward", -1: "backward", 0: ""}


def classes(camera: Camera) -> Classes:
    """By id, and under 0 a stand-in for tracks that have no class yet."""
    rows = TrackClass.objects.filter(camera=camera).only("name", "color", "kind")
    return {0: TrackClass(id=0, name="Not classified", color="#6f8fd0"), **rows.in_bulk()}


def by_class(tally: Tally, known: Classes, line: bool) -> list[Row]:
    rows = []
    for class_id in tally.class_ids:
        row = {"class_id": class_id or None, "name": known[class_id].name, "color": known[class_id].color}
        rows.append(row | summary(tally, line, class_id))
    return rows


def by_place(survey: Survey) -> list[Row]:
    rows = []
    for place, totals in zip(survey.places, survey.totals, strict=True):
        total, *ways = totals.tolist()
        forward, backward = ways if len(place.points) == 2 else (None, None)
        rows.append(
            {"id": place.id, "name": place.name, "total": total, "forward": forward, "backward": backward}
        )
    return rows


def summary(tally: Tally, line: bool, class_id: int | None = None) -> Row:
    return {name: tally.total(way, class_id) for name, way in _ways(line).items()}


def by_interval(timeline: Timeline, line: bool, chosen: slice = slice(None)) -> Iterator[Row]:
    """Under `classes`, each class's id has the same columns as the whole. A gap's counts are None."""
    ways, edges = _ways(line), timeline.edges

    def columns(class_id: int | None) -> dict[str, Array]:
        return {name: timeline.counts(way, class_id) for name, way in ways.items()}

    def at(n: int, named: dict[str, Array]) -> Row:
        return {name: None if timeline.gaps[n] else int(values[n]) for name, values in named.items()}

    whole, occupancy = columns(None), timeline.occupancy()
    parts = {class_id: columns(class_id) for class_id in timeline.tally.class_ids}
    for n in range(len(timeline.seen))[chosen]:
        yield {
            "start": periods.utc(edges[n]),
            "end": periods.utc(edges[n + 1]),
            "analysed_s": round(float(timeline.seen[n]), 1),
            **at(n, whole),
            **(
                {}
                if line
                else {"mean_present": None if np.isnan(occupancy[n]) else round(float(occupancy[n]), 3)}
            ),
            "classes": {class_id: at(n, named) for class_id, named in parts.items()},
        }


def flattened(timeline: Timeline, line: bool, known: Classes) -> tuple[list[str], Iterator[list[object]]]:
    """`by_interval` as a header and rows, with a column for each class and way."""
    own = ["start", "end", "analysed_s", *_ways(line), *([] if line else ["mean_present"])]
    parts = [(class_id, way) for class_id in timeline.tally.class_ids for way in _ways(line)]
    header = own + [f"{known[class_id].name}: {way}" for class_id, way in parts]
    rows = (
        [row[name] for name in own] + [row["classes"][class_id][way] for class_id, way in parts]
        for row in by_interval(timeline, line)
    )
    return header, rows


def found(question: Question, known: Classes, visits: bool) -> Iterator[tuple[object, ...]]:
    """Rows of FOUND_COLUMNS."""
    names = {class_id: row.name for class_id, row in known.items() if class_id}
    for hits, summaries in matches.every(question, visits):
        undated = Track.objects.filter(id__in=hits["id"][np.isnan(hits["at"])].tolist())
        starts = dict(undated.values_list("id", "start_s"))
        measures = summaries[["activity", "shape", "speed", "size", "unusual", "footage"]].tolist()
        for hit, (activity, shape, speed, size, unusual, footage) in zip(
            hits.tolist(), measures, strict=True
        ):
            track_id, _, at, t, stay, way, remains = hit
            dated = not np.isnan(at)
            times = (
                periods.utc(at) if dated else None,
                periods.utc(at + stay) if dated and not remains else None,
            )
            kinds = names.get(activity), names.get(shape)
            yield (
                track_id,
                *times,
                stay,
                _WAYS[way],
                *kinds,
                100 * speed,
                100 * size,
                unusual,
                footage or None,
                starts[track_id] + t if track_id in starts else None,
            )


def by_trip(trips: list[tuple[str, list[int]]]) -> list[Row]:
    return [
        {"origin": origin, "destination": destination, "total": total}
        for origin, totals in trips
        for (destination, _), total in zip(trips, totals, strict=True)
    ]


def _ways(line: bool) -> dict[str, int | None]:
    return {"total": None, "forward": 1, "backward": -1} if line else {"total": None}
