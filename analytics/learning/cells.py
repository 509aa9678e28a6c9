"""Numbers and times as spreadsheets and trackers write them. What could mean two things is refused."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime

import numpy as np

from analytics.core.arrays import Array
from analytics.core.errors import InputError

LARGEST = 1e19  # above a time in nanoseconds
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_CLOCK = re.compile(r"(?:(\d{1,6}):)?(\d\d?):(\d\d(?:[.,]\d+)?)\s*([ap]m)?", re.IGNORECASE)
_DATE = re.compile(r"(\d{1,4})([./-])(\d\d?)\2(\d{1,4}),?[ T]+(.+)")
_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_NAMED_DATE = re.compile(r"(?:(\d\d?)[ -])?([a-z]{3})[a-z]*\.?[ -](?(1)|(\d\d?),? )(\d\d|\d{4}),? +(.+)")


def fault(line: int, cause: str) -> InputError:
    return InputError(f"Line {line}: {cause}.")


def shown(cell: str) -> str:
    return repr(cell.strip()[:40])


class Column:
    """Reads one column, and remembers its habits so that a cell which breaks them is noticed."""

    def __init__(self, name: str, grouping: str, optional: bool = False) -> None:
        """`grouping` holds the marks that could part thousands in this file."""
        self.name, self.grouping, self.optional = name, grouping, optional
        self.marks: dict[str, int] = {}  # each decimal mark, and the first line that has it
        self.doubt: tuple[int, str] | None = None
        self.sure = False  # that the mark is a decimal one
        self.bare = False  # whether any number has no mark

    def read(self, cells: Sequence[str], lines: Sequence[int]) -> Array:
        values = self._at_once(cells, lines)
        if values is None:
            values = np.array(
                [self._value(cell.strip(), line) for cell, line in zip(cells, lines, strict=True)]
            )
        if (wrong := np.flatnonzero(~(np.abs(values) < LARGEST))).size:
            raise fault(
                lines[wrong[0]], f"{self.name} is {shown(cells[wrong[0]])}, which is not a usable number"
            )
        return values

    def finish(self) -> None:
        if len(self.marks) > 1:
            first, second = sorted(self.marks.values())
            raise fault(
                second, f"{self.name} has another decimal mark than on line {first}; use one throughout"
            )
        if self.doubt and self.bare and not self.sure:
            line, cell = self.doubt
            raise fault(
                line, f"{self.name} is {shown(cell)}, which may be thousands or decimals; save plain numbers"
            )

    def _at_once(self, cells: Sequence[str], lines: Sequence[int]) -> Array | None:
        try:
            values = np.array(cells, float)
        except ValueError:
            return None
        if not self.sure or "." not in self.marks:
            for cell, line in zip(cells, lines, strict=True):
                if "." in cell:
                    self._note_mark(".", cell.strip(), line)
                    if self.sure:
                        break
                else:
                    self.bare = True
        return values

    def _value(self, cell: str, line: int) -> float:
        if not cell and self.optional:
            return 0
        text = re.sub(r"(?<=\d)[\s'’](?=\d{3}\b)", "", cell).replace("−", "-")
        if marks := re.findall("[.,]", text):
            mark = marks[-1]
            self._note_mark(mark, text, line)
            if len(marks) > 1:
                text = re.sub(rf"(?<=\d){re.escape('.' if mark == ',' else ',')}(?=\d{{3}}\b)", "", text)
            text = text.replace(",", ".")
        else:
            self.bare = True
        if not _NUMBER.fullmatch(text):
            raise fault(
                line,
                f"{self.name} is {shown(cell)}, which is not a number" if cell else f"{self.name} is empty",
            )
        return float(text)

    def _note_mark(self, mark: str, text: str, line: int) -> None:
        self.marks.setdefault(mark, line)
        if mark in self.grouping and _GROUPED.fullmatch(text):
            self.doubt = self.doubt or (line, text)
        else:
            self.sure = True


class Times(Column):
    """Seconds, clock times or date-times."""

    def __init__(self, grouping: str) -> None:
        super().__init__("t", grouping)
        self.kinds: dict[str, int] = {}
        self.day_first: bool | None = None
        self.offset = 0.0  # of the clock that the last date-time was written in, from UTC

    @property
    def dated(self) -> bool:
        return any("date" in kind for kind in self.kinds)

    def finish(self) -> None:
        super().finish()
        if len(self.kinds) > 1:
            (kind, line), (other, other_line), *_ = self.kinds.items()
            raise fault(other_line, f"t is {other}, but on line {line} it is {kind}; use one form throughout")

    def _at_once(self, cells: Sequence[str], lines: Sequence[int]) -> Array | None:
        values = super()._at_once(cells, lines)
        if values is not None:
            self.kinds.setdefault("a number", lines[0])
        elif self.day_first is None:
            self.day_first = _is_day_first(cells)
        return values

    def _value(self, cell: str, line: int) -> float:
        if ":" not in cell:
            self.kinds.setdefault("a number", line)
            return super()._value(cell, line)
        try:
            if _CLOCK.fullmatch(cell):
                self.kinds.setdefault("a clock time", line)
                return _clock(cell)
            return self._moment(cell, line)
        except (ValueError, OverflowError):
            raise fault(
                line, f"t is {shown(cell)}; write seconds, or a time like 2026-01-31 14:05:09.2"
            ) from None

    def _moment(self, cell: str, line: int) -> float:
        try:
            moment, seconds = datetime.fromisoformat(cell.replace(" UTC", "Z")), 0.0
        except ValueError:
            moment, seconds = self._local_date(cell, line)
        self.kinds.setdefault(
            "a date-time with a zone" if moment.tzinfo else "a date-time without a zone", line
        )
        moment = moment if moment.tzinfo else moment.replace(tzinfo=UTC)
        self.offset = moment.replace(tzinfo=UTC).timestamp() - moment.timestamp()
        return moment.timestamp() + seconds

    def _local_date(self, cell: str, line: int) -> tuple[datetime, float]:
        if not (match := _DATE.fullmatch(_month_numbered(cell))):
            raise ValueError(cell)
        a, b, c = int(match[1]), int(match[3]), int(match[4])
        if len(match[1]) == 4:
            year, month, day = a, b, c
        else:
            if self.day_first is None and a != b:
                raise fault(
                    line, f"in {shown(cell)} the day and the month could be swapped; write 2026-01-31"
                )
            day, month = (a, b) if self.day_first else (b, a)
            year = c if c > 99 else 2000 + c
        return datetime(year, month, day), _clock(match[5])  # noqa: DTZ001


def _month_numbered(cell: str) -> str:
    """14 Mar 2026, 14-Mar-26 and March 14, 2026 all become 2026-3-14."""
    if not (match := _NAMED_DATE.fullmatch(cell.lower())):
        return cell
    day_before, month, day_after, year, clock = match.groups()
    century = "20" if len(year) == 2 else ""
    return f"{century}{year}-{_MONTHS.index(month) + 1}-{day_before or day_after} {clock}"


def _is_day_first(cells: Sequence[str]) -> bool | None:
    """As the first date that tells has it. Dates with dots are never written month first."""
    for match in filter(None, (_DATE.fullmatch(cell.strip()) for cell in cells)):
        if match[2] == "." or max(int(match[1]), int(match[3])) > 12:
            return int(match[3]) <= 12
    return None


def _clock(text: str) -> float:
    if not (match := _CLOCK.fullmatch(text)):
        raise ValueError(text)
    hours, minutes, seconds, half = match.groups()
    hour = int(hours or 0) % 12 + 12 * (half.lower() == "pm") if half else int(hours or 0)
    return hour * 3600 + int(minutes) * 60 + float(seconds.replace(",", "."))
