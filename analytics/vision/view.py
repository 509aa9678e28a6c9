"""Whether the camera still sees the scene that it knows. Light changes levels; it leaves edges in place."""

from enum import StrEnum

import numpy as np

from analytics.arrays import Array, Image
from analytics.kernels import pixel_kernel, rule
from analytics.vision.light import KNOWN, KNOWN_VARIANCE, SEEN, SEEN_VARIANCE

f32 = np.float32
BLOCKS = 4  # a side
EDGE = f32(8**2)  # squared levels between the cells on either side
DETAIL = f32(5**2)  # variance within a cell
FADED, ALIGNED, BLURRED = f32(0.15), f32(0.8**2), f32(0.5**2)  # shares of a slope, a cosine, a variance
MOSTLY = 0.6
LEAST_EDGES = 0.03  # of a block's cells
LOST = 0.25  # a crowd or a lorry leaves more of the picture than this as it was
GLARE = 170


class Fault(StrEnum):
    COVERED = "covered"
    BLINDED = "blinded"
    DEFOCUSED = "defocused"
    TURNED = "turned"


def compare_views(cells: Array) -> tuple[float, float]:
    """The shares of the picture that keep their edges, and of its fine detail that is still sharp."""
    _, bands, across = cells.shape
    return _compare(cells, np.zeros((BLOCKS, 2, across), f32), LEAST_EDGES * bands * across / BLOCKS**2)


def find_fault(intact: float, sharp: float, luma: Image, background: Image) -> Fault | None:
    if min(intact, sharp) >= LOST:
        return None
    seen, known = luma[::4, ::4], background[::4, ::4]
    if seen.std() < known.std() / 3 or np.median(seen) > max(GLARE, 1.5 * np.median(known)):
        return Fault.BLINDED if np.median(seen) > GLARE else Fault.COVERED
    return Fault.DEFOCUSED if sharp < LOST else Fault.TURNED


@rule
def _slope(means: Array, x: int, y: int) -> tuple[f32, f32]:
    return means[y + 1, x + 2] - means[y + 1, x], means[y + 2, x + 1] - means[y, x + 1]


@pixel_kernel
def _compare(cells: Array, columns: Array, least: float) -> tuple[float, float]:
    """`columns` counts edges, and those that are kept, down each row of blocks."""
    _, bands, across = cells.shape
    detailed = sharp = f32(0)
    for y in range(bands - 2):
        edges, kept = columns[BLOCKS * y // bands, 0], columns[BLOCKS * y // bands, 1]
        for x in range(across - 2):
            (sx, sy), (kx, ky) = _slope(cells[SEEN], x, y), _slope(cells[KNOWN], x, y)
            seen, known, along = sx * sx + sy * sy, kx * kx + ky * ky, sx * kx + sy * ky
            edges[x] += f32(known > EDGE)
            kept[x] += f32(
                (known > EDGE) & (along > FADED * known) & (along * along > ALIGNED * seen * known)
            )
        for x in range(across):
            detail = cells[KNOWN_VARIANCE, y, x]
            detailed += f32(detail > DETAIL)
            sharp += f32((detail > DETAIL) & (cells[SEEN_VARIANCE, y, x] > BLURRED * detail))
    judged = intact = 0
    for block in range(BLOCKS**2):
        (row, column), had, has = divmod(block, BLOCKS), f32(0), f32(0)
        for x in range(column * across // BLOCKS, (column + 1) * across // BLOCKS):
            had, has = had + columns[row, 0, x], has + columns[row, 1, x]
        judged += had > least
        intact += had > least and has > MOSTLY * had
    # A scene with next to no edges gives no grounds for suspicion.
    return (
        intact / judged if judged >= BLOCKS else 1.0,
        sharp / detailed if detailed > BLOCKS * least else 1.0,
    )
