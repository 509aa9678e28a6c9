"""Light that changes over the whole picture: auto exposure, white balance, the sun going in."""

import math

import numpy as np

from analytics.arrays import Array, Image, State
from analytics.kernels import loose_kernel

f32 = np.float32
BLACK, WHITE, GREY = 16, 235, 128
CLIPPED = 3  # this near to black or white, the true level is unknown
SAMPLES = 600
LEAST_GAIN, MOST_GAIN = 0.1, 10.0
STRAINED = 2.5  # undoing a greater gain than this, or its inverse, distorts noise and detail
FLICKER = 0.02  # of the brightness


class Exposure:
    """A gain and an offset for each channel, which take the background to the picture."""

    def __init__(self) -> None:
        self._fit = np.empty((3, 2), f32)
        self._brightness = self._settled = 0.0
        self.forget()

    def forget(self) -> None:
        self._fit[:] = 1, 0

    def undo(self, picture: Image, background: Image, objects: Image) -> Image:
        """Fit the light outside the objects, and give the picture in the background's light."""
        stride = max(1, math.isqrt(objects.size // SAMPLES)) | 1  # odd, to fall across the codec's blocks
        grid = np.s_[..., stride // 2 :: stride, stride // 2 :: stride]
        seen, known = picture[grid].reshape(3, -1).astype(f32), background[grid].reshape(3, -1).astype(f32)
        self._brightness = _refit(seen, known, objects[grid].flatten(), self._fit)
        exposed = np.empty_like(picture)
        _undo(picture.reshape(3, -1), background.reshape(3, -1), self._fit, exposed.reshape(3, -1))
        return exposed

    def relight(self, background: Image) -> Image:
        """The inverse of `undo`."""
        zeros = np.array([BLACK, GREY, GREY], f32)[:, None, None]
        gains, offsets = self._fit.T[..., None, None]
        return np.asarray(((background - zeros) * gains + offsets + zeros).round().clip(0, 255), np.uint8)

    def drift(self) -> float:
        """By what share the brightness has moved on since the last call, leaving out flicker."""
        level = math.log(max(self._brightness, BLACK))
        before = self._settled or level
        self._settled = min(max(before, level - FLICKER), level + FLICKER)
        return abs(self._settled - before)

    def strained(self) -> bool:
        return any(not 1 / STRAINED < gain < STRAINED for gain in self._fit[:, 0].tolist())

    def state(self) -> State:
        return {"fit": self._fit.copy(), "settled": np.array(self._settled)}

    def restore(self, state: State) -> None:
        self._fit, self._settled = state["fit"].copy(), float(state["settled"])


@loose_kernel
def _refit(seen: Array, known: Array, objects: Image, fit: Array) -> float:
    """Reweighted least squares, going on from the last fit. Gives the brightness that the fit implies."""
    count, brightness = len(objects), f32(0)
    for c in range(3):
        zero, gain, offset = f32(GREY if c else BLACK), fit[c, 0], fit[c, 1]
        for _ in range(5):
            roots = free = f32(1e-3)
            for i in range(count):
                use = f32(objects[i] == 0)
                roots += use * f32(math.sqrt(abs(seen[c, i] - zero - gain * (known[c, i] - zero) - offset)))
                free += use
            narrowness = f32(1) / max(f32(1.5) * (roots / free) * (roots / free), f32(1))
            total, sx, sy, sxx, sxy = f32(1e-3), f32(0), f32(0), f32(0), f32(0)
            for i in range(count):
                x, y = known[c, i] - zero, seen[c, i] - zero
                error = (y - gain * x - offset) * narrowness
                use = f32((objects[i] == 0) & (seen[c, i] > BLACK + CLIPPED) & (seen[c, i] < WHITE - CLIPPED))
                weight = use / ((f32(1) + error * error) * (f32(1) + error * error))
                total, sx, sy = total + weight, sx + weight * x, sy + weight * y
                sxx, sxy = sxx + weight * x * x, sxy + weight * x * y
            sx, sy, sxx, sxy = sx / total, sy / total, sxx / total, sxy / total
            # A flat scene cannot tell gain from offset: there, brightness scales and colour shifts.
            likely, doubt = (1.0, 4.0) if c else ((sy + 4) / (sx + 4), 25.0)
            slope = (sxy - sx * sy + doubt * likely) / (sxx - sx * sx + doubt)
            gain = f32(min(max(slope, LEAST_GAIN), MOST_GAIN))
            offset = sy - gain * sx
        fit[c, 0], fit[c, 1] = gain, offset
    for i in range(count):
        brightness += fit[0, 0] * (known[0, i] - f32(BLACK)) + fit[0, 1]
    return float(brightness / count)


@loose_kernel
def _undo(picture: Image, background: Image, fit: Array, exposed: Image) -> None:
    for c in range(3):
        zero, scale, offset = f32(GREY if c else BLACK), f32(1) / fit[c, 0], fit[c, 1]
        for i in range(picture.shape[1]):
            seen, known = f32(picture[c, i]), f32(background[c, i])
            level = (seen - zero - offset) * scale + zero
            level = max(level, known) if seen >= f32(WHITE - CLIPPED) and level < seen else level
            level = min(level, known) if seen <= f32(BLACK + CLIPPED) and level > seen else level
            # One level of the change is let through, so that the background creeps after the real light.
            level = min(max(seen, level - f32(1)), level + f32(1))
            exposed[c, i] = np.int32(min(max(level + f32(0.5), f32(0)), f32(255)))
