"""One alarm for a camera that stays covered, blinded, defocused, turned, frozen or unreadable."""

from dataclasses import dataclass

import numpy as np

from analytics.core.arrays import Image
from analytics.video.pixels import yuv_to_jpeg
from analytics.vision.background import parameters
from analytics.vision.background.cover import Cover
from analytics.vision.background.foreground import Foreground
from analytics.vision.background.freeze import Freeze
from analytics.vision.background.view import Fault
from analytics.vision.records import AlarmRecord, Kind

REASONS = {
    Fault.COVERED: "The camera is covered, or sees nothing.",
    Fault.BLINDED: "The camera is blinded by a bright light.",
    Fault.DEFOCUSED: "The camera is out of focus.",
    Fault.TURNED: "The camera has been turned, or its view is blocked.",
    Fault.OBSCURED: "More than half of the camera's view is covered, or too dark to see.",
    Fault.FROZEN: "The camera's picture has frozen.",
    Fault.DAMAGED: "The camera's video is too damaged to analyse.",
}


@dataclass
class Episode:
    since: float = 0.0
    bad: float = 0.0  # seconds
    good: float = 0.0
    raised: float = np.nan
    fault: Fault = Fault.COVERED


class Tamper:
    count: int
    cover: Cover
    _freeze: Freeze
    _episode: Episode

    def __init__(self, foreground: Foreground) -> None:
        self._foreground, self._episode, self.count = foreground, Episode(), 0
        self.cover, self._freeze = Cover(foreground.background()), Freeze()

    def update(self, picture: Image, mask: Image, keyframe: bool, t: float, dt: float) -> list[AlarmRecord]:
        """For a frame that the foreground has just been updated with."""
        self._freeze.update(picture, mask, keyframe, dt)
        if self._foreground.fault:
            return self._count(self._foreground.fault, picture, t, dt)
        self.cover.update(picture, dt)
        if self.cover.present:
            return self._count(Fault.OBSCURED, picture, t, dt)
        if self._freeze.present:
            return self._count(Fault.FROZEN, picture, t, dt, lasted=self._freeze.seconds)
        return self._recover(t, dt) if self._episode.bad else []

    def update_damaged(self, picture: Image, t: float, dt: float) -> list[AlarmRecord]:
        return self._count(Fault.DAMAGED, picture, t, dt)

    def _count(
        self, fault: Fault, picture: Image, t: float, dt: float, lasted: float = 0
    ) -> list[AlarmRecord]:
        p, episode = parameters.TAMPER, self._episode
        if not episode.bad:
            episode.since, episode.bad = t - lasted, lasted
        # One frame's dt is left out, since it passed before the fault was first seen.
        due = episode.bad >= (p.damage_seconds if fault is Fault.DAMAGED else p.seconds)
        episode.bad, episode.good = episode.bad + dt, 0.0
        if not (due and np.isnan(episode.raised)):
            return []
        episode.raised, episode.fault, self.count = t, fault, self.count + 1
        return [self._alarm(None, yuv_to_jpeg(self._view()), yuv_to_jpeg(picture))]

    def _view(self) -> Image:
        return self.cover.view if self.cover.present else self._foreground.background()

    def _recover(self, t: float, dt: float) -> list[AlarmRecord]:
        self._episode.good += dt
        if self._episode.good < parameters.TAMPER.clear_seconds:
            return []
        alarms = [] if np.isnan(self._episode.raised) else [self._alarm(t)]
        self._episode = Episode()
        return alarms

    def _alarm(self, cleared: float | None, before: bytes = b"", after: bytes = b"") -> AlarmRecord:
        since, raised, fault = self._episode.since, self._episode.raised, self._episode.fault
        return AlarmRecord(
            Kind.TAMPER,
            self.count,
            since,
            raised,
            REASONS[fault],
            cleared,
            before=before,
            after=after,
            fault=fault.value,
        )
