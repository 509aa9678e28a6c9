"""What the pipeline gives out. Times are the frames' seconds; coordinates run from 0 to 1."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from analytics.core.arrays import Array, Image

Box = tuple[float, float, float, float]  # left, top, width, height
Polygon = tuple[tuple[float, float], ...]

# x and y are the box's centre, dx and dy its velocity a second, area the silhouette's share of the picture.
POINT = np.dtype([("t", "f8"), *((name, "f4") for name in ("x", "y", "w", "h", "dx", "dy", "area"))])
SILHOUETTE_SIDE = 32
MAX_SILHOUETTES = 8


class Label(StrEnum):
    """What the detector says that an object is."""

    PERSON = "person"
    BICYCLE = "bicycle"
    MOTORCYCLE = "motorcycle"
    CAR = "car"
    TRUCK = "truck"
    BUS = "bus"
    ANIMAL = "animal"
    UNKNOWN = "unknown"

    @property
    def subject(self) -> str:
        """For the start of a sentence."""
        return {Label.UNKNOWN: "Someone or something", Label.ANIMAL: "An animal"}.get(self, f"A {self}")

    @property
    def plural(self) -> str:
        irregular = {Label.PERSON: "people", Label.BUS: "buses", Label.UNKNOWN: "unknown objects"}
        return irregular.get(self, f"{self}s")


VEHICLES = frozenset({Label.MOTORCYCLE, Label.CAR, Label.TRUCK, Label.BUS})
# The detector confuses labels within a family: a rider with a walker, a van with a car.
_FAMILIES = (
    {Label.UNKNOWN},
    {Label.PERSON, Label.BICYCLE, Label.MOTORCYCLE},
    {Label.CAR, Label.TRUCK, Label.BUS},
    {Label.ANIMAL},
)


def family(label: Label) -> int:
    """0 for unknown, which may be of any."""
    return next(number for number, labels in enumerate(_FAMILIES) if label in labels)


class Colour(StrEnum):
    BLACK = "black"
    GREY = "grey"
    WHITE = "white"
    RED = "red"
    ORANGE = "orange"
    YELLOW = "yellow"
    GREEN = "green"
    BLUE = "blue"
    PURPLE = "purple"
    PINK = "pink"
    BROWN = "brown"


@dataclass(frozen=True, slots=True)
class Track:
    """One object's path in one camera. A later record with the same id replaces this one."""

    id: int
    points: Array  # of POINT, in time order
    segments: Array  # (n, 2) start and stop indices of the stretches in which the object was seen alone
    silhouettes: Array  # (up to MAX_SILHOUETTES, 32, 32) booleans, from those stretches
    thumbnail: bytes  # JPEG
    label: Label = Label.UNKNOWN
    colours: tuple[Colour, ...] = ()  # a person's upper and lower, or else the main ones; none in monochrome
    descriptor: bytes = b""  # of its appearance: see descriptors.py


class Kind(StrEnum):
    ABANDONED = "abandoned"
    REMOVED = "removed"
    PARKED = "parked"
    UNUSUAL_PATH = "unusual_path"
    UNUSUAL_VOLUME = "unusual_volume"
    INTRUSION = "intrusion"
    LOITERING = "loitering"
    CROSSING = "crossing"
    TAMPER = "tamper"
    OFFLINE = "offline"


@dataclass(frozen=True, slots=True)
class AlarmRecord:
    """An alarm, given out when it is raised and again when it clears. Kind and id together name it.

    A `possible` one is a doubtful change, which is listed and notifies nobody. If the doubt goes, it is given
    out again as an alarm, with a later `raised` and a new reason and picture. An alarm never turns possible.
    """

    kind: Kind
    id: int
    since: float  # when the change began
    raised: float
    reason: str  # a sentence for an operator
    cleared: float | None = None
    box: Box | None = None
    outline: Polygon = ()
    track_id: int | None = None  # who left it, took it, parked or intruded, where that is known
    zone_id: int | None = None
    before: bytes = b""  # JPEGs of the whole picture
    after: bytes = b""
    fault: str = ""  # of a tamper alarm: a `background.view.Fault`
    possible: bool = False
    candidates: tuple[int, ...] = ()  # tracks that may have caused it, likeliest first, if no `track_id`
    settled: float | None = None  # when it was set down, taken or parked
    alone: float | None = None  # when its owner had gone, and the wait began
    interrupted: str = ""  # with `cleared`: why it can no longer be followed, though it may be going on
    label: Label = Label.UNKNOWN  # of the track
    colours: str = ""  # its colours' names, with spaces between
    trail: tuple[
        tuple[float, ...], ...
    ] = ()  # t, x, y, w, h of some of the track's points, when it is raised


def trail(points: Array, since: float, count: int = 20) -> tuple[tuple[float, ...], ...]:
    """Some of a track's points from a moment on, to tell which alarm of an earlier analysis this is."""
    recent = points[min(np.searchsorted(points["t"], since), len(points) - 1) :]
    return tuple(recent[:: len(recent) // count + 1][["t", "x", "y", "w", "h"]].tolist())


@dataclass(frozen=True, slots=True)
class Stay:
    """Something that stood still and raised no alarm: not yet alone for long enough, or a stopped vehicle."""

    box: Box
    since: float
    seconds: float  # alone, or stopped
    wait: float | None  # what `seconds` must reach; None for a vehicle outside any no-parking zone


@dataclass(frozen=True, slots=True)
class ActiveTrack:
    """A track that is still in view."""

    id: int
    box: Box
    points: Callable[[], Array]  # its path so far
    segments: Callable[[], Array] = lambda: np.empty((0, 2), int)  # of those points, as in a Track
    label: Label = Label.UNKNOWN
    colours: Callable[[], tuple[Colour, ...]] = tuple


@dataclass(frozen=True, slots=True)
class Snapshot:
    """One analysed frame. Its arrays and callables hold only until the next record is asked for."""

    index: int
    t: float
    picture: Image  # (3, height, width) YUV at the analysis size
    mask: Image  # 255 is foreground
    active_tracks: Callable[[], list[ActiveTrack]]
    layers: Mapping[str, Callable[[], Image]]  # each stage's picture, grey or YUV, drawn on demand
    sharp: Callable[[int], bytes] | None = None  # a JPEG from the source, with at most that long a side


Record = Track | AlarmRecord | Snapshot
