"""Activity across all of a camera's files, as a Plotly figure."""

from collections.abc import Callable, Sequence
from datetime import datetime, timedelta
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from django.utils import timezone

from analytics import charts, coverage
from analytics.models.cameras import Camera
from analytics.models.footage import Footage

MOST_PARTS_A_FILE = 600
MOST_POINTS = 3000


def activity(footage: Footage) -> tuple[int, list[float]]:
    """How many tracks began in the file, and the mean number in view in equal parts of it."""
    starts, lengths = np.array(footage.tracks.values_list("start_s", "duration")).reshape(-1, 2).T
    parts = int(np.clip(footage.duration, 1, MOST_PARTS_A_FILE))
    edges = np.linspace(0, max(footage.duration, 1e-3), parts + 1)
    seen = _time_since(starts, edges) - _time_since(starts + lengths, edges)
    return len(starts), (np.diff(seen) / np.diff(edges)).clip(0).round(2).tolist()


def _time_since(moments: Any, edges: Any) -> Any:
    """At each edge, the time since each of the moments before it, added up."""
    moments = np.sort(moments)
    passed = np.searchsorted(moments, edges)
    return passed * edges - np.concatenate([[0], moments.cumsum()])[passed]


def figure(camera: Camera) -> charts.Figure:
    wanted = ("name", "started_at", "duration", "spans", "activity", "camera_id")
    files = list(camera.footage.exclude(spans=[]).only(*wanted))
    parts = max(MOST_POINTS // max(len(files), 1), 1)
    dated, undated = [f for f in files if f.started_at], [f for f in files if not f.started_at]
    panels = [_dated(dated, parts)] if dated else []
    panels += [_undated(undated, parts)] if undated else []
    layout: dict[str, Any] = {"hovermode": "x", "hoverdistance": 60, "showlegend": False, "shapes": []}
    layout["yaxis"] = {"title": {"text": "Objects in view"}, "rangemode": "tozero", "fixedrange": True}
    for number, (trace, axis, gaps) in enumerate(panels):
        name = ("x", "x2")[number]
        trace["xaxis"] = name
        domain = [[0, 1]] if len(panels) == 1 else [[0, 0.62], [0.66, 1]]
        layout[name.replace("x", "xaxis")] = axis | {"type": "date", "domain": domain[number], "anchor": "y"}
        layout["shapes"] += [charts.gap(start, end, name) for start, end in gaps]
    return {"data": [trace for trace, _, _ in panels], "layout": layout}


Panel = tuple[dict[str, Any], dict[str, Any], list[tuple[str, str]]]


def _dated(files: list[Footage], parts: int) -> Panel:
    starts = [file.started_at for file in files if file.started_at]
    trace, gaps = _draw(files, starts, parts, charts.local)
    return trace, {"title": {"text": f"Recording time, {timezone.get_current_timezone_name()}"}}, gaps


def _undated(files: list[Footage], parts: int) -> Panel:
    """These have no place in time, so they lie end to end on an axis of their own."""
    zero = datetime.fromisoformat("2000-01-01T00:00Z")
    offsets = list(accumulate((file.duration for file in files), initial=0.0))
    starts = [zero + timedelta(seconds=offset) for offset in offsets[:-1]]
    trace, gaps = _draw(files, starts, parts, lambda moment: moment.replace(tzinfo=None).isoformat())
    clock = "%H:%M:%S" if offsets[-1] < 86400 else "day %-j, %H:%M"
    return (
        trace,
        {"title": {"text": "Start unknown: elapsed time"}, "tickformat": clock, "hoverformat": clock},
        gaps,
    )


def _draw(
    files: Sequence[Footage], starts: Sequence[datetime], parts: int, label: Callable[[datetime], str]
) -> tuple[dict[str, Any], list[tuple[str, str]]]:
    rows: list[tuple[Any, ...]] = []
    analysed: list[coverage.Span] = []
    for file, start in zip(files, starts, strict=True):
        for since, until in file.spans:
            analysed.append((start + timedelta(seconds=since), start + timedelta(seconds=until)))
            for seconds, level in _outline(file, since, until, parts):
                link = [file.id, round(seconds, 1), charts.text(file.name)]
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
