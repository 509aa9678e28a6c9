"""Results as rows with named columns: what the API gives as JSON and as CSV, and what pages show."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

import numpy as np

from analytics.core.arrays import Array
from analytics.models.tracks import Track
from analytics.search import groups, matches
from analytics.search.counts import Tally, Timeline
from analytics.search.query import Query
from analytics.search.trips import Survey, Trips
from analytics.tracks import periods
from analytics.tracks.batches import LABELS, colour_names
from analytics.vision.zones import DIRECTIONS, WAYS

Row = dict[str, Any]

FOUND_COLUMNS = (
    "track_id", "arrival", "departure", "stay_s", "direction", "activity", "shape",
    "speed_percent", "size_percent", "unusual", "footage_id", "undated_arrival_s", "label", "colours",
    "speed_kmh",
)  # fmt: skip
_SUMMARY_COLUMNS = ["activity", "shape", "speed", "size", "unusual", "footage", "label", "colours"]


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


def found(query: Query, visits: bool) -> Iterator[tuple[object, ...]]:
    """Rows of FOUND_COLUMNS."""
    names = {code: group.name for code, group in groups.of(query.cameras, "activity").items() if code}
    for hits, summaries, speeds in matches.every_with_speed(query, visits):
        undated = Track.objects.filter(id__in=hits["id"][np.isnan(hits["at"])].tolist())
        starts = dict(undated.values_list("id", "start_s"))
        for hit, about, kmh in zip(
            hits.tolist(), summaries[_SUMMARY_COLUMNS].tolist(), speeds.tolist(), strict=True
        ):
            track_id, _, at, t, stay, way, remains = hit
            activity, shape, speed, size, unusual, footage, label, colours = about
            arrival = None if np.isnan(at) else periods.utc(at)
            departure = periods.utc(at + stay) if arrival and not remains else None
            yield (
                *(track_id, arrival, departure, stay, DIRECTIONS[way], names.get(activity), names.get(shape)),
                *(100 * speed, 100 * size, unusual, footage or None),
                starts[track_id] + t if track_id in starts else None,
                *(LABELS[label], colour_names(colours), kmh),
            )


def _ways(tally: Tally) -> dict[str, int | None]:
    return {"total": None, **WAYS} if tally.query.is_line else {"total": None}
