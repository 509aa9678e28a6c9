"""Results as rows with named columns: what the API gives as JSON and as CSV, and what pages show."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

import numpy as np

from analytics.core.arrays import Array
from analytics.search.counts import Tally, Timeline
from analytics.search.trips import Survey, Trips
from analytics.tracks import periods
from analytics.vision.zones import WAYS

Row = dict[str, Any]


def summary(tally: Tally, code: int | None = None) -> Row:
    return {name: None if tally.is_gap else tally.total(way, code) for name, way in _ways(tally).items()}


def by_group(tally: Tally) -> list[Row]:
    return [asdict(group) | summary(tally, code) for code, group in tally.groups.items()]


def by_place(survey: Survey) -> list[Row]:
    rows = []
    for place, totals in zip(survey.places, survey.totals, strict=True):
        total, *ways = [None] * 3 if survey.is_gap else totals.tolist()
        forward, backward = ways if place.is_line else (None, None)
        rows.append(
            {"id": place.id, "name": place.name, "is_line": place.is_line}
            | {"total": total, "forward": forward, "backward": backward}
        )
    return rows


def by_trip(trips: Trips) -> list[Row]:
    return [
        {"origin": origin, "destination": destination, "total": total}
        for origin, totals in trips
        for (destination, _), total in zip(trips, totals, strict=True)
    ]


def by_interval(timeline: Timeline, chosen: slice = slice(None)) -> Iterator[Row]:
    """Under `classes`, each group's key has the same columns as the whole. A gap's counts are None."""
    tally, edges = timeline.tally, timeline.edges

    def columns(code: int | None) -> dict[str, Array]:
        return {name: timeline.counts(way, code) for name, way in _ways(tally).items()}

    def at(n: int, named: dict[str, Array]) -> Row:
        return {name: None if timeline.gaps[n] else int(values[n]) for name, values in named.items()}

    whole, occupancy = columns(None), timeline.occupancy()
    parts = {group.key: columns(code) for code, group in tally.groups.items()}
    for n in range(len(timeline.seen))[chosen]:
        yield {
            "start": periods.utc(edges[n]),
            "end": periods.utc(edges[n + 1]),
            "analysed_s": round(float(timeline.seen[n]), 1),
            **at(n, whole),
            "mean_present": None if tally.query.is_line or np.isnan(occupancy[n]) else round(occupancy[n], 3),
            "classes": {key: at(n, named) for key, named in parts.items()},
        }


def flattened(timeline: Timeline) -> tuple[list[str], Iterator[list[object]]]:
    """`by_interval` as a header and rows, with a column for each group and way."""
    tally = timeline.tally
    own = ["start", "end", "analysed_s", *_ways(tally), *([] if tally.query.is_line else ["mean_present"])]
    parts = [(group, way) for group in tally.groups.values() for way in _ways(tally)]
    rows = (
        [row[name] for name in own] + [row["classes"][group.key][way] for group, way in parts]
        for row in by_interval(timeline)
    )
    return own + [f"{group.name}: {way}" for group, way in parts], rows


def _ways(tally: Tally) -> dict[str, int | None]:
    return {"total": None, **WAYS} if tally.query.is_line else {"total": None}
