"""Activity across all of a camera's files, as a Plotly figure."""

from collections.abc import Callable, Sequence
from datetime import UTC, datetime, timedelta
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from analytics.models.cameras import Camera
from analytics.models.footage import Footage
from analytics.tracks import coverage
from analytics.web.charts.parts import EMPTY, Figure, gap, local, text

MAX_POINTS = 3000

_ZERO = datetime(2000, 1, 1, tzinfo=UTC)
_ELAPSED_AXIS = {
    "title": {"text": "Start unknown: files end to end"},
    "tickformat": "%H:%M:%S",
    "hoverformat": "%H:%M:%S",
}


def figure(camera: Camera, undated: bool) -> Figure:
    """Files with no known start have no place in time, so they lie end to end on a figure of their own."""
    analysed = camera.footage.filter(started_at__isnull=undated).exclude(spans=[])
    files = list(analysed.only("name", "started_at", "duration", "spans", "activity", "camera_id"))
    if not files:
        return EMPTY
    offsets = accumulate((file.duration for file in files), initial=0.0)
    starts = [
        file.started_at or _ZERO + timedelta(seconds=offset)
        for file, offset in zip(files, offsets, strict=False)
    ]
    trace, gaps = _draw(files, starts, max(MAX_POINTS // len(files), 1), _elapsed if undated else local)
    layout = {
        "xaxis": {"type": "date", "tickangle": 0, **(_ELAPSED_AXIS if undated else {})},
        "yaxis": {"title": {"text": "Objects in view"}, "rangemode": "tozero", "fixedrange": True},
        "shapes": [gap(start, end) for start, end in gaps],
        "hovermode": "x",
        "hoverdistance": 60,
        "showlegend": False,
    }
    return {"data": [trace], "layout": layout}


def _elapsed(moment: datetime) -> str:
    return moment.replace(tzinfo=None).isoformat()


def _draw(
    files: Sequence[Footage], starts: Sequence[datetime], parts: int, label: Callable[[datetime], str]
) -> tuple[dict[str, Any], list[tuple[str, str]]]:
    rows: list[tuple[Any, ...]] = []
    analysed: list[coverage.Span] = []
    for file, start in zip(files, starts, strict=True):
        for since, until in file.spans:
            analysed.append((start + timedelta(seconds=since), start + timedelta(seconds=until)))
            for seconds, level in _outline(file, since, until, parts):
                link = [file.id, round(seconds, 1), text(file.name)]
                rows.append((label(start + timedelta(seconds=seconds)), level, link))
            rows.append((None, None, None))
    x, y, links = zip(*rows, strict=True)
    trace = {"x": x, "y": y, "customdata": links, **_STYLE}
    return trace, [(label(one[1]), label(other[0])) for one, other in pairwise(coverage.merge(analysed))]


def _outline(file: Footage, since: float, until: float, parts: int) -> list[tuple[float, float]]:
    """The levels of one analysed stretch, between two points on the axis so that its area can be filled."""
    levels = np.array(file.activity)
    middles = (np.arange(len(levels)) + 0.5) * file.duration / len(levels)
    inside = np.flatnonzero((middles >= since) & (middles <= until))
    groups = np.array_split(inside, min(parts, len(inside))) if len(inside) else []
    points = [(float(middles[group].mean()), round(float(levels[group].mean()), 2)) for group in groups]
    edges = [(since, points[0][1]), *points, (until, points[-1][1])] if points else []
    return [(since, 0.0), *edges, (until, 0.0)]


_STYLE = {
    "mode": "lines",
    "fill": "toself",
    "hoveron": "points",
    "line": {"color": "var(--accent)", "width": 1.2},
    "fillcolor": "var(--accent-soft)",
    "hovertemplate": "%{y:.1f} in view · %{customdata[2]}<extra></extra>",
}
