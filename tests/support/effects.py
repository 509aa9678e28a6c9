"""Light, weather and trouble with the camera. Each lasts all the time, unless wrapped in `during`."""

import math
from collections.abc import Callable
from functools import lru_cache

import cv2
import numpy as np

from analytics.core.arrays import Array, Image
from analytics.simulation.backdrops import mottle
from analytics.simulation.routes import FOREVER
from analytics.simulation.scene import Effect
from analytics.vision.records import Box

WHITE = (245, 245, 245)


def during(effect: Effect, start: float, end: float = FOREVER) -> Effect:
    """The effect's own time begins at `start`."""
    return lambda picture, t: effect(picture, t - start) if start <= t < end else picture


def light(gain: float = 1.4, ramp: float = 0.0) -> Effect:
    """The whole picture brightens or dims, over `ramp` seconds."""
    return lambda picture, t: _scaled(picture, 1 + (gain - 1) * (min(t / ramp, 1) if ramp else 1))


def exposure(swing: float = 0.3, period: float = 3.0) -> Effect:
    return lambda picture, t: _scaled(picture, 1 + swing * math.sin(math.tau * t / period))


def infrared() -> Effect:
    """Night mode: no colour, and another response to each surface."""
    response = np.tile(np.array([0.2, 0.62, 0.1, 42.0]), (3, 1))
    return lambda picture, t: _image(cv2.transform(picture, response))


def cloud(depth: float = 0.4, crossing: float = 4.0, period: float = 16.0) -> Effect:
    """A soft shadow front crosses in `crossing` seconds; half a period later the sun follows it."""

    def gain(x: Array, y: Array, t: float) -> Array:
        behind = (t - (x + 0.15 * y) * crossing) % period
        shadow = (np.minimum(behind, period / 2 - behind) / (0.2 * crossing)).clip(0, 1)
        return np.where(behind <= t, 1 - depth * shadow, 1)

    return _lit(gain)


def headlights(period: float = 6.0, y: float = 0.65, gain: float = 2.2, night: float = 0.4) -> Effect:
    """A pool of light sweeps a dark scene once in each period."""
    return _lit(
        lambda xs, ys, t: night * (1 + gain * _pool(xs, ys, t % period / period * 1.8 - 0.4, y, 0.13))
    )


def lamp(x: float = 0.5, y: float = 0.6, radius: float = 0.14, gain: float = 0.6) -> Effect:
    return _lit(lambda xs, ys, t: 1 + gain * _pool(xs, ys, x, y, radius))


def shade(box: Box = (0.35, 0.4, 0.35, 0.5), depth: float = 0.5) -> Effect:
    """A building's fixed shadow, which darkens whatever is in it."""

    def apply(picture: Image, t: float) -> Image:
        region = _region(picture, box)
        region[:] = _scaled(region, 1 - depth)
        return picture

    return apply


def rain(streaks: int = 70) -> Effect:
    def apply(picture: Image, t: float) -> Image:
        height, width = picture.shape[:2]
        for x, y, length in _random(t).random((streaks, 3)) * (width, height, height / 30):
            cv2.line(picture, (int(x), int(y)), (int(x + 1), int(y + length + height / 50)), (225, 228, 232))
        return picture

    return apply


def snow(flakes: int = 40) -> Effect:
    """Flakes near the lens, each falling steadily."""
    xs, ys, speeds = np.random.default_rng(0).random((3, flakes))

    def apply(picture: Image, t: float) -> Image:
        height, width = picture.shape[:2]
        for x, y in zip((xs + 0.05 * t) % 1, (ys + (0.3 + 0.4 * speeds) * t) % 1, strict=True):
            cv2.circle(picture, (int(x * width), int(y * height)), height // 80, WHITE, cv2.FILLED)
        return picture

    return apply


def balloons() -> Effect:
    """A bunch that hangs still, but for a gust every 7 s."""
    places = np.random.default_rng(0).random((16, 2)) * (0.1, 0.3) + (0.1, 0.25)

    def apply(picture: Image, t: float) -> Image:
        height, width = picture.shape[:2]
        gust = 0.015 * math.sin(math.pi * min(t % 7 / 3, 1))
        for n, (x, y) in enumerate(places):
            centre = int((x + gust * math.sin(3 * t + n / 4)) * width), int(y * height)
            cv2.circle(
                picture, centre, height // 30, (WHITE, (235, 110, 40), (40, 40, 45))[n % 3], cv2.FILLED
            )
        return picture

    return apply


def large_clock() -> Effect:
    """Outlined figures across the middle of the scene, which all change at midnight, 13 s in."""

    def apply(picture: Image, t: float) -> Image:
        height, seconds = len(picture), (int(t) - 13) % 86400
        text = f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"
        for colour, thickness in (((0, 0, 0), 4), (WHITE, 2)):
            cv2.putText(
                picture, text, (20, height // 2), cv2.FONT_HERSHEY_SIMPLEX, height / 300, colour, thickness
            )
        return picture

    return apply


def insect() -> Effect:
    """A moth by the lens: bright, and far faster and less steady than anything on the ground."""

    def apply(picture: Image, t: float) -> Image:
        height, width = picture.shape[:2]
        x = 0.5 + 0.3 * math.sin(7.3 * t) + 0.12 * math.sin(23 * t)
        y = 0.5 + 0.28 * math.cos(9.1 * t) + 0.12 * math.sin(19 * t)
        axes = (height // 22, height // 30)
        cv2.ellipse(picture, (int(x * width), int(y * height)), axes, 900 * t, 0, 360, WHITE, cv2.FILLED)
        return picture

    return apply


def web() -> Effect:
    def apply(picture: Image, t: float) -> Image:
        height, width = picture.shape[:2]
        top, end = 0.2 + 0.012 * math.sin(4 * t), 0.2 + 0.03 * math.sin(4 * t + 0.5)
        cv2.line(
            picture, (int(top * width), 0), (int(end * width), height // 2), WHITE, max(height // 120, 1)
        )
        return picture

    return apply


def clock() -> Effect:
    def apply(picture: Image, t: float) -> Image:
        strip = _region(picture, (0.56, 0.02, 0.42, 0.08))
        strip[:] = 10
        text = f"{t // 3600:02.0f}:{t // 60 % 60:02.0f}:{t % 60:06.3f}"
        cv2.putText(strip, text, (2, int(len(strip) * 0.8)), cv2.FONT_HERSHEY_SIMPLEX, len(strip) / 36, WHITE)
        return picture

    return apply


def foliage(box: Box = (0.68, 0.05, 0.3, 0.4), sway: float = 0.012) -> Effect:
    """A bush whose leaves never rest."""

    def apply(picture: Image, t: float) -> Image:
        region = _region(picture, box)
        leaves, inside, phase, (xs, ys) = _bush(region.shape[1], region.shape[0])
        reach = sway * len(picture)
        moved = xs + reach * np.sin(5 * t + phase), ys + reach / 2 * np.cos(3.7 * t + 2 * phase)
        cv2.copyTo(cv2.remap(leaves, *moved, cv2.INTER_LINEAR, None, cv2.BORDER_REFLECT), inside, region)
        return picture

    return apply


def shake(reach: float = 0.008) -> Effect:
    return lambda picture, t: _shifted(picture, *_random(t).uniform(-reach, reach, 2))


def turned(dx: float = 0.13, dy: float = 0.04) -> Effect:
    return lambda picture, t: _shifted(picture, dx, dy)


def covered(level: int = 14) -> Effect:
    return lambda picture, t: _image(cv2.convertScaleAbs(picture, alpha=0.01, beta=level))


def partly_covered(share: float = 0.6, level: int = 40) -> Effect:
    def apply(picture: Image, t: float) -> Image:
        _region(picture, (0, 0, share, 1))[:] = level
        return picture

    return apply


def smeared(green: bool = False) -> Effect:
    """For 1.5 s in every 6, the lower half is lost, and filled as a decoder fills it."""

    def apply(picture: Image, t: float) -> Image:
        if t % 6 < 1.5:
            picture[len(picture) // 2 :] = (0, 135, 0) if green else picture[len(picture) // 2]
        return picture

    return apply


def blinded() -> Effect:
    """A torch in the lens."""
    glare = _lit(lambda xs, ys, t: 1 + _pool(xs, ys, 0.5, 0.45, 0.35))
    return lambda picture, t: glare(_image(cv2.convertScaleAbs(picture, alpha=0.3, beta=150)), t)


def defocused(blur: float = 0.025) -> Effect:
    return lambda picture, t: _image(cv2.stackBlur(picture, (int(blur * len(picture) * 2) * 2 + 1,) * 2))


def _lit(gain: Callable[[Array, Array, float], Array]) -> Effect:
    """Light varies smoothly, so it is worked out on a coarse grid."""
    xs, ys = np.meshgrid(np.linspace(0, 1, 48), np.linspace(0, 1, 36))

    def apply(picture: Image, t: float) -> Image:
        field = cv2.resize(gain(xs, ys, t).astype(np.float32), picture.shape[1::-1])
        return _image(cv2.multiply(picture, cv2.merge([field] * 3), dtype=cv2.CV_8U))

    return apply


def _pool(xs: Array, ys: Array, x: float, y: float, radius: float) -> Array:
    return np.asarray(np.exp(-((xs - x) ** 2 + (ys - y) ** 2) / (2 * radius**2)))


@lru_cache(maxsize=4)
def _bush(width: int, height: int) -> tuple[Image, Image, Array, Array]:
    size = (width, height)
    leaves = _image((np.array((62, 108, 52)) * (1 + 0.38 * mottle(size, 4, 3)[..., None])).clip(0, 255))
    grid = np.array(np.meshgrid(np.arange(width), np.arange(height)), np.float32)
    inside = np.hypot(grid[0] / width - 0.5, grid[1] / height - 0.5) + 0.03 * mottle(size, 6, 4) < 0.46
    return leaves, _image(inside), 2 * mottle(size, 16, 5), grid


def _region(picture: Image, box: Box) -> Image:
    left, top, width, height = (np.array(box) * (picture.shape[1::-1] * 2)).astype(int)
    return picture[top : top + height, left : left + width]


def _shifted(picture: Image, dx: float, dy: float) -> Image:
    height, width = picture.shape[:2]
    move = np.array([[1, 0, dx * width], [0, 1, dy * height]])
    return _image(cv2.warpAffine(picture, move, (width, height), borderMode=cv2.BORDER_REFLECT))


def _scaled(picture: Image, gain: float) -> Image:
    return _image(cv2.convertScaleAbs(picture, alpha=gain))


def _random(t: float) -> np.random.Generator:
    return np.random.default_rng(round(t * 1000))


def _image(array: Array) -> Image:
    return np.asarray(array, np.uint8)
