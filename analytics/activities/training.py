"""What a child process does with stored tracks: learn from them, and classify them. No Django here."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from analytics.core import checkpoint, state
from analytics.core.arrays import Array
from analytics.learning.activities import Activities
from analytics.learning.paths import Paths, sample
from analytics.learning.shapes import Shapes
from analytics.learning.tracklets import Classification, Tracklets
from analytics.learning.tree import MAX_SEQUENCES
from analytics.vision import packing

MAX_FAMILIAR_SCORE = 4.0  # a track that scores higher is in its class only for want of a better one


class StoredTrack(NamedTuple):
    """The columns of a track's row that learning reads."""

    packed_points: bytes
    segments: Array
    label: str = ""
    packed_silhouettes: bytes = b""

    @classmethod
    def of(cls, row: Any) -> "StoredTrack":
        """From a track, or from an example of one, which has no silhouettes."""
        silhouettes = bytes(getattr(row, "packed_silhouettes", b""))
        return cls(bytes(row.packed_points), np.array(row.segments), row.label, silhouettes)

    @property
    def points(self) -> Array:
        return packing.unpack_points(self.packed_points)


class Result(NamedTuple):
    activity: Classification
    shape: int | None  # a leaf


@dataclass(frozen=True)
class ActivityModel:
    activities: Activities
    shapes: Shapes | None  # until some object has been seen alone

    @classmethod
    def loads(cls, data: bytes) -> Self:
        saved = checkpoint.loads(data)
        # Release 0.1.0 left out the shapes where there were none.
        return state.load(
            cls, {"shapes": None, **saved, "activities": Activities.upgraded(saved["activities"])}
        )

    def dumps(self) -> bytes:
        return checkpoint.dumps(state.save(self))

    def of_kind(self, kind: str) -> Activities | Shapes | None:
        return self.activities if kind == "activity" else self.shapes

    def leaf_names(self, kind: str) -> list[str]:
        model = self.of_kind(kind)
        return model.names[model.tree.leaves].tolist() if model else []

    def leaf_priors(self, kind: str) -> list[float]:
        model = self.of_kind(kind)
        return model.tree.priors[model.tree.leaves].tolist() if model else []

    def classify(self, tracks: Sequence[StoredTrack], aspect: float, normal: Paths | None) -> list[Result]:
        activities = Tracklets.of(tracks, aspect).classify(self.activities, normal)
        return list(map(Result, activities, self._shape_leaves(tracks)))

    def leaves(self, tracks: Sequence[StoredTrack], aspect: float) -> Array:
        """(tracks, 2): the leaf of each track's activity and shape, or -1 where none fits it."""
        found = self.activities.assess(Tracklets.of(tracks, aspect).longest())
        shapes = [-1 if leaf is None else leaf for leaf in self._shape_leaves(tracks)]
        return np.column_stack([np.where(found.novelty < MAX_FAMILIAR_SCORE, found.classes, -1), shapes])

    def _shape_leaves(self, tracks: Sequence[StoredTrack]) -> list[int | None]:
        leaves, seen = {}, _with_silhouettes(tracks)
        if self.shapes and seen:
            leaves = dict(zip(seen, self.shapes.classify(_silhouettes(tracks, seen)).tolist(), strict=True))
        return [leaves.get(index) for index in range(len(tracks))]


def learn(tracks: Sequence[StoredTrack], aspect: float, marks: Array) -> ActivityModel:
    """`marks` has a row for each track: its activity and its shape, where a user has chosen them, or 0."""
    paths = Tracklets.of(tracks, aspect).longest()
    activities, seen = Activities.learn(paths, marks=marks[:, 0]), _with_silhouettes(tracks)
    seen = np.array(seen, int)[sample(len(seen), MAX_SEQUENCES)].tolist()
    shapes = Shapes.learn(_silhouettes(tracks, seen), paths.labels[seen], marks[seen, 1]) if seen else None
    return ActivityModel(activities, shapes)


def _with_silhouettes(tracks: Sequence[StoredTrack]) -> list[int]:
    return [index for index, track in enumerate(tracks) if track.packed_silhouettes]


def _silhouettes(tracks: Sequence[StoredTrack], chosen: list[int]) -> list[Array]:
    return [packing.unpack_silhouettes(tracks[index].packed_silhouettes) for index in chosen]
