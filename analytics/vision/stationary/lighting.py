"""Exposure, and lights that are switched: the long-term background is too slow to follow either."""

import cv2
import numpy as np

from analytics.core.arrays import Array, Image
from analytics.vision.stationary import parameters as p
from analytics.vision.stationary.dual import DualForeground
from analytics.vision.stationary.layers import BLACK
from analytics.vision.stationary.regions import difference, quantile

SPARSE = 37  # pixels between samples: a prime, so that they fall in all columns


def exposure(picture: Image, dual: DualForeground) -> float:
    """The gain of the whole picture over the background, where the ground was last in view."""
    new, old, age = (plane.ravel()[::SPARSE] for plane in (picture[0], dual.background[0], dual.age))
    usable = (age == 0) & (old > 32) & (old < 220)
    if np.count_nonzero(usable) < usable.size / 10:
        return 1
    return min(max(quantile((new[usable] - BLACK[0]) / (old[usable] - BLACK[0])), 0.25), 4)


def relit(picture: Image, gain: float) -> Image:
    tables = np.clip((np.arange(256) - BLACK[:, None]) * gain + BLACK[:, None] + 0.5, 0, 255).astype(np.uint8)
    return np.stack([cv2.LUT(plane, table) for plane, table in zip(picture, tables, strict=True)])


def is_flooded(picture: Image, levelled: Image, last: Image, dual: DualForeground) -> bool:
    """Whether much of the picture has changed in a way that neither exposure nor a crowd explains."""
    new, level, previous, old = (it[:, ::4, ::4] for it in (picture, levelled, last, dual.background))
    dull, vivid = sorted(np.abs(it[1:] - BLACK[1]).mean() for it in (new, old))
    if vivid > 4 * dull + 1:  # to or from infrared
        return True
    fresh = (dual.evidence[::4, ::4] == 0) & (difference(new, previous) < p.SAME)
    if np.mean(fresh & (difference(level, old) > p.SAME)) < p.SWITCH_UNEXPLAINED:
        return False
    return bool(np.mean(fresh & (difference(new, old) > p.SAME)) > p.SWITCH_CHANGED)


def follow_switch(picture: Image, covered: Array, dual: DualForeground) -> None:
    """Make the picture the background. Where the ground is covered, it changes like that around it."""
    change = fill_in(np.subtract(picture, dual.background, dtype=np.float32), ~covered, 8)
    dual.repaint(covered, np.clip(dual.background + change, 0, 255).astype(np.uint8))
    dual.absorb(~covered, picture)


def fill_in(planes: Array, known: Array, radius: int) -> Array:
    """Each pixel as the mean of the known ones around it."""
    weight, size = known.astype(np.float32), (2 * radius + 1,) * 2
    smoothed = [cv2.blur(cv2.blur(plane * weight, size), size) for plane in (np.float32(1), *planes)]
    return np.asarray(np.array(smoothed[1:]) / (smoothed[0] + 1e-6))
