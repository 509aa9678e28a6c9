"""What the dashboards show of a camera's tree: each node's paths, silhouettes, hours and volumes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import cached_property
from typing import Self

import numpy as np
from django.db.models import QuerySet
from django.urls import reverse

from analytics.activities import classes, classifying, volumes
from analytics.activities.training import ActivityModel, StoredTrack
from analytics.core.arrays import Array
from analytics.learning import figures
from analytics.learning.activities import Activities
from analytics.learning.figures import Figure, Trace
from analytics.learning.paths import Paths
from analytics.learning.shapes import Shapes
from analytics.learning.tracklets import Tracklets
from analytics.learning.volumes import LIKE_DAYS
from analytics.models.cameras import Camera
from analytics.models.tracks import Track
from analytics.models.trees import Learning, TrackClass, Tree
from analytics.tracks import periods
from analytics.web.charts import parts

PATHS_SHOWN = 200
EXAMPLES = 8
GALLERY = 3, 8


@dataclass(frozen=True)
class Node:
    """One node of the activity or shape tree that a camera has in use."""

    learning: Learning
    version: Tree
    learned: ActivityModel
    kind: str
    number: int = 0

    @classmethod
    def root(cls, camera: Camera, kind: str) -> Self | None:
        found = classifying.in_use(camera.id)
        return cls(*found, kind) if found and found[2].of_kind(kind) else None

    def at(self, number: int) -> Self:
        return replace(self, number=number if 0 <= number < len(self.model.names) else 0)

    @property
    def camera(self) -> Camera:
        return self.learning.camera

    @property
    def model(self) -> Activities | Shapes:
        model = self.learned.of_kind(self.kind)
        assert model
        return model

    @cached_property
    def leaves(self) -> list[TrackClass]:
        """Of the whole tree."""
        return classes.of_leaves(self.version, self.kind)

    @cached_property
    def rows(self) -> list[TrackClass]:
        """The classes under this node, each once."""
        under = self.model.tree.cover[self.number]
        return list(dict.fromkeys(row for row, within in zip(self.leaves, under, strict=True) if within))

    @cached_property
    def names(self) -> list[str]:
        """Of all the nodes. One with a single class under it goes by that class's name."""
        under = [
            {self.leaves[leaf] for leaf in np.flatnonzero(cover).tolist()} for cover in self.model.tree.cover
        ]
        return [
            rows.pop().name if len(rows) == 1 else str(name)
            for rows, name in zip(under, self.model.names, strict=True)
        ]

    @property
    def name(self) -> str:
        return self.names[self.number]

    @property
    def outline(self) -> list[tuple[int, str]]:
        """Each node's number and indented name, for a menu."""
        return list(
            enumerate(
                "\u2003" * depth + name
                for depth, name in zip(self.model.tree.depths, self.names, strict=True)
            )
        )

    @property
    def count(self) -> int:
        # A class belongs to one camera, and without that filter its index alone gives the answer.
        whose = {f"{self.kind}__in": self.rows} if self.number else {"camera": self.camera}
        return Track.objects.filter(id__gte=self.version.first_track, **whose).count()

    def latest(self, row: TrackClass, total: int) -> QuerySet[Track]:
        """A class's part of the total that is shown for this node."""
        tracks = Track.objects.filter(id__gte=self.version.first_track, **{self.kind: row})
        return tracks.order_by("-id")[: math.ceil(total / len(self.rows))]

    @property
    def examples(self) -> list[Track]:
        latest = (self.latest(row, EXAMPLES).defer("packed_points") for row in self.rows[:EXAMPLES])
        return [track for tracks in latest for track in tracks if track.thumbnail][:EXAMPLES]

    @property
    def others(self) -> list[TrackClass]:
        return sorted(set(self.leaves) - set(self.rows), key=str)

    @property
    def is_joined(self) -> bool:
        return self.leaves.count(self.rows[0]) > 1

    @property
    def color(self) -> str:
        return self.rows[0].color if len(self.rows) == 1 else "var(--accent)"


def tree(node: Node) -> Figure:
    figure = figures.tree_figure(node.model.tree, node.names, [row.color for row in node.leaves])
    ring = [3 if number == node.number else 0 for number in range(len(node.names))]
    figure["data"][-1]["marker"]["line"] = {"color": "var(--text)", "width": ring}
    figure["data"][-1]["textfont"] = {"color": "var(--text)"}
    return figure


def matrix(node: Node) -> Figure:
    return figures.cooccurrence_figure(
        node.model.cooccurrence, node.model.tree, [row.name for row in node.leaves]
    )


def picture(node: Node) -> Figure:
    return _gallery(node) if node.kind == "shape" else _paths(node)


def _paths(node: Node) -> Figure:
    total, colors = min(PATHS_SHOWN, 60 * len(node.rows)), [row.color for row in node.leaves]
    paths = [
        figures.lines(_outlines(node.camera, node.latest(row, total)), row.color, 1.5) for row in node.rows
    ]
    return _scene(node.camera, paths + figures.flows(node.learned.activities, node.number, colors))


def _outlines(camera: Camera, tracks: QuerySet[Track]) -> Array:
    rows = tracks.values_list("packed_points", "segments")
    stored = [StoredTrack(bytes(points), np.array(segments)) for points, segments in rows]
    return Tracklets.of(stored, camera.aspect).longest().outlines() if stored else np.empty((0, 1, 2))


def _scene(camera: Camera, traces: list[Trace]) -> Figure:
    corners = np.array([[0, 0], [camera.aspect, 1]])
    return figures.scene_figure(
        traces, corners, reverse("camera-picture", args=[camera.id]) if camera.width else ""
    )


def _gallery(node: Node) -> Figure:
    tracks = [track for row in node.rows for track in node.latest(row, math.prod(GALLERY))]
    silhouettes = [
        track.silhouettes[len(track.silhouettes) // 2] for track in tracks if track.packed_silhouettes
    ]
    return figures.gallery_figure(np.array(silhouettes), *GALLERY, node.color) if silhouettes else parts.EMPTY


def anomaly(track: Track) -> Figure:
    """One track against the normal ones."""
    latest = track.camera.tracks.order_by("-id").values_list("id", "unusual")[:100]
    normal = _outlines(
        track.camera, Track.objects.filter(id__in=[each for each, score in latest if (score or 0) < 1])
    )
    outline = Paths.of([track.points], track.camera.aspect, [""]).outlines(60)[0]
    return _scene(track.camera, figures.anomaly_traces(outline, normal, "#ffffff"))


def by_hour(node: Node) -> Figure:
    if not (seen := volumes.extent(node.camera)):
        return parts.EMPTY
    history = volumes.hours(node.camera, node.rows, seen[1]).history
    counts, watched = (
        np.bincount(history.slot % 24, each, 24) for each in (history.counts.sum(axis=1), history.watched)
    )
    rates = [count / hours if hours > 1 / 120 else None for count, hours in zip(counts, watched, strict=True)]
    return figures.hours_figure(rates, node.color, "an hour")


def over_time(node: Node) -> Figure:
    if not (seen := volumes.extent(node.camera)):
        return parts.EMPTY
    if seen[1] - seen[0] > timedelta(hours=3):
        return against_band(node.learning, node.rows, max(seen[0], seen[1] - timedelta(days=7)), seen[1])
    edges = np.arange(seen[0].timestamp() // 60, seen[1].timestamp() / 60 + 1) * 60
    return _bars(
        node.rows,
        edges,
        volumes.counts(node.camera, node.rows, edges),
        volumes.watched(node.camera, edges),
        "a minute",
    )


def against_band(learning: Learning, rows: Sequence[TrackClass], start: datetime, end: datetime) -> Figure:
    found = volumes.hours(learning.camera, rows, end)
    first = max(int(np.searchsorted(found.edges, start.timestamp(), "right")) - 1, 0)
    edges, history = found.edges[first:], found.history
    figure = _bars(rows, edges, history.counts[first:], history.watched[first:], "an hour")
    total = replace(history, counts=history.counts.sum(axis=1, keepdims=True))
    checked = classes.current([learning.camera_id], "activity").filter(clutter=False).count()
    tail = volumes.tail(learning.alarms_a_day or 2, checked)
    expected = [total.expected(index) for index in range(first, len(total.counts))]
    bands = [each.band(tail)[:, 0].tolist() if each else None for each in expected]
    if any(bands):
        figure["data"].insert(0, _band(edges, bands))
    else:
        note = {"xref": "paper", "yref": "paper", "x": 1, "y": 1, "showarrow": False}
        figure["layout"]["annotations"] = [
            {**note, "text": f"The expected band needs {LIKE_DAYS + 1} like days"}
        ]
    return figure


def _times(stamps: Array) -> list[str]:
    return [parts.local(periods.utc(stamp)) for stamp in stamps]


def _bars(rows: Sequence[TrackClass], edges: Array, counts: Array, watched: Array, unit: str) -> Figure:
    times, width = _times(edges), (edges[1] - edges[0]) * 1000
    place = {"type": "bar", "x": times[:-1], "offset": 0.15 * width, "width": 0.7 * width}
    bars = [
        {
            **place,
            "y": [count if seen else None for count, seen in zip(column.tolist(), watched, strict=True)],
            "name": figures.text(row.name),
            "marker": {"color": row.color},
        }
        for row, column in zip(rows, counts.T, strict=True)
    ]
    gaps = np.flatnonzero(np.diff(watched == 0, prepend=False, append=False)).reshape(-1, 2)
    layout = {"barmode": "stack", "showlegend": False, "hoverlabel": {"namelength": -1}}
    axes = {"xaxis": {"type": "date"}, "yaxis": {"title": {"text": f"tracks {unit}"}, "rangemode": "tozero"}}
    return {
        "data": bars,
        "layout": {**layout, **axes, "shapes": [parts.gap(times[a], times[b]) for a, b in gaps]},
    }


def _band(edges: Array, bands: list[list[float] | None]) -> Trace:
    return {
        "type": "bar",
        "name": "expected",
        "x": _times(edges[:-1]),
        "base": [band and band[0] for band in bands],
        "y": [band and band[1] - band[0] for band in bands],
        "offset": 0,
        "width": 3600_000,
        "marker": {"color": "var(--accent)", "opacity": 0.22, "line": {"width": 0}},
        "hovertext": [band and f"{band[0]:.0f} to {band[1]:.0f}" for band in bands],
        "hoverinfo": "name+text",
    }
