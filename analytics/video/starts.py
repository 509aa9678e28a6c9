"""When a recording began, as recorders write it into file names."""

import re
from datetime import UTC, datetime

# Year first, with or without separators: 20241001100000, 2024-10-01 10.00.00, 2024_10_01T10h00m00s.
_DATE_AND_TIME = re.compile(
    r"""(?=(?<!\d)(?P<year>(?:19|20)\d\d)(?P<dash>[-_.]?)(?P<month>\d\d)(?P=dash)(?P<day>\d\d)
    (?:[-_.T@ ]{0,3}|[ _]at[ _])
    (?P<hour>\d\d|\d(?=[.:]))[-_.:h]?(?P<minute>\d\d)(?:[-_.:m]?(?P<second>\d\d)(?:\d{3})?)?(?!\d)
    (?:\s?(?P<half>[AP]M)(?![a-z])|(?P<utc>Z|[-_ ]?UTC)(?![a-z]))?)""",
    re.VERBOSE | re.IGNORECASE | re.ASCII,
)
# Seconds or milliseconds since 1970, from 2011 to 2039.
_EPOCH = re.compile(r"(?<![0-9A-Za-z])((?:1[3-9]|2[01])\d{8})(?:\d{3})?(?![0-9A-Za-z])", re.ASCII)


def start_from_name(name: str) -> datetime | None:
    """The first moment in the name. It is naive, the recorder's local clock, unless the name says UTC."""
    for match in _DATE_AND_TIME.finditer(name):
        if start := _moment(match):
            return start
    if epoch := _EPOCH.search(name):
        return datetime.fromtimestamp(int(epoch[1]), UTC)
    return None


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
