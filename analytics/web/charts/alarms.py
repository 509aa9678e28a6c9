"""Verdicts by kind of alarm or by camera."""

from django.db.models import QuerySet
from django.utils.text import Truncator

from analytics.alarms.desk import verdicts
from analytics.models.alarms import KINDS, Alarm, State
from analytics.web.charts import parts


def figure(alarms: QuerySet[Alarm], by_camera: bool) -> parts.Figure:
    rows = list(verdicts(alarms, "camera__name", "camera_id") if by_camera else verdicts(alarms, "kind"))
    names = [
        parts.text(Truncator(row["camera__name"]).chars(24)) if by_camera else KINDS[row["kind"]]
        for row in rows
    ]
    places = list(range(len(rows)))  # two cameras may share a name
    bars = [
        {"type": "bar", "name": state.label, "x": places, "y": [row[state] for row in rows]}
        | {"marker": {"color": colour}, "hovertext": names, "hovertemplate": "%{hovertext}: %{y}"}
        for state, colour in ((State.CONFIRMED, "var(--bad)"), (State.DISMISSED, "var(--muted)"))
    ]
    tallest = max((max(row["confirmed"], row["dismissed"]) for row in rows), default=0)
    layout = {
        "xaxis": {"tickvals": places, "ticktext": names, "range": [-0.5, max(len(rows), 4) - 0.5]},
        "yaxis": {"title": {"text": "Alarms"}, "dtick": 1 if tallest < 6 else None},
    }
    return {"data": bars, "layout": layout} if rows else parts.EMPTY
