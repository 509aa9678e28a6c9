"""Classifies and scores objects while they are still in view."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from analytics.learning.activities import Activities
from analytics.learning.paths import Paths
from analytics.learning.tracklets import Classification, Tracklets
from analytics.vision.records import SILHOUETTE_SIDE, ActiveTrack, Snapshot, Track

INTERVAL = 1.5  # seconds of footage between updates


@dataclass
class OnlineClassifier:
    model: Activities
    aspect: float
    names: Sequence[str]  # of the leaves
    threshold: float
    alarming: Sequence[bool]  # for each leaf, whether any object of it is worth an alarm just now
    normal: Paths | None  # what users have called normal
    _captions: dict[int, str] = field(default_factory=dict)
    _reported: set[int] = field(default_factory=set)
    _updated: float = -np.inf

    def label(self, active: ActiveTrack) -> str:
        """Its class, or why it is unusual, as of the last update."""
        return self._captions.get(active.id, "")

    def update(self, snapshot: Snapshot) -> list[Track]:
        """The tracks so far of those that may deserve an alarm. Storing one raises it."""
        if abs(snapshot.t - self._updated) < INTERVAL:
            return []
        self._updated, active_tracks = snapshot.t, snapshot.active_tracks()
        self._reported &= {active.id for active in active_tracks}
        self._captions = {number: self._captions[number] for number in self._reported}
        tracks = [_so_far(active) for active in active_tracks if active.id not in self._reported]
        if not (tracks := [track for track in tracks if len(track.points)]):
            return []
        # In one call, since eight tracks cost little more than one.
        found = Tracklets.of(tracks, self.aspect).classify(self.model, self.normal, self.threshold)
        for track, each in zip(tracks, found, strict=True):
            self._captions[track.id] = each.reason or self.names[each.leaf]
        unusual = [track for track, each in zip(tracks, found, strict=True) if self._deserves_alarm(each)]
        self._reported |= {track.id for track in unusual}
        return unusual

    def _deserves_alarm(self, found: Classification) -> bool:
        return found.unusual > self.threshold or (found.committed and self.alarming[found.leaf])


def _so_far(active: ActiveTrack) -> Track:
    silhouettes = np.zeros((0, SILHOUETTE_SIDE, SILHOUETTE_SIDE), bool)
    points, segments = active.points().copy(), active.segments()
    return Track(active.id, points, segments, silhouettes, b"", label=active.label, colours=active.colours())
