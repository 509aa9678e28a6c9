"""Weekly schedules, as users give and read them."""

from calendar import day_abbr
from collections import defaultdict
from typing import Annotated

from pydantic import Field

from analytics.vision.zones import DAY_MINUTES, Schedule

MOST_PERIODS = 70

Period = tuple[
    Annotated[int, Field(ge=0, le=6)],
    Annotated[int, Field(ge=0, lt=DAY_MINUTES)],
    Annotated[int, Field(ge=0, le=DAY_MINUTES)],
]
Periods = Annotated[
    list[Period],
    Field(
        max_length=MOST_PERIODS,
        description="[weekday from Monday as 0, first minute, end minute] on the site's clock. "
        "A period that ends at or before its start runs past midnight. None at all means always.",
    ),
]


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
