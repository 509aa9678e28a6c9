"""How far a path is from what is normal here."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Self

import numpy as np
from scipy import sparse

from analytics.core.arrays import Array
from analytics.core.kernels import kernel
from analytics.core.state import State
from analytics.learning.cooccurrence import histograms
from analytics.learning.paths import SPEED, Steps
from analytics.learning.places import Places

# What can be unusual about a path. Under the prototypes: a stretch of its states, their combination, its
# time, or its sharp turns. For its places: its direction, its speed, its size, or its label.
CUES = STATE, COMBINATION, DELAY, SWERVES, WRONG_WAY, FAST, LARGE, LABEL = range(8)
STRETCH = 5  # steps; a tracker's brief error is shorter
ORDINARY = 8.0  # nats
FOLDS = 5
NOTABLE_SCORE = 1.5  # a lower score is ordinary
MIN_ALARM_SCORE = 2.5  # a quiet camera's budget need not be spent
# However regular a site has been so far, no prototype is held to less than these deviations.
MIN_SPREAD = np.array([0.03, 0.03, 0.15, 0.15, 0.12, 0.18])
MIN_CUE_SPREAD = np.array([0.4, 0.12, 0.15, 0.4, 1, 0.12, 0.35, 0.8])
WRONG_WAY_STEPS, WRONG_WAY_SCORE = 6, 40.0  # so many steps surely against the traffic give this score
# A fast, large or rarely labelled kind scores up to this, which lists it as unusual and leaves the alarms to
# new things. The ceiling is about halved once this many paths of the kind have been seen.
MAX_RARITY_SCORE, COMMON_TRACKS = 5.0, 35
MAX_SIZE_CHANGE = 0.3  # as a log; a box that departs further from its own size has merged or split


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

    def cues(self, steps: Steps, codes: sparse.csr_array, trust: Array) -> Array:
        """(paths, CUES), of which the first four are filled. `trust` weighs each step, from 0 to 1."""
        cues = np.zeros((len(steps.runs), len(CUES)))
        surprises, best = self._best_prototypes(steps, codes)
        cues[:, STATE] = np.maximum.reduceat(_sustained(surprises * trust**2, steps), steps.runs.first)
        counts, lengths = histograms(codes, steps.runs), steps.runs.lengths
        pairs = np.maximum(lengths, 3 * STRETCH) ** 2
        cues[:, COMBINATION] = np.sqrt(((counts @ self._pair_surprise) * counts).sum(axis=1) / pairs)
        cues[:, DELAY] = np.log(self._delays(steps, best))
        usual = steps.runs.mean(self.swerves[best])
        cues[:, SWERVES] = (steps.swerves - usual) / (1 + usual)
        return cues

    def _best_prototypes(self, steps: Steps, codes: sparse.csr_array) -> tuple[Array, Array]:
        count = len(steps.states)
        surprises, best = np.empty(count), np.empty(count, np.int64)
        nearest = codes.indices.reshape(count, -1)
        _find_best(steps.states, nearest, self.means, 1 / self.variances, self.rarity, surprises, best)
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


def _place_cues(places: Places | None, steps: Steps) -> tuple[Array, Array]:
    """(paths, CUES), of which the last four are filled, and how far each step's box can be trusted."""
    cues, runs = np.zeros((len(steps.runs), len(CUES))), steps.runs
    if places is None:
        return cues, np.ones(len(steps.states))
    speeds, sizes = places.ratios(steps).T
    # A short path is little to go by, and a box that took in a neighbour is too large for a while.
    evidence = runs.lengths**2 / (runs.lengths**2 + STRETCH**2)
    # Speed is averaged over time, in which a box that slid over to another object spends little.
    seconds = np.exp(-steps.states[:, SPEED].astype(float))
    speed = np.minimum(runs.quantile(speeds, 0.6), runs.sum(speeds * seconds) / runs.sum(seconds))
    cues[:, FAST], cues[:, LARGE] = speed * evidence, runs.quantile(sizes, 0.25) * evidence
    cues[steps.on_foot, LARGE] = 0  # a large person is several, or is near the camera
    cues[:, WRONG_WAY] = WRONG_WAY_SCORE * np.minimum(places.wrong_way(steps) / WRONG_WAY_STEPS, 1) ** 3
    cues[:, LABEL] = places.label_surprise(steps)
    changes = (sizes - runs.spread(runs.quantile(sizes, 0.4))) / MAX_SIZE_CHANGE
    return cues, 1 / (1 + changes**4)


@dataclass(frozen=True)
class Scorer:
    """Puts the cues on one scale, where a typical path scores 0 and at most one in ten scores 1 on each."""

    VERSION: ClassVar = 2

    norms: Norms
    places: Places | None  # a model from release 0.1.0 has none
    typical: Array
    spread: Array
    ceilings: Array  # of the last three cues
    held_out: Array  # sorted scores of paths that the norms scoring them had not seen

    @staticmethod
    def upgraded(saved: State) -> State:
        """From version 1, which had the first four cues."""
        typical, spread = np.append(saved["typical"], [0] * 4), np.append(saved["spread"], [1] * 4)
        return {
            **saved,
            "@version": 2,
            "places": None,
            "typical": typical,
            "spread": spread,
            "ceilings": np.ones(3),
        }

    @classmethod
    def learn(cls, steps: Steps, codes: sparse.csr_array, length: float) -> Self:
        """`length` is a step's."""
        first = cls._fitted(steps, codes, length, np.ones(len(steps.runs), bool), screening=True)[1]
        # Unusual paths in the training set would make their like look normal.
        highest = first.max(axis=1)
        wrong_way = first[:, WRONG_WAY] >= MIN_ALARM_SCORE
        # People who walk against the flow are seldom wrong to, so they count towards what is normal.
        normal = np.where(wrong_way, steps.on_foot, highest <= max(np.quantile(highest, 0.95), 6))
        return cls._fitted(steps, codes, length, normal, screening=False)[0]

    @classmethod
    def _fitted(
        cls, steps: Steps, codes: sparse.csr_array, length: float, normal: Array, screening: bool
    ) -> tuple[Self, Array]:
        places = Places.count(steps, length, normal, screening)
        cues, trust = _place_cues(places, steps)
        cues += _held_out_cues(steps, codes, trust, normal)
        typical, high = np.quantile(cues, [0.5, 0.9], axis=0)
        spread = np.maximum(high - typical, MIN_CUE_SPREAD)
        spread[WRONG_WAY] = 1  # it is a score already
        members = ((cues - typical) / spread > MIN_ALARM_SCORE).sum(axis=0)[FAST:]
        ceilings = 0.5 + (MAX_RARITY_SCORE - 0.5) / (1 + (members / COMMON_TRACKS) ** 3)
        scores = _weighed((cues - typical) / spread, ceilings, steps, trust)
        # The wrong-way paths that were left out say nothing of how high normal ones score.
        held_out = np.sort(scores.max(axis=1)[normal | (scores[:, WRONG_WAY] < MIN_ALARM_SCORE)])
        return cls(Norms.count(steps, codes, normal), places, typical, spread, ceilings, held_out), scores

    def cues(self, steps: Steps, codes: sparse.csr_array) -> tuple[Array, Array]:
        """(paths, CUES), unscaled, and how far each step's box can be trusted."""
        cues, trust = _place_cues(self.places, steps)
        return cues + self.norms.cues(steps, codes, trust), trust

    def scores(self, steps: Steps, codes: sparse.csr_array) -> Array:
        """(paths, CUES). A path is as unusual as its highest."""
        cues, trust = self.cues(steps, codes)
        return _weighed((cues - self.typical) / self.spread, self.ceilings, steps, trust)

    def threshold(self, share: float) -> float:
        """The score that this share of normal paths exceeds."""
        if share <= 0:
            return np.inf
        # Beyond the scores seen, an exponential tail is continued from one that a few true anomalies cannot
        # have moved. Its slope is the gentler of those on either side, since anomalies steepen the upper
        # one and an erratic class the lower. The fewer the scores, the more of normal life they have missed.
        known = min(max(share, 20 / len(self.held_out)), 0.1)
        below, top, above = np.quantile(self.held_out, 1 - known * np.array([5, 1, 1 / 5]))
        decay = max(min(top - below, above - top) / np.log(5), 0.7) * (1 + 40 / len(self.held_out))
        return float(max(top + decay * np.log(max(known / share, 1)), MIN_ALARM_SCORE))


def _weighed(scores: Array, ceilings: Array, steps: Steps, trust: Array) -> Array:
    # These are about the whole path, so they count only as far as it surely shows one object.
    scores[:, [COMBINATION, DELAY, SWERVES]] *= (steps.runs.quantile(trust, 0.1) * steps.single)[:, None]
    scores[:, FAST:] = ceilings * np.tanh(scores[:, FAST:] / ceilings)
    return scores


def _held_out_cues(steps: Steps, codes: sparse.csr_array, trust: Array, normal: Array) -> Array:
    cues = np.zeros((len(steps.runs), len(CUES)))
    folds = np.random.default_rng(0).permutation(len(cues)) % FOLDS
    for fold in np.unique(folds):
        chosen, others = np.flatnonzero(folds == fold), normal & (folds != fold)
        held, rows = steps.take(chosen)
        norms = Norms.count(steps, codes, others if others.any() else normal)
        cues[chosen] = norms.cues(held, codes[rows], trust[rows])
    return cues


@kernel
def _find_best(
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
