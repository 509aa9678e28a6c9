"""What a child process does with stored tracks: learn from them, and judge them. No Django here."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from analytics.core import checkpoint, state
from analytics.core.arrays import Array
from analytics.learning.activities import Activities
from analytics.learning.paths import label_codes, sample
from analytics.learning.shapes import Shapes
from analytics.learning.tracklets import Classification, Tracklets
from analytics.learning.tree import MAX_SEQUENCES
from analytics.vision import packing


class StoredTrack(NamedTuple):
    """The columns of a track's row that learning reads."""

    packed_points: bytes
    segments: Array
    packed_silhouettes: bytes = b""
    label: str = ""

    @property
    def points(self) -> Array:
        return packing.unpack_points(self.packed_points)


class Finding(NamedTuple):
    activity: Classification
    shape: int | None  # a leaf


@dataclass(frozen=True)
class ActivityModel:
    activities: Activities
    shapes: Shapes | None  # until some object has been seen alone

    @classmethod
    def loads(cls, data: bytes) -> Self:
        # Release 0.1.0 left out the shapes where there were none.
        return state.load(cls, {"shapes": None} | checkpoint.loads(data))

    def dumps(self) -> bytes:
        return checkpoint.dumps(state.save(self))

    def model(self, kind: str) -> Activities | Shapes | None:
        return self.activities if kind == "activity" else self.shapes

    def leaf_names(self, kind: str) -> list[str]:
        model = self.model(kind)
        return model.names[model.tree.leaves].tolist() if model else []

    def judge(self, tracks: Sequence[StoredTrack], aspect: float) -> list[Finding]:
        shapes, seen = {}, _with_silhouettes(tracks)
        if self.shapes and seen:
            shapes = dict(zip(seen, self.shapes.classify(_silhouettes(tracks, seen)).tolist(), strict=True))
        classifications = Tracklets.of(tracks, aspect).judge(self.activities)
        return [
            Finding(classification, shapes.get(index)) for index, classification in enumerate(classifications)
        ]


def learn(tracks: Sequence[StoredTrack], aspect: float, marks: Array) -> ActivityModel:
    """`marks` has a row for each track: its activity and its shape, where a user has chosen them, or 0."""
    activities = Activities.learn(Tracklets.of(tracks, aspect).longest(), marks=marks[:, 0])
    seen = _with_silhouettes(tracks)
    seen = np.array(seen, int)[sample(len(seen), MAX_SEQUENCES)].tolist()
    return ActivityModel(
        activities,
        Shapes.learn(
            _silhouettes(tracks, seen), label_codes(tracks[index].label for index in seen), marks[seen, 1]
        )
        if seen
        else None,
    )


def _with_silhouettes(tracks: Sequence[StoredTrack]) -> list[int]:
    return [index for index, track in enumerate(tracks) if track.packed_silhouettes]


def _silhouettes(tracks: Sequence[StoredTrack], chosen: list[int]) -> list[Array]:
    return [packing.unpack_silhouettes(tracks[index].packed_silhouettes) for index in chosen]
