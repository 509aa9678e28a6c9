"""A first background, from the pictures of the first seconds."""

from collections.abc import Sequence

import numpy as np

from analytics.arrays import Image
from analytics.vision.exposure import Exposure
from analytics.vision.light import measure_cells
from analytics.vision.shake import find_shift, shifted
from analytics.vision.view import LOST, compare_views

MOST_PICTURES = 32


def opening_view(pictures: Sequence[Image]) -> list[Image]:
    """An even sample, without its end if the camera was covered or turned by then."""
    sample = list(pictures[:: -(-len(pictures) // MOST_PICTURES)])
    while len(sample) > 1 and not _same_view(sample[-1], sample[0]):
        sample.pop()
    return sample


def median(pictures: Sequence[Image]) -> Image:
    """Found bit by bit, which is many times faster than sorting at every pixel."""
    result = np.zeros_like(pictures[0])
    for bit in (128, 64, 32, 16, 8, 4, 2, 1):
        trial, above = result | bit, np.zeros_like(result)
        for picture in pictures:
            above += (picture >= trial).view(np.uint8)
        result |= (above > len(pictures) // 2).view(np.uint8) * np.uint8(bit)
    return result


def _same_view(picture: Image, first: Image) -> bool:
    dx, dy = find_shift(picture[0], first[0])
    exposed = Exposure().undo(shifted(picture, -dx, -dy, first), first, np.zeros_like(first[0]))
    return min(compare_views(measure_cells(exposed, first))) >= LOST
