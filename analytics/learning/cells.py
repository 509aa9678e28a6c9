"""Numbers and times as spreadsheets and trackers write them. What could mean two things is refused."""

import re
from datetime import UTC
from decimal import Decimal

import numpy as np
import pandas as pd
from dateutil import parser

from analytics.core.arrays import Array
from analytics.core.errors import InputError

MAX_NUMBER = 1e19  # above a time in nanoseconds
_TIME = re.compile(
    r"^(?:(?P<date>.*?\d),?[ T]+)?(?:(?P<h>\d{1,6}):)?(?P<m>\d\d?):(?P<s>\d\d(?:[.,]\d+)?)"
    r" ?(?P<half>[ap]m)? ?(?P<zone>z|utc|[+-]\d\d(?::?\d\d)?)?$",
    re.IGNORECASE,
)
_WHOLE = re.compile(r"(-?\d+)[.,]0+")
_EXPONENT = re.compile(r"-?\d\.\d+[eE]\+[01]\d")  # as numpy.savetxt writes every number
_DAY_AND_MONTH = re.compile(r"(\d\d?)([./-])(\d\d?)\2")


def fault(line: int, cause: str) -> InputError:
    return InputError(f"Line {line}: {cause}.")


def refuse(wrong: pd.Series, cells: pd.Series, cause: str) -> None:
    if wrong.any():
        cell = str(cells[wrong.idxmax()]).strip()
        raise fault(wrong.idxmax(), f"{cells.name} is " + (f"{cell[:40]!r}, {cause}" if cell else "empty"))


def texts(cells: pd.Series) -> pd.Categorical:
    """With one plain space between words, and 7 for 7.0 or 7.0e+00."""
    codes, distinct = pd.factorize(cells)
    spaced = (" ".join(cell.split()) for cell in distinct.tolist())
    plain = (f"{Decimal(it):f}" if _EXPONENT.fullmatch(it) else it for it in spaced)
    return pd.Categorical([whole[1] if (whole := _WHOLE.fullmatch(it)) else it for it in plain])[codes]


def constant(text: str, count: int) -> pd.Categorical:
    return pd.Categorical.from_codes(np.zeros(count, np.int8), [text])


def numbers(cells: pd.Series) -> pd.Series:
    values = cells.astype(float) if cells.dtype.kind in "iuf" else _from_text(cells.astype(str))
    refuse(~(values.abs() < MAX_NUMBER), cells, "which is not a usable number")
    return values


def _from_text(cells: pd.Series) -> pd.Series:
    text = cells.str.strip().str.replace(r"(?<=\d)[\s'’](?=\d{3}\b)", "", regex=True).str.replace("−", "-")
    marks = text.str.replace(r"^.*([.,]).*$|^.*$", r"\1", regex=True)
    doubtful = text.str.fullmatch(rf"[+-]?[1-9]\d{{0,2}}[{cells.attrs['thousands']}]\d{{3}}")
    decimal = marks[~doubtful & (marks != "")]
    if decimal.empty:
        refuse(doubtful & (marks == "").any(), cells, "which may be thousands or decimals")
    else:
        refuse(decimal != decimal.iloc[0], cells, "with another decimal mark than before; use one throughout")
        thousands = "." if decimal.iloc[0] == "," else ","
        text = text.str.replace(rf"(?<=\d)[{thousands}](?=\d{{3}}\b)", "", regex=True)
    plain = text.str.replace(",", ".")
    return plain.where(pd.to_numeric(plain, errors="coerce").notna(), "nan").astype(float)


def times(cells: pd.Series) -> tuple[pd.Series, pd.Categorical]:
    """Seconds, and what they count from: "number", "clock", or a date's midnight as text."""
    if cells.dtype.kind in "iuf" or ":" not in str(cells.iloc[0]):
        return numbers(cells), constant("number", len(cells))
    parts = cells.str.strip().str.extract(_TIME)
    refuse(parts.s.isna(), cells, "but should be a time like 2026-01-31 14:05:09.2, or seconds throughout")
    refuse(parts.date.notna() & parts.h.isna(), cells, "which has no seconds")
    hours = parts.h.fillna("0").astype(float)
    hours = hours.where(parts.half.isna(), hours % 12 + 12 * (parts.half.str.lower() == "pm"))
    seconds = hours * 3600 + parts.m.astype(float) * 60 + parts.s.str.replace(",", ".").astype(float)
    return seconds, texts((parts.date + " 00:00 " + parts.zone.fillna("").str.upper()).fillna("clock"))


def midnights(dates: list[str], lines: Array) -> tuple[Array, Array]:
    """Each date's Unix time, and its zone's seconds ahead of UTC. `lines` are where they first stand."""
    numeric = [_DAY_AND_MONTH.match(date) for date in dates]
    # Dates with dots are never written month first.
    orders = {int(m[3]) <= 12 for m in numeric if m and (m[2] == "." or max(int(m[1]), int(m[3])) > 12)}
    moments = []
    for date, match, line in zip(dates, numeric, lines, strict=True):
        shown = repr(date.partition(" 00:00")[0][:40])
        if match and len(orders) != 1 and int(match[1]) != int(match[3]):
            raise fault(line, f"in {shown} the day and the month could be swapped; write 2026-01-31")
        try:
            moments.append(parser.parse(date, dayfirst=bool(match) and orders == {True}))
            offset = moments[-1].utcoffset()
        except (ValueError, ArithmeticError):
            raise fault(line, f"{shown} is no date like the others; write 2026-01-31") from None
        if (offset is None) != (moments[0].tzinfo is None):
            raise fault(line, "some times have a zone and others have none; use one form throughout")
    offsets = np.array([each.utcoffset().total_seconds() if each.tzinfo else 0 for each in moments])
    return np.array([each.replace(tzinfo=UTC).timestamp() for each in moments]) - offsets, offsets
