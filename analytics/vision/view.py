"""Whether the camera still sees the scene that it knows. Light changes levels; it leaves edges in place."""

from enum import StrEnum

import numpy as np

from analytics.arrays import Array, Image
from analytics.kernels import loose_kernel
from analytics.vision.light import KNOWN, KNOWN_VARIANCE, SEEN, SEEN_VARIANCE

f32 = np.float32
BLOCKS = 4  # a side
EDGE = f32(8**2)  # squared levels between the cells on either side
DETAIL = f32(5**2)  # variance within a cell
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
    return _compare(cells, np.zeros((BLOCKS, BLOCKS, 2), f32))


def find_fault(intact: float, sharp: float, luma: Image, background: Image) -> Fault | None:
    if min(intact, sharp) >= LOST:
        return None
    seen, known = luma[::4, ::4], background[::4, ::4]
    if seen.std() < known.std() / 3 or np.median(seen) > max(GLARE, 1.5 * np.median(known)):
        return Fault.BLINDED if np.median(seen) > GLARE else Fault.COVERED
    return Fault.DEFOCUSED if sharp < LOST else Fault.TURNED


@loose_kernel
def _compare(cells: Array, blocks: Array) -> tuple[float, float]:
    _, height, width = cells.shape
    detailed = sharp = f32(0)
    for y in range(height - 2):
        edges = kept = f32(0)
        for block in range(BLOCKS):
            left, right = block * (width - 2) // BLOCKS, (block + 1) * (width - 2) // BLOCKS
            edges = kept = f32(0)
            for x in range(max(left, 0), right):
                sx, sy = (
                    cells[SEEN, y + 1, x + 2] - cells[SEEN, y + 1, x],
                    cells[SEEN, y + 2, x + 1] - cells[SEEN, y, x + 1],
                )
                kx, ky = (
                    cells[KNOWN, y + 1, x + 2] - cells[KNOWN, y + 1, x],
                    cells[KNOWN, y + 2, x + 1] - cells[KNOWN, y, x + 1],
                )
                seen, known, along = sx * sx + sy * sy, kx * kx + ky * ky, sx * kx + sy * ky
                edges += f32(known > EDGE)
                kept += f32(
                    (known > EDGE) & (along > f32(0.15) * known) & (along * along > f32(0.64) * seen * known)
                )
            blocks[BLOCKS * y // height, block, 0] += edges
            blocks[BLOCKS * y // height, block, 1] += kept
        for x in range(width):
            detail = cells[KNOWN_VARIANCE, y, x]
            detailed += f32(detail > DETAIL)
            sharp += f32((detail > DETAIL) & (cells[SEEN_VARIANCE, y, x] > f32(0.25) * detail))
    least, judged, intact = LEAST_EDGES * height * width / BLOCKS**2, 0, 0
    for row in range(BLOCKS):
        for block in range(BLOCKS):
            if blocks[row, block, 0] > least:
                judged += 1
                intact += blocks[row, block, 1] > 0.6 * blocks[row, block, 0]
    # A scene with next to no edges gives no grounds for suspicion.
    return (
        intact / judged if judged >= BLOCKS else 1.0,
        sharp / detailed if detailed > BLOCKS * least else 1.0,
    )
