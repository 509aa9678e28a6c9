"""A first background, from the pictures of the first seconds."""

from collections.abc import Sequence

import numpy as np

from analytics.arrays import Image
from analytics.vision.likeness import same_view

MOST_PICTURES = 32


def opening_view(pictures: Sequence[Image]) -> list[Image]:
    """An even sample, without its end if the camera was covered or turned by then."""
    sample = list(pictures[:: -(-len(pictures) // MOST_PICTURES)])
    while len(sample) > 1 and not same_view(sample[-1], sample[0]):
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
