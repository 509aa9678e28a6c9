"""Where the tracker has seen its objects in the last seconds. They explain a change, or veto its alarm."""

from collections import Counter

import numpy as np

from analytics.core.arrays import Array
from analytics.vision.stationary.dual import HISTORY
from analytics.vision.stationary.regions import Patch

NOBODY = -1
ROW = np.dtype([("ago", "i8"), ("id", "i8"), ("rect", "f4", 4)])  # ticks, the track, its box in pixels


class Sightings:
    rows: Array

    def __init__(self) -> None:
        self.rows = np.zeros(0, ROW)

    def add(self, tracks: list[tuple[int, Array]]) -> None:
        kept = self.rows[self.rows["ago"] < HISTORY - 1]
        kept["ago"] += 1
        self.rows = np.concatenate([kept, np.array([(0, track, rect) for track, rect in tracks], ROW)])

    def rects(self, track: int, within: int = HISTORY) -> Array:
        return np.asarray(self.rows["rect"][(self.rows["id"] == track) & (self.rows["ago"] <= within)])

    def height(self, track: int, near: Patch) -> float:
        """Unlike a blob's, it is without shadows and reflections."""
        heights = (float(rect[3]) for rect in self.rects(track) if near.distance(rect) < rect[3] / 4)
        return max(heights, default=np.inf)

    def visitors(self, patch: Patch, first: int, last: int) -> Counter[int]:
        """The tracks that came to the patch between so many ticks ago, by how close and for how long."""
        votes: Counter[int] = Counter()
        rows = self.rows[(last <= self.rows["ago"]) & (self.rows["ago"] <= first)]
        for track, rect in zip(rows["id"].tolist(), rows["rect"].tolist(), strict=True):
            vote = round(10 - 25 * patch.distance(rect) / max(*rect[2:], 1))
            if vote > 0 and rect[3] > 0.7 * patch.height and _misfit(rect, patch) > 0.3:
                votes[track] += vote
        return Counter({track: count for track, count in votes.items() if _travelled(self.rects(track))})

    def visitor(self, patch: Patch, first: int, last: int) -> int:
        """The one that stands out among them, if one does: better no name than the wrong one."""
        (track, best), (_, second), *_ = self.visitors(patch, first, last).most_common(2) + [(NOBODY, 0)] * 2
        return track if best > max(2 * second, 5) else NOBODY

    def occupant(self, patch: Patch) -> int:
        """The track that has come to rest as the patch."""
        now = self.rows[self.rows["ago"] == 0]
        fits = ((_misfit(row["rect"], patch), int(row["id"])) for row in now)
        misfit, track = min(fits, default=(1, NOBODY))
        return track if misfit < 0.5 else NOBODY

    def any_like(self, patch: Patch) -> bool:
        """Whether something of its width and height has been going about by itself."""
        alike = self.rows[(np.abs(self.rows["rect"][:, 2:] / patch.rect[2:] - 1) < 0.3).all(axis=1)]
        return any(_travelled(alike["rect"][alike["id"] == track]) for track in np.unique(alike["id"]))


def _misfit(rect: Array, patch: Patch) -> float:
    """The largest difference in place or size, as a share of the patch's size."""
    return float((np.abs(np.subtract(rect, patch.rect)) / (patch.rect[2:] * 2)).max())


def _travelled(rects: Array) -> bool:
    return bool(np.ptp(rects[:, :2] + rects[:, 2:] / 2, axis=0).max() > rects[:, 2:].min() / 2)
