"""Which prototypes are seen in the same sequence, and in which order."""

import numpy as np
from scipy import sparse

from analytics.core.arrays import Array
from analytics.learning.codebook import shares_of
from analytics.learning.paths import Runs


def histograms(codes: sparse.csr_array, runs: Runs) -> Array:
    """How often each sequence shows each prototype."""
    # A sequence's rows lie end to end, so they read as one row whose repeated columns add up.
    merged = (codes.data, codes.indices, codes.indptr[runs.bounds])
    return np.asarray(sparse.csr_array(merged, (len(runs), codes.shape[1])).toarray())


def cooccurrence(codes: sparse.csr_array, runs: Runs) -> Array:
    """The chance of drawing each pair of prototypes from one sequence. Every sequence weighs the same."""
    counts, pairs = histograms(codes, runs), runs.lengths * (runs.lengths - 1)
    weights = ((pairs > 0) / np.maximum(pairs, 1)).astype(np.float32)
    with_itself = (codes.T @ codes.multiply(runs.spread(weights)[:, None])).toarray()
    matrix = np.maximum((counts.T * weights) @ counts - with_itself, 0)
    return np.asarray(matrix / max(matrix.sum(), 1e-20))


def diffused(counts: Array, matrix: Array) -> Array:
    """Each histogram together with what usually accompanies its prototypes."""
    return shares_of(shares_of(counts) + 2 * shares_of(counts) @ shares_of(matrix))


def completed(codes: sparse.csr_array, runs: Runs) -> Array:
    """Each histogram together with what usually comes before its start and after its end.

    The pieces of a broken track then look like the whole route, and a whole track gains next to nothing.
    """
    counts = histograms(codes, runs)
    before = _precedence(codes, runs)
    visits = counts.sum(axis=0)[:, None] + 1e-6
    starts = codes[runs.first] + codes[np.minimum(runs.first + 1, runs.last)]
    ends = codes[runs.last] + codes[np.maximum(runs.last - 1, runs.first)]
    return shares_of(counts + starts @ (before / visits) + ends @ (before.T / visits))


def _precedence(codes: sparse.csr_array, runs: Runs) -> Array:
    """[i, j] counts the times that j came before i in a sequence: co-occurrence with its order kept."""
    size, lengths = codes.shape[1], runs.lengths
    matrix, seen = np.zeros((size, size), np.float32), np.zeros((len(runs), size), np.float32)
    for place in range(lengths.max()):
        going = np.flatnonzero(lengths > place)
        now = codes[runs.first[going] + place]
        matrix += now.T @ seen[going]
        seen[going] += now.toarray()
    return matrix
