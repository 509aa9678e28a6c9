"""From a recording's timestamps, whatever is wrong with them, to seconds that start at 0 and always rise."""

import math
from collections import deque
from statistics import median

MIN_GAP = 3.0  # seconds without a frame
MAX_GAP = 7 * 86400.0  # beyond this, someone set the recorder's clock
JITTER = 1.0  # how far timestamps may fall back without having restarted
TICK = 0.001  # the least time between two frames


class Clock:
    t: float
    gaps: float
    gap_seconds: float
    restarts: float
    _steps: deque[float]
    _stamp: float
    _offset: float
    _unstamped: float

    def __init__(self, step: float, start: float = 0.0) -> None:
        self.t = start - step
        self.gaps = self.gap_seconds = self.restarts = 0.0
        self._steps = deque([step] * 5, maxlen=5)
        self._stamp = math.nan  # the last valid one
        self._offset = 0.0  # from stamps to t
        self._unstamped = 0.0  # frames since the last valid stamp

    @property
    def step(self) -> float:
        """The median of the recent times between frames."""
        return median(self._steps)

    def tick(self, stamp: float | None, following: float | None = None) -> bool:
        """Move `t` to the next frame, and say whether a gap came before it."""
        if (
            stamp is None
            or stamp == self._stamp
            or self._is_misplaced(stamp)
            or self._is_outlier(stamp, following)
        ):
            self.t += self.step
            self._unstamped += 1
            return False
        broken = self._follow(stamp, stamp - self._stamp)
        self.t = max(stamp + self._offset, self.t + TICK) if self.t + self.step else 0.0
        self._stamp, self._unstamped = stamp, 0
        return broken

    def _is_misplaced(self, stamp: float) -> bool:
        """Where frames share a packet of MPEG-PS, its timestamp can land on the frame before its own."""
        return self._unstamped > 0 and abs(stamp + self._offset - self.t - 2 * self.step) < TICK

    def _is_outlier(self, stamp: float, following: float | None) -> bool:
        """One garbled timestamp, between two that agree."""
        if following is None or not 0 < following - self._stamp < MIN_GAP:
            return False
        return not self._stamp - JITTER < stamp < following + JITTER

    def _follow(self, stamp: float, elapsed: float) -> bool:
        if not -JITTER < elapsed < MAX_GAP:
            self._offset = self.t + self.step - stamp
            restarted = not math.isnan(elapsed)
            self.restarts += restarted
            return restarted
        missed = stamp + self._offset - self.t
        is_gap = missed > MIN_GAP and missed > 4 * self.step
        if is_gap:
            self.gaps += 1
            self.gap_seconds += missed - self.step
        if elapsed > 0:
            self._steps.append(max(elapsed / (self._unstamped + 1), TICK))
        return is_gap
