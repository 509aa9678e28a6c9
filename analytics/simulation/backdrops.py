"""Still pictures for scenes to play in front of."""

from collections.abc import Callable
from functools import lru_cache

import cv2
import numpy as np

from analytics.core.arrays import Array, Image
from analytics.video.frame import Size

Backdrop = Callable[[Size], Image]  # RGB


def mottle(size: Size, grain: float, seed: int) -> Array:
    """Smooth noise of about unit deviation, with features `grain` pixels across."""
    width, height = size
    coarse = (max(round(height / grain), 2), max(round(width / grain), 2))
    noise = np.random.default_rng(seed).standard_normal(coarse, np.float32)
    return cv2.resize(noise, size, interpolation=cv2.INTER_CUBIC)


def to_image(picture: Array) -> Image:
    return np.asarray(picture.clip(0, 255), np.uint8)


@lru_cache(maxsize=8)
def yard(size: Size) -> Image:
    """Paving below a brick wall with windows: edges and texture everywhere, in no actor's colours."""
    width, height = size
    picture = np.full((height, width, 3), (150, 148, 140), np.uint8)
    random = np.random.default_rng(0)

    def patch(left: float, top: float, right: float, bottom: float, colour: Array) -> None:
        corners = (round(left * width), round(top * height)), (round(right * width), round(bottom * height))
        cv2.rectangle(picture, *corners, colour.tolist(), cv2.FILLED)
        cv2.rectangle(picture, *corners, (colour * 0.8).tolist(), max(height // 240, 1))

    for row in range(14):
        colour = np.array((158, 112, 92) if row < 3 else (152, 150, 142))
        for column in range(-1, 10):
            left = (column + row % 2 / 2) / 10
            patch(left, row / 14, left + 0.1, (row + 1) / 14, colour + random.normal(0, 7))
    for left in (0.08, 0.36, 0.55, 0.82):
        patch(left, 0.04, left + 0.09, 0.15, np.array((78, 98, 120)))
    texture = 4 * mottle(size, height / 100, 1) + 5 * mottle(size, height / 6, 2)
    return to_image(picture + texture[..., None])
