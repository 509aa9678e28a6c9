"""Exposure, and lights that are switched: the long-term background is too slow to follow either."""

import cv2
import numpy as np

from analytics.core.arrays import Array, Image
from analytics.core.kernels import pixel_kernel
from analytics.vision.stationary import parameters as p
from analytics.vision.stationary.dual import DualForeground
from analytics.vision.stationary.layers import BLACK
from analytics.vision.stationary.regions import quantile

SPARSE = 37  # pixels between samples: a prime, so that they fall in all columns


def exposure(picture: Image, background: Image, age: Array | None = None) -> float:
    """The gain of the whole picture over the background, where the ground was last in view. 1 if slight."""
    new, old = (plane.ravel()[::SPARSE] for plane in (picture[0], background[0]))
    usable = (old > 32) & (old < 220) & (age is None or age.ravel()[::SPARSE] == 0)
    if np.count_nonzero(usable) < usable.size / 10:
        return 1
    gain = min(max(quantile((new[usable] - BLACK[0]) / (old[usable] - BLACK[0])), 0.25), 4)
    return gain if abs(gain - 1) > p.MIN_GAIN_CHANGE else 1


def relit(picture: Image, gain: float) -> Image:
    tables = np.clip((np.arange(256) - BLACK[:, None]) * gain + BLACK[:, None] + 0.5, 0, 255).astype(np.uint8)
    return np.stack([cv2.LUT(plane, table) for plane, table in zip(picture, tables, strict=True)])


def is_flooded(picture: Image, levelled: Image, last: Image, dual: DualForeground) -> bool:
    """Whether much of the picture has changed in a way that neither exposure nor a crowd explains."""
    changed, unexplained, *tints = _changes(picture, levelled, last, dual.background, dual.evidence, p.SAME)
    if max(tints) > 4 * min(tints) + 1:  # to or from infrared
        return True
    return unexplained >= p.SWITCH_UNEXPLAINED and changed > p.SWITCH_CHANGED


@pixel_kernel
def _changes(
    picture: Image, levelled: Image, last: Image, background: Image, evidence: Array, same: int
) -> tuple[float, float, float, float]:
    """The shares that have newly changed, as seen and once levelled; and the mean tint now and before."""
    changed = unexplained = tint = old_tint = count = 0.0
    for y in range(0, len(evidence), 4):
        for x in range(0, evidence.shape[1], 4):
            moved = seen = left = 0.0
            for c in range(3):
                new, old = float(picture[c, y, x]), float(background[c, y, x])
                moved, seen = moved + abs(new - last[c, y, x]), seen + abs(new - old)
                left += abs(levelled[c, y, x] - old)
                tint, old_tint = tint + (c > 0) * abs(new - 128) / 2, old_tint + (c > 0) * abs(old - 128) / 2
            fresh, count = evidence[y, x] == 0 and moved < same, count + 1
            changed, unexplained = changed + (fresh and seen > same), unexplained + (fresh and left > same)
    return changed / count, unexplained / count, tint / count, old_tint / count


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
