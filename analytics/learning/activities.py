"""A scene's activities: classes of place, heading, speed and size, and what is unusual among them."""

from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
from scipy import sparse

from analytics.core.arrays import Array
from analytics.core.errors import InputError
from analytics.core.state import State
from analytics.learning import reasons
from analytics.learning.anomalies import (
    COMBINATION,
    DELAY,
    FAST,
    LABEL,
    LARGE,
    NOTABLE_SCORE,
    STATE,
    STRETCH,
    SWERVES,
    WRONG_WAY,
    Scorer,
)
from analytics.learning.codebook import Codebook, distances
from analytics.learning.cooccurrence import completed, cooccurrence, histograms
from analytics.learning.names import activity_names
from analytics.learning.paths import LABELS, Paths, Scene, Steps, sample
from analytics.learning.reasons import Reason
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
    novelty: Array  # the score by its states alone: high where no class fits
    committed: Array  # the path has reached a place where only its class goes


@dataclass(frozen=True)
class Activities:
    VERSION: ClassVar = 2

    scene: Scene
    codebook: Codebook
    cooccurrence: Array
    tree: Tree
    scorer: Scorer
    names: Array  # of the tree's nodes

    @classmethod
    def learn(cls, paths: Paths, classes: int | None = None, marks: Array | None = None) -> Self:
        if classes is not None and not 1 <= classes <= (most := min(len(paths), MAX_CLASSES_ASKED)):
            raise InputError(f"Cannot make {classes} classes of {len(paths):,} tracks; ask for 1 to {most}.")
        training = sample(len(paths), MAX_TRAINING_TRACKS)
        paths = paths.take(training)
        scene = Scene.around(paths)
        steps = scene.steps(paths)
        codebook = Codebook.learn(steps.states * WEIGHTS, size=max(len(steps.states) // 5, 20))
        codes = codebook.encode(steps.states * WEIGHTS)
        chosen = sample(len(paths), MAX_SEQUENCES)
        some, rows = steps.take(chosen)
        counts, profiles = histograms(codes[rows], some.runs), completed(codes[rows], some.runs)
        marks = None if marks is None else marks[training[chosen]]
        tree = Tree.grow(counts, codebook.blur(profiles, BLUR), classes, marks)
        names = activity_names(tree, some, tree.classify(counts))
        return cls(
            scene,
            codebook,
            cooccurrence(codes, steps.runs),
            tree,
            Scorer.learn(steps, codes, scene.step),
            names,
        )

    @staticmethod
    def upgraded(saved: State) -> State:
        """The saved state of any earlier version, as this one would have saved it."""
        if "judge" in saved:
            saved = {**saved, "@version": 2}
            saved["scorer"] = Scorer.upgraded(saved.pop("judge"))
        return saved

    def assess(self, paths: Paths, normal: Paths | None = None) -> Assessment:
        """Works on whole paths, on those still in view, and on a single observation of two points.

        A path scores 0 if it resembles a `normal` one and is not much more unusual in any way.
        """
        classes, scores, committed = map(np.concatenate, zip(*map(self._assess, paths.chunks()), strict=True))
        unusual = scores.max(axis=1)
        if normal and (raised := np.flatnonzero(unusual > 0.5)).size:
            steps, codes = self._encode(normal)
            theirs = self.scorer.scores(steps, codes)
            limits, examples = np.maximum(1.5 * theirs + 1, NOTABLE_SCORE), theirs.max(axis=1) > 0.5
            for index in raised:
                allowed = np.flatnonzero(examples & (scores[index] <= limits).all(axis=1))
                if allowed.size and self.resembles(paths.take(np.array([index])), normal.take(allowed)).any():
                    unusual[index] = 0
        return Assessment(classes, unusual, scores[:, STATE], committed)

    def _assess(self, paths: Paths) -> tuple[Array, Array, Array]:
        steps, codes = self._encode(paths)
        classes = self.tree.classify(histograms(codes, steps.runs))
        chances = (codes[steps.runs.last] @ self.tree.posteriors)[np.arange(len(paths)), classes]
        return classes, self.scorer.scores(steps, codes), (chances > 0.9) & (steps.runs.lengths >= STRETCH)

    def reason(self, paths: Paths, index: int) -> str:
        steps, codes = self._encode(paths.take(np.array([index])))
        cue, cues = self.scorer.scores(steps, codes).argmax(), self.scorer.cues(steps, codes)[0][0]
        if cue == STATE:
            return reasons.describe_states(self.scorer.norms, steps.states)
        return {
            COMBINATION: Reason.RARE_COMBINATION,
            DELAY: reasons.describe_delay(np.exp(cues[DELAY])),
            SWERVES: Reason.ERRATIC,
            WRONG_WAY: Reason.WRONG_WAY,
            FAST: reasons.describe_speed(np.exp(cues[FAST])),
            LARGE: Reason.LARGE,
            LABEL: f"{LABELS[steps.labels[0]].plural.capitalize()} rarely pass here",
        }[int(cue)]

    def resembles(self, path: Paths, examples: Paths) -> Array:
        """Whether each example went the same way as nearly all of this path, at a like speed and size."""
        tolerance = np.array([0.2, 0.2, 0.6, 0.6, 0.5, 0.35])
        own, theirs = self.scene.steps(path), self.scene.steps(examples)
        gaps = distances(own.states / tolerance, theirs.states / tolerance)
        nearest = np.minimum.reduceat(gaps, theirs.runs.first, axis=1)
        return np.asarray((nearest < 2).mean(axis=0) >= 0.8)

    def _encode(self, paths: Paths) -> tuple[Steps, sparse.csr_array]:
        steps = self.scene.steps(paths)
        return steps, self.codebook.encode(steps.states * WEIGHTS)
