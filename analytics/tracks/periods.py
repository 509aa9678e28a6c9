"""Stretches of time in the site's zone, cut into the intervals that charts and tables show."""

from collections.abc import Sequence
from datetime import UTC, date, datetime, time, timedelta
from typing import Literal

import numpy as np
from django.utils import timezone

from analytics.core.arrays import Array
from analytics.core.errors import InputError
from analytics.tracks.coverage import Span

Interval = Literal["minute", "quarter", "hour", "day", "week", "month"]

# Every time zone is a whole number of these from UTC, so they add up to anyone's hours and days.
QUARTER = 900
DAY = 86400
SECONDS: dict[Interval, int] = {
    "minute": 60,
    "quarter": QUARTER,
    "hour": 3600,
    "day": DAY,
    "week": 7 * DAY,
    "month": 30 * DAY,
}
NAMES: dict[Interval, str] = {interval: interval for interval in SECONDS} | {"quarter": "15 minutes"}
MAX_INTERVALS = 400_000  # eleven years of quarter hours


def local(timestamp: float) -> datetime:
    return datetime.fromtimestamp(timestamp, timezone.get_current_timezone())


def midnight(day: date) -> float:
    return datetime.combine(day, time(), timezone.get_current_timezone()).timestamp()


def whole_days(last: date, days: int = 1) -> tuple[float, float]:
    return midnight(last - timedelta(days=days - 1)), midnight(last + timedelta(days=1))


def utc(timestamp: float) -> datetime:
    return datetime.fromtimestamp(timestamp, UTC)


def fitting(seconds: float) -> Interval:
    longest: dict[Interval, int] = {
        "minute": 3600,
        "quarter": 26 * 3600,
        "hour": 8 * DAY,
        "day": 400 * DAY,
        "week": 2000 * DAY,
    }
    return next((interval for interval, most in longest.items() if seconds <= most), "month")


def edges(start: float, end: float, interval: Interval) -> Array:
    """Of the intervals that cover a period. A day runs from midnight to midnight, however long that is."""
    step = SECONDS[interval]
    if (end - start) / step > MAX_INTERVALS:
        raise InputError(
            f"That makes over {MAX_INTERVALS:,} intervals; choose a shorter period or a longer interval."
        )
    if step >= DAY:
        first, last = local(start).date(), local(max(end - 1e-3, start)).date()
        return np.array([midnight(day) for day in _first_days(first, last, interval)])
    floor = start - (start + (local(start).utcoffset() or timedelta()).total_seconds()) % step
    return np.arange(round(floor), max(end, floor + 1) + step, step, dtype=float)


def _first_days(first: date, last: date, interval: Interval) -> list[date]:
    """Of each day, week or month from the one that holds `first` to the one after `last`."""
    if interval == "month":
        months = range(first.year * 12 + first.month - 1, last.year * 12 + last.month + 1)
        return [date(month // 12, month % 12 + 1, 1) for month in months]
    step = SECONDS[interval] // DAY
    first -= timedelta(days=first.weekday() % step)
    return [first + timedelta(days=n) for n in range(0, (last - first).days + step + 1, step)]


def seen(spans: Sequence[Span], edges: Array) -> Array:
    """The seconds of each interval that were analysed."""
    if not spans:
        return np.zeros(len(edges) - 1)
    times = np.array([(start.timestamp(), end.timestamp()) for start, end in spans])
    total = np.cumsum(np.diff(times, axis=1))
    by_then = np.column_stack([np.concatenate([[0], total[:-1]]), total])
    return np.asarray(np.diff(np.interp(edges, times.ravel(), by_then.ravel())))
