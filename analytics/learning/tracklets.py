"""Tracklets: the parts of the tracker's tracks that surely show one object each."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol, Self

import numpy as np

from analytics.core.arrays import Array
from analytics.learning.activities import Activities
from analytics.learning.anomalies import NOTABLE_SCORE
from analytics.learning.paths import Paths, Runs


class Segmented(Protocol):
    @property
    def points(self) -> Array: ...
    @property
    def segments(self) -> Array: ...
    @property
    def label(self) -> str: ...


@dataclass(frozen=True)
class Classification:
    leaf: int
    committed: bool
    unusual: float
    reason: str


@dataclass(frozen=True)
class Tracklets:
    """Two objects that met may have swapped tracks, and the join would look like a U-turn or a sprint."""

    paths: Paths
    runs: Runs  # each track's tracklets, the longest first
    clean: Array  # for each track, whether it was ever seen alone

    @classmethod
    def of(cls, tracks: Sequence[Segmented], aspect: float) -> Self:
        cut = [_cut(track.points, track.segments) or [track.points] for track in tracks]
        labels = [track.label for track, tracklets in zip(tracks, cut, strict=True) for _ in tracklets]
        paths = Paths.of([tracklet for tracklets in cut for tracklet in tracklets], aspect, labels)
        clean = np.array([len(track.segments) > 0 for track in tracks])
        return cls(paths, Runs.of([len(tracklets) for tracklets in cut]), clean)

    def longest(self) -> Paths:
        return self.paths.take(self.runs.first)

    def classify(
        self, model: Activities, normal: Paths | None = None, explain_above: float = NOTABLE_SCORE
    ) -> list[Classification]:
        """A track has the class of its longest tracklet, and the score of its most unusual one.

        A reason costs more than the score, so only those above `explain_above` get one.
        """
        assessment = model.assess(self.paths, normal)
        unusual = np.where(self.runs.spread(self.clean), assessment.unusual, 0)
        classifications = []
        for index, longest in enumerate(self.runs.first):
            worst = longest + unusual[self.runs[index]].argmax()
            reason = model.reason(self.paths, worst) if unusual[worst] > explain_above else ""
            leaf, committed = int(assessment.classes[longest]), bool(assessment.committed[longest])
            classifications.append(Classification(leaf, committed, float(unusual[worst]), reason))
        return classifications


def _cut(points: Array, segments: Array) -> list[Array]:
    tracklets: list[Array] = []
    for start, stop in segments:
        segment = points[start:stop]
        if tracklets and _continues(tracklets[-1][-1], segment[min(2, len(segment) - 1)]):
            segment = np.concatenate([tracklets.pop(), segment])
        tracklets.append(segment)
    return sorted(tracklets, key=len, reverse=True)


def _continues(a: np.void, b: np.void) -> bool:
    """Whether an object kept its size and its course while it was not seen alone."""
    before, after = complex(a["dx"], a["dy"]), complex(b["dx"], b["dy"])
    between = complex(b["x"] - a["x"], b["y"] - a["y"]) / max(b["t"] - a["t"], 1e-3)
    small, large = sorted(float(each["w"] * each["h"]) for each in (a, b))
    slack = 0.4 * max(abs(before), abs(after)) + 0.1 * small**0.5
    return bool(large <= 1.7 * small and max(abs(before - after), abs(before - between)) <= slack)
