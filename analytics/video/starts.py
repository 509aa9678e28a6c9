"""When a recording began, as recorders write it into the names of files and folders.

General date parsers guess where a name is ambiguous, and take channels and counters for parts of a date.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta, timezone, tzinfo

_FLAGS = re.VERBOSE | re.IGNORECASE | re.ASCII
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_YEAR_FIRST = rf"{_YEAR}(?P<dash>[-_./]?)(?P<month>\d\d)(?P=dash)(?P<day>\d\d)"
_CLOCK = r"""(?P<hour>\d\d|\d(?=[.:]))[-_.:h]?(?P<minute>\d\d)
    (?:[-_.:m]?(?P<second>\d\d)(?:\d{3}|[.,]\d{1,6}(?=Z|[-+]\d\d:?\d\d(?!\d)))?)?(?!\d)"""
_ZONE = r"""(?:\W?(?P<half>[AP])\.?\s?M(?![a-z]))?(?P<utc>(?:Z|[-_ ]?(?:UTC|GMT))(?![a-z]))?
    (?:\ ?(?P<sign>[-+])(?P<hours>0\d|1[0-4]|\d)(?:(?P<colon>[-_.:]?)(?P<minutes>00|30|45))?(?![.:]?\d))?"""
_TIME = rf"(?P<join>[-_.,T@ ]{{0,3}}|[ _]at[ _]){_CLOCK}{_ZONE}"
_WITH_SECONDS = r"(?=\D{0,3}\d\d\D?\d\d\D?\d\d)"


def _patterns(*dates: str) -> list[re.Pattern[str]]:
    return [re.compile(rf"(?=(?<!\d){date}{_TIME})", _FLAGS) for date in dates]


def _spelled(*order: str, year: str) -> str:
    return "[-_.]".join(year if name == "year" else rf"(?P<{name}>\d\d?)" for name in order)


_SHORT_YEAR = r"(?P<year>[1-3]\d)"
_ORDERS = [("day", "month", "year"), ("month", "day", "year")]
# Each form with its possible readings, the surest first. One counts only if its readings agree.
_FORMS = [
    _patterns(_YEAR_FIRST),
    _patterns(*(_spelled(*order, year=_YEAR) for order in _ORDERS)),
    _patterns(rf"\d{{1,3}}(?=20\d{{6}}\D?\d{{6}}(?!\d)){_YEAR_FIRST}"),  # after a channel's number
    _patterns(rf"(?<![a-f]){_SHORT_YEAR}(?P<month>\d\d)(?P<day>\d\d){_WITH_SECONDS}"),
    _patterns(
        *(
            _spelled(*order, year=_SHORT_YEAR) + _WITH_SECONDS
            for order in [*_ORDERS, ("year", "month", "day")]
        )
    ),
]
# Seconds or milliseconds since 1970, from 2011 to 2039.
_EPOCH = re.compile(r"(?<![0-9A-Za-z])((?:1[3-9]|2[01])\d{8})(?:\d{3})?(?![0-9A-Za-z])", re.ASCII)
_FRIGATE = re.compile(r"(?:^|/)(\d{4}-\d\d-\d\d)/(\d\d)/[^/]+/(\d\d)\.(\d\d)\.mp4$", re.ASCII)
_FOLDER_DATE = re.compile(rf"(?<!\d){_YEAR_FIRST}(?!\d)", _FLAGS)
_TIME_OF_DAY = re.compile(r"(?<!\d)[0-2]\d([-_.:]?)[0-5]\d\1[0-5]\d(?!\d)|\d\dh\d\dm\d\d", re.ASCII)
_SIX_DIGITS = re.compile(r"(.*)(?<!\d)(\d{6})(?!\d)([^/]*)", re.ASCII)


def start_from_name(path: str) -> datetime | None:
    """The first moment in a file's name, or its time of day with its folder's date.

    It is naive, the recorder's local clock, unless the name gives a zone.
    """
    return plausible(_in_path(path))


def plausible(start: datetime | None) -> datetime | None:
    """Clocks that were never set say 1904, 1970 or 2000, and some say 2099."""
    return start if start and 2000 < start.year <= (datetime.now(UTC) + timedelta(days=1)).year else None


def _in_path(path: str) -> datetime | None:
    folders, _, name = path.rpartition("/")
    if frigate := _FRIGATE.search(path):
        return _in_name("{}T{}{}{}Z".format(*frigate.groups()))
    if start := _in_name(name):
        return start
    dates, time = list(_FOLDER_DATE.finditer(folders)), _TIME_OF_DAY.search(name)
    if not (dates and time) or _FOLDER_DATE.search(name):
        return None
    return _in_name("{year}-{month}-{day} ".format(**dates[-1].groupdict()) + name[time.start() :])


def numbered(paths: Iterable[str]) -> set[str]:
    """Those whose six digits count up by one, as in `MOV000012.mp4`, and so are no time of day."""
    series: dict[tuple[str, str], dict[int, str]] = defaultdict(dict)
    for path in paths:
        if (match := _SIX_DIGITS.fullmatch(path)) and not _in_name(path.rpartition("/")[2]):
            series[match[1], match[3]][int(match[2])] = path
    counting = (it for it in series.values() if 2 * sum(number + 1 in it for number in it) >= len(it))
    return {path for files in counting for path in files.values()}


def _in_name(name: str) -> datetime | None:
    for readings in _FORMS:
        if starts := {start for pattern in readings if (start := _first(pattern, name))}:
            return starts.pop() if len(starts) == 1 else None  # 01-10-2024 may be January or October
    epoch = _EPOCH.search(name)
    return epoch and datetime.fromtimestamp(int(epoch[1]), UTC)


def _first(pattern: re.Pattern[str], name: str) -> datetime | None:
    return next(filter(None, map(_moment, pattern.finditer(name))), None)


def _moment(match: re.Match[str]) -> datetime | None:
    year, month, day, hour, minute, second = (
        int(match[name] or 0) for name in ("year", "month", "day", "hour", "minute", "second")
    )
    if year < 100 and (year := year + 2000) > datetime.now(UTC).year:
        return None
    if half := match["half"]:
        hour = hour % 12 + (12 if half.upper() == "P" else 0)
    try:
        return datetime(year, month, day, hour, minute, second, tzinfo=_zone(match))
    except ValueError:
        return None


def _zone(match: re.Match[str]) -> tzinfo | None:
    """After a time, a minus more often leads to a counter or an end time than to an offset."""
    named = (match["utc"] or "Z").upper() != "Z"
    iso = match["minutes"] and match["second"] and ("T" in match["join"].upper() or match["colon"] == ":")
    if match["sign"] and (named or iso or (match["sign"] == "+" and len(match["hours"]) == 2)):
        offset = timedelta(hours=int(match["hours"]), minutes=int(match["minutes"] or 0))
        return timezone(offset if match["sign"] == "+" else -offset)
    return UTC if match["utc"] else None
