"""Judges objects while they are still in view."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from analytics.learning.activities import Activities
from analytics.learning.pieces import Judgement, Pieces
from analytics.vision.records import SILHOUETTE_SIDE, ActiveTrack, Snapshot, Track

LOOK_EVERY = 1.5  # seconds of footage


@dataclass
class OnlineClassifier:
    model: Activities
    aspect: float
    names: Sequence[str]  # of the leaves
    threshold: float
    watched: Sequence[bool]  # for each leaf, whether any object of it is worth an alarm just now
    _labels: dict[int, str] = field(default_factory=dict)
    _spotted: set[int] = field(default_factory=set)
    _looked: float = -np.inf

    def label(self, mover: ActiveTrack) -> str:
        """Its class, or why it is unusual, as of the last look."""
        return self._labels.get(mover.id, "")

    def update(self, snapshot: Snapshot) -> list[Track]:
        """The journeys so far of those that may deserve an alarm. Storing one raises it."""
        if abs(snapshot.t - self._looked) < LOOK_EVERY:
            return []
        self._looked, active_tracks = snapshot.t, snapshot.active_tracks()
        self._spotted &= {mover.id for mover in active_tracks}
        self._labels = {number: self._labels[number] for number in self._spotted}
        tracks = [_so_far(mover) for mover in active_tracks if mover.id not in self._spotted]
        tracks = [track for track in tracks if len(track.points)]
        odd = [track for track, each in zip(tracks, self._judge(tracks), strict=True) if self._is_odd(each)]
        self._spotted |= {track.id for track in odd}
        return odd

    def _is_odd(self, judgement: Judgement) -> bool:
        return judgement.unusual > self.threshold or (judgement.committed and self.watched[judgement.leaf])

    def _judge(self, tracks: list[Track]) -> list[Judgement]:
        """All at once: judging eight costs little more than judging one."""
        judgements = Pieces.of(tracks, self.aspect).judge(self.model, self.threshold) if tracks else []
        for track, each in zip(tracks, judgements, strict=True):
            self._labels[track.id] = each.reason if each.unusual > self.threshold else self.names[each.leaf]
        return judgements


def _so_far(mover: ActiveTrack) -> Track:
    silhouettes = np.zeros((0, SILHOUETTE_SIDE, SILHOUETTE_SIDE), bool)
    return Track(mover.id, mover.points().copy(), mover.segments(), silhouettes, b"")
