"""How far a path is from what is normal here."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from analytics.core.arrays import Array
from analytics.core.kernels import kernel
from analytics.learning.cooccurrence import histograms
from analytics.learning.paths import SPEED, Steps

# What can be odd about a path: a stretch of its states, their combination, its time, or its sharp turns.
CUES = STATE, COMBINATION, DELAY, SWERVES = range(4)
STRETCH = 5  # steps; a tracker's slip is shorter
ORDINARY = 8.0  # nats
FOLDS = 5
NOTABLE_SCORE = 1.5  # a lower score is ordinary
MIN_ALARM_SCORE = 2.5  # a quiet camera's budget need not be spent
# However regular a site has been so far, no prototype is held to less than these deviations.
MIN_SPREAD = np.array([0.03, 0.03, 0.15, 0.15, 0.12, 0.18])
MIN_CUE_SPREAD = np.array([0.4, 0.12, 0.15, 0.4])


@dataclass(frozen=True)
class Norms:
    """What the paths that pass each prototype are like."""

    means: Array
    variances: Array
    together: Array  # [i, j] counts the paths that pass both
    swerves: Array

    @classmethod
    def count(cls, steps: Steps, codes: sparse.csr_array, chosen: Array) -> Self:
        runs, rows = steps.runs.take(np.flatnonzero(chosen))
        codes, states = codes[rows], steps.states[rows].astype(float)
        mass = codes.sum(axis=0)[:, None] + 1e-9
        means = codes.T @ states / mass
        scatter = np.maximum(codes.T @ states**2 - mass * means**2, 0)
        # A prototype with few states borrows the spread of the others.
        variances = (scatter + 5 * np.median(scatter / mass, axis=0)) / (mass + 5)
        passes = np.minimum(histograms(codes, runs), 1)
        swerves = steps.swerves[chosen] @ passes / (passes.sum(axis=0) + 0.1)
        return cls(means, variances + MIN_SPREAD**2, passes.T @ passes, swerves)

    @cached_property
    def visits(self) -> Array:
        return np.diag(self.together).astype(float)

    @cached_property
    def rarity(self) -> Array:
        """In nats. Only a prototype that few paths pass is rare: a quiet route is as normal as a busy one."""
        return np.where(self.visits > 0.01, 2 * np.log1p(3 / (self.visits + 1e-6)), 1e6)

    @cached_property
    def _pair_surprise(self) -> Array:
        """Of meeting two prototypes on one path, given the rarer of them."""
        shared = (self.together + 0.1) / (np.minimum.outer(self.visits, self.visits) + 0.1)
        return np.asarray(np.log1p(0.05 / shared), np.float32)

    def cues(self, steps: Steps, codes: sparse.csr_array) -> Array:
        """(paths, CUES)."""
        cues = np.zeros((len(steps.runs), len(CUES)))
        surprises, best = self._explain(steps, codes)
        cues[:, STATE] = np.maximum.reduceat(_sustained(surprises, steps), steps.runs.first)
        counts, lengths = histograms(codes, steps.runs), steps.runs.lengths
        pairs = np.maximum(lengths, 3 * STRETCH) ** 2
        cues[:, COMBINATION] = np.sqrt(((counts @ self._pair_surprise) * counts).sum(axis=1) / pairs)
        cues[:, DELAY] = np.log(self._delays(steps, best))
        usual = steps.runs.mean(self.swerves[best])
        cues[:, SWERVES] = (steps.swerves - usual) / (1 + usual)
        return cues

    def _explain(self, steps: Steps, codes: sparse.csr_array) -> tuple[Array, Array]:
        count = len(steps.states)
        surprises, best = np.empty(count), np.empty(count, np.int64)
        nearest = codes.indices.reshape(count, -1)
        _explain(steps.states, nearest, self.means, 1 / self.variances, self.rarity, surprises, best)
        return surprises, best

    def _delays(self, steps: Steps, best: Array) -> Array:
        """How many times longer than usual each path took, and at least 1."""
        runs, usual, taken = steps.runs, np.exp(-self.means[best, SPEED]), np.exp(-steps.states[:, SPEED])
        # A short path is padded with ordinary steps: it is too little to go by.
        padding = np.maximum(2 * STRETCH - runs.lengths, 0) * runs.mean(usual)
        return np.asarray(np.maximum((runs.sum(taken) + padding) / (runs.sum(usual) + padding), 1))


def _sustained(surprises: Array, steps: Steps) -> Array:
    """For each step, the surprise of the stretch that it ends, in deviations."""
    place = np.arange(len(surprises)) - steps.runs.spread(steps.runs.first)
    deviations = np.sqrt(2 * surprises)
    stretch = np.stack([np.where(place >= back, np.roll(deviations, back), 0) for back in range(STRETCH)])
    # Leaving out the two worst steps forgives a box that jumped and came back.
    return np.asarray(np.sort(stretch, axis=0)[:-2].mean(axis=0))


@dataclass(frozen=True)
class Scorer:
    """Puts the cues on one scale, where a typical path scores 0 and one in ten scores 1 on each."""

    norms: Norms
    typical: Array
    spread: Array
    held_out: Array  # sorted scores of paths that the norms scoring them had not seen

    @classmethod
    def learn(cls, steps: Steps, codes: sparse.csr_array) -> Self:
        everyone = np.ones(len(steps.runs), bool)
        first = cls._fitted(steps, codes, everyone)[1]
        # Unusual paths among the lessons would teach that they are normal.
        return cls._fitted(steps, codes, first <= max(np.quantile(first, 0.95), 6))[0]

    @classmethod
    def _fitted(cls, steps: Steps, codes: sparse.csr_array, normal: Array) -> tuple[Self, Array]:
        cues = _held_out_cues(steps, codes, normal)
        typical, high = np.quantile(cues, [0.5, 0.9], axis=0)
        spread = np.maximum(high - typical, MIN_CUE_SPREAD)
        scores = ((cues - typical) / spread).max(axis=1)
        return cls(Norms.count(steps, codes, normal), typical, spread, np.sort(scores)), scores

    def scores(self, steps: Steps, codes: sparse.csr_array) -> Array:
        """(paths, CUES). A path is as unusual as its highest."""
        return np.asarray((self.norms.cues(steps, codes) - self.typical) / self.spread)

    def threshold(self, share: float) -> float:
        """The score that this share of normal paths exceeds."""
        if share <= 0:
            return np.inf
        # Beyond the scores seen, an exponential tail is continued from one that a few true oddities cannot
        # have moved. Its slope is the gentler of those on either side, since oddities steepen the upper
        # one and an erratic class the lower. The fewer the scores, the more of normal life they have missed.
        known = min(max(share, 20 / len(self.held_out)), 0.1)
        below, top, above = np.quantile(self.held_out, 1 - known * np.array([5, 1, 1 / 5]))
        decay = max(min(top - below, above - top) / np.log(5), 0.7) * (1 + 40 / len(self.held_out))
        return float(max(top + decay * np.log(max(known / share, 1)), MIN_ALARM_SCORE))


def _held_out_cues(steps: Steps, codes: sparse.csr_array, normal: Array) -> Array:
    cues = np.zeros((len(steps.runs), len(CUES)))
    folds = np.random.default_rng(0).permutation(len(cues)) % FOLDS
    for fold in np.unique(folds):
        chosen, others = np.flatnonzero(folds == fold), normal & (folds != fold)
        held, rows = steps.take(chosen)
        norms = Norms.count(steps, codes, others if others.any() else normal)
        cues[chosen] = norms.cues(held, codes[rows])
    return cues


@kernel
def _explain(
    states: Array, nearest: Array, means: Array, precisions: Array, rarity: Array, least: Array, best: Array
) -> None:
    """The prototype that explains each state best, and how unlikely the state is under it, in nats."""
    for row in range(len(states)):
        least[row], near = np.inf, nearest.shape[1]
        for attempt in range(near + len(means)):
            if attempt == near and least[row] < ORDINARY:
                break
            prototype = nearest[row, attempt] if attempt < near else attempt - near
            surprise = rarity[prototype]
            for column in range(states.shape[1]):
                gap = states[row, column] - means[prototype, column]
                surprise += gap * gap * precisions[prototype, column] / 2
            if surprise < least[row]:
                least[row], best[row] = surprise, prototype
