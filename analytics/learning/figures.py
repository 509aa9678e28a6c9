"""Plotly figures of what was learned, as plain dictionaries, for the dashboards and the report alike."""

import html
from collections.abc import Sequence
from typing import Any

import numpy as np

from analytics.core.arrays import Array
from analytics.learning.activities import WEIGHTS, Activities
from analytics.learning.paths import HEADING
from analytics.learning.tree import Tree

Figure = dict[str, Any]
Trace = dict[str, Any]

COLORS = [
    "#2f7ed8",
    "#f28e2b",
    "#2ca25f",
    "#a05fc4",
    "#17a5b8",
    "#d4a80f",
    "#e377c2",
    "#8c6d4f",
    "#7cb342",
    "#5c6bc0",
    "#ff8a75",
    "#00897b",
]
BRANCH, ALERT = "#7d8896", "#e5383b"


def figure(data: list[Trace], **layout: Any) -> Figure:
    plain = {"paper_bgcolor": "rgba(0,0,0,0)", "plot_bgcolor": "rgba(0,0,0,0)", "showlegend": False}
    return {"data": data, "layout": {**plain, "margin": {"l": 0, "r": 0, "t": 0, "b": 0}, **layout}}


def text(name: str) -> str:
    """Plotly reads a label as markup, and `%{` as a template."""
    return html.escape(name, quote=False).replace("%{", "&#37;{")


def tree_figure(tree: Tree, names: Sequence[str], colors: Sequence[str]) -> Figure:
    """`names` are the nodes', and `colors` the classes'. Every class gets a row high enough for its name."""
    tints = np.full(len(names), BRANCH, object)
    tints[tree.leaves] = colors
    depth = np.array(tree.depths)
    depth[tree.leaves] = depth.max()
    rows = tree.cover @ np.arange(len(tree.leaves)) / tree.cover.sum(axis=1)
    elbows = [
        [(depth[parent], rows[parent]), (depth[parent], rows[node]), (depth[node], rows[node])]
        for node, parent in list(enumerate(tree.parents))[1:]
    ]
    labels = [_label(name, share) for name, share in zip(names, tree.priors, strict=True)]
    nodes = {
        "x": depth.tolist(),
        "y": rows.tolist(),
        "customdata": list(range(len(names))),
        "mode": "markers+text",
        "marker": {"color": tints.tolist(), "size": (10 + 14 * np.sqrt(tree.priors)).tolist(), "opacity": 1},
        "text": [label if node in tree.leaves else "" for node, label in enumerate(labels)],
        "textposition": "middle right",
        "hovertext": labels,
        "hoverinfo": "text",
        "cliponaxis": False,
    }
    xaxis = {"visible": False, "fixedrange": True, "range": [-0.6, depth.max() + 0.4]}
    yaxis = {"visible": False, "fixedrange": True, "range": [len(tree.leaves) - 0.4, -0.6]}
    margin = {"l": 0, "r": 260, "t": 0, "b": 0}
    branches = lines(np.array(elbows).reshape(-1, 3, 2), BRANCH, width=1.5, opacity=0.7)
    return figure(
        [branches, nodes], xaxis=xaxis, yaxis=yaxis, height=34 * len(tree.leaves) + 20, margin=margin
    )


def _label(name: str, share: float) -> str:
    """The part in brackets goes on a second line."""
    main, bracket, rest = text(name).partition(" (")
    return f" {main} · {share:.0%}" + (f"<br> ({rest}" if bracket else "")


def lines(outlines: Array, color: str, width: float = 1.2, opacity: float = 0.55) -> Trace:
    broken = np.full((len(outlines), outlines.shape[1] + 1, 2), None)
    broken[:, :-1] = np.round(outlines, _decimals(outlines))
    x, y = broken.reshape(-1, 2).T.tolist()
    line = {"color": color, "width": width}
    return {"x": x, "y": y, "mode": "lines", "line": line, "opacity": opacity, "hoverinfo": "skip"}


def _decimals(values: Array) -> int:
    return 4 - int(np.log10(np.ptp(values, axis=(0, 1)).max() + 1e-9)) if values.size else 0


def arrows(places: Array, headings: Array, color: str, sizes: Array | float = 14) -> Trace:
    angles = np.degrees(np.arctan2(headings[:, 0], -headings[:, 1])).round().tolist()
    edge = {"color": "white", "width": 1}
    marker = {
        "symbol": "arrow",
        "angle": angles,
        "size": np.round(sizes).tolist(),
        "color": color,
        "line": edge,
    }
    x, y = places.T.tolist()
    return {"x": x, "y": y, "mode": "markers", "marker": {**marker, "opacity": 1}, "hoverinfo": "skip"}


def _flow(model: Activities, node: int, color: str, limit: int) -> Trace:
    """The node's likeliest prototypes, each as an arrow."""
    pmf = model.tree.pmfs[node]
    likeliest = np.argsort(-pmf)[:limit]
    likeliest = likeliest[pmf[likeliest] > pmf.max() / 5]
    states = model.codebook.prototypes[likeliest] / WEIGHTS
    return arrows(model.scene.places(states), states[:, HEADING], color, 9 + 6 * pmf[likeliest] / pmf.max())


def flows(model: Activities, node: int, colors: Sequence[str]) -> list[Trace]:
    """Of each class under a node."""
    under = np.flatnonzero(model.tree.cover[node]).tolist()
    return [_flow(model, model.tree.leaves[each], colors[each], max(30 // len(under), 5)) for each in under]


def anomaly_traces(outline: Array, normal: Array, color: str = BRANCH) -> list[Trace]:
    """One path against the normal ones."""
    tip = arrows(outline[-1:], outline[-1:] - outline[-4:-3], ALERT, 18)
    return [lines(normal, color, opacity=0.5), lines(outline[None], ALERT, width=3.5, opacity=1), tip]


def gallery_figure(silhouettes: Array, rows: int, columns: int, color: str) -> Figure:
    side = silhouettes.shape[1] + 6
    cells = np.zeros((rows * columns, side, side), int)
    cells[: len(silhouettes), 3:-3, 3:-3] = silhouettes[: len(cells)]
    sheet = cells.reshape(rows, columns, side, side).swapaxes(1, 2).reshape(rows * side, -1)
    scale = [[0, "rgba(0,0,0,0)"], [1, color]]
    heat = {
        "type": "heatmap",
        "z": sheet.tolist(),
        "colorscale": scale,
        "showscale": False,
        "hoverinfo": "skip",
    }
    return scene_figure([heat], np.array([[0, 0], sheet.shape[::-1]]))


def scene_figure(traces: list[Trace], corners: Array, picture: str = "") -> Figure:
    """`corners` are the top left and the bottom right. As in a picture, y runs downwards."""
    (left, top), (right, bottom) = corners.tolist()
    axis = {"visible": False, "constrain": "domain", "fixedrange": True}
    box = {"x": left, "y": top, "sizex": right - left, "sizey": bottom - top, "xref": "x", "yref": "y"}
    image = {"source": picture, **box, "sizing": "stretch", "layer": "below", "opacity": 0.65}
    xaxis, yaxis = {**axis, "range": [left, right]}, {**axis, "range": [bottom, top], "scaleanchor": "x"}
    backdrop = {"images": [image], "plot_bgcolor": "black"} if picture else {}
    return figure(traces, xaxis=xaxis, yaxis=yaxis, **backdrop)


def hours_figure(values: Sequence[float | None], color: str, unit: str) -> Figure:
    """By hour of the day. None is an hour that was never watched, and is hatched."""
    top = max((each for each in values if each), default=1)
    bars = {"type": "bar", "y": list(values), "marker": {"color": color}}
    bars["hovertemplate"] = f"%{{x}}:00 · %{{y:.3~r}} {unit}<extra></extra>"
    hatch = {
        "color": "rgba(0,0,0,0)",
        "pattern": {"shape": "/", "fgcolor": BRANCH, "solidity": 0.08, "size": 6},
    }
    gaps = {"type": "bar", "y": [top if each is None else None for each in values], "marker": hatch}
    gaps["hovertemplate"] = "%{x}:00 · no footage<extra></extra>"
    xaxis = {"range": [-0.5, 23.5], "dtick": 3, "ticksuffix": ":00", "automargin": True, "fixedrange": True}
    yaxis = {"title": {"text": unit}, "automargin": True, "fixedrange": True, "showgrid": False}
    return figure([bars, gaps], xaxis=xaxis, yaxis=yaxis, barmode="overlay", bargap=0.1)


def cooccurrence_figure(matrix: Array, tree: Tree, names: Sequence[str]) -> Figure:
    """Prototypes in the order of their classes, so that a clean tree shows as blocks on the diagonal."""
    owners = tree.posteriors.argmax(axis=1)
    order = np.argsort(owners, kind="stable")
    roots = np.sqrt(matrix[np.ix_(order, order)])
    shades = np.minimum(roots / (np.quantile(roots, 0.995) + 1e-12) * 9, 9).round().astype(int)
    scale = [[0, "rgba(47,126,216,0.04)"], [1, "rgba(47,126,216,1)"]]
    heat = {
        "type": "heatmap",
        "z": shades.tolist(),
        "colorscale": scale,
        "showscale": False,
        "hoverinfo": "skip",
    }
    edges = np.searchsorted(owners[order], np.arange(len(names) + 1)) - 0.5
    boxes = [
        {"type": "rect", "x0": a, "x1": b, "y0": a, "y1": b, "line": {"color": BRANCH, "width": 1}}
        for a, b in zip(edges[:-1].tolist(), edges[1:].tolist(), strict=True)
    ]
    ticks = {
        "tickvals": ((edges[:-1] + edges[1:]) / 2).tolist(),
        "ticktext": [
            text(name) if fits else ""
            for name, fits in zip(names, np.diff(edges) > len(order) / 50, strict=True)
        ],
    }
    plain = {"constrain": "domain", "showgrid": False, "zeroline": False}
    yaxis = {
        **ticks,
        **plain,
        "autorange": "reversed",
        "scaleanchor": "x",
        "automargin": True,
        "tickfont": {"size": 10},
    }
    return figure([heat], xaxis={"visible": False, **plain}, yaxis=yaxis, shapes=boxes)
