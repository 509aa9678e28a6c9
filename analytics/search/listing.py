"""What a query finds, as CSV. The cells are those of `downloads.table`, but made a column at a time."""

from collections.abc import Callable, Iterator
from datetime import UTC, datetime, tzinfo
from functools import cache, lru_cache
from itertools import chain
from typing import Any

import numpy as np
from django.utils import timezone

from analytics.core import decimals
from analytics.core.arrays import Array
from analytics.media.downloads import Download, csv_chunks
from analytics.models.tracks import Track
from analytics.search import groups, matches
from analytics.search.query import Query
from analytics.tracks.batches import LABELS, MAX_COLOURS, colour_names
from analytics.tracks.periods import QUARTER
from analytics.vision.zones import DIRECTIONS

COLUMNS = (
    "track_id", "arrival", "departure", "stay_s", "direction", "activity", "shape",
    "speed_percent", "size_percent", "unusual", "footage_id", "undated_arrival_s", "label", "colours",
    "speed_kmh",
)  # fmt: skip
MAX_ORDINARY = 1e12


def download(name: str, query: Query, visits: bool) -> Download:
    zone = timezone.get_current_timezone()
    chunks = chain(["\ufeff"], csv_chunks([COLUMNS], zone), _lines(query, visits, zone))
    return Download(chunks, "text/csv; charset=utf-8", name, "csv")


def _lines(query: Query, visits: bool, zone: tzinfo) -> Iterator[str]:
    names = {code: group.name for code, group in groups.of(query.cameras, "activity").items() if code}
    for hits, summaries, speeds in matches.every_with_speed(query, visits):
        colours = np.ravel_multi_index(summaries["colours"].T, (256,) * MAX_COLOURS)
        columns = (
            hits["id"].astype(str),
            moments(hits["at"], zone),
            moments(np.where(hits["remains"], np.nan, hits["at"] + hits["stay"]), zone),
            numbers(hits["stay"]),
            _looked_up(hits["way"], DIRECTIONS.__getitem__),
            *(_looked_up(summaries[kind], names.get) for kind in ("activity", "shape")),
            *(numbers(100 * summaries[name].astype(float)) for name in ("speed", "size")),
            numbers(summaries["unusual"]),
            _looked_up(summaries["footage"], lambda footage: footage or None),
            numbers(_seconds_in_undated_files(hits)),
            _looked_up(summaries["label"], LABELS.__getitem__),
            _looked_up(colours, lambda code: colour_names(code.to_bytes(MAX_COLOURS))),
            numbers(speeds),
        )
        yield "\r\n".join([*map(",".join, zip(*(it.tolist() for it in columns), strict=True)), ""])


def _seconds_in_undated_files(hits: Array) -> Array:
    undated, seconds = np.isnan(hits["at"]), np.full(len(hits), np.nan)
    ids = hits["id"][undated].tolist()
    starts = dict(Track.objects.filter(id__in=ids).values_list("id", "start_s"))
    seconds[undated] = [starts.get(track_id, np.nan) for track_id in ids]
    return np.asarray(seconds + hits["t"])


def numbers(values: Array) -> Array:
    """To three decimals at most."""
    values, cells = values.astype(float), np.full(len(values), "", object)
    ordinary = (np.abs(values) < MAX_ORDINARY) & (values != np.round(values))
    text = decimals.lines(values[ordinary, None], [3])
    cells[ordinary] = text.replace("0\n", "\n").replace("0\n", "\n").split()
    others = ~ordinary & ~np.isnan(values)
    cells[others] = _looked_up(values[others], float)
    return cells


def moments(times: Array, zone: tzinfo) -> Array:
    """From Unix times. A zone changes its offset only on the quarter hour."""
    known, cells = ~np.isnan(times), np.full(len(times), "", object)
    quarters, seconds = np.divmod(np.floor(times[known] + 0.5e-6).astype(np.int64), QUARTER)
    distinct, which = np.unique(quarters, return_inverse=True)
    starts = [datetime.fromtimestamp(QUARTER * quarter, zone).isoformat(" ") for quarter in distinct.tolist()]
    parts = [(start[:14], 60 * int(start[14:16]), start[19:]) for start in starts]
    hours, into_hour, offsets = np.array(parts, object).reshape(-1, 3)[which].T
    cells[known] = hours + _minutes_and_seconds()[into_hour.astype(int) + seconds] + offsets
    return cells


@cache
def _minutes_and_seconds() -> Array:
    return np.array([f"{minute:02}:{second:02}" for minute in range(60) for second in range(60)], object)


def _looked_up(codes: Array, value_of: Callable[[Any], object]) -> Array:
    """Each distinct value is written once, with the quotes that it needs."""
    distinct, which = np.unique(codes, return_inverse=True)
    return np.array([_cell(value_of(code)) for code in distinct.tolist()], object).take(which)


@lru_cache(maxsize=4096)
def _cell(value: object) -> str:
    return "".join(csv_chunks([(value, None)], UTC)).removesuffix(",\r\n")
