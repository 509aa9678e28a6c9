"""Parts of the Plotly figures that `<plot-chart>` draws. A colour may be a CSS variable: "var(--accent)"."""

from datetime import datetime
from typing import Any

from django.utils import timezone

from analytics.learning.figures import Figure as Figure
from analytics.learning.figures import text as text

EMPTY: Figure = {"data": [], "layout": {}}  # the page shows its empty state


def local(moment: datetime) -> str:
    """Plotly knows nothing of time zones, so it is given the site's wall clock."""
    return timezone.localtime(moment).replace(tzinfo=None).isoformat(timespec="milliseconds")


def gap(start: str, end: str) -> dict[str, Any]:
    """A layout shape that greys out a time with no footage."""
    place = {"xref": "x", "x0": start, "x1": end, "yref": "paper", "y0": 0, "y1": 1}
    return {"type": "rect", "layer": "below", "fillcolor": "var(--gap)", "line": {"width": 0}, **place}
