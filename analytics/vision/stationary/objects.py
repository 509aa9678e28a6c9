"""Something that stands in the picture, or the gap that it has left, from when it settles until it goes."""

from dataclasses import dataclass, field

import numpy as np

from analytics.core.arrays import Array, Image
from analytics.vision.records import AlarmRecord, Kind
from analytics.vision.stationary import parameters as p
from analytics.vision.stationary.cues import Cues, Shape
from analytics.vision.stationary.dual import DualForeground, Pixel
from analytics.vision.stationary.history import Origin
from analytics.vision.stationary.regions import Region, around, difference, grown, quantile
from analytics.vision.stationary.score import Score


@dataclass(eq=False)
class StationaryObject:
    region: Region  # with its shadow
    template: Image  # of the region's window
    since: float
    shape: Shape
    origin: Origin = field(default_factory=Origin)
    visitors: list[int] = field(default_factory=list)  # track ids, likeliest first
    owner: int | None = None  # the first of them, if that is sure
    carried: bool = False  # a person's track was beside it as it began, and no track came to rest on it
    owner_colours: Array = field(default_factory=lambda: np.zeros(1, np.float32))
    measures: list[Cues] = field(default_factory=list)
    detections: list[Cues] = field(default_factory=list)
    measured: float = -np.inf
    age: float = 0  # seconds since it took its present shape
    score: Score = field(default_factory=Score)
    moved: bool = False  # it and another are two places of one thing
    in_caption: bool = False  # it has the place, size and lack of colour of a burnt-in clock's digit
    fixed: bool = False  # its shape is final, so whatever settles beside it is another object
    changed: bool = False  # it no longer matches its template
    hidden: float = 0  # seconds since it last did
    bare: float = 0  # seconds for which its ground has shown
    gone: bool = False
    clock: float = p.SETTLING  # seconds alone, missing or stopped
    parted: bool = False  # its owner has gone
    company: float = p.PARTED  # seconds for which someone has been with it
    overstay: float = 0  # seconds in a no-parking zone, within its hours
    awaited: bool = False  # a wait applies to it, now or at other hours
    alarm: AlarmRecord | None = None

    @property
    def alarmed(self) -> bool:
        return bool(self.alarm and not self.alarm.possible)

    @property
    def kind(self) -> Kind:
        return self.score.kind

    @property
    def may_be_someone(self) -> bool:
        if self.alarmed or not self.fixed:
            return not self.alarmed
        return self.score.confidence < p.LIKELY and (
            self.changed or (self.score.solid and self.kind is not Kind.REMOVED)
        )

    def cues(self) -> Cues:
        """Medians, so that a passer-by in one measure does not count."""
        cues = self.origin.cues(self.shape)
        for some in filter(None, (self.measures, self.detections)):
            medians = np.median([list(one.values()) for one in some], axis=0)
            cues |= dict(zip(some[0], medians.tolist(), strict=True))
        return cues

    def observe(self, dual: DualForeground, dt: float) -> None:
        """What moves in front of it hides it. Only what has come to rest there changes it."""
        region, self.age = self.region, self.age + dt
        differs = difference(region.crop(dual.picture), self.template)[region.mask] > p.SAME
        states = region.values(dual.states)
        bare = states < Pixel.STATIC
        resting = (states == Pixel.STATIC) & region.values(dual.steady)
        self.changed = bool(np.mean(bare | differs & resting) > p.MAX_CHANGED)
        self.hidden = self.hidden + dt if np.mean(bare | differs) > p.MAX_CHANGED else 0
        box = around(self.shape.rect, 0)
        body = dual.states[box][region.spread(dual.states.shape)[box]]  # Its shadow may outlast it.
        shown = np.count_nonzero(body < Pixel.STATIC) > (1 - p.MAX_CHANGED) * body.size
        self.bare = self.bare + dt if shown or np.mean(bare) > 1 - p.MAX_CHANGED else 0

    def restart_wait(self) -> None:
        self.clock, self.parted, self.company = min(self.clock, p.PARTED), False, p.PARTED

    def could_be(self, region: Region) -> bool:
        """It may have slumped, been nudged or been relit. Someone who stands in front of it is larger."""
        return 0.4 < region.area / self.region.area < 2 and region.rect[3] < 1.4 * self.region.rect[3] + 1

    def was_swapped(self, region: Region, picture: Image) -> bool:
        """Whether the colour in its place has changed by much more than that of the ground around."""
        ring = ~grown(self.region.mask, 1)
        relit = quantile(difference(self.region.crop(picture), self.template)[ring])
        return _unlike(self.colour(), region.values(picture).mean(axis=1)) > p.OTHER_COLOUR + 3 * relit

    def colour(self) -> Array:
        return np.asarray(self.template[:, self.region.mask].mean(axis=1))

    def was_moved_to(self, other: "StationaryObject", background: Image) -> bool:
        """Whether this gap and that object are two places of one thing: moved aside, or put back askew."""
        (x, y, width, height), (other_x, other_y, *_) = self.shape.rect, other.shape.rect
        close = np.hypot(x - other_x, y - other_y) < 3 * max(width, height)
        alike = _unlike(self.region.values(background).mean(axis=1), other.colour()) < p.OTHER_COLOUR
        in_turn = other.since > self.since - p.SAME_ONSET
        return bool(close and alike and in_turn and 0.6 < other.shape.area / self.shape.area < 1.6)


def _unlike(a: Array, b: Array) -> float:
    return float(np.abs(a - b).sum())
