"""Lanes as SVG paths and positions, for `review/lanes.html`. Plotly would take longer than the whole page."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from analytics.core.arrays import Array
from analytics.search.lanes import SLOTS, Lane
from analytics.search.query import Range
from analytics.tracks import periods

HEIGHT = 20
MIN_BAR = 5  # so that one visitor on a quiet camera shows beside a busy road
MAX_TICKS = 12
LABEL_WIDTH = 0.06  # of the axis; a tick that is nearer to its end would be cut off
_STEPS = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200)


def drawing(lanes: Sequence[Lane], axis: Range, elapsed: bool = False) -> dict[str, Any]:
    """An `elapsed` axis counts seconds from zero, and is on no clock."""
    busiest = max([lane.activity.max() for lane in lanes] + [2])
    rows = [
        {
            "lane": lane,
            "footage": _outline(HEIGHT * (lane.seen > 0)),
            "activity": _outline(_heights(lane.activity, busiest)),
            "marks": [(mark, _percent(mark.at.timestamp(), axis)) for mark in lane.marks],
        }
        for lane in lanes
    ]
    ticks = _elapsed_ticks(axis) if elapsed else _ticks(axis)
    return {
        "rows": rows,
        "start": axis[0],
        "end": axis[1],
        "ticks": ticks,
        "size": (SLOTS, HEIGHT),
        "elapsed": elapsed,
    }


def _heights(activity: Array, busiest: int) -> Array:
    return np.where(activity > 0, MIN_BAR + (HEIGHT - MIN_BAR - 2) * np.sqrt(activity / busiest), 0).astype(
        int
    )


def _outline(heights: Array) -> str:
    steps = np.flatnonzero(np.diff(heights, prepend=0))
    path = "".join(
        f"H{x}V{y}" for x, y in zip(steps.tolist(), (HEIGHT - heights[steps]).tolist(), strict=True)
    )
    return path and f"M0 {HEIGHT}{path}H{SLOTS}V{HEIGHT}Z"


def _elapsed_ticks(axis: Range) -> list[tuple[str, str]]:
    length = math.ceil(axis[1])
    step = next(
        (it for it in _STEPS if length <= it * MAX_TICKS),
        periods.DAY * (length // periods.DAY // MAX_TICKS + 1),
    )
    times = range(0, math.ceil((1 - LABEL_WIDTH) * length), step)
    return [(f"{t // 3600}:{t // 60 % 60:02}:{t % 60:02}", _percent(t, axis)) for t in times]


def _ticks(axis: Range) -> list[tuple[str, str]]:
    """At round times on the site's clock. Midnight shows the date."""
    start, end = axis
    step = next((it for it in _STEPS if end - start <= it * MAX_TICKS), periods.DAY)
    if step == periods.DAY:
        days = periods.edges(start, end, "day")
        moments = [periods.local(it) for it in days[:: len(days) // MAX_TICKS + 1]]
    else:
        fine = math.gcd(step, periods.QUARTER)
        moments = [periods.local(it) for it in range(int(start // fine * fine), int(end) + 1, fine)]
        moments = [it for it in moments if (3600 * it.hour + 60 * it.minute + it.second) % step == 0]
    clock = "%H:%M:%S" if step < 60 else "%H:%M"
    return [
        (
            f"{it:{clock}}" if it.hour or it.minute or it.second else f"{it.day} {it:%b}",
            _percent(it.timestamp(), axis),
        )
        for it in moments
        if start <= it.timestamp() < end - LABEL_WIDTH * (end - start)
    ]


def _percent(moment: float, axis: Range) -> str:
    return f"{100 * (moment - axis[0]) / (axis[1] - axis[0]):.2f}%"
