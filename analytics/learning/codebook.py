"""Prototypes that stand for all the observations of one kind."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from analytics.core.arrays import Array
from analytics.core.kernels import kernel
from analytics.learning.paths import sample

PROTOTYPES = 400
NEAREST = 10
BATCH = 1000


@dataclass(frozen=True)
class Codebook:
    prototypes: Array
    grain: float  # the usual squared distance from an observation to its prototype

    @classmethod
    def learn(cls, observations: Array, size: int) -> Self:
        """Mini-batch k-means, in which older batches count less."""
        random = np.random.default_rng(0)
        prototypes = observations[sample(len(observations), min(size, PROTOTYPES))]
        wins = np.ones((len(prototypes), 1), np.float32)
        for _ in range(40):
            batch = observations[random.integers(len(observations), size=BATCH)]
            gaps = distances(batch, prototypes)
            won = sparse.csc_array((np.ones(BATCH), gaps.argmin(axis=1), np.arange(BATCH + 1)), gaps.T.shape)
            count = won.sum(axis=1)[:, None]
            wins = 0.8 * wins + count
            prototypes += (won @ batch - count * prototypes) / wins
        return cls(prototypes, max(float(np.median(gaps.min(axis=1))), 1e-4))

    def __len__(self) -> int:
        return len(self.prototypes)

    def encode(self, observations: Array) -> sparse.csr_array:
        """Share each observation among its nearest prototypes."""
        shape = len(observations), min(NEAREST, len(self))
        nearest, gaps = np.zeros(shape, np.int32), np.full(shape, np.inf, np.float32)
        lengths, doubled = (self.prototypes**2).sum(axis=1), -2 * self.prototypes.T
        for start in range(0, len(observations), BATCH):
            rows = slice(start, start + BATCH)
            _keep_nearest(observations[rows] @ doubled, lengths, nearest[rows], gaps[rows])
        shares = np.exp((gaps[:, :1] - gaps) / np.float32(2 * self.grain))
        shares /= shares.sum(axis=1, keepdims=True)
        bounds = np.arange(shape[0] + 1, dtype=np.int32) * shape[1]
        return sparse.csr_array((shares.ravel(), nearest.ravel(), bounds), (shape[0], len(self)))

    def blur(self, histograms: Array, width: float) -> Array:
        """Smooths over neighbouring prototypes, so that sequences on them are similar."""
        near = np.exp(-np.minimum(distances(self.prototypes, self.prototypes) / (2 * width**2), 30))
        return np.asarray(histograms @ shares_of(near))


def distances(a: Array, b: Array) -> Array:
    """Squared, from each row of one to each row of the other."""
    return np.asarray(np.maximum((a * a).sum(axis=1)[:, None] - 2 * a @ b.T + (b * b).sum(axis=1), 0))


def shares_of(counts: Array) -> Array:
    return np.asarray(counts / np.maximum(counts.sum(axis=-1, keepdims=True), 1e-20))


@kernel
def _keep_nearest(products: Array, lengths: Array, nearest: Array, gaps: Array) -> None:
    last, candidates = nearest.shape[1] - 1, np.empty(len(lengths), np.int32)
    for row in range(len(products)):
        # None of the nearest is further than all of the previous row's, which are close along a path.
        limit = np.inf
        if row and gaps[row - 1, last] < np.inf:
            limit = -np.inf
            for prototype in nearest[row - 1]:
                limit = max(limit, products[row, prototype] + lengths[prototype])
        count = 0
        for prototype in range(len(lengths)):
            candidates[count] = prototype  # with no branch to mispredict
            count += products[row, prototype] + lengths[prototype] <= limit
        for prototype in candidates[:count]:
            gap = products[row, prototype] + lengths[prototype]
            if gap < gaps[row, last]:
                place = last
                while place and gaps[row, place - 1] > gap:
                    gaps[row, place], nearest[row, place] = gaps[row, place - 1], nearest[row, place - 1]
                    place -= 1
                gaps[row, place], nearest[row, place] = gap, prototype
