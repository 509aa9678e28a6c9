"""Where things go, where they stand, and which way they move, on a grid over the picture."""

import math
from dataclasses import dataclass, replace

import cv2
import numpy as np

from analytics.core.arrays import Array
from analytics.search import scan
from analytics.search.query import ANY, Query, counted, firsts, overlapping
from analytics.search.scan import Partial
from analytics.tracks import geometry
from analytics.tracks.batches import Batch
from analytics.vision.records import Label

COLUMNS = 64
MIN_FLOW = 0.02  # of the strongest


@dataclass(frozen=True)
class Maps:
    presence: Array  # tracks that passed through each cell
    dwell: Array  # seconds stood in it
    flow: Array  # (rows, columns, headings) tracks, on a grid half as fine
    tracks: int

    @property
    def is_empty(self) -> bool:
        return not (self.tracks or self.dwell.any())

    def arrows(self) -> list[dict[str, float]]:
        """Each cell's commonest headings, with their neighbours folded in; clockwise from the right."""
        before, after = np.roll(self.flow, 1, axis=2), np.roll(self.flow, -1, axis=2)
        tracks = (self.flow + before + after) * ((self.flow >= before) & (self.flow > after))
        rows, columns, _ = self.flow.shape
        return [
            {
                "x": (column + 0.5) / columns,
                "y": (row + 0.5) / rows,
                "degrees": round(
                    (heading + (after - before)[cell] / tracks[cell]) * 360 / geometry.HEADINGS % 360
                ),
                "tracks": int(tracks[cell]),
            }
            for cell in map(tuple, np.argwhere(tracks > MIN_FLOW * tracks.max()).tolist())
            for row, column, heading in [cell]
        ]


def draw(query: Query) -> Maps:
    (heat, flow), tracks = _grids(query, np.float64), 0
    for more_heat, more_flow, more_tracks in scan.partials(query, _spread, corners=True):
        heat += more_heat
        flow += more_flow
        tracks += int(more_tracks)
    return Maps(heat[0], heat[1], flow, tracks)


def by_label(query: Query) -> dict[Label, Maps]:
    drawn = {label: draw(replace(query, labels=(label,))) for label in query.labels or Label}
    return {label: maps for label, maps in drawn.items() if not maps.is_empty}


def overlay(grid: Array) -> bytes:
    """A PNG to lay over the picture. Colour follows the square root, or one busy spot would hide all."""
    smooth = cv2.GaussianBlur(cv2.resize(grid, None, fx=8, fy=8, interpolation=cv2.INTER_NEAREST), (0, 0), 4)
    level = np.sqrt(smooth / (smooth.max() or 1))
    colours = cv2.applyColorMap((level * 255).astype(np.uint8), cv2.COLORMAP_INFERNO)
    opacity = (level * 3).clip(0, 1) * 215
    return cv2.imencode(".png", np.dstack([colours, opacity]).astype(np.uint8))[1].tobytes()


def _grids(query: Query, kind: type) -> tuple[Array, Array]:
    rows = 2 * min(math.ceil(COLUMNS / 2 / query.aspect), COLUMNS)
    return np.zeros((2, rows, COLUMNS), kind), np.zeros((rows // 2, COLUMNS // 2, geometry.HEADINGS), kind)


def _spread(batch: Batch, query: Query) -> Partial:
    found, starts = overlapping(batch, query), batch.summaries["start"][:, None]
    rows = firsts(found.compress(counted(batch, query, found)))["row"].copy()
    windows = np.where(np.isnan(starts), ANY, np.subtract(query.period, starts))
    heat, flow = _grids(query, np.float32)
    # Like occupancy, dwell is time in the period, so it includes those who came before it and do not count.
    geometry.spread(batch.corners, batch.ends, np.setdiff1d(found["row"], rows), windows, heat, flow)
    heat[0] = flow[:] = 0
    geometry.spread(batch.corners, batch.ends, rows, windows, heat, flow)
    return heat, flow, np.array(len(rows))
