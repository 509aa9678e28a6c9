"""The two foregrounds, the evidence image, and each pixel's recent history."""

from enum import IntEnum

import cv2
import numpy as np

from analytics.core.arrays import Array, Image
from analytics.core.kernels import kernel, rule
from analytics.vision.stationary import parameters as p
from analytics.vision.stationary.layers import Layers, Scalar

HISTORY = 32  # updates, one to a bit
PICTURES = 16
Rates = tuple[Scalar, Scalar, Scalar]  # of evidence: its rise and fall in this update, and its ceiling


class Pixel(IntEnum):
    """Long-term foreground is the high bit, short-term the low."""

    BACKGROUND = 0
    UNCOVERED = 1
    STATIC = 2
    MOVING = 3


@rule
def next_evidence(evidence: Scalar, state: int, rates: Rates) -> Scalar:
    rise, fall, ceiling = rates
    change = rise if state == 2 else np.float32(0) if state == 3 else -fall
    return min(max(evidence + change, np.float32(0)), ceiling)


@kernel
def _accumulate(states: Image, rates: Rates, evidence: Array) -> None:
    for i in range(len(states)):
        evidence[i] = next_evidence(evidence[i], states[i], rates)


@kernel
def _remember(states: Image, dt: Scalar, history: Array, age: Array, known: Array) -> None:
    for i in range(len(states)):
        long = states[i] >= 2
        history[i] = (history[i] << np.uint32(1)) | np.uint32(long)
        age[i] = age[i] + dt if long else np.float32(0)
        known[i] += np.float32(0) if long else dt


class DualForeground:
    """The paper's method. Evidence counts seconds up to `ceiling`, and holds under whatever moves."""

    layers = Layers

    _long: Layers
    _short: Layers
    unlearned: float  # seconds since the long-term background's last update
    _since_forgetting: float  # seconds
    pictures: list[Image]  # the last few, latest first
    background: Image  # the long-term one
    states: Image
    steady: Array  # unchanged since the last update
    evidence: Array
    history: Array  # bit k: long-term foreground k updates ago
    age: Array  # seconds of unbroken long-term foreground
    known: Array  # seconds for which the present background has been seen

    def __init__(self, background: Image, ceiling: float = p.MAX_EVIDENCE) -> None:
        shape = background.shape[1:]
        self._ceiling = ceiling
        self._long, self._short = self.layers(background), self.layers(background)
        self.unlearned = self._since_forgetting = 0.0
        self.pictures, self.background = [background.copy()], background.copy()
        self.states, self.steady = np.zeros(shape, np.uint8), np.zeros(shape, bool)
        self.evidence, self.age, self.known = (np.zeros(shape, np.float32) for _ in range(3))
        self.history = np.zeros(shape, np.uint32)

    @property
    def picture(self) -> Image:
        return self.pictures[0]

    def update(self, picture: Image, dt: float, held: Array) -> None:
        """The long-term background learns nothing where `held`."""
        self.unlearned += dt
        long_samples = p.LONG_RATE * self.unlearned if self.unlearned >= p.LONG_PERIOD else 0
        self.states = self.compare(picture, dt, long_samples, held)
        if long_samples:
            self._forget(self.unlearned)
            self.background, self.unlearned = self._long.means(), 0.0
        _remember(self.states.ravel(), np.float32(dt), *map(np.ravel, (self.history, self.age, self.known)))
        self.steady = cv2.absdiff(picture[0], self.picture[0]) < p.STEADY
        self.pictures = [picture, *self.pictures[: PICTURES - 1]]

    def _forget(self, seconds: float) -> None:
        """Fade the rare long-term layers, so that a car that often parks there never becomes background."""
        self._since_forgetting += seconds
        if self._since_forgetting >= p.FORGET_PERIOD:
            self._long.forget(min(self._since_forgetting / p.FORGET_SECONDS, 1))
            self._since_forgetting = 0.0

    def compare(self, picture: Image, dt: float, long_samples: float, held: Array) -> Image:
        """Each pixel's state, which is added to the evidence. A CUDA card can take this step over."""
        short = self._short.update(picture, p.SHORT_RATE * dt, np.zeros_like(held))
        long = self._long.update(picture, long_samples, held | short)
        states = long.view(np.uint8) * np.uint8(2) + short.view(np.uint8)
        _accumulate(states.ravel(), self.rates(dt), self.evidence.ravel())
        return np.asarray(states, np.uint8)

    def rates(self, dt: float) -> Rates:
        return np.float32(dt), np.float32(self._ceiling * dt / p.FADE), np.float32(self._ceiling)

    def relight(self, gain: float) -> None:
        self._long.relight(gain)
        self._short.relight(gain)
        self.background = self._long.means()

    def repaint(self, where: Array, picture: Image) -> None:
        """Make that part of a picture the long-term background."""
        self._long.adopt(picture, where)
        np.copyto(self.background, picture, where=where)

    def absorb(self, where: Array, picture: Image) -> None:
        """Take what stands there for background, as if it had always been."""
        self.repaint(where, picture)
        for memory in (self.states, self.evidence, self.history, self.age, self.known):
            memory[where] = 0
