"""The binary tree of classes: each node is a prior and a probability mass function over the prototypes."""

import heapq
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.cluster.hierarchy import linkage

from analytics.core.arrays import Array
from analytics.learning.codebook import distances, shares_of
from analytics.learning.paths import sample

MAX_SEQUENCES = 4000  # merging takes their square in time and memory
MAX_CLASSES = 32
MIN_CLASS_SIZE = 4
# Bhattacharyya coefficients of two children: above the first they merge, and below the second they do not.
ALIKE, DIFFERENT = 0.9, 0.25
MAX_MIXING = 0.1
NOTICEABLE = 0.17  # between profiles: a lane's width is more, and a slightly longer car is less


@dataclass(frozen=True)
class Tree:
    """Nodes are in preorder, so the root is 0, and classes are numbered as the leaves come."""

    parents: Array  # -1 for the root
    priors: Array
    pmfs: Array

    @classmethod
    def grow(
        cls, counts: Array, profiles: Array, classes: int | None = None, marks: Array | None = None
    ) -> Self:
        """`counts` are the sequences' histograms, and `profiles` the same, smoothed for comparing.

        Sequences that a user has told apart carry different `marks`, and pruning keeps them apart.
        """
        merges = _Merges(counts, _principal(np.sqrt(np.maximum(profiles, 0))))
        forks = (
            merges.largest(classes)
            if classes
            else merges.pruned(np.zeros(len(counts), int) if marks is None else marks)
        )
        nodes, parents = (np.array(column) for column in zip(*merges.preorder(forks), strict=True))
        labels = np.full(len(counts), -1)
        for label, node in enumerate(nodes[_are_leaves(parents)]):
            labels[merges.members(node)] = label
        return cls._refined(parents, counts, labels)

    @classmethod
    def _refined(cls, parents: Array, counts: Array, labels: Array) -> Self:
        """Hard EM: classify, and recount each node from its own sequences. Stops before a class empties."""
        tree = cls._counted(parents, counts, labels)
        for _ in range(3):
            moved = tree.classify(counts)
            if len(np.unique(moved)) < len(tree.leaves):
                break
            tree = cls._counted(parents, counts, moved)
        return tree

    @classmethod
    def _counted(cls, parents: Array, counts: Array, labels: Array) -> Self:
        within = _cover(parents)[:, labels] & (labels >= 0)
        totals = within.astype(np.float32) @ shares_of(counts) + 0.4 / counts.shape[1]
        return cls(parents, within.sum(axis=1) / within[0].sum(), shares_of(totals))

    @cached_property
    def leaves(self) -> Array:
        return np.flatnonzero(_are_leaves(self.parents))

    @cached_property
    def cover(self) -> Array:
        """[node, class] is true where the class lies under the node."""
        return _cover(self.parents)

    @cached_property
    def depths(self) -> list[int]:
        depths = [0]
        for parent in self.parents[1:]:
            depths.append(depths[parent] + 1)
        return depths

    @cached_property
    def _logs(self) -> Array:
        return np.asarray(np.log(self.pmfs[self.leaves]).T)

    def classify(self, counts: Array) -> Array:
        """The likeliest class for each histogram, be it of a whole sequence or of one observation."""
        return np.asarray((np.log(self.priors[self.leaves]) + counts @ self._logs).argmax(axis=1))

    @cached_property
    def posteriors(self) -> Array:
        """[prototype, class] is the chance of the class, given a single observation."""
        return shares_of(self.pmfs[self.leaves].T * self.priors[self.leaves])


def _are_leaves(parents: Array) -> Array:
    return ~np.isin(np.arange(len(parents)), parents)


def _cover(parents: Array) -> Array:
    cover = np.eye(len(parents), dtype=bool)[:, _are_leaves(parents)]
    for node in range(len(parents) - 1, 0, -1):
        cover[parents[node]] |= cover[node]
    return cover


def _principal(points: Array, dimensions: int = 48) -> Array:
    centred = points - points.mean(axis=0)
    return np.asarray(centred @ np.linalg.eigh(centred.T @ centred)[1][:, -dimensions:])


class _Merges:
    """Ward's merging of all the sequences, from which a tree keeps the splits that matter."""

    def __init__(self, counts: Array, points: Array) -> None:
        self.shares, self.points, self.count = shares_of(counts), points, len(points)
        self.links = linkage(points, "ward") if self.count > 1 else np.empty((0, 4))
        self.sizes = np.concatenate([np.ones(self.count), self.links[:, 3]])
        self.root = len(self.sizes) - 1

    def children(self, node: int) -> list[int]:
        return [int(child) for child in self.links[node - self.count, :2]] if node >= self.count else []

    def members(self, node: int) -> Array:
        nodes = [node]
        for each in nodes:
            nodes.extend(self.children(each))
        return np.array([each for each in nodes if each < self.count])

    def forks(self, smallest: int) -> Iterator[tuple[int, list[int]]]:
        """Nodes and their children, the strongest split first. Branches too small for a class are skipped."""
        waiting = [(-self.root, self.root)]  # Ward numbers its merges from the weakest
        while waiting:
            below, node = heapq.heappop(waiting)
            large = [child for child in self.children(-below) if self.sizes[child] >= smallest]
            if len(large) == 2:
                yield node, large
            for child in large:
                heapq.heappush(waiting, (-child, child if len(large) == 2 else node))

    def largest(self, classes: int) -> dict[int, list[int]]:
        forks = list(self.forks(MIN_CLASS_SIZE))
        return dict((forks if len(forks) >= classes - 1 else list(self.forks(1)))[: classes - 1])

    def pruned(self, marks: Array) -> dict[int, list[int]]:
        """Split too far, then merge back from the leaves for as long as the children are alike."""
        kept: dict[int, list[int]] = {}
        smallest = max(MIN_CLASS_SIZE, self.count // 400)
        for node, children in reversed(list(self.forks(smallest))[: MAX_CLASSES - 1]):
            a, b = map(self.members, children)
            told_apart = np.bincount(marks[a]).argmax() != np.bincount(marks[b]).argmax()
            if told_apart or any(child in kept for child in children) or self._differ(a, b):
                kept[node] = children
        return kept

    def preorder(self, forks: dict[int, list[int]]) -> Iterator[tuple[int, int]]:
        """Each node, with its parent's place in this order."""
        waiting, place = [(self.root, -1)], 0
        while waiting:
            node, parent = waiting.pop()
            yield node, parent
            waiting += [(child, place) for child in sorted(forks.get(node, []), key=self.sizes.__getitem__)]
            place += 1

    def _differ(self, a: Array, b: Array) -> bool:
        if np.linalg.norm(self.points[a].mean(axis=0) - self.points[b].mean(axis=0)) < NOTICEABLE:
            return False
        overlap = np.sqrt(self.shares[a].mean(axis=0) * self.shares[b].mean(axis=0)).sum()
        return bool(overlap < DIFFERENT or (overlap < ALIKE and self._mixing(a, b) < MAX_MIXING))

    def _mixing(self, a: Array, b: Array) -> float:
        """How many near neighbours lie across the split: few if it runs through a gap, at any scale."""
        both, smaller = np.concatenate([a, b]), min(len(a), len(b))
        side, queries = np.arange(len(both)) < len(a), sample(len(both), 600)
        count = min(max(6, smaller // 10), len(both) - 1)
        gaps = distances(self.points[both[queries]], self.points[both])
        across = side[np.argpartition(gaps, count, axis=1)[:, : count + 1]] != side[queries, None]
        return float(across.sum() / count / len(queries) * len(both) / smaller)
