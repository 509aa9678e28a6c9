"""Light that changes over the whole picture: auto exposure, white balance, the sun going in."""

import math

import numpy as np

from analytics.core.arrays import Array, Image
from analytics.core.kernels import pixel_kernel
from analytics.vision.background import parameters

f32 = np.float32
BLACK, WHITE, GREY = f32(16), f32(235), f32(128)
MIDDLE = 100  # levels above black
MIN_SAMPLES, ROUNDS = 20, 8
BESIDE = 4  # pixels
MIN_GAIN, MAX_GAIN = 0.1, 10.0


class Exposure:
    """A gain and an offset for each channel, which take the background to the picture."""

    _fit: Array
    _settled: float
    _far_off_seconds: float

    def __init__(self) -> None:
        self._fit = np.empty((3, 2), f32)
        self._brightness, self._settled, self._far_off_seconds = 1.0, 0.0, 0.0
        self.reset()

    def reset(self) -> None:
        self._fit[:] = 1, 0

    def undo(self, picture: Image, background: Image, objects: Image) -> Image:
        """Fit the light outside the objects, and give the picture in the background's light."""
        p = parameters.EXPOSURE
        stride = math.isqrt(objects.size // int(p.samples)) | 1  # odd, to fall across the codec's blocks
        samples = np.empty((3, 3, (len(objects) // stride) * (objects.shape[1] // stride)), f32)
        count = _sample(picture, background, objects, stride, f32(p.clipped), samples)
        self._brightness = _refit(samples[0], samples[1], samples[2], count, f32(p.max_offset), self._fit)
        exposed = picture.copy()
        _undo(exposed.reshape(3, -1), background.reshape(3, -1), self._fit, p)
        return exposed

    def relight(self, background: Image) -> Image:
        """The inverse of `undo`."""
        zeros = np.array([BLACK, GREY, GREY], f32)[:, None, None]
        gains, offsets = self._fit.T[..., None, None]
        return np.asarray(((background - zeros) * gains + offsets + zeros).round().clip(0, 255), np.uint8)

    def drift(self) -> float:
        """By what share the brightness has changed since the last call, leaving out a hunting exposure."""
        level = math.log(max(self._brightness, MIN_GAIN))
        before, hunting = self._settled, float(parameters.EXPOSURE.hunting)
        self._settled = min(max(before, level - hunting), level + hunting)
        return abs(self._settled - before)

    def is_far_off(self, dt: float) -> bool:
        """Whether the light has stayed so far from the background's that it is better learned afresh."""
        p = parameters.EXPOSURE
        gains = self._fit[:, 0].tolist()
        far_off = max(*gains, 1 / min(gains)) >= float(p.max_gain)
        self._far_off_seconds = self._far_off_seconds + dt if far_off else 0.0
        return bool(self._far_off_seconds > p.max_gain_seconds)


@pixel_kernel
def _sample(
    picture: Image, background: Image, objects: Image, stride: int, clipped: f32, samples: Array
) -> int:
    count = 0
    for row in range(len(objects) // stride):
        for column in range(objects.shape[1] // stride):
            y, x = row * stride + stride // 2, column * stride + stride // 2
            beside = x - BESIDE if x >= BESIDE else x + BESIDE
            for c in range(3):
                zero = GREY if c else BLACK
                samples[2, c, count] = f32(background[c, y, beside]) - zero
                samples[0, c, count] = f32(picture[c, y, x]) - zero
                samples[1, c, count] = f32(background[c, y, x]) - zero
            count += objects[y, x] == 0 and BLACK + clipped < picture[0, y, x] < WHITE - clipped
    return count


@pixel_kernel
def _refit(seen: Array, known: Array, nearby: Array, count: int, max_offset: f32, fit: Array) -> float:
    """Reweighted least squares, going on from the last fit. Returns the gain at a middle grey.

    The slope is taken against a `nearby` pixel of the background, whose noise is its own. Otherwise noise in
    the background would flatten it, and learning from the overcorrected picture would add more.
    """
    for c in range(3 if count >= MIN_SAMPLES else 0):
        for _ in range(ROUNDS):
            gain, offset, roots = fit[c, 0], fit[c, 1], f32(0)
            for i in range(count):
                roots += f32(math.sqrt(abs(seen[c, i] - gain * known[c, i] - offset)))
            narrowness = f32(1 / max(1.5 * float(roots / count) ** 2, 1.0))
            total = sx = sy = sz = sxz = syz = f32(0)
            for i in range(count):
                x, y, z = known[c, i], seen[c, i], nearby[c, i]
                error = (y - gain * x - offset) * narrowness
                weight = f32(1) / ((f32(1) + error * error) * (f32(1) + error * error))
                total, sx, sy = total + weight, sx + weight * x, sy + weight * y
                sz, sxz, syz = sz + weight * z, sxz + weight * x * z, syz + weight * y * z
            sx, sy = sx / total, sy / total
            spread, shared = (sxz - sx * sz) / total, (syz - sy * sz) / total
            # A flat scene cannot tell gain from offset: there, brightness scales, and colour with it.
            prior, prior_weight = (
                (float(fit[0, 0]), 4.0) if c else ((sy + 4) / (max(float(sx), 0.0) + 4), 25.0)
            )
            slope = (shared + prior_weight * prior) / (max(float(spread), 0.0) + prior_weight)
            fit[c, 0] = min(max(slope, MIN_GAIN), MAX_GAIN)
            fit[c, 1] = sy - fit[c, 0] * sx
            if abs(fit[c, 0] - gain) * MIDDLE + abs(fit[c, 1] - offset) < 0.5:
                break
        # Light scales, so a large offset needs a good fit. A line through bright sky and clouded ground
        # would wash the background out.
        if not c and sx > 1 and abs(fit[0, 1]) > max_offset * narrowness:
            fit[0, 1] = math.copysign(max_offset * narrowness, fit[0, 1])
            fit[0, 0] = min(max((sy - fit[0, 1]) / sx, MIN_GAIN), MAX_GAIN)
    return float(fit[0, 0] + fit[0, 1] / MIDDLE)


@pixel_kernel
def _undo(picture: Image, background: Image, fit: Array, p: parameters.Exposure) -> None:
    """One level and a share of the change are left in, so that the background follows the real light."""
    for c in range(3):
        zero, scale, offset = GREY if c else BLACK, f32(1) / fit[c, 0], fit[c, 1]
        if abs(scale - 1) * (MIDDLE / 3 if c else 2 * MIDDLE) + abs(offset) < 1.5:
            continue
        for i in range(picture.shape[1]):
            seen, known = f32(picture[c, i]), f32(background[c, i])
            level = (seen - zero - offset) * scale + zero
            level = max(level, known) if (seen >= WHITE - p.clipped) & (level < seen) else level
            level = min(level, known) if (seen <= BLACK + p.clipped) & (level > seen) else level
            level = min(max(seen, level - f32(1)), level + f32(1))
            level += p.leak * (seen - level)
            picture[c, i] = np.int32(min(max(level + f32(0.5), f32(0)), f32(255)))
