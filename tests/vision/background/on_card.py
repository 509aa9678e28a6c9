"""Runs the pixel models on the CPU and through CUDA, and prints how far they agree.

A program of its own, since Numba chooses its CUDA simulator once, at import.
"""

import json

import numpy as np

from analytics.core import state
from analytics.vision.background.mixture import Mixture
from analytics.vision.cuda import CudaDualForeground, CudaMixture
from analytics.vision.stationary.dual import DualForeground

SHAPE = (15, 19)  # more than one tile, and not a whole number of them
RANDOM = np.random.default_rng(0)
GROUND = RANDOM.integers(60, 180, (3, *SHAPE), np.uint8)


def pictures(count):
    """Noise, a corner that flickers between two looks, and a bag that stays."""
    frames = GROUND + RANDOM.integers(0, 6, (count, *GROUND.shape), np.uint8)
    frames[::2, 0, :4, :4] += 50
    frames[3:, 0, 8:, 10:] = 20
    return frames


def mixtures():
    frames, rates = pictures(20), RANDOM.choice(np.array([0, 90, 255], np.uint8), SHAPE)
    cpu, card = Mixture(GROUND, 4, 0.7), CudaMixture(GROUND, 4, 0.7)
    expected = [cpu.update(frame, 0.1, rates) for frame in frames[:16]]
    found = list(card.update_batch(frames[:16], 0.1, rates))
    resumed = CudaMixture(GROUND, 4, 0.7)
    state.restore(resumed, state.save(card))
    for model, distances in ((cpu, expected), (resumed, found)):
        model.absorb(frames[0], np.arange(0, rates.size, 7))
        distances += [model.update(frame, 0.1 * (n % 2), rates) for n, frame in enumerate(frames[16:])]
    return {"distances": (expected, found), "background": (cpu.background(), resumed.background())}


def duals():
    held = RANDOM.random(SHAPE) < 0.3
    frames, results = pictures(14), []
    for model in (DualForeground(GROUND, 8), CudaDualForeground(GROUND, 8)):
        states = []
        for n, frame in enumerate(frames):
            model.update(frame, 0.4, held)
            states.append(model.states.copy())
            if n == 10:
                model.absorb(held, frame)
        results.append((np.array(states) * 10, model.evidence * 100, model.background))
    return dict(zip(("states", "evidence", "expected"), zip(*results, strict=True), strict=True))


if __name__ == "__main__":
    pairs = {name: np.array(pair, float) for name, pair in (mixtures() | duals()).items()}
    print(json.dumps({name: [np.mean(abs(a - b) <= 1), np.ptp(a)] for name, (a, b) in pairs.items()}))
