"""A scene's shapes: classes of the silhouettes that one object shows as it moves."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from analytics.core.arrays import Array
from analytics.learning.codebook import Codebook
from analytics.learning.cooccurrence import cooccurrence, diffused, histograms
from analytics.learning.names import shape_names
from analytics.learning.paths import Runs, sample
from analytics.learning.tree import MAX_SEQUENCES, Tree
from analytics.vision.records import SILHOUETTE_SIDE

SIDE = SILHOUETTE_SIDE // 2  # halved to grey levels, so that a pixel's shift is a small change
BLUR = 2.5


@dataclass(frozen=True)
class Shapes:
    codebook: Codebook
    cooccurrence: Array
    tree: Tree
    names: Array  # of the tree's nodes

    @classmethod
    def learn(cls, sequences: Sequence[Array], labels: Array, marks: Array | None = None) -> Self:
        """Each sequence is one object's silhouettes, and has at least one."""
        chosen = sample(len(sequences), MAX_SEQUENCES)
        runs, vectors = _vectors([sequences[index] for index in chosen])
        codebook = Codebook.learn(vectors, size=max(len(runs) // 2, 8))
        codes = codebook.encode(vectors)
        counts, matrix = histograms(codes, runs), cooccurrence(codes, runs)
        profiles = codebook.blur(diffused(counts, matrix), BLUR)
        tree = Tree.grow(counts, profiles, marks=None if marks is None else marks[chosen])
        pictures = (tree.pmfs @ codebook.prototypes).reshape(-1, SIDE, SIDE)
        return cls(codebook, matrix, tree, shape_names(tree, pictures, tree.classify(counts), labels[chosen]))

    def classify(self, sequences: Sequence[Array]) -> Array:
        """A sequence may be a single silhouette."""
        runs, vectors = _vectors(sequences)
        return self.tree.classify(histograms(self.codebook.encode(vectors), runs))


def _vectors(sequences: Sequence[Array]) -> tuple[Runs, Array]:
    blocks = np.concatenate(sequences).reshape(-1, SIDE, 2, SIDE, 2)
    vectors = blocks.mean(axis=(2, 4), dtype=np.float32).reshape(-1, SIDE * SIDE)
    return Runs.of([len(sequence) for sequence in sequences]), vectors
