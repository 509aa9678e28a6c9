"""The last seconds of the long-term foreground around a patch. Times are ticks ago."""

from dataclasses import replace

import cv2
import numpy as np

from analytics.core.arrays import Array
from analytics.vision.stationary.dual import HISTORY, DualForeground
from analytics.vision.stationary.regions import SQUARE, Patch, Window, grown, middle, patches, solid

TICK = 0.4  # seconds between updates
FIRST_EVIDENCE = 5  # ticks after coming to rest
LOOK_BACK = 12  # ticks, for what has stood longer than that
EARLIER = 3.0  # seconds
FLOOD = 0.15  # of the picture: so much new foreground is a change of light


def vicinity(patch: Patch, shape: tuple[int, ...]) -> float:
    """How far off its carrier may be a tick after letting go."""
    return max(patch.width, patch.height, 0.08 * max(shape))


def _scenery(patch: Patch, dual: DualForeground) -> Array:
    """What is wide and stood there before it, such as a train or a parked car, is no part of its carrier."""
    wide = np.zeros_like(dual.steady)
    older = solid(dual.age > middle(patch.crop(dual.age)[patch.mask]) + EARLIER)
    for other in patches(older, patch.area):
        if other.width > 1.3 * other.height:
            other.crop(wide)[other.padded] = True
    return wide


class Past:
    def __init__(self, patch: Patch, dual: DualForeground) -> None:
        self._patch, self._history = patch, dual.history * ~_scenery(patch, dual)
        self._reach = vicinity(patch, dual.history.shape)
        own = patch.crop(dual.history)[patch.mask]
        self._covered = np.unpackbits(own.view(np.uint8), bitorder="little").reshape(-1, HISTORY).mean(axis=0)
        evidence = middle(patch.crop(dual.evidence)[patch.mask])
        self.settled = min(FIRST_EVIDENCE + round(evidence / TICK), LOOK_BACK)

    def began(self, share: float) -> int | None:
        """The last tick at which no more than this share of the patch had changed."""
        return next(iter((np.flatnonzero(self._covered[1:-2] <= share) + 1).tolist()), None)

    def flooded(self) -> bool:
        """Whether much of the picture changed together with it, as it does when lights are switched."""
        if not (began := self.began(0.4)):
            return False
        elsewhere = self._history.copy()
        elsewhere[self._patch.around(self._reach)] = 0
        before, after = (np.mean(elsewhere[::4, ::4] >> max(began + ago, 0) & 1) for ago in (1, -2))
        return bool(after - before > FLOOD)

    def mass(self, ago: int, lasting: int) -> int:
        """Foreground in the vicinity that lasted for so many ticks."""
        return int(np.count_nonzero(self._foreground(self._patch.around(self._reach), ago, lasting)))

    def _foreground(self, window: Window, ago: int, lasting: int) -> Array:
        bits = np.uint32((2**lasting - 1) << ago)
        return solid(self._history[window] & bits == bits)

    def blob(self, ago: int, lasting: int = 1, itself: bool = True) -> Patch | None:
        """The blob that lay on the patch, or else the one closest to it."""
        window = self._patch.around(3 * self._reach)
        mask = self._foreground(window, ago, lasting)
        if not itself:
            mask &= ~self._patch.spread(self._history.shape)[window]
        mask = cv2.morphologyEx(mask.view(np.uint8), cv2.MORPH_CLOSE, SQUARE).view(bool)
        rim = replace(self._patch, mask=grown(self._patch.mask, 2))
        close = (b for b in patches(mask, self._patch.area / 3, window) if rim.distance(b.rect) < self._reach)
        return max(close, key=lambda b: (b.overlap(rim), -rim.distance(b.rect)), default=None)

    def unbroken(self, start: int) -> bool:
        """Whether one blob dwindled into the patch with nothing parting from it, as a receding car does."""
        blobs = (self.blob(ago) for ago in range(start + 1))
        last = next(blobs)
        if not last or last.width > 1.5 * self._patch.width or last.height > 1.4 * self._patch.height:
            return False
        for blob in blobs:
            if not blob or blob.area > 1.35 * last.area:
                return False
            last = blob
        return True
