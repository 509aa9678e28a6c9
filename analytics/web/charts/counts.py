"""Counts as Plotly figures.

Time is an axis of named intervals rather than of dates, which has no room for an hour that comes twice.
"""

from collections import Counter
from itertools import pairwise
from typing import Any

import numpy as np

from analytics.core.arrays import Array
from analytics.search.counts import STAY_EDGES, Tally, Timeline
from analytics.tracks import periods
from analytics.web.charts import parts
from analytics.web.charts.parts import EMPTY, Figure

_STAYS = {
    0: "0",
    2: "2 s",
    5: "5 s",
    10: "10 s",
    30: "30 s",
    60: "1 min",
    300: "5 min",
    900: "15 min",
    3600: "1 h",
    14400: "4 h",
}


def by_group(timeline: Timeline, title: str = "Count") -> Figure:
    bars = [
        _bars(timeline.counts(code=code), it.name, it.color) for code, it in timeline.tally.groups.items()
    ]
    figure = _over_time(timeline, bars or [_bars(timeline.counts(), "All")], title)
    # The page lists the groups itself: Plotly's legend would squeeze the bars out of a narrow chart.
    return figure | {"layout": figure["layout"] | {"showlegend": False}}


def by_way(timeline: Timeline) -> Figure:
    bars = [_bars(timeline.counts(1), "Forward"), _bars(timeline.counts(-1), "Backward", "#e8833a")]
    return _over_time(timeline, bars, "Crossings")


def occupancy(timeline: Timeline) -> Figure:
    return _over_time(timeline, [_bars(timeline.occupancy(), "Present", "#5b8def")], "Mean number present")


def by_hour_of_day(hourly: Timeline, title: str) -> Figure:
    if not len(hourly.seen):
        return EMPTY
    hours = np.array([periods.local(edge).hour for edge in hourly.edges[:-1]])
    counts = np.bincount(hours, np.nan_to_num(hourly.counts()), 24)
    gaps = np.bincount(hours, ~hourly.gaps, 24) == 0
    bars = _bars(np.where(gaps, np.nan, counts), title)
    return _figure([f"{hour:02}:00" for hour in range(24)], [bars], gaps, title)


def stays(tally: Tally) -> Figure:
    if not tally.total():
        return EMPTY
    counts = np.add.reduceat(tally.stays, np.searchsorted(STAY_EDGES, list(_STAYS)))
    names = [*(f"{low} to {high}" for low, high in pairwise(_STAYS.values())), "over 4 h"]
    shown = max(np.flatnonzero(counts)[-1] + 1, 5)
    return _figure(names[:shown], [_bars(counts[:shown], "Stays", "#5b8def")], np.zeros(0), "Stays")


def _over_time(timeline: Timeline, bars: list[dict[str, Any]], title: str) -> Figure:
    if not len(timeline.seen):
        return EMPTY
    figure = _figure(_labels(timeline), bars, timeline.gaps, title)
    # For a click on a bar, which lists what was counted there.
    figure["layout"]["meta"] = {"edges": timeline.edges.clip(*timeline.tally.query.period).tolist()}
    return figure


def _labels(timeline: Timeline) -> list[str]:
    starts = [periods.local(edge) for edge in timeline.edges[:-1]]
    day = "%a %d %b" if starts[0].year == starts[-1].year else "%d %b %Y"
    clock = "%H:%M" if starts[0].date() == starts[-1].date() else f"{day}, %H:%M"
    style = {"day": day, "week": f"From {day}", "month": "%b %Y"}.get(timeline.interval, clock)
    labels = [start.strftime(style) for start in starts]
    times = Counter(labels)
    return [
        f"{label} {start:%Z}" if times[label] > 1 else label
        for label, start in zip(labels, starts, strict=True)
    ]


def _bars(values: Array, name: str, colour: str = "var(--accent)") -> dict[str, Any]:
    heights = np.where(np.isnan(values), np.array(None), values.round(2)).tolist()
    return {
        "type": "bar",
        "y": heights,
        "name": parts.text(name),
        "marker": {"color": colour, "line": {"width": 0}},
    }


def _figure(labels: list[str], bars: list[dict[str, Any]], gaps: Array, title: str) -> Figure:
    changes = np.flatnonzero(np.diff(gaps, prepend=0, append=0)) - 0.5
    spare = max(6 - len(labels), 0) / 2  # or a lone bar would fill the chart
    layout = {
        "barmode": "stack",
        "hovermode": "x unified",
        "showlegend": len(bars) > 1,
        "legend": {"traceorder": "normal"},
        "shapes": [parts.gap(start, end) for start, end in changes.reshape(-1, 2).tolist()],
        "xaxis": {
            "type": "category",
            "nticks": 10,
            "fixedrange": True,
            "range": [-0.5 - spare, len(labels) - 0.5 + spare],
        },
        "yaxis": {"title": {"text": title}, "rangemode": "nonnegative", "fixedrange": True},
    }
    return {"data": [bar | {"x": labels} for bar in bars], "layout": layout}
