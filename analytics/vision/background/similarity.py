"""Whether two pictures show the same view. Light changes their levels, but leaves edges in place."""

import math
from typing import NamedTuple

import numpy as np

from analytics.core.arrays import Array, Image
from analytics.core.kernels import pixel_kernel, rule
from analytics.vision.background import parameters
from analytics.vision.background.exposure import Exposure
from analytics.vision.background.light import KNOWN, KNOWN_VARIANCE, SEEN, SEEN_VARIANCE, measure_cells
from analytics.vision.background.shake import find_shift, shifted

f32 = np.float32
BLOCKS = 4  # a side
# Cells with an edge, those that kept it, and exactly so; cells with fine detail, what they had, what is left.
EDGES, KEPT, EXACT, FINE, HAD, LEFT = SUMS = range(6)


class Similarity(NamedTuple):
    intact: float  # the share of the picture that keeps its edges
    sharp: float  # and the share that keeps its fine detail
    exact: float  # the share of all edges that are exactly as they were, as between the people of a crowd

    @property
    def recognised(self) -> float:
        return min(max(self.intact, self.exact), self.sharp)


def compare_views(cells: Array) -> Similarity:
    _, bands, across = cells.shape
    min_cells = parameters.EDGES.min_edges * bands / 2 * across / BLOCKS**2
    return Similarity(
        *_compare(cells, np.zeros((BLOCKS, len(SUMS), across), f32), min_cells, parameters.EDGES)
    )


def displaced(shift: tuple[int, int], picture: Image) -> bool:
    return bool(math.hypot(*shift) > parameters.VIEW.sway * picture.shape[2])


def panned(similarity: Similarity, shift: tuple[int, int], picture: Image, other: Image) -> bool:
    """Edges parallel to a pan survive it, so a doubtful view is searched for beyond `shift`."""
    if similarity.intact > parameters.VIEW.familiar:
        return False
    wide = parameters.SHAKE._replace(reach=parameters.VIEW.pan, gain=parameters.VIEW.pan_gain)
    dx, dy = find_shift(picture[0], other[0], wide)
    return displaced((dx, dy), picture) and (dx, dy) != shift


def same_view(picture: Image, other: Image, usual: float = 1.0) -> bool:
    dx, dy = find_shift(picture[0], other[0])
    exposed = Exposure().undo(shifted(picture, -dx, -dy, other), other, np.zeros_like(other[0]))
    similarity = compare_views(measure_cells(exposed, other))
    lost = similarity.recognised < parameters.VIEW.lost * usual
    return not (lost or displaced((dx, dy), picture) or panned(similarity, (dx, dy), picture, other))


@rule
def _around(means: Array, x: int, y: int) -> tuple[f32, f32, f32, f32]:
    """Left of, right of, above and below the cell at (x + 1, y + 1)."""
    return means[y + 1, x], means[y + 1, x + 2], means[y, x + 1], means[y + 2, x + 1]


@pixel_kernel
def _compare(
    cells: Array, columns: Array, min_cells: float, p: parameters.Edges
) -> tuple[float, float, float]:
    """`columns` sums down each row of blocks, over every second row of cells."""
    _, bands, across = cells.shape
    for y in range(0, bands - 2, 2):
        sums = columns[BLOCKS * y // bands]
        for x in range(across - 2):
            s, k = _around(cells[SEEN], x, y), _around(cells[KNOWN], x, y)
            sx, sy, kx, ky = s[1] - s[0], s[3] - s[2], k[1] - k[0], k[3] - k[2]
            seen, known, along = sx * sx + sy * sy, kx * kx + ky * ky, sx * kx + sy * ky
            scene, detail = min(k[0], k[1], k[2], k[3]) > p.border, cells[KNOWN_VARIANCE, y + 1, x + 1]
            edge, fine = scene & (known > p.edge * p.edge), f32(scene & (detail > p.detail * p.detail))
            sums[EDGES, x] += f32(edge)
            sums[KEPT, x] += f32(
                edge & (along > p.faded * known) & (along * along > p.aligned * p.aligned * seen * known)
            )
            sums[EXACT, x] += f32(edge & (seen + known - f32(2) * along < p.exact * p.exact * known))
            sums[FINE, x] += fine
            sums[HAD, x] += fine * detail
            sums[LEFT, x] += fine * min(cells[SEEN_VARIANCE, y + 1, x + 1], detail)
    edged = intact = detailed = sharp = 0
    edges = exact = 1.0
    for block in range(BLOCKS**2):
        edges += float(_total(columns, block, EDGES))
        exact += float(_total(columns, block, EXACT))
        if _total(columns, block, EDGES) > min_cells:
            edged += 1
            intact += int(_total(columns, block, KEPT) > p.mostly * _total(columns, block, EDGES))
        if _total(columns, block, FINE) > min_cells:
            detailed += 1
            sharp += int(_total(columns, block, LEFT) > p.blurred * _total(columns, block, HAD))
    return (
        intact / edged if edged >= p.min_blocks else 1.0,
        sharp / detailed if detailed >= p.min_blocks else 1.0,
        exact / edges,
    )


@rule
def _total(columns: Array, block: int, field: int) -> f32:
    (row, column), across, total = divmod(block, BLOCKS), columns.shape[2], f32(0)
    for x in range(column * across // BLOCKS, (column + 1) * across // BLOCKS):
        total += columns[row, field, x]
    return total
