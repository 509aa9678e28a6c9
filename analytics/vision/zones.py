"""Regions drawn on the picture, and the hours in which they apply."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from analytics.vision.records import Polygon

DAY_MINUTES = 24 * 60

# Periods of (weekday with Monday as 0, first minute, minute after the last). None at all means always.
Schedule = tuple[tuple[int, int, int], ...]


class ZoneKind(StrEnum):
    WATCH = "watch"
    IGNORE = "ignore"
    NO_PARKING = "no_parking"
    INTRUSION = "intrusion"
    LOITERING = "loitering"


@dataclass(frozen=True)
class Zone:
    id: int
    kind: ZoneKind
    name: str
    polygon: Polygon
    wait: float = 0.0  # seconds
    schedule: Schedule = ()


def in_schedule(schedule: Schedule, local: datetime | None) -> bool:
    """A period that ends at or before its start runs past midnight. An unknown time is in every schedule."""
    if not schedule or local is None:
        return True
    now = local.weekday() * DAY_MINUTES + local.hour * 60 + local.minute
    return any(
        (now - day * DAY_MINUTES - start) % (7 * DAY_MINUTES) < ((end - start) % DAY_MINUTES or DAY_MINUTES)
        for day, start, end in schedule
    )
