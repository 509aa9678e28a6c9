"""The histogram of speeds."""

import numpy as np

from analytics.ground.units import SpeedUnit
from analytics.search import groups
from analytics.search.speeds import Speeds
from analytics.web.charts.parts import EMPTY, Figure


def histogram(speeds: Speeds, unit: SpeedUnit) -> Figure:
    summary = speeds.summary()
    if not summary["count"]:
        return EMPTY
    width = next((it for it in (0.5, 1, 2) if summary["p85_kmh"] / unit.kmh < 20 * it), 5)
    bars = []
    for code, group in groups.of((), "label").items():
        if (counts := speeds.histogram(width * unit.kmh, speeds.labels == code)).any():
            middles = (np.arange(len(counts)) + 0.5) * width
            bars.append(
                {"type": "bar", "name": group.name, "x": middles.tolist(), "y": counts.tolist()}
                | {"marker": {"color": group.color}, "hovertemplate": f"%{{y}} at about %{{x}} {unit}"}
            )
    marks = [
        {"type": "line", "x0": at, "x1": at, "yref": "paper", "y0": 0, "y1": 1}
        | {"line": {"color": "var(--text)", "width": 1, "dash": dash}}
        | {
            "label": {
                "text": name,
                "textposition": "end",
                "textangle": 0,
                "yanchor": "bottom",
                "xanchor": side,
            }
        }
        for name, key, dash, side in (
            ("Mean", "mean_kmh", "dot", "right"),
            ("85%", "p85_kmh", "dash", "left"),
        )
        for at in [summary[key] / unit.kmh]
    ]
    axes = {"xaxis": {"title": {"text": unit.value}}, "yaxis": {"title": {"text": "Count"}}}
    return {
        "data": bars,
        "layout": {"barmode": "stack", "bargap": 0.08, "showlegend": True, "shapes": marks, **axes},
    }
