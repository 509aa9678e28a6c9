"""Weekly schedules, as users give and read them."""

from calendar import day_abbr
from collections import defaultdict
from datetime import datetime

DAY_MINUTES = 24 * 60

# Periods of (weekday with Monday as 0, first minute, minute after the last). None at all means always.
Schedule = tuple[tuple[int, int, int], ...]


def in_schedule(schedule: Schedule, local: datetime | None) -> bool:
    """A period that ends at or before its start runs past midnight. An unknown time is in every schedule."""
    if not schedule or local is None:
        return True
    now = local.weekday() * DAY_MINUTES + local.hour * 60 + local.minute
    return any(
        (now - day * DAY_MINUTES - start) % (7 * DAY_MINUTES) < ((end - start) % DAY_MINUTES or DAY_MINUTES)
        for day, start, end in schedule
    )


def describe(schedule: Schedule) -> str:
    days = defaultdict(list)
    for day, start, end in sorted(schedule):
        days[f"{_clock(start)} to {_clock(end)}"].append(day_abbr[day])
    parts = (
        f"{'Every day' if len(names) == 7 else ', '.join(names)} {hours}" for hours, names in days.items()
    )
    return "; ".join(parts) or "Always"


def _clock(minute: int) -> str:
    return f"{minute // 60:02}:{minute % 60:02}"
