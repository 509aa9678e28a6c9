"""Judges objects while they are still in view."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from analytics.learning.activities import Activities
from analytics.learning.tracklets import Classification, Tracklets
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

    def label(self, active: ActiveTrack) -> str:
        """Its class, or why it is unusual, as of the last look."""
        return self._labels.get(active.id, "")

    def update(self, snapshot: Snapshot) -> list[Track]:
        """The tracks so far of those that may deserve an alarm. Storing one raises it."""
        if abs(snapshot.t - self._looked) < LOOK_EVERY:
            return []
        self._looked, active_tracks = snapshot.t, snapshot.active_tracks()
        self._spotted &= {active.id for active in active_tracks}
        self._labels = {number: self._labels[number] for number in self._spotted}
        tracks = [_so_far(active) for active in active_tracks if active.id not in self._spotted]
        tracks = [track for track in tracks if len(track.points)]
        odd = [
            track for track, each in zip(tracks, self._check_hour(tracks), strict=True) if self._is_odd(each)
        ]
        self._spotted |= {track.id for track in odd}
        return odd

    def _is_odd(self, classification: Classification) -> bool:
        return classification.unusual > self.threshold or (
            classification.committed and self.watched[classification.leaf]
        )

    def _check_hour(self, tracks: list[Track]) -> list[Classification]:
        """All at once: judging eight costs little more than judging one."""
        classifications = (
            Tracklets.of(tracks, self.aspect).judge(self.model, self.threshold) if tracks else []
        )
        for track, each in zip(tracks, classifications, strict=True):
            self._labels[track.id] = each.reason if each.unusual > self.threshold else self.names[each.leaf]
        return classifications


def _so_far(active: ActiveTrack) -> Track:
    silhouettes = np.zeros((0, SILHOUETTE_SIDE, SILHOUETTE_SIDE), bool)
    return Track(active.id, active.points().copy(), active.segments(), silhouettes, b"")
