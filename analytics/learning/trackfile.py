"""Any tracker's tracks, from a table."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals

from analytics.core.arrays import Array
from analytics.core.errors import InputError
from analytics.learning import cells, tables
from analytics.learning.paths import UPRIGHT, Paths, Runs, label_codes

MAX_TRACKS = 5_000_000
DAY = 86400
# Boxes come first: where MOTChallenge rows have one, their x and y are a place on the ground, or -1.
_SHAPES = ["left top right bottom", "left top w h", "x y w h", "x y w", "x y h", "x y"]
_NO_ID = ["", "-1", "nan", "none", "null", "total"]

Rows = dict[str, Any]  # columns: categoricals of text, and arrays of numbers


@dataclass(frozen=True)
class TrackFile:
    ids: list[str]
    paths: Paths
    clock: Array | None  # each track's start in seconds of the file's own clock, if it has date-times


def read_tracks(path: Path) -> TrackFile:
    chunks = tables.read(path, [{"track_id", "t", *shape.split()} for shape in _SHAPES])
    if not (rows := _join(map(_parse, chunks))):
        raise InputError("The file has no tracks. Detections with no id must be joined by a tracker first.")
    ids, offsets = _number_tracks(rows), _add_dates(rows)
    if not _in_order(rows["id"], rows["t"]):
        _select(rows, np.lexsort((rows["t"], rows["id"])))
    _select(rows, _unrepeated(rows, ids))
    runs = Runs(np.searchsorted(rows["id"], np.arange(len(ids) + 1, dtype=np.int32)))
    if runs.lengths.max() == 1:
        raise InputError("Every track has one point, so the ids seem to number the rows and not the tracks.")
    if not (np.ptp(rows["x"]) or np.ptp(rows["y"])):
        raise InputError(f"Nothing moves: x is {rows['x'][0]:g} and y is {rows['y'][0]:g} in every row.")
    labels = label_codes(rows["label"][(runs.first + runs.last) // 2])
    upright = runs.share(rows["upright"])
    paths = Paths(
        runs, rows["t"], rows["x"], rows["y"], rows["size"], labels, upright=upright
    ).with_contacts()
    clock = None if offsets is None else paths.t[runs.first] + offsets[rows["origin"][runs.first].codes]
    return TrackFile(ids, paths, clock)


def read_labels(path: Path, ids: list[str]) -> Array:
    """From the objects.csv of `surveil analyze`."""
    rows = pd.concat(tables.read(path, [{"track_id", "label"}]))
    labels = dict(zip(cells.texts(rows.track_id), rows.label, strict=True))
    if missing := next((each for each in ids if each not in labels), None):
        raise InputError(f"It has no row for track {missing[:40]!r}.")
    return label_codes(labels[each] for each in ids)


def _parse(rows: pd.DataFrame) -> Rows:
    ids = cells.texts(rows.track_id)
    wanted = ~ids.categories.str.lower().isin(_NO_ID)[ids.codes]
    numeric = rows.drop(columns=["track_id", "video", "label"], errors="ignore")
    if numeric.select_dtypes("number").empty:
        # Comments, units and repeated headers have no number in these columns.
        wanted &= numeric.astype(str).apply(lambda column: column.str.match(r"\s*[-+−]?[.,]?\d")).any(axis=1)
    if not wanted.any():
        return {}
    if not wanted.all():
        rows, ids = rows[wanted], cells.texts(rows.track_id[wanted])
    t, origin = cells.times(rows.t)
    blank = cells.constant("", len(rows))
    texts = {name: cells.texts(rows[name]) if name in rows else blank for name in ("video", "label")}
    return {
        **texts,
        "id": ids,
        "origin": origin,
        "line": rows.index.to_numpy(np.int32),
        "t": t,
        **_centres(rows),
    }


def _centres(rows: pd.DataFrame) -> Rows:
    if "x" in rows:
        x, y = cells.numbers(rows.x), cells.numbers(rows.y)
        sides = [cells.numbers(rows[name].replace("", "0")) for name in "wh" if name in rows] or [0 * x]
    else:
        names = ["left", "top", *(["w", "h"] if "w" in rows else ["right", "bottom"])]
        left, top, *rest = (cells.numbers(rows[name]) for name in names)
        sides = rest if "w" in rows else [rest[0] - left, rest[1] - top]
        x, y = left + sides[0] / 2, top + sides[1] / 2
    # Trackers write 0 or -1 for a size that they do not know.
    width, height = sides[0].clip(0), sides[-1].clip(0)
    size, upright = np.sqrt(width * height).astype(np.float32), height > UPRIGHT * width
    return {"x": x, "y": y, "size": size, "upright": upright}


def _join(parts: Iterable[Rows]) -> Rows:
    """Numbers grow in one buffer a column: the memory of many small arrays would never be given back."""
    texts, numbers = defaultdict(list), defaultdict[tuple[str, str], bytearray](bytearray)
    for part in parts:
        for name, column in part.items():
            if isinstance(column, pd.Categorical):
                texts[name].append(column)
            else:
                numbers[name, column.dtype.str] += np.asarray(column).tobytes()
    rows = {name: union_categoricals(texts.pop(name)) for name in list(texts)}
    return rows | {name: np.frombuffer(data, kind) for (name, kind), data in numbers.items()}


def _number_tracks(rows: Rows) -> list[str]:
    """Replaces the ids by numbers in their order. Ids that restart in each video get its name."""
    ids, codes, videos = rows["id"].categories.tolist(), rows["id"].codes, rows.pop("video")
    if len(names := videos.categories.tolist()) > 1:
        pair_codes, pairs = pd.factorize(videos.codes.astype(np.int64) * len(ids) + codes)
        if len(pairs) > len(ids):
            codes, ids = pair_codes, [f"{names[pair // len(ids)]}:{ids[pair % len(ids)]}" for pair in pairs]
    if len(ids) > MAX_TRACKS:
        raise InputError(f"The file is over the limit of {MAX_TRACKS:,} tracks; learn from a shorter period.")
    order = sorted(range(len(ids)), key=lambda each: (len(ids[each]), ids[each]))  # whole numbers by value
    rows["id"] = np.argsort(order).astype(np.int32)[codes]
    return [ids[each] for each in order]


def _add_dates(rows: Rows) -> Array | None:
    """Gives each date's offset from UTC, if there are dates."""
    origins, codes = rows["origin"].categories.tolist(), rows["origin"].codes
    if origins == ["clock"] and rows["t"].max() < DAY:
        # A track's times lie within half a day of one another, so one that crosses midnight goes on.
        start = rows["t"][np.unique(rows["id"], return_index=True)[1]][rows["id"]]
        rows["t"] -= DAY * np.round((rows["t"] - start) / DAY)
    if origins in (["number"], ["clock"]):
        return None
    midnights, offsets = cells.midnights(origins, rows["line"][np.unique(codes, return_index=True)[1]])
    rows["t"] += midnights[codes]
    return offsets


def _in_order(ids: Array, t: Array) -> bool:
    return bool(((ids[1:] > ids[:-1]) | ((ids[1:] == ids[:-1]) & (t[1:] >= t[:-1]))).all())


def _select(rows: Rows, chosen: Array) -> None:
    """A column at a time, so that the table is never held twice."""
    for name in rows:
        rows[name] = rows[name][chosen]


def _unrepeated(rows: Rows, ids: list[str]) -> Array:
    same = {name: rows[name][1:] == rows[name][:-1] for name in ("id", "t", "x", "y")}
    repeats = same["id"] & same["t"]
    if (clashes := np.flatnonzero(repeats & ~(same["x"] & same["y"]))).size:
        first, second = rows["line"][clashes[0] : clashes[0] + 2]
        cause = f"track {ids[rows['id'][clashes[0]]][:40]!r} is in another place at the same time on line"
        raise cells.fault(second, f"{cause} {first}; give finer times, or a column video if the ids restart")
    return np.concatenate([[True], ~repeats])
