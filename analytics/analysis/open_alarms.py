"""Keeps watching the alarms that were open when the pipeline had to learn its scene again.

The new pipeline takes a bag that is still there for background, and would never clear its alarm. So the
picture is compared with the alarm's own two, from before and after the change. No Django here.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import cv2
import numpy as np

from analytics.core.arrays import Array
from analytics.core.state import State
from analytics.video.pixels import to_bgr
from analytics.vision.records import AlarmRecord, Box, Kind, Snapshot

CHECK_EVERY, CLEAR_AFTER = 1.0, 4.0  # seconds
ECHO_WITHIN = 30.0  # seconds
SIDE, VIEW_SIDE = 256, 32  # pixels at which an object, and the whole view, are compared
MIN_VIEW_CORRELATION = 0.6
MIN_CHANGE = 3.0  # grey levels between the two pictures, below which they cannot be told apart
MAX_CHANGE_LEFT = 0.5  # of that change, for the scene to count as restored
OPPOSITES = {Kind.ABANDONED: Kind.REMOVED, Kind.PARKED: Kind.REMOVED, Kind.REMOVED: Kind.ABANDONED}
RELEARNED = "The scene had to be learned again, so this can no longer be followed."
AFTER_GAP = "The video was interrupted, so this can no longer be followed."

Key = tuple[str, int]


def _key(alarm: AlarmRecord) -> Key:
    return alarm.kind.value, alarm.id


class Reference:
    """An alarm's two pictures."""

    def __init__(self, alarm: AlarmRecord) -> None:
        before, after = (cv2.imdecode(np.frombuffer(it, np.uint8), 1) for it in (alarm.before, alarm.after))
        assert before is not None and after is not None
        self._aspect, self._before = before.shape[1] / before.shape[0], _square(before)
        left, top, width, height = np.array(alarm.box or (0, 0, 1, 1)) * SIDE
        self._region = tuple(
            slice(max(int(start - length / 3), 0), int(start + 4 * length / 3) + 2)
            for start, length in ((top, height), (left, width))
        )
        self.change = self._difference(_square(after))
        self.restored_since: float | None = None

    def is_restored(self, picture: Array) -> bool:
        """A picture of another shape may be the old view stretched, or cut at the sides or the top."""
        ratio = self._aspect * picture.shape[0] / picture.shape[1]
        views = [_zoomed(_square(picture), *zoom) for zoom in ((1, 1), (1 / ratio, 1), (1, ratio))]
        view = max(views, key=self._correlation)
        return (
            self._correlation(view) > MIN_VIEW_CORRELATION
            and self._difference(view) < MAX_CHANGE_LEFT * self.change
        )

    def _correlation(self, view: Array) -> float:
        pair = [cv2.resize(it, (VIEW_SIDE,) * 2, interpolation=cv2.INTER_AREA) for it in (view, self._before)]
        seen = np.isfinite(pair[0])
        now, then = (it[seen] - it[seen].mean() for it in pair)
        return float(now @ then / (np.linalg.norm(now) * np.linalg.norm(then) + 1e-6))

    def _difference(self, view: Array) -> float:
        """From the picture before, after allowing for the light. NaN if the place is out of view."""
        now, then = view[self._region], self._before[self._region]
        gain = np.clip(np.nanmean(self._before) / (np.nanmean(view) + 1e-6), 0.5, 2)
        difference = gain * now - then
        return float(np.sqrt(np.mean((difference - np.median(difference, axis=(0, 1))) ** 2)))


def _square(image: Array) -> Array:
    small = cv2.resize(image, (SIDE, SIDE), interpolation=cv2.INTER_AREA)
    return cv2.GaussianBlur(small.astype(np.float32), (0, 0), 1)


def _zoomed(image: Array, x: float, y: float) -> Array:
    """About its centre. What lies outside it is NaN."""
    matrix = np.array([[x, 0, (1 - x) * SIDE / 2], [0, y, (1 - y) * SIDE / 2]])
    return cv2.warpAffine(image, matrix, (SIDE, SIDE), flags=cv2.INTER_NEAREST, borderValue=(np.nan,) * 3)


class OpenAlarms:
    def __init__(self, stored: Sequence[AlarmRecord] = (), saved: State | None = None) -> None:
        """`saved` goes with the pipeline's own state, and is left out if that did not fit."""
        known = {(kind, number) for kind, number in (saved or {}).get("known", ())}
        self.open = {_key(alarm): alarm for alarm in stored}
        self._inherited = {key: _reference(alarm) for key, alarm in self.open.items() if key not in known}
        self._cleared: list[tuple[str, Box, float]] = list((saved or {}).get("cleared", ()))
        self._due = -np.inf

    def save(self) -> State:
        return {"known": [key for key in self.open if key not in self._inherited], "cleared": self._cleared}

    def check(self, snapshot: Snapshot) -> Iterator[AlarmRecord]:
        """Gives the inherited alarms that have ended."""
        if not self._inherited or snapshot.t < self._due:
            return
        t, picture, self._due = snapshot.t, to_bgr(snapshot.picture), snapshot.t + CHECK_EVERY
        for key, reference in list(self._inherited.items()):
            if reference is None:
                yield replace(self._end(key, t), interrupted=RELEARNED)
            elif not reference.is_restored(picture):
                reference.restored_since = None
            elif reference.restored_since is None:
                reference.restored_since = t
            elif t - reference.restored_since >= CLEAR_AFTER:
                yield self._end(key, t)

    def accept(self, number: int, t: float) -> list[AlarmRecord]:
        return [
            self._end(key, t) for key in list(self._inherited) if key[1] == number and key[0] in OPPOSITES
        ]

    def is_echo(self, alarm: AlarmRecord) -> bool:
        """When an inherited bag is fetched, the new pipeline sees a taken object: only its clearing."""
        places = [(key[0], self.open[key].box) for key in self._inherited]
        places += [(kind, box) for kind, box, t in self._cleared if abs(alarm.since - t) < ECHO_WITHIN]
        return _key(alarm) not in self.open and any(_undoes(alarm, *place) for place in places)

    def fetched(self, echo: AlarmRecord) -> list[AlarmRecord]:
        undone = [key for key in self._inherited if _undoes(echo, key[0], self.open[key].box)]
        return [self._end(key, echo.since) for key in undone]

    def note(self, alarm: AlarmRecord, after_gap: bool) -> AlarmRecord:
        """Gives the record as it is to be stored."""
        self._inherited.pop(_key(alarm), None)
        if alarm.cleared is None:
            self.open[_key(alarm)] = replace(alarm, before=b"", after=b"")
            return alarm
        self.open.pop(_key(alarm), None)
        lost = after_gap and alarm.kind in (Kind.INTRUSION, Kind.LOITERING)  # a gap ends every track
        return replace(alarm, interrupted=AFTER_GAP) if lost else alarm

    def _end(self, key: Key, t: float) -> AlarmRecord:
        del self._inherited[key]
        alarm = self.open[key]
        if alarm.box and alarm.kind in OPPOSITES:
            self._cleared = [*self._cleared[-19:], (key[0], alarm.box, t)]
        return replace(alarm, cleared=t)


def _reference(alarm: AlarmRecord) -> Reference | None:
    """None where pictures cannot tell whether it goes on: a person moves about, for one."""
    if not (alarm.before and alarm.after and (alarm.kind in OPPOSITES or alarm.kind is Kind.TAMPER)):
        return None
    reference = Reference(alarm)
    return reference if reference.change >= MIN_CHANGE else None


def _undoes(alarm: AlarmRecord, kind: str, box: Box | None) -> bool:
    if not (alarm.box and box and OPPOSITES.get(Kind(kind)) is alarm.kind):
        return False
    x, y = alarm.box[0] + alarm.box[2] / 2, alarm.box[1] + alarm.box[3] / 2
    return box[0] <= x <= box[0] + box[2] and box[1] <= y <= box[1] + box[3]
