"""Making one plane of a picture smaller, without missing a pixel."""

import cv2
import numpy as np

from analytics.core.arrays import Array, Image
from analytics.core.kernels import pixel_kernel

u16, u64 = np.uint16, np.uint64  # a signed index would be checked for wrapping round


def resize(plane: Array, out: Image) -> None:
    """Whole factors first, then bilinear steps of at most a half. One large INTER_AREA is far slower."""
    height, width = out.shape
    while plane.shape[0] > 2 * height or plane.shape[1] > 2 * width:
        rows, columns = plane.shape
        if factor := _whole_factor(plane, out):
            source, shape = plane, (rows // factor, columns // factor)
            plane = out if shape == out.shape else np.empty(shape, np.uint8)
            _average(source, (0,) * factor, np.empty(columns, u16), plane)
        else:
            plane = cv2.resize(plane, (max((columns + 1) // 2, width), max((rows + 1) // 2, height)))
    if plane is not out:
        cv2.resize(plane, (width, height), out)


def _whole_factor(plane: Array, out: Image) -> int | None:
    """Each is compiled apart, so only those are used that cameras' usual sizes come to."""
    (rows, columns), (height, width) = plane.shape, out.shape
    if rows % height or columns % width:
        return None
    return next((k for k in (5, 4) if rows // height % k == columns // width % k == 0), None)


@pixel_kernel
def _average(plane: Array, block: tuple[int, ...], sums: Array, out: Image) -> None:
    """The factor comes as a tuple's length, so that the compiler knows it and vectorises the loops."""
    factor = len(block)
    for y in range(len(out)):
        for x in range(len(sums)):
            total = u16(0)
            for row in range(factor):
                total = u16(total + plane[u64(factor * y + row), u64(x)])
            sums[x] = total
        for x in range(out.shape[1]):
            total = u16(factor**2 // 2)
            for column in range(factor):
                total = u16(total + sums[u64(factor * x + column)])
            out[y, x] = u16(total // u16(factor**2))
