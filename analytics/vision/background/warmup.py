"""A first background, from the pictures of the first seconds."""

from collections.abc import Sequence

import numpy as np

from analytics.core.arrays import Image
from analytics.vision.background.similarity import same_view

MAX_PICTURES = 32


def opening_view(pictures: Sequence[Image]) -> list[Image]:
    """An even sample, without its end if the camera was covered or turned by then.

    In a crowd or heavy noise no two pictures agree, so the end must hold a view of its own.
    """
    sample = list(pictures[:: -(-len(pictures) // MAX_PICTURES)])
    kept = len(sample)
    while kept > 1 and not same_view(sample[kept - 1], sample[0]):
        kept -= 1
    changed = kept < len(sample) and same_view(sample[-1], sample[(3 * kept + len(sample)) // 4])
    return sample[:kept] if changed else sample


def median(pictures: Sequence[Image]) -> Image:
    """Found bit by bit, which is many times faster than sorting at every pixel."""
    result = np.zeros_like(pictures[0])
    for bit in (128, 64, 32, 16, 8, 4, 2, 1):
        trial, above = result | bit, np.zeros_like(result)
        for picture in pictures:
            above += (picture >= trial).view(np.uint8)
        result |= (above > len(pictures) // 2).view(np.uint8) * np.uint8(bit)
    return result
