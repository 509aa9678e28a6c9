"""A few recent pictures, from which an alarm takes its "before"."""

from collections import deque
from typing import NamedTuple

from analytics.core.arrays import Array, Image
from analytics.video.pixels import yuv_to_jpeg
from analytics.vision.stationary.regions import Patch

EVERY, KEPT = 6.0, 6  # seconds, pictures


class Page(NamedTuple):
    t: float
    picture: Image
    foreground: Array


class Album:
    _pages: deque[Page]

    def __init__(self) -> None:
        self._pages = deque(maxlen=KEPT)

    def offer(self, t: float, picture: Image, foreground: Array) -> None:
        if not self._pages or t - self._pages[-1].t >= EVERY:
            self._pages.append(Page(t, picture.copy(), foreground))

    def before(self, patch: Patch) -> bytes:
        """The latest picture with a good view of the place as it was."""
        page = min(reversed(self._pages), key=lambda page: max(patch.share(page.foreground), 0.1))
        return yuv_to_jpeg(page.picture)
