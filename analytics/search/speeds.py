"""Speeds on the ground: at a line, or else of whole tracks."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from analytics.core.arrays import Array
from analytics.core.errors import InputError
from analytics.search import scan
from analytics.search.query import Query, firsts, hits
from analytics.search.scan import Partial
from analytics.tracks import measures
from analytics.tracks.batches import LABELS, Batch
from analytics.vision.zones import DIRECTIONS

STEPS, MAX_KMH = 10, 400  # a speed is kept to a tenth of a km/h
UNMEASURED = STEPS * MAX_KMH  # stands in for the speed


@dataclass(frozen=True)
class Speeds:
    """How many there were of each label, way and speed."""

    labels: Array  # positions in LABELS
    ways: Array
    kmh: Array
    counts: Array
    unmeasured: int  # near the horizon, or since the camera was turned

    def summary(self, chosen: Array | slice = slice(None)) -> dict[str, Any]:
        kmh, counts = self.kmh[chosen], self.counts[chosen]
        if not len(kmh):
            return {"count": 0, "mean_kmh": None, "p85_kmh": None, "max_kmh": None}
        order = np.argsort(kmh)
        p85 = kmh[order][np.searchsorted(np.cumsum(counts[order]), 0.85 * counts.sum())]
        figures = {"mean_kmh": np.average(kmh, weights=counts), "p85_kmh": p85, "max_kmh": kmh.max()}
        return {"count": int(counts.sum())} | {name: round(float(it), 1) for name, it in figures.items()}

    def groups(self) -> list[dict[str, Any]]:
        """A summary for each label and direction."""
        return [
            {"label": LABELS[label], "direction": DIRECTIONS[-way]}
            | self.summary((self.labels == label) & (self.ways == -way))
            for label, way in np.unique(np.column_stack([self.labels, -self.ways]), axis=0).tolist()
        ]

    def histogram(self, width: float, chosen: Array | slice = slice(None)) -> Array:
        """Counts in bins of that many km/h, from 0."""
        bins = (self.kmh / width).astype(int)
        return np.bincount(bins[chosen], self.counts[chosen], bins.max(initial=-1) + 1).astype(int)


def measure(query: Query) -> Speeds:
    if not (calibrated := measures.calibrated(query.cameras)):
        raise InputError("Speeds need a calibration, and this camera has none.")
    parts = scan.partials(replace(query, calibrated=calibrated), _count, corners=True)
    rows, counts = map(np.concatenate, zip((np.zeros((0, 3), int), np.zeros(0, int)), *parts, strict=True))
    known = rows[:, 2] != UNMEASURED
    labels, ways, steps = rows[known].T
    return Speeds(labels, ways, steps / STEPS, counts[known], int(counts[~known].sum()))


def _count(batch: Batch, query: Query) -> Partial:
    found = hits(batch, query) if query.is_line else firsts(hits(batch, query))
    rows = found["row"]
    if query.is_line:
        kmh, paths = np.full(len(rows), np.nan), measures.paths(batch, rows)
        for ground in query.calibrated[0].grounds:
            own = np.flatnonzero(ground.holds(batch.summaries["start"][rows]))
            kmh[own] = paths.speeds_at(ground, own, found["t"][own])
    else:
        kmh = measures.on_ground(batch, query.calibrated)[0][rows]
    steps = np.where(kmh < MAX_KMH, np.rint(kmh * STEPS), UNMEASURED).astype(int)
    table = np.column_stack([batch.summaries["label"][rows], found["way"], steps])
    return np.unique(table, axis=0, return_counts=True)
