"""What `surveil learn` writes: labels.csv, and a report that opens anywhere with no network."""

import csv
import html
import json
import re
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Any

import numpy as np
from plotly.offline import get_plotlyjs

from analytics.core.arrays import Array
from analytics.learning import figures
from analytics.learning.activities import Activities, Assessment
from analytics.learning.paths import sample
from analytics.learning.trackfile import TrackFile

SHOWN = 900  # paths, over all the classes
MAX_UNUSUAL = 12
FEW = 40


def write_labels(path: Path, tracks: TrackFile, assessment: Assessment) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["track_id", "class", "unusual"])
        scores = (f"{score:.4f}" for score in assessment.unusual)
        writer.writerows(zip(map(_as_text, tracks.ids), assessment.classes + 1, scores, strict=True))


def _as_text(cell: str) -> str:
    """A spreadsheet would run a cell that begins like a formula."""
    return f"'{cell}" if cell[0] in "=+-@" and not re.fullmatch(r"[+-][\d.]+", cell) else cell


def write_report(
    path: Path, title: str, tracks: TrackFile, model: Activities, assessment: Assessment
) -> None:
    data = json.dumps(_Report(tracks, model, assessment).data(), separators=(",", ":")).replace(
        "<", "\\u003c"
    )
    summary = f"Tracks: {len(tracks.ids):,}. Classes: {len(model.tree.leaves)}."
    if len(tracks.ids) < FEW:
        summary += " That is too few tracks to be sure of the classes, or of what is unusual."
    page = Template(files(__package__).joinpath("report.html").read_text(encoding="utf-8"))
    filled = page.substitute(title=html.escape(title), summary=summary, data=data, plotly=get_plotlyjs())
    path.write_text(filled, encoding="utf-8", errors="replace")


class _Report:
    def __init__(self, tracks: TrackFile, model: Activities, assessment: Assessment) -> None:
        self.tracks, self.model, self.assessment, self.tree = tracks, model, assessment, model.tree
        classes = range(len(self.tree.leaves))
        self.colors = [figures.COLORS[each % len(figures.COLORS)] for each in classes]
        self.names = model.names.tolist()
        for each, leaf in enumerate(self.tree.leaves):
            self.names[leaf] = f"{each + 1}. {self.names[leaf]}"
        members = [np.flatnonzero(assessment.classes == each) for each in classes]
        self.shown = np.concatenate(
            [each[sample(len(each), min(SHOWN // len(classes), 80))] for each in members]
        )
        self.outlines = tracks.paths.take(self.shown).outlines()

    def data(self) -> dict[str, Any]:
        leaves = [self.names[leaf] for leaf in self.tree.leaves]
        return {
            "tree": figures.tree_figure(self.tree, self.names, self.colors),
            "nodes": [self._node(node) for node in range(len(self.names))],
            "unusual": [self._anomaly(index) for index in np.argsort(-self.assessment.unusual)[:MAX_UNUSUAL]],
            "matrix": figures.cooccurrence_figure(self.model.cooccurrence, self.tree, leaves),
        }

    def _node(self, node: int) -> dict[str, Any]:
        members = self.tree.cover[node][self.assessment.classes]
        classes = self.assessment.classes[self.shown]
        under = np.flatnonzero(self.tree.cover[node]).tolist()
        traces = [figures.lines(self.outlines[classes == each], self.colors[each]) for each in under]
        traces += figures.flows(self.model, node, self.colors)
        return {
            "name": self.names[node],
            "share": f"{members.sum():,} tracks, {members.mean():.0%} of all",
            "paths": figures.scene_figure(traces, _corners(self.outlines)),
            "hours": None if self.tracks.clock is None else _hours(self.tracks.clock, members),
        }

    def _anomaly(self, index: int) -> dict[str, Any]:
        outline = self.tracks.paths.take(np.array([index])).outlines(100)[0]
        normal = self.outlines[sample(len(self.outlines), 150)]
        corners = _corners(np.concatenate([self.outlines.reshape(-1, 2), outline]))
        return {
            "name": f"Track {self.tracks.ids[index]} · score {self.assessment.unusual[index]:.1f}",
            "reason": self.model.reason(self.tracks.paths, index),
            "paths": figures.scene_figure(figures.anomaly_traces(outline, normal), corners),
        }


def _corners(points: Array) -> Array:
    low, high = points.reshape(-1, 2).min(axis=0), points.reshape(-1, 2).max(axis=0)
    margin = (high - low).max() * 0.03 or 1
    return np.array([low - margin, high + margin])


def _hours(clock: Array, members: Array) -> figures.Figure:
    hours = (clock // 3600 % 24).astype(int)
    counts = np.bincount(hours[members], minlength=24).tolist()
    values = [count if hour in hours else None for hour, count in enumerate(counts)]
    return figures.hours_figure(values, figures.COLORS[0], "tracks")
