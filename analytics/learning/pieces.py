"""The stretches of the tracker's journeys that surely show one object each."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol, Self

import numpy as np

from analytics.core.arrays import Array
from analytics.learning.activities import Activities
from analytics.learning.anomalies import WORTH_WORDS
from analytics.learning.paths import Paths, Runs


class Journey(Protocol):
    @property
    def points(self) -> Array: ...
    @property
    def segments(self) -> Array: ...


@dataclass(frozen=True)
class Judgement:
    leaf: int
    committed: bool
    unusual: float
    reason: str


@dataclass(frozen=True)
class Pieces:
    """Two objects that met may have swapped tracks, and the join would look like a U-turn or a sprint."""

    paths: Paths
    runs: Runs  # each journey's pieces, the longest first
    clean: Array  # for each journey, whether it was ever seen alone

    @classmethod
    def of(cls, journeys: Sequence[Journey], aspect: float) -> Self:
        cut = [_cut(journey.points, journey.segments) or [journey.points] for journey in journeys]
        paths = Paths.of([piece for pieces in cut for piece in pieces], aspect)
        clean = np.array([len(journey.segments) > 0 for journey in journeys])
        return cls(paths, Runs.of([len(pieces) for pieces in cut]), clean)

    def longest(self) -> Paths:
        return self.paths.take(self.runs.first)

    def judge(self, model: Activities, worth_words: float = WORTH_WORDS) -> list[Judgement]:
        """Only those that score above `worth_words` get a reason, which costs more than the score."""
        verdicts = model.assess(self.paths)
        unusual = np.where(self.runs.spread(self.clean), verdicts.unusual, 0)
        judgements = []
        for index, longest in enumerate(self.runs.first):
            oddest = longest + unusual[self.runs[index]].argmax()
            reason = model.reason(self.paths, oddest) if unusual[oddest] > worth_words else ""
            leaf, committed = int(verdicts.classes[longest]), bool(verdicts.committed[longest])
            judgements.append(Judgement(leaf, committed, float(unusual[oddest]), reason))
        return judgements


def _cut(points: Array, segments: Array) -> list[Array]:
    pieces: list[Array] = []
    for start, stop in segments:
        segment = points[start:stop]
        if pieces and _goes_on(pieces[-1][-1], segment[min(2, len(segment) - 1)]):
            segment = np.concatenate([pieces.pop(), segment])
        pieces.append(segment)
    return sorted(pieces, key=len, reverse=True)


def _goes_on(a: np.void, b: np.void) -> bool:
    """Whether an object kept its size and its course while it was not seen alone."""
    before, after = complex(a["dx"], a["dy"]), complex(b["dx"], b["dy"])
    between = complex(b["x"] - a["x"], b["y"] - a["y"]) / max(b["t"] - a["t"], 1e-3)
    small, large = sorted(float(each["w"] * each["h"]) for each in (a, b))
    slack = 0.4 * max(abs(before), abs(after)) + 0.1 * small**0.5
    return bool(large <= 1.7 * small and max(abs(before - after), abs(before - between)) <= slack)
