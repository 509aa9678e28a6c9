"""A scene's activities: classes of place, heading, speed and size, and what is unusual among them."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from analytics.core.arrays import Array
from analytics.core.errors import InputError
from analytics.learning import reasons
from analytics.learning.anomalies import COMBINATION, DELAY, STRETCH, SWERVES, Scorer
from analytics.learning.codebook import Codebook, distances
from analytics.learning.cooccurrence import completed, cooccurrence, histograms
from analytics.learning.names import activity_names
from analytics.learning.paths import Paths, Scene, Steps, sample
from analytics.learning.tree import MAX_SEQUENCES, Tree

MAX_TRAINING_TRACKS = 20_000
MAX_CLASSES_ASKED = 200
# What a difference in each column of a state is worth, in radii of the scene.
WEIGHTS = np.array([1, 1, 0.35, 0.35, 0.12, 0.6], np.float32)
BLUR = 0.22


@dataclass(frozen=True)
class Assessment:
    classes: Array
    unusual: Array
    committed: Array  # the path has come to where only its class goes


@dataclass(frozen=True)
class Activities:
    scene: Scene
    codebook: Codebook
    cooccurrence: Array
    tree: Tree
    judge: Scorer
    names: Array  # of the tree's nodes

    @classmethod
    def learn(cls, paths: Paths, classes: int | None = None, marks: Array | None = None) -> Self:
        if classes is not None and not 1 <= classes <= (most := min(len(paths), MAX_CLASSES_ASKED)):
            raise InputError(f"Cannot make {classes} classes of {len(paths):,} tracks; ask for 1 to {most}.")
        lessons = sample(len(paths), MAX_TRAINING_TRACKS)
        paths = paths.take(lessons)
        scene = Scene.around(paths)
        steps = scene.steps(paths)
        codebook = Codebook.learn(steps.states * WEIGHTS, size=max(len(steps.states) // 5, 20))
        codes = codebook.encode(steps.states * WEIGHTS)
        chosen = sample(len(paths), MAX_SEQUENCES)
        some, rows = steps.take(chosen)
        counts, profiles = histograms(codes[rows], some.runs), completed(codes[rows], some.runs)
        marks = None if marks is None else marks[lessons[chosen]]
        tree = Tree.grow(counts, codebook.blur(profiles, BLUR), classes, marks)
        names = activity_names(tree, some, tree.classify(counts))
        return cls(scene, codebook, cooccurrence(codes, steps.runs), tree, Scorer.learn(steps, codes), names)

    def assess(self, paths: Paths) -> Assessment:
        """Works on whole paths, on those still in view, and on a single observation of two points."""
        return Assessment(*map(np.concatenate, zip(*map(self._assess, paths.chunks()), strict=True)))

    def _assess(self, paths: Paths) -> tuple[Array, Array, Array]:
        steps, codes = self._encode(paths)
        classes = self.tree.classify(histograms(codes, steps.runs))
        chances = (codes[steps.runs.last] @ self.tree.posteriors)[np.arange(len(paths)), classes]
        committed = (chances > 0.9) & (steps.runs.lengths >= STRETCH)
        return classes, self.judge.scores(steps, codes).max(axis=1), committed

    def reason(self, paths: Paths, index: int) -> str:
        steps, codes = self._encode(paths.take(np.array([index])))
        cue = self.judge.scores(steps, codes).argmax()
        if cue == COMBINATION:
            return reasons.RARE_COMBINATION
        if cue == SWERVES:
            return reasons.ERRATIC
        if cue == DELAY:
            return reasons.describe_delay(np.exp(self.judge.norms.cues(steps, codes)[0, DELAY]))
        return reasons.describe_states(self.judge.norms, steps.states)

    def resembles(self, path: Paths, examples: Paths) -> bool:
        """Whether one example went the same way as nearly all of this path, at a like speed and size."""
        tolerance = np.array([0.2, 0.2, 0.6, 0.6, 0.5, 0.35])
        own, theirs = self.scene.steps(path), self.scene.steps(examples)
        gaps = distances(own.states / tolerance, theirs.states / tolerance)
        nearest = np.minimum.reduceat(gaps, theirs.runs.first, axis=1)
        return bool(((nearest < 2).mean(axis=0) >= 0.8).any())

    def _encode(self, paths: Paths) -> tuple[Steps, sparse.csr_array]:
        steps = self.scene.steps(paths)
        return steps, self.codebook.encode(steps.states * WEIGHTS)
