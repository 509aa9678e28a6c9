"""Finding the columns of a CSV or JSON table as trackers write it, and reading them in chunks."""

import csv
import gzip
import io
import json
import re
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import TextIO

import pandas as pd

from analytics.core.errors import InputError
from analytics.learning.cells import fault

MAX_BYTES = 4 * 1024**3  # unpacked
MAX_JSON_BYTES = 100 * 1024**2
MAX_LINES = 50_000_000
MAX_LINE_LENGTH = 20_000
MAX_TITLE_LINES = 50
CHUNK_ROWS, MAX_CHUNK_BYTES = 20_000, 32 * 1024**2

# Each column's names, the best first, without case, spaces, punctuation or a unit.
NAMES = {
    "track_id": "trackid trackerid track objectid trajectoryid particle personid pedestrianid vehicleid id",
    "t": "t time timestamp datetime seconds positiont frame frameid frameindex frameidx framenumber frameno",
    "x": "x cx centrex centerx xcentre xcenter centroidx positionx posx xc",
    "y": "y cy centrey centery ycentre ycenter centroidy positiony posy yc",
    "w": "w width bbwidth bboxwidth bboxw",
    "h": "h height bbheight bboxheight bboxh",
    "left": "left bbleft bboxleft xmin x1 xtl bboxx",
    "top": "top bbtop bboxtop ymin y1 ytl bboxy",
    "right": "right bboxright xmax x2 xbr",
    "bottom": "bottom bboxbottom ymax y2 ybr",
    "video": "video videoid videoname file filename clip sequence source camera",
    "label": "classname label class name",
}
_TEXTS = {"track_id", "video", "label"}
_AS_WRITTEN = {"header": None, "skip_blank_lines": False, "na_filter": False, "skipinitialspace": True}
_MOT_COLUMNS = ["frame", "id", "left", "top", "width", "height"]
_MOT_ROW = re.compile(r"(-?\d[-+.,\de]*\0){2}([^\0]*\0){3}[^\0]*(\0[-+.,\de]+){1,4}", re.IGNORECASE)
_NOT_NAME = re.compile(r"[(\[][^()\[\]]*[)\]]|[_ ](px|m|s|ms|sec)$|[^a-z0-9\0]")

Layouts = list[set[str]]  # the sets of columns that will do, the best first


def read(path: Path, layouts: Layouts) -> Iterator[pd.DataFrame]:
    """The columns of one layout, with video and label if they are there, indexed by line number."""
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        _check_limits(path.stat().st_size, 0)
        # Only ids and numbers are read, so a title or a note in another encoding does no harm.
        with opener(path, "rt", encoding="utf-8-sig", errors="backslashreplace") as file:
            is_json = path.name.lower().removesuffix(".gz").endswith(".json")
            yield from (_read_json if is_json else _read_csv)(file, layouts)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"Cannot read {path.name}: {getattr(error, 'strerror', None) or error}.") from None


def _check_limits(size: int, lines: int) -> None:
    if size > MAX_BYTES or lines > MAX_LINES:
        limits = f"{MAX_BYTES // 1024**3} GB or {MAX_LINES:,} lines"
        raise InputError(f"The file is over the limit of {limits}; learn from a shorter period.")


def _read_json(file: TextIO, layouts: Layouts) -> Iterator[pd.DataFrame]:
    """OpenDataCam's tracker data."""
    if len(text := file.read(MAX_JSON_BYTES + 1)) > MAX_JSON_BYTES:
        raise InputError(f"The file is over the limit of {MAX_JSON_BYTES // 1024**2} MB for JSON; use CSV.")
    try:
        rows = [{**frame, **each, "objects": ""} for frame in json.loads(text) for each in frame["objects"]]
    except (ValueError, KeyError, TypeError, RecursionError):
        raise InputError("The JSON is not a list of frames that each have a list of objects.") from None
    yield from _read_csv(io.StringIO(pd.DataFrame(rows).to_csv(index=False)), layouts)


def _read_csv(file: TextIO, layouts: Layouts) -> Iterator[pd.DataFrame]:
    line, delimiter, width, places = _find_header(file, layouts)
    # Between semicolons 1.020 may be a thousand and twenty, so numbers are read from their text.
    text = dict.fromkeys(places if delimiter == ";" else [], "str")
    text |= {place: "object" for place, name in places.items() if name in _TEXTS} | {width: "category"}
    options = {"sep": delimiter, "dtype": text, "chunksize": CHUNK_ROWS, "low_memory": False}
    source, too_wide = _Metered(file, width, delimiter), f"the row has more cells than the header's {width}"
    try:
        for chunk in pd.read_csv(source, **options, **_AS_WRITTEN):
            chunk.index, source.since_chunk = chunk.index + line, 0
            _check_limits(source.total, chunk.index[-1])
            if (extra := chunk[width] != "").any():
                raise fault(extra.idxmax(), too_wide)
            chunk.attrs["thousands"] = ",." if delimiter == ";" else ","
            yield chunk[list(places)].rename(columns=places).drop(index=line, errors="ignore")
    except pd.errors.ParserError as error:
        if found := re.search(r"in line (\d+)", str(error)):
            raise fault(line + int(found[1]) - 1, too_wide) from None
        raise InputError("A quotation mark is never closed.") from None


class _Metered(io.TextIOBase):
    """Stops an endless row, which pandas would hold in memory whole."""

    def __init__(self, file: TextIO, width: int, delimiter: str) -> None:
        self.file, self.total, self.since_chunk = file, 0, 0
        # A first row fixes the number of columns: the header's, and one to catch extra cells.
        self.first = f"0{delimiter}" * width + '""\n'

    def read(self, size: int | None = -1) -> str:
        text, self.first = self.first + self.file.read(size or -1), ""
        self.total, self.since_chunk = self.total + len(text), self.since_chunk + len(text)
        if self.since_chunk > MAX_CHUNK_BYTES:
            limit = f"{MAX_CHUNK_BYTES // 1024**2} MB for {CHUNK_ROWS:,} rows"
            raise InputError(f"The rows are over the limit of {limit}; a quotation mark may never be closed.")
        return text


def _find_header(file: TextIO, layouts: Layouts) -> tuple[int, str, int, dict[int, str]]:
    """Its line, its delimiter, its number of cells, and the name of each column to read."""
    closest: tuple[set[str], int] = set(), 0
    for number in range(1, MAX_TITLE_LINES + 1):
        start, line = file.tell(), file.readline(MAX_LINE_LENGTH).strip("\n")
        for delimiter in ",;\t| ":
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
            if not closest[0] and _MOT_ROW.fullmatch("\0".join(map(str.strip, cells)).rstrip("\0")):
                file.seek(start)
                return number - 1, delimiter, len(cells), _columns(_MOT_COLUMNS, layouts, number)[0]
            places, found = _columns(cells, layouts, number)
            if places:
                return number, delimiter, len(cells), places
            closest = max(closest, (found, number), key=lambda each: len(each[0]) * (len(each[0]) > 1))
    found, number = closest
    if not found:
        raise InputError("No header row names the columns track_id, t, x and y; save it as CSV in UTF-8.")
    missing = min((layout - found for layout in reversed(layouts)), key=len)
    raise fault(number, f"the header has no column {' or '.join(name for name in NAMES if name in missing)}")


def _columns(cells: list[str], layouts: Layouts, line: int) -> tuple[dict[int, str], set[str]]:
    """The places of the columns to read, if a layout is complete, and the names of all that were found."""
    keys = [_NOT_NAME.sub("", cell.strip().lower()) for cell in cells]
    found = {name: key for name, names in NAMES.items() for key in reversed(names.split()) if key in keys}
    layout = next((layout | {"video", "label"} for layout in layouts if layout <= found.keys()), set())
    for name in layout & found.keys() - {"video", "label"}:
        if keys.count(found[name]) > 1:
            raise fault(line, f"the header has two columns for {name}")
    return {keys.index(key): name for name, key in found.items() if name in layout}, set(found)
