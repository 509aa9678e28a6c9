"""A query, and what it selects from a batch of tracks. Every list, count and map is built on `hits`."""

import math
from dataclasses import dataclass

import numpy as np

from analytics.core.arrays import Array
from analytics.tracks import measures
from analytics.tracks.batches import COLOURS, LABELS, Batch
from analytics.vision.records import Colour, Label, Polygon
from analytics.vision.zones import WAYS

Range = tuple[float, float]

ANY: Range = (-math.inf, math.inf)
HEADINGS = {"right": (1, 0), "left": (-1, 0), "down": (0, 1), "up": (0, -1)}
MIN_TRAVEL = 0.02  # of the picture's height; what gets less far has no direction


@dataclass(frozen=True)
class Query:
    cameras: tuple[int, ...]
    period: Range = ANY  # Unix time
    undated: bool = True  # whether tracks with no known start count too
    ongoing: bool = False  # whether stays that began before the period count too
    place: Polygon = ()  # two points for a line, more for a region
    but: int = 0  # a track to leave out
    footage: int = 0
    activity: int = 0
    shape: int = 0
    without: tuple[int, ...] = ()  # classes
    labels: tuple[Label, ...] = ()  # any of them
    colours: tuple[Colour, ...] = ()  # all of them
    direction: str = ""  # of HEADINGS, from the track's start to its end
    heading: str = ""  # of HEADINGS or WAYS, through the place
    aspect: float = 16 / 9
    speed: Range = ANY
    size: Range = ANY
    speed_kmh: Range = ANY
    size_m2: Range = ANY
    calibrated: tuple[measures.Calibrated, ...] = ()  # its cameras, if anything is measured on the ground
    stay: Range = ANY  # in the region if there is one, otherwise in view
    unusual: Range = ANY

    @property
    def is_line(self) -> bool:
        return len(self.place) == 2

    @property
    def needs_corners(self) -> bool:
        return bool(self.place or self.calibrated)

    @property
    def is_region(self) -> bool:
        return len(self.place) > 2


def hits(batch: Batch, query: Query, among: Array | bool = True) -> Array:
    """The `geometry.HIT`s that count, track by track and in time order. `among` is a mask of tracks."""
    found = overlapping(batch, query, among)
    return found if query.period == ANY else found.compress(counted(batch, query, found))


def overlapping(batch: Batch, query: Query, among: Array | bool = True) -> Array:
    """Also the stays that began before the period, which take up time in it."""
    if (query.speed_kmh, query.size_m2) != (ANY, ANY):
        speeds, areas = measures.on_ground(batch, query.calibrated)
        among = among & _within(speeds, query.speed_kmh) & _within(areas, query.size_m2)
    found = batch.meet(np.flatnonzero(_passes(batch.summaries, query) & among), query.place)
    wanted = _overlaps(times(batch, found), found["stay"], query)
    if query.heading:
        wanted &= _has_heading(batch, query, found)
    if query.is_region:
        wanted &= _within(found["stay"], query.stay)
    return found.compress(wanted)


def counted(batch: Batch, query: Query, found: Array) -> Array:
    """A stay belongs to the period in which it began, so that consecutive periods add up."""
    return np.asarray(query.ongoing | ~(times(batch, found) < query.period[0]))


def times(batch: Batch, found: Array) -> Array:
    """When each hit began, in Unix time or NaN."""
    return np.asarray(batch.summaries["start"][found["row"]] + found["t"])


def firsts(found: Array) -> Array:
    """Each track's first hit."""
    return found.compress(np.diff(found["row"], prepend=-1) != 0)


def in_classes(summaries: Array, class_ids: tuple[int, ...]) -> Array:
    if len(class_ids) > 8:
        return np.isin(summaries["activity"], class_ids) | np.isin(summaries["shape"], class_ids)
    found = np.zeros(len(summaries), bool)
    for class_id in class_ids:  # for so few, several times faster than np.isin
        found |= (summaries["activity"] == class_id) | (summaries["shape"] == class_id)
    return found


def _passes(summaries: Array, query: Query) -> Array:
    passes = _overlaps(summaries["start"], summaries["duration"], query)
    for name in ("footage", "activity", "shape"):
        if wanted := getattr(query, name):
            passes &= summaries[name] == wanted
    for name in ("speed", "size", "unusual"):
        passes &= _within(summaries[name], getattr(query, name))
    if query.but:
        passes &= summaries["id"] != query.but
    if query.without:
        passes &= ~in_classes(summaries, query.without)
    if query.labels:
        passes &= np.isin(summaries["label"], [LABELS.index(label) for label in query.labels])
    for colour in query.colours:
        passes &= (summaries["colours"] == COLOURS.index(colour)).any(axis=1)
    if not query.is_region:
        passes &= _within(summaries["duration"], query.stay)
    if query.direction:
        passes &= _travels(summaries, query, query.direction)
    return passes


def _has_heading(batch: Batch, query: Query, found: Array) -> Array:
    if query.heading in WAYS:
        return np.asarray(found["way"] == WAYS[query.heading])
    if not query.place:
        return _travels(batch.summaries, query, query.heading).take(found["row"])
    scale = query.aspect, 1
    outline = np.multiply(query.place, scale)
    if query.is_line:
        # A crossing goes at right angles to the line, however slantwise the object moves.
        dx, dy = outline[1] - outline[0]
        ahead = np.dot((dy, -dx), HEADINGS[query.heading]) / math.hypot(dx, dy)
        return np.asarray(found["way"] * ahead > math.sin(math.pi / 8))  # a diagonal line has two headings
    dx, dy = (batch.travel(found) * scale).T
    return _heads(dx, dy, query.heading, min(MIN_TRAVEL, np.ptp(outline, axis=0).min() / 2))


def _travels(summaries: Array, query: Query, heading: str) -> Array:
    return _heads(summaries["dx"] * query.aspect, summaries["dy"], heading, MIN_TRAVEL)


def _heads(dx: Array, dy: Array, heading: str, min_travel: float) -> Array:
    x, y = HEADINGS[heading]
    ahead, aside = dx * x + dy * y, dx * y + dy * x
    return np.asarray((ahead >= abs(aside)) & (ahead > min_travel))


def _overlaps(starts: Array, lengths: Array, query: Query) -> Array:
    start, end = query.period
    return np.where(np.isnan(starts), query.undated, (starts < end) & (starts + lengths >= start))


def _within(values: Array, bounds: Range) -> Array | bool:
    return True if bounds == ANY else (values >= bounds[0]) & (values <= bounds[1])
