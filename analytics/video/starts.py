"""When a recording began, as recorders write it into file names."""

import re
from datetime import UTC, datetime

_YEAR = r"(?P<year>(?:19|20)\d\d)"
_TIME = r"""(?:[-_.,T@ ]{0,3}|[ _]at[ _])
    (?P<hour>\d\d|\d(?=[.:]))[-_.:h]?(?P<minute>\d\d)(?:[-_.:m]?(?P<second>\d\d)(?:\d{3})?)?(?!\d)
    (?:\W?(?P<half>[AP]M)(?![a-z])|(?P<utc>Z|[-_ ]?(?:UTC|GMT))(?![a-z]|[-+]\d))?"""
_YEAR_FIRST, _DAY_FIRST, _MONTH_FIRST = (
    re.compile(rf"(?=(?<!\d){date}{_TIME})", re.VERBOSE | re.IGNORECASE | re.ASCII)
    for date in (
        rf"{_YEAR}(?P<dash>[-_.]?)(?P<month>\d\d)(?P=dash)(?P<day>\d\d)",
        rf"(?P<day>\d\d?)[-_.](?P<month>\d\d?)[-_.]{_YEAR}",
        rf"(?P<month>\d\d?)[-_.](?P<day>\d\d?)[-_.]{_YEAR}",
    )
)
# Seconds or milliseconds since 1970, from 2011 to 2039.
_EPOCH = re.compile(r"(?<![0-9A-Za-z])((?:1[3-9]|2[01])\d{8})(?:\d{3})?(?![0-9A-Za-z])", re.ASCII)


def start_from_name(name: str) -> datetime | None:
    """The first moment in the name. It is naive, the recorder's local clock, unless the name says UTC."""
    if start := _first(_YEAR_FIRST, name):
        return start
    if starts := {start for pattern in (_DAY_FIRST, _MONTH_FIRST) if (start := _first(pattern, name))}:
        return starts.pop() if len(starts) == 1 else None  # 01-10-2024 may be January or October
    if epoch := _EPOCH.search(name):
        return datetime.fromtimestamp(int(epoch[1]), UTC)
    return None


def _first(pattern: re.Pattern[str], name: str) -> datetime | None:
    return next(filter(None, map(_moment, pattern.finditer(name))), None)


def _moment(match: re.Match[str]) -> datetime | None:
    year, month, day, hour, minute, second = (
        int(match[name] or 0) for name in ("year", "month", "day", "hour", "minute", "second")
    )
    if half := match["half"]:
        hour = hour % 12 + (12 if half.upper() == "PM" else 0)
    try:
        return datetime(year, month, day, hour, minute, second, tzinfo=UTC if match["utc"] else None)
    except ValueError:
        return None
