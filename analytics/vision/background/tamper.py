"""One alarm for a camera that stays covered, blinded, defocused or turned."""

from dataclasses import dataclass

import numpy as np

from analytics.core.arrays import Image
from analytics.video.pixels import yuv_to_jpeg
from analytics.vision.background.foreground import Foreground
from analytics.vision.background.view import Fault
from analytics.vision.records import AlarmRecord, Kind

RAISE_SECONDS = 10.0
CLEAR_SECONDS = 2.0  # a glimpse of the scene neither clears the alarm nor restarts the wait
REASONS = {
    Fault.COVERED: "The camera is covered, or sees nothing.",
    Fault.BLINDED: "The camera is blinded by a bright light.",
    Fault.DEFOCUSED: "The camera is out of focus.",
    Fault.TURNED: "The camera has been turned, or its view is blocked.",
}


@dataclass
class Episode:
    since: float = 0.0
    bad: float = 0.0  # seconds
    good: float = 0.0
    raised: float = np.nan


class Tamper:
    _episode: Episode
    count: int
    _fault: Fault

    def __init__(self) -> None:
        self._episode, self.count, self._fault = Episode(), 0, Fault.COVERED

    def update(self, foreground: Foreground, picture: Image, t: float, dt: float) -> list[AlarmRecord]:
        episode = self._episode
        if not foreground.fault:
            return self._recover(t, dt) if episode.bad else []
        episode.since = episode.since if episode.bad else t
        # One frame's dt is left out, since it passed before the fault was first seen.
        due = episode.bad >= RAISE_SECONDS and np.isnan(episode.raised)
        episode.bad, episode.good = episode.bad + dt, 0.0
        if not due:
            return []
        episode.raised, self.count, self._fault = t, self.count + 1, foreground.fault
        return [self._incident(None, yuv_to_jpeg(foreground.background()), yuv_to_jpeg(picture))]

    def _recover(self, t: float, dt: float) -> list[AlarmRecord]:
        self._episode.good += dt
        if self._episode.good < CLEAR_SECONDS:
            return []
        incidents = [] if np.isnan(self._episode.raised) else [self._incident(t)]
        self._episode = Episode()
        return incidents

    def _incident(self, cleared: float | None, before: bytes = b"", after: bytes = b"") -> AlarmRecord:
        since, raised, reason = self._episode.since, self._episode.raised, REASONS[self._fault]
        return AlarmRecord(
            Kind.TAMPER, self.count, since, raised, reason, cleared, before=before, after=after
        )
