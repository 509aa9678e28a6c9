"""Smoothing a finished path. The Kalman filter knew only the past, and boxes tremble with every stride."""

import math

from analytics.core.arrays import Array
from analytics.core.kernels import pixel_kernel

POSITION_SECONDS, SIZE_SECONDS = 0.25, 0.8
# Something fast changes its place and size too quickly for those, so it is smoothed over less time.
MAX_TRAVEL = 0.6  # of its own size, in POSITION_SECONDS


def smoothed(points: Array) -> Array:
    out = points.copy()
    t = points["t"].copy()
    speed = (points["dx"] ** 2 + points["dy"] ** 2) ** 0.5 / (points["w"] * points["h"] + 1e-9) ** 0.5
    shortening = 1 / (1 + (speed.astype(float) * POSITION_SECONDS / MAX_TRAVEL) ** 2) ** 0.5
    for centre, length in ("xw", "yh"):
        middle, size = t.copy(), t.copy()
        _fit_lines(t, points[centre].astype(float), shortening * POSITION_SECONDS, middle)
        _fit_lines(t, points[length].astype(float), shortening * SIZE_SECONDS, size)
        # A box that the picture's edge cuts stays as it was seen.
        inside = abs(points[centre] - 0.5) + points[length] / 2 < 0.499
        low, high = (middle - size / 2).clip(0, 1), (middle + size / 2).clip(0, 1)
        inside &= high > low
        out[centre][inside], out[length][inside] = ((low + high) / 2)[inside], (high - low)[inside]
    return out


@pixel_kernel
def _fit_lines(t: Array, values: Array, widths: Array, out: Array) -> None:
    """Local linear regression, with Gaussian weights of these standard deviations."""
    for at in range(len(t)):
        near = at
        while near and t[at] - t[near - 1] < 2.5 * widths[at]:
            near -= 1
        total = mean_t = mean = square = product = 0.0
        while near < len(t) and t[near] - t[at] < 2.5 * widths[at]:
            offset = t[near] - t[at]
            weight = math.exp(-((offset / widths[at]) ** 2) / 2)
            total, mean_t, mean = total + weight, mean_t + weight * offset, mean + weight * values[near]
            square, product = square + weight * offset**2, product + weight * offset * values[near]
            near += 1
        mean_t, mean = mean_t / total, mean / total
        slope = (product / total - mean_t * mean) / (square / total - mean_t**2 + 1e-6)
        out[at] = mean - slope * mean_t
