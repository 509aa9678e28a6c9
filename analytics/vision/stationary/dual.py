"""The two foregrounds, and what each pixel remembers of them."""

from enum import IntEnum

import cv2
import numpy as np

from analytics.core.arrays import Array, Image
from analytics.core.kernels import kernel, rule
from analytics.vision.stationary.layers import BLACK, Layers, Scalar
from analytics.vision.stationary.regions import middle

SAMPLE_RATE = 20  # a second: a new colour becomes short-term background in about 1.6 s
SLOWER = 30  # the long-term background's learning
LONG_EVERY = 5  # updates; rounding would swallow smaller lessons
FADE_SECONDS = 1.2  # for full evidence to go once the background shows
STEADY = 12  # levels of brightness from one update to the next
SPARSE = 37  # pixels between samples: a prime, so that they fall in all columns
HISTORY = 32  # updates


class Pixel(IntEnum):
    """Long-term foreground is the high bit, short-term the low."""

    BACKGROUND = 0
    UNCOVERED = 1
    STATIC = 2
    MOVING = 3


@rule
def weighed(evidence: Scalar, state: int, dt: Scalar, ceiling: Scalar) -> Scalar:
    decay = ceiling * dt / np.float32(FADE_SECONDS)
    gain = dt if state == 2 else np.float32(0) if state == 3 else -decay
    return min(max(evidence + gain, np.float32(0)), ceiling)


@kernel
def _weigh(states: Image, dt: Scalar, ceiling: Scalar, evidence: Array) -> None:
    for i in range(len(states)):
        evidence[i] = weighed(evidence[i], states[i], dt, ceiling)


@kernel
def _remember(long: Array, dt: Scalar, history: Array, age: Array, known: Array) -> None:
    for i in range(len(long)):
        history[i] = (history[i] << np.uint32(1)) | np.uint32(long[i])
        age[i] = age[i] + dt if long[i] else np.float32(0)
        known[i] += np.float32(0) if long[i] else dt


@kernel
def _calm(luma: Image, last: Image, steady: Array) -> None:
    for i in range(len(luma)):
        steady[i] = max(luma[i], last[i]) - min(luma[i], last[i]) < STEADY


@kernel
def _settle(states: Image, steady: Array, picture: Image, still: Image) -> None:
    for channel in range(3):
        source, target = picture[channel], still[channel]
        for i in range(len(states)):
            new, old = source[i], target[i]
            target[i] = new if (states[i] < 2) | steady[i] else old


class DualForeground:
    """The paper's method. Evidence counts seconds up to `ceiling`, and holds under whatever moves."""

    layers = Layers

    _updates: int
    _long: Layers
    _short: Layers
    picture: Image
    expected: Image
    still: Image
    plain: Image
    states: Image
    steady: Array
    evidence: Array
    history: Array
    age: Array
    known: Array

    def __init__(self, background: Image, ceiling: float) -> None:
        shape = background.shape[1:]
        self._ceiling = np.float32(ceiling)
        self._long, self._short = self.layers(background), self.layers(background)
        self._updates = 0
        self.picture = background.copy()
        self.expected = background.copy()  # the long-term background
        self.still = background.copy()  # the scene without whatever is moving
        self.plain = background.copy()  # that in its own light, since levelling bends edges
        self.states = np.zeros(shape, np.uint8)
        self.steady = np.zeros(shape, bool)
        self.evidence = np.zeros(shape, np.float32)
        self.history = np.zeros(shape, np.uint32)  # bit k: long-term foreground k updates ago
        self.age = np.zeros(shape, np.float32)  # seconds of unbroken long-term foreground
        self.known = np.zeros(shape, np.float32)  # seconds for which this ground has been seen

    def update(self, picture: Image, unlevelled: Image, dt: float, held: Array) -> None:
        """The long-term background learns nothing where `held`."""
        self._updates += 1
        lesson = 0 if self._updates % LONG_EVERY else SAMPLE_RATE * dt * LONG_EVERY / SLOWER
        self.states = self.compare(picture, dt, lesson, held)
        if lesson:
            self.expected = self._long.means()
        states, seconds = self.states.ravel(), np.float32(dt)
        _remember(states >= 2, seconds, self.history.ravel(), self.age.ravel(), self.known.ravel())
        _calm(picture[0].ravel(), self.picture[0].ravel(), self.steady.ravel())
        for source, target in ((picture, self.still), (unlevelled, self.plain)):
            _settle(states, self.steady.ravel(), source.reshape(3, -1), target.reshape(3, -1))
        self.picture = picture

    def compare(self, picture: Image, dt: float, lesson: float, held: Array) -> Image:
        """Each pixel's state, which is weighed into the evidence. A CUDA card can take this step over."""
        short = self._short.update(picture, SAMPLE_RATE * dt, np.zeros_like(held))
        long = self._long.update(picture, lesson, held | short)
        states = long.view(np.uint8) * np.uint8(2) + short.view(np.uint8)
        _weigh(states.ravel(), np.float32(dt), self._ceiling, self.evidence.ravel())
        return np.asarray(states, np.uint8)

    def exposure(self, picture: Image) -> float:
        """The gain that the whole picture has had, judged where the ground was last in view."""
        new, old, age = (plane.ravel()[::SPARSE].copy() for plane in (picture[0], self.expected[0], self.age))
        usable = (age == 0) & (old > 32) & (old < 220)
        if np.count_nonzero(usable) < usable.size / 10:
            return 1
        return min(max(middle((new[usable] - BLACK[0]) / (old[usable] - BLACK[0])), 0.25), 4)

    def relight(self, gain: float) -> None:
        self._long.relight(gain)
        self._short.relight(gain)
        self.expected = self._long.means()
        self.picture, self.still, self.plain = (
            relit(p, gain) for p in (self.picture, self.still, self.plain)
        )

    def repaint(self, where: Array, picture: Image, forget: bool = False) -> None:
        """Make that part of a picture the long-term background."""
        self._long.adopt(picture, where, forget)
        np.copyto(self.expected, picture, where=where)

    def absorb(self, where: Array, picture: Image, forget: bool = False) -> None:
        """Take what stands there for background, as if it had always been."""
        self.repaint(where, picture, forget)
        for memory in (self.states, self.evidence, self.history, self.age):
            memory[where] = 0


def relit(picture: Image, gain: float) -> Image:
    tables = np.clip((np.arange(256) - BLACK[:, None]) * gain + BLACK[:, None] + 0.5, 0, 255).astype(np.uint8)
    return np.stack([cv2.LUT(plane, table) for plane, table in zip(picture, tables, strict=True)])
