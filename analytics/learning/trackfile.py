"""Any tracker's tracks, from a CSV file."""

import csv
import gzip
import re
import zlib
from array import array
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import count, islice
from pathlib import Path
from typing import TextIO

import numpy as np

from analytics.core.arrays import Array
from analytics.core.errors import InputError
from analytics.learning.cells import Column, Times, fault, shown
from analytics.learning.paths import Paths, Runs

MAX_BYTES = 4 * 1024**3  # unpacked
MAX_LINES = 50_000_000
MAX_TRACKS = 5_000_000
LONGEST_LINE = 20_000
TITLE_LINES = 50

# Each column's names, the most telling first, without case, spaces, punctuation or a unit in brackets.
NAMES = {
    "track_id": ["trackid", "trackerid", "track", "objectid", "id"],
    "t": ["t", "time", "timestamp", "datetime", "seconds", "frame", "frameid"],
    "x": ["x", "cx", "centrex", "centerx", "xcentre", "xcenter"],
    "y": ["y", "cy", "centrey", "centery", "ycentre", "ycenter"],
    "w": ["w", "width"],
    "h": ["h", "height"],
}
NEEDED = ["track_id", "t", "x", "y"]


@dataclass(frozen=True)
class TrackFile:
    ids: list[str]
    paths: Paths
    clock: Array | None  # each track's start in seconds of the file's own clock, if it has date-times


@dataclass(frozen=True)
class _Header:
    line: int
    delimiter: str
    cells: list[str]
    places: dict[str, int]


def read_tracks(path: Path) -> TrackFile:
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        _check_limits(path.stat().st_size, 0, 0)
        # Only ids and numbers are read, so a title or a note in another encoding does no harm.
        with opener(path, "rt", encoding="utf-8-sig", errors="backslashreplace", newline="") as file:
            return _read(file)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"Cannot read {path.name}: {getattr(error, 'strerror', None) or error}.") from None


def _read(file: TextIO) -> TrackFile:
    lines = iter(partial(file.readline, LONGEST_LINE), "")
    table = _Table(_find_header(lines))
    for rows, numbers in _chunks(lines, table.header):
        table.add(rows, numbers)
        _check_limits(file.buffer.tell(), numbers[-1], len(table.ids))
    return table.finish()


def _check_limits(size: int, lines: int, tracks: int) -> None:
    if size > MAX_BYTES or lines > MAX_LINES or tracks > MAX_TRACKS:
        limits = f"{MAX_BYTES // 1024**3} GB, {MAX_LINES:,} lines or {MAX_TRACKS:,} tracks"
        raise InputError(f"The file is over the limit of {limits}; learn from a shorter period.")


def _find_header(lines: Iterator[str]) -> _Header:
    best = _Header(0, ",", [], {})
    for number, line in enumerate(islice(lines, TITLE_LINES), 1):
        for delimiter in ",;\t| ":
            cells = next(csv.reader([line.rstrip("\r\n")], delimiter=delimiter, skipinitialspace=True))
            header = _Header(number, delimiter, cells, _places(cells, number))
            if all(name in header.places for name in NEEDED):
                return header
            best = max(best, header, key=lambda each: len(each.places))
    if len(best.places) < 2:
        raise InputError(
            "No header row names the columns track_id, t, x and y; save the tracks as CSV in UTF-8."
        )
    raise fault(
        best.line, f"the header has no column {' or '.join(n for n in NEEDED if n not in best.places)}"
    )


def _places(cells: list[str], line: int) -> dict[str, int]:
    keys = [re.sub(r"[(\[][^()\[\]]*[)\]]|[^a-z0-9\0]", "", cell.lower()) for cell in cells]
    found = {name: next((key for key in names if key in keys), None) for name, names in NAMES.items()}
    if all(found[name] for name in NEEDED):
        for name, key in found.items():
            if key and keys.count(key) > 1:
                raise fault(line, f"the header has two columns for {name}")
    return {name: keys.index(key) for name, key in found.items() if key}


def _chunks(lines: Iterator[str], header: _Header) -> Iterator[tuple[list[list[str]], list[int]]]:
    reader = csv.reader(lines, delimiter=header.delimiter, skipinitialspace=True)
    try:
        while True:
            rows, numbers = [], []
            for row in islice(reader, 2000):
                rows.append(row)
                numbers.append(header.line + reader.line_num)
            if not rows:
                return
            yield rows, numbers
    except csv.Error:
        raise fault(header.line + reader.line_num, "a quotation mark before here is never closed") from None


class _Table:
    """The columns, kept as compact arrays while they grow."""

    def __init__(self, header: _Header) -> None:
        grouping = ",." if header.delimiter == ";" else ","
        self.header, self.times = header, Times(grouping)
        self.ids: dict[str, int] = defaultdict(count().__next__)
        sides = [Column(name, grouping, optional=True) for name in "wh" if name in header.places]
        self.columns = [self.times, Column("x", grouping), Column("y", grouping), *sides]
        self.kept = {
            name: array(kind) for name, kind in zip(["id", "line", *"txy", "size"], "iidddf", strict=True)
        }

    def add(self, rows: list[list[str]], lines: list[int]) -> None:
        if not self._is_tidy(rows):
            tidy = [
                (self._fitted(row, n), n) for row, n in zip(rows, lines, strict=True) if self._is_data(row)
            ]
            rows, lines = [row for row, _ in tidy], [line for _, line in tidy]
        if rows:
            self._keep(list(zip(*rows, strict=True)), lines)

    def _is_tidy(self, rows: list[list[str]]) -> bool:
        place = self.header.places["track_id"]
        if set(map(len, rows)) != {len(self.header.cells)} or not self.header.cells[-1]:
            return False
        one_each = {row[place]: row for row in rows}
        return all(each.strip() and self._is_data(row) for each, row in one_each.items())

    def _is_data(self, row: list[str]) -> bool:
        if not any(cell.strip() for cell in row) or row == self.header.cells:
            return False
        return row[0].strip().lower() != "total" and not (row[0].startswith("#") and not any(row[1:]))

    def _fitted(self, row: list[str], line: int) -> list[str]:
        width = len(self.header.cells)
        if any(cell.strip() for cell in row[width:]):
            raise fault(line, f"the row has {len(row)} cells, but the header has {width}")
        row = (row + [""] * width)[:width]
        if not row[self.header.places["track_id"]].strip():
            raise fault(line, "track_id is empty")
        return row

    def _keep(self, cells: list[tuple[str, ...]], lines: list[int]) -> None:
        places = self.header.places
        t, x, y, *sides = (column.read(cells[places[column.name]], lines) for column in self.columns)
        written = cells[places["track_id"]]
        numbers = {each: self.ids[re.sub(r"^(\d+)[.,]0$", r"\1", each.strip())] for each in set(written)}
        self.kept["id"].extend(map(numbers.__getitem__, written))
        self.kept["line"].extend(lines)
        # Trackers write 0 or -1 for a size that they do not know.
        size = np.sqrt(np.maximum(sides[0], 0) * np.maximum(sides[-1], 0)) if sides else np.zeros(len(t))
        for name, values in {"t": t, "x": x, "y": y, "size": size.astype(np.float32)}.items():
            self.kept[name].frombytes(values.tobytes())

    def finish(self) -> TrackFile:
        if not self.ids:
            raise InputError("The file has a header but no tracks.")
        for column in self.columns:
            column.finish()
        ids = sorted(self.ids, key=lambda each: (len(each), each))  # which puts whole numbers in their order
        columns = {name: np.frombuffer(self.kept.pop(name), kind) for name, kind in self._kinds()}
        columns["id"] = np.argsort([self.ids[each] for each in ids]).astype(np.int32)[columns["id"]]
        _select(columns, np.lexsort((columns["t"], columns["id"])))
        _select(columns, _unrepeated(columns, ids))
        runs = Runs(np.searchsorted(columns["id"], np.arange(len(ids) + 1, dtype=np.int32)))
        paths = Paths(runs, columns["t"], columns["x"], columns["y"], columns["size"])
        return TrackFile(ids, paths, paths.t[runs.first] + self.times.offset if self.times.dated else None)

    def _kinds(self) -> list[tuple[str, str]]:
        return [(name, values.typecode) for name, values in self.kept.items()]


def _select(columns: dict[str, Array], rows: Array) -> None:
    """A column at a time, so that the table is never held twice."""
    for name in columns:
        columns[name] = columns[name][rows]


def _unrepeated(columns: dict[str, Array], ids: list[str]) -> Array:
    same = {name: values[1:] == values[:-1] for name, values in columns.items()}
    repeats = same["id"] & same["t"]
    if (clashes := np.flatnonzero(repeats & ~(same["x"] & same["y"]))).size:
        first, second = columns["line"][clashes[0] : clashes[0] + 2]
        track = shown(ids[columns["id"][clashes[0]]])
        raise fault(second, f"track {track} is in another place at the same time on line {first}")
    return np.concatenate([[True], ~repeats])
