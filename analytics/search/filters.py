"""What a user asks, in a page's address or an API call, and the query that it comes to."""

import math
from datetime import datetime, timedelta
from typing import Annotated, Literal

from django.db.models import Max, Sum
from django.shortcuts import get_object_or_404
from django.utils import timezone
from ninja import Field, Schema

from analytics.core import checks
from analytics.core.errors import InputError
from analytics.models.cameras import Camera
from analytics.models.trees import TrackClass
from analytics.search import matches, places
from analytics.search.groups import Split
from analytics.search.query import ANY, Query, Range
from analytics.tracks import labels, periods
from analytics.vision.records import Colour, Label, Polygon
from analytics.vision.zones import WAYS

Period = Literal["day", "week", "month", "all"]
PERIODS: dict[Period, str] = {
    "day": "Latest day",
    "week": "Latest 7 days",
    "month": "Latest 30 days",
    "all": "All time",
}
_DAYS = {"day": 1, "week": 7, "month": 30}
MAX_TRACKS_FOR_ALL_TIME = 100_000

Direction = Literal["", "right", "left", "up", "down", "forward", "backward"]
Id = Annotated[int, Field(ge=0, lt=2**31)]  # as the index holds them
Amount = Annotated[float, Field(ge=0, le=1e9)]


class Filters(Schema):
    period: Period | None = Field(None, description="Whole days, up to the camera's latest activity.")
    since: checks.Moment | None = Field(
        None, title="From", description="Overrides `period`. The site's time, unless it has an offset."
    )
    until: checks.Moment | None = Field(None, title="To")
    ongoing: bool = Field(
        False, description="Include the stays that began before the period and last into it."
    )
    footage: Id = 0
    line: str = Field("", description="x1,y1,x2,y2 from 0 to 1. Drawn downwards, forward is left to right.")
    region: str = Field("", description="x1,y1,x2,y2,x3,y3,... from 0 to 1.")
    place: Id = Field(0, description="A saved line or region.")
    activity: Id = 0
    shape: Id = 0
    clutter: bool = Field(False, description="Include the classes that are marked as clutter.")
    label: list[Label] = Field([], description="Any of these. Repeat it for several.")
    exact: bool = Field(False, description=labels.EXACT)
    colour: list[Colour] = Field([], description="All of these. Repeat it for several.")
    heading: Direction = Field("", description="The way through the region, or across the line.")
    direction: Direction = Field("", description="From the track's start to its end, or across the line.")
    min_speed: Amount | None = Field(None, description="Per cent of the picture a second, while moving.")
    max_speed: Amount | None = None
    min_size: Amount | None = Field(None, description="Per cent of the picture's area.")
    max_size: Amount | None = None
    min_stay: Amount | None = Field(None, description="Seconds in the region, or without one in view.")
    max_stay: Amount | None = None
    min_unusual: Amount | None = Field(
        None, description="A typical track scores 0, and an odd one 3 or more."
    )

    def query(self, camera: Camera) -> Query:
        place, period = self._place(camera), self._period(camera)
        direction, heading = self.direction, self.heading
        if direction in WAYS:
            if heading not in ("", direction):
                raise InputError("Give the way across the line as `heading` or as `direction`, not both.")
            direction, heading = "", direction
        if heading in WAYS and len(place) != 2:
            raise InputError(
                "Forward and backward are the ways across a line: draw one, or choose another direction."
            )
        return Query(
            camera.id,
            period=period,
            undated=period == ANY,
            ongoing=self.ongoing,
            place=place,
            footage=self.footage,
            activity=self.activity,
            shape=self.shape,
            without=() if self.clutter else _clutter(camera, but=(self.activity, self.shape)),
            labels=labels.chosen(self.label, self.exact),
            colours=tuple(self.colour),
            direction=direction,
            heading=heading,
            aspect=camera.aspect,
            speed=_range("speed", self.min_speed, self.max_speed, 0.01),
            size=_range("size", self.min_size, self.max_size, 0.01),
            stay=_range("stay", self.min_stay, self.max_stay),
            unusual=_range("score", self.min_unusual, None),
        )

    def _place(self, camera: Camera) -> Polygon:
        if sum(map(bool, (self.line, self.region, self.place))) > 1:
            raise InputError("Give only one of a line, a region and a saved place.")
        if self.place:
            return get_object_or_404(camera.places, id=self.place).outline
        return (
            places.parse(self.line or self.region, line=bool(self.line)) if self.line or self.region else ()
        )

    def _period(self, camera: Camera) -> Range:
        if self.since or self.until:
            start, end = _unix(self.since, -math.inf), _unix(self.until, math.inf)
            if end <= start:
                raise InputError("The period must end after it begins.")
            return start, end
        days = _DAYS.get(self.period or "all")
        return periods.whole_days(timezone.localdate(latest(camera)), days) if days else ANY


class Ordered(Filters):
    order: matches.Order = "newest"
    like: checks.Id = Field(0, description="A track's id: order by similarity to its path, speed and size.")
    appearance: bool = Field(False, description="With `like`: by similarity to its appearance instead.")

    def ranking(self, camera: Camera) -> matches.Ranking:
        if not self.like:
            return self.order
        track = get_object_or_404(camera.tracks.only("simplified_path", "descriptor", "camera"), id=self.like)
        if self.appearance and not track.descriptor:
            raise InputError("This track's appearance is not stored. Analyse its footage again.")
        return bytes(track.descriptor) if self.appearance else matches.path_features(track)


class Counted(Filters):
    interval: periods.Interval | None = Field(None, description="Without it, one that suits the period.")
    by: Split = Field("activity", description="What to split the counts by.")
    between: Literal["sides", "places"] = Field(
        "sides", description="Trips run between the picture's sides, or saved places."
    )


class Mapped(Filters):
    split: Literal["", "label"] = Field("", description="Also give the maps of each label.")


class OfDay(Schema):
    day: checks.Day | None = Field(
        None, description="By default the latest on which the camera saw anything."
    )


class Paging(Schema):
    limit: int = Field(100, ge=1, le=1000)
    offset: int = Field(0, ge=0, le=10**9)


def latest(camera: Camera) -> datetime | None:
    end: datetime | None = camera.coverage.aggregate(end=Max("end"))["end"]
    # Footage that ends at the stroke of midnight belongs to the day before.
    return end and end - timedelta(seconds=1)


def usual_period(camera: Camera) -> Period:
    """What a page opens on: everything, while that is quick to read."""
    tracks = camera.index_pages.aggregate(tracks=Sum("tracks"))["tracks"] or 0
    return "all" if tracks <= MAX_TRACKS_FOR_ALL_TIME else "week"


def _clutter(camera: Camera, but: tuple[int, ...]) -> tuple[int, ...]:
    classes = TrackClass.objects.filter(camera=camera, clutter=True).exclude(id__in=but)
    return tuple(classes.order_by("id").values_list("id", flat=True))


def _unix(moment: datetime | None, otherwise: float) -> float:
    if moment is None:
        return otherwise
    return (timezone.make_aware(moment) if timezone.is_naive(moment) else moment).timestamp()


def _range(name: str, low: float | None, high: float | None, unit: float = 1) -> Range:
    if low is not None and high is not None and low > high:
        raise InputError(f"The least {name}, {low:g}, is more than the most, {high:g}.")
    return -math.inf if low is None else low * unit, math.inf if high is None else high * unit
