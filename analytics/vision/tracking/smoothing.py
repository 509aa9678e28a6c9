"""Smoothing a finished path. The Kalman filter knew only the past, and boxes tremble with every stride."""

import math

from analytics.core.arrays import Array
from analytics.core.kernels import pixel_kernel, rule

POSITION_SECONDS, SIZE_SECONDS = 0.25, 0.8
# Something fast changes its place and size too quickly for those, so it is smoothed over less time.
MAX_TRAVEL = 0.6  # of its own size, in POSITION_SECONDS


def smoothed(points: Array) -> Array:
    out = points.copy()
    _smooth(points, POSITION_SECONDS, SIZE_SECONDS, MAX_TRAVEL, out)
    return out


@pixel_kernel
def _smooth(
    points: Array, position_seconds: float, size_seconds: float, max_travel: float, out: Array
) -> None:
    for at in range(len(points)):
        point, smooth = points[at], out[at]
        speed = math.hypot(point.dx, point.dy) / math.sqrt(point.w * point.h + 1e-9)
        shortening = 1 / math.hypot(1.0, speed * position_seconds / max_travel)
        x, y = _fit_lines(points, at, shortening * position_seconds, False)
        w, h = _fit_lines(points, at, shortening * size_seconds, True)
        smooth.x, smooth.w = _span(x, w, float(point.x), float(point.w))
        smooth.y, smooth.h = _span(y, h, float(point.y), float(point.h))


@rule
def _span(centre: float, length: float, seen_centre: float, seen_length: float) -> tuple[float, float]:
    """A box that the picture's edge cuts stays as it was seen."""
    low, high = max(centre - length / 2, 0.0), min(centre + length / 2, 1.0)
    if abs(seen_centre - 0.5) + seen_length / 2 < 0.499 and high > low:
        return (low + high) / 2, high - low
    return seen_centre, seen_length


@rule
def _fit_lines(points: Array, at: int, width: float, of_size: bool) -> tuple[float, float]:
    """Local linear regression of the centre or the size, with Gaussian weights of this standard deviation."""
    t, near = points[at].t, at
    while near and t - points[near - 1].t < 2.5 * width:
        near -= 1
    total = mean_t = square = across = down = across_t = down_t = 0.0
    while near < len(points) and points[near].t - t < 2.5 * width:
        point, near = points[near], near + 1
        offset, x, y = point.t - t, point.w if of_size else point.x, point.h if of_size else point.y
        weight = math.exp(-((offset / width) ** 2) / 2)
        total, mean_t, square = total + weight, mean_t + weight * offset, square + weight * offset**2
        across, across_t = across + weight * x, across_t + weight * offset * x
        down, down_t = down + weight * y, down_t + weight * offset * y
    mean_t /= total
    lever = mean_t / (square / total - mean_t**2 + 1e-6)
    return (across - lever * (across_t - mean_t * across)) / total, (
        down - lever * (down_t - mean_t * down)
    ) / total
