"""How a change came about, read from the last seconds of the long-term foreground and of the tracks."""

from collections import Counter
from dataclasses import dataclass
from enum import StrEnum

import cv2
import numpy as np

from analytics.arrays import Array
from analytics.vision.static.changes import SMALLEST, Change
from analytics.vision.static.dual import HISTORY, DualForeground
from analytics.vision.static.patches import SQUARE, Patch, Window, grown, middle, patches, solid

TICK = 0.4  # seconds between updates
SETTLING = 5  # ticks from standing still to the first evidence
LOOK_BACK = 12  # ticks, for what has stood longer than that
TRUSTED = 2.5  # seconds for which a thing must have been seen, if it is to be missed
SMALLEST_VEHICLE = 0.002  # of the picture
LARGE = 0.02  # of the picture: more likely a vehicle than luggage
FLOOD = 0.15  # of the picture: so much new foreground is a change of light
NOBODY = -1

# A track's box in pixels, at one of the last HISTORY ticks.
SIGHTING = np.dtype([("tick", "i8"), ("id", "i8"), ("rect", "f4", 4)])


class Role(StrEnum):
    OBJECT = "object"  # put there
    GAP = "gap"  # where something was taken
    VEHICLE = "vehicle"
    FIGURE = "figure"  # a person, a door, or anything else that is no concern
    GHOST = "ghost"  # of something that went by itself


@dataclass(frozen=True)
class Origin:
    role: Role
    owner: int = NOBODY
    bulk: float = 0  # foreground nearby as it came to rest, itself included
    stature: float = 0  # the height of what brought it


def nearby(patch: Patch, shape: tuple[int, ...]) -> Window:
    return patch.around(max(patch.width, patch.height, 0.08 * max(shape)))


class Past:
    """The surroundings of a patch, so many ticks ago."""

    def __init__(self, patch: Patch, dual: DualForeground, sightings: Array, tick: int) -> None:
        shape = dual.history.shape
        self.patch, self._sightings, self._tick, self._history = patch, sightings, tick, dual.history
        self._near = nearby(patch, shape)
        self._wide = patch.around(4 * max(patch.width, patch.height, 0.04 * max(shape)))
        own = patch.crop(dual.history)[patch.mask]
        self._covered = np.unpackbits(own.view(np.uint8), bitorder="little").reshape(-1, HISTORY).mean(axis=0)
        self.settled = min(SETTLING + round(middle(patch.crop(dual.evidence)[patch.mask]) / TICK), LOOK_BACK)

    def began(self, share: float) -> int | None:
        """The last tick at which no more than this share of the patch had changed."""
        return next(iter((np.flatnonzero(self._covered[1:-2] <= share) + 1).tolist()), None)

    def flooded(self) -> bool:
        """Whether much of the picture changed together with it, as it does when lights are switched."""
        began, sample = self.began(0.4), self._history[::4, ::4]
        before, after = (np.mean(sample >> max((began or 1) + ago, 0) & 1) for ago in (1, -2))
        return began is not None and bool(after - before > FLOOD)

    def mass(self, ago: int, lasting: int = 1) -> int:
        """Foreground nearby that lasted for so many ticks."""
        return int(np.count_nonzero(self._foreground(self._near, ago, lasting)))

    def _foreground(self, window: Window, ago: int, lasting: int) -> Array:
        bits = np.uint32((2**lasting - 1) << ago)
        return solid(self._history[window] & bits == bits)

    def blob(self, ago: int, lasting: int = 1, itself: bool = True) -> Patch | None:
        """The blob that lay on the patch, or else the one closest to it."""
        mask = self._foreground(self._wide, ago, lasting)
        if not itself:
            mask &= ~self.patch.spread(self._history.shape)[self._wide]
        mask = cv2.morphologyEx(mask.view(np.uint8), cv2.MORPH_CLOSE, SQUARE).view(bool)
        rim = Patch(self.patch.left, self.patch.top, grown(self.patch.mask, 2))
        reach = max(self.patch.width, self.patch.height, 0.08 * max(self._history.shape))
        close = [b for b in patches(mask, self.patch.area / 3, self._wide) if rim.distance(b.rect) < reach]
        return max(close, key=lambda b: (b.overlap(rim), -rim.distance(b.rect)), default=None)

    def unbroken(self, start: int) -> bool:
        """Whether one blob has dwindled into the patch, as a car that drives away does, with none parting."""
        last = 1.2 * self.patch.area
        for ago in range(start + 1):
            blob = self.blob(ago)
            if not blob or blob.area > 1.35 * last:
                return False
            last = blob.area
        return True

    def height(self, track: int) -> float:
        """A track's height near the patch; unlike a blob's, it is without shadows and reflections."""
        rects = self._sightings["rect"][self._sightings["id"] == track]
        return max(
            (float(rect[3]) for rect in rects if self.patch.distance(rect) < rect[3] / 4), default=np.inf
        )

    def visitors(self, first: int, last: int) -> Counter[int]:
        """The tracks that were at the patch between so many ticks ago, by how close and for how long."""
        votes: Counter[int] = Counter()
        ago = self._tick - self._sightings["tick"]
        for _, track, rect in self._sightings[(last <= ago) & (ago <= first)].tolist():
            if rect[2] * rect[3] > 1.3 * self.patch.width * self.patch.height:
                votes[track] += round(max(10 - 25 * self.patch.distance(rect) / max(rect[2:]), 0))
        return Counter({track: count for track, count in votes.items() if count and self._moved(track)})

    def _moved(self, track: int) -> bool:
        rects = self._sightings["rect"][self._sightings["id"] == track]
        return bool(np.ptp(rects[:, :2] + rects[:, 2:] / 2, axis=0).max() > rects[:, 2:].min() / 2)

    def occupant(self) -> int:
        """The track that has come to rest as the patch."""
        left, top, width, height = self.patch.rect
        rows = self._sightings[self._sightings["tick"] == self._tick]
        misfits = (np.abs(rows["rect"] - (left, top, width, height)) / (width, height, width, height)).max(
            axis=1
        )
        return int(rows["id"][misfits.argmin()]) if (misfits < 0.5).any() else NOBODY

    def visitor(self, first: int, last: int) -> int:
        """The one that stands out among them, if one does."""
        (track, best), (_, second), *_ = self.visitors(first, last).most_common(2) + [(NOBODY, 0)] * 2
        return track if best > max(1.5 * second, 5) else NOBODY


def trace(change: Change, past: Past, dual: DualForeground, successor: bool) -> Origin:
    """`successor` says that another thing stood in this place until now."""
    patch, pixels = change.patch, dual.history.size
    if past.flooded():
        return Origin(Role.GHOST)
    plain = (
        change.distinct
        and min(patch.width, patch.height) >= 3
        and (change.opaque or patch.area < LARGE * pixels)
    )
    if not change.gap:
        origin = _arrival(change, past, pixels, successor)
        return Origin(Role.FIGURE) if origin.role is Role.OBJECT and not plain else origin
    if not plain or patch.area < 2 * SMALLEST or middle(patch.crop(dual.known)[patch.mask]) < TRUSTED:
        return Origin(Role.GHOST if change.edges.then > 1.5 * change.edges.now else Role.FIGURE)
    return _departure(change, past, pixels, successor)


def _arrival(change: Change, past: Past, pixels: int, successor: bool) -> Origin:
    """A thing that is put down is clearly smaller than what brought it; one that stops by itself is not."""
    patch, began = change.patch, past.began(0.4)
    old = began is None or (successor and began > LOOK_BACK)
    start = LOOK_BACK if began is None or old else began
    lasting = 3 if old else 1  # What had stood for long was not left by a passer-by.
    owner = past.visitor(start + 1, 3 if old else max(start - 3, 0))
    moments = (2 * start - 3, start, start // 2) if old else (start, start + 1)
    carriers = [blob for ago in moments if (blob := past.blob(ago, lasting))]
    if not any(blob.area > 4 * SMALLEST and blob.height >= 8 for blob in carriers):
        return _out_of_nowhere(change, Role.OBJECT, pixels)
    carrier = max(carriers, key=lambda blob: blob.area)
    stature = min(carrier.height, max(past.height(owner), 0.5 * carrier.height))
    if _person(patch, stature, pixels):
        return Origin(Role.FIGURE, owner)
    walked, low = _upright(carrier, pixels), patch.height < carrier.height / 2
    share = 0.4 if patch.area > LARGE * pixels else 0.65
    as_large = (patch.area > share * carrier.area and not (walked and low)) or patch.height > 0.85 * stature
    if as_large or (not old and past.unbroken(start)):
        whole = carrier.area > 0.5 * patch.area > SMALLEST_VEHICLE * pixels / 2 and patch.fill > 0.5
        drove = whole and not (old or walked or _upright(patch, pixels))
        return Origin(Role.VEHICLE, past.occupant()) if drove else Origin(Role.FIGURE, owner)
    bulk = max(past.mass(ago, lasting) for ago in range(min(start, max(past.settled + 1, start - 6))))
    return Origin(Role.OBJECT, owner, bulk, min(stature, 4 * max(patch.width, patch.height)))


def _departure(change: Change, past: Past, pixels: int, successor: bool) -> Origin:
    """A thing is taken if someone came to it, and more went away than itself."""
    patch, began = change.patch, past.began(0.15)
    if began is None and not successor:
        return Origin(Role.GHOST)
    start = HISTORY - 3 if began is None else began
    ticks = {start, *range(1, min(start, LOOK_BACK), 2)}
    leavers = [blob for ago in sorted(ticks) if (blob := past.blob(ago, itself=False))]
    if not leavers:
        return _out_of_nowhere(change, Role.GAP, pixels)
    leaver = max(leavers, key=lambda blob: blob.area)
    visitor = past.blob(start + 1, itself=False)
    person = _person(patch, leaver.height, pixels)
    least = 2.5 if patch.area > LARGE * pixels else 1.1
    if person or not visitor or visitor.area < 0.35 * patch.area or leaver.area < least * patch.area:
        return Origin(Role.GHOST)
    return Origin(Role.GAP, past.visitor(start + 1, min(past.settled, start)))


def _out_of_nowhere(change: Change, role: Role, pixels: int) -> Origin:
    """With nobody seen, as over a gap in the video, it must not pass for a lamp, a digit, a person or a car."""
    patch = change.patch
    own, outline = sorted((change.edges.now, change.edges.then))
    if (
        outline < 2.5 * own
        or not change.opaque
        or patch.area < 0.0015 * pixels
        or _upright(patch, pixels)
        or patch.fill < 0.5
    ):
        return Origin(Role.GHOST)
    if patch.area > LARGE * pixels:
        return Origin(Role.VEHICLE if role is Role.OBJECT else Role.GHOST)
    return Origin(role, bulk=np.inf)


def _person(patch: Patch, stature: float, pixels: int) -> bool:
    return _upright(patch, pixels) and (patch.height > 0.65 * stature or patch.height >= 3 * patch.width)


def _upright(patch: Patch, pixels: int) -> bool:
    """Shaped like a person, and not like a vehicle seen from above."""
    return patch.height >= 1.8 * patch.width and not (patch.fill > 0.8 and patch.area > 0.025 * pixels)
