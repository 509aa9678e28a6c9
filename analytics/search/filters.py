"""What a user asks, in a page's address or an API call, and the query that it comes to."""

import math
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, time, timedelta
from typing import Annotated, Literal

from django.db.models import OuterRef, Subquery, Sum
from django.http import Http404
from django.shortcuts import get_object_or_404
from django.utils import timezone
from ninja import Field, Schema

from analytics.core import checks
from analytics.core.errors import InputError
from analytics.ground.units import SpeedUnit
from analytics.models.cameras import Camera, Coverage
from analytics.models.index import IndexPage
from analytics.models.places import Place
from analytics.models.tracks import Track
from analytics.models.trees import TrackClass
from analytics.search import matches, places
from analytics.search.appearance import Example
from analytics.search.groups import Split
from analytics.search.query import ANY, Query, Range
from analytics.tracks import labels, measures, periods
from analytics.vision.records import Colour, Label, Polygon
from analytics.vision.zones import WAYS

Period = Literal["hour", "night", "today", "recent", "day", "week", "month", "all"]
PERIODS: dict[Period, str] = {
    "hour": "Last hour",
    "night": "Last night",
    "today": "Today",
    "recent": "Latest 24 hours",
    "day": "Latest day",
    "week": "Latest 7 days",
    "month": "Latest 30 days",
    "all": "All time",
}
_DAYS: dict[Period, int] = {"month": 30, "week": 7, "day": 1}
EVENING, MORNING = time(18), time(8)
MAX_TRACKS_AT_OPENING = 100_000

Direction = Literal["", "right", "left", "up", "down", "forward", "backward"]
Id = Annotated[int, Field(ge=0, lt=2**31)]  # as the index holds them
Amount = Annotated[float, Field(ge=0, le=1e9)]


class When(Schema):
    period: Period | None = Field(
        None,
        description="`night` is from 18:00 yesterday to 08:00 today. `recent` is the 24 hours up to the"
        " latest footage, and `day`, `week` and `month` are whole days up to it.",
    )
    since: checks.Moment | None = Field(
        None, title="From", description="Overrides `period`. The site's time, unless it has an offset."
    )
    until: checks.Moment | None = Field(None, title="To")

    def range(self, cameras: Sequence[int]) -> Range:
        if self.since or self.until:
            start, end = _unix(self.since, -math.inf), _unix(self.until, math.inf)
            if end <= start:
                raise InputError("The period must end after it begins.")
            return start, end
        return _named(self.period or "all", cameras)


class Filters(When):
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
    min_speed_kmh: Amount | None = Field(None, description="The median on the ground. Needs a calibration.")
    max_speed_kmh: Amount | None = None
    min_speed_mph: Amount | None = None
    max_speed_mph: Amount | None = None
    min_size_m2: Amount | None = Field(None, description="The box's area, upright. Needs a calibration.")
    max_size_m2: Amount | None = None
    min_stay: Amount | None = Field(None, description="Seconds in the region, or without one in view.")
    max_stay: Amount | None = None
    min_unusual: Amount | None = Field(
        None, description="A typical track scores 0, and an odd one 3 or more."
    )

    def query(self, *cameras: Camera) -> Query:
        ids = tuple(camera.id for camera in cameras)
        if len(ids) != 1 and (self.line or self.region or self.direction or self.heading):
            raise InputError("Lines, regions and directions belong to one picture, so choose one camera.")
        place, period = self._place(ids), self.range(ids)
        direction, heading = self.direction, self.heading
        if direction in WAYS:
            if heading not in ("", direction):
                raise InputError("Give the way across the line as `heading` or as `direction`, not both.")
            direction, heading = "", direction
        if heading in WAYS and len(place) != 2:
            raise InputError(
                "Forward and backward are the ways across a line: draw one, or choose another direction."
            )
        query = Query(
            ids,
            period=period,
            undated=period == ANY,
            ongoing=self.ongoing,
            place=place,
            footage=self.footage,
            activity=self.activity,
            shape=self.shape,
            without=() if self.clutter else clutter(ids, but=(self.activity, self.shape)),
            labels=labels.chosen(self.label, self.exact),
            colours=tuple(self.colour),
            direction=direction,
            heading=heading,
            aspect=cameras[0].aspect if cameras else 1,
            speed=_range("speed", self.min_speed, self.max_speed, 0.01),
            size=_range("size", self.min_size, self.max_size, 0.01),
            stay=_range("stay", self.min_stay, self.max_stay),
            unusual=_range("score", self.min_unusual, None),
        )
        return self._on_ground(query)

    def _on_ground(self, query: Query) -> Query:
        kmh = _range("speed", self.min_speed_kmh, self.max_speed_kmh)
        mph = _range("speed", self.min_speed_mph, self.max_speed_mph, SpeedUnit.MPH.kmh)
        speed, size = (
            (max(kmh[0], mph[0]), min(kmh[1], mph[1])),
            _range("size", self.min_size_m2, self.max_size_m2),
        )
        if (speed, size) == (ANY, ANY):
            return query
        if not (calibrated := measures.calibrated(query.cameras)):
            raise InputError("Speeds and sizes in real units need a calibrated camera.")
        return replace(query, speed_kmh=speed, size_m2=size, calibrated=calibrated)

    def _place(self, cameras: Sequence[int]) -> Polygon:
        if sum(map(bool, (self.line, self.region, self.place))) > 1:
            raise InputError("Give only one of a line, a region and a saved place.")
        if self.place:
            return get_object_or_404(Place, camera__in=cameras, id=self.place).outline
        return (
            places.parse(self.line or self.region, line=bool(self.line)) if self.line or self.region else ()
        )


class Ordered(Filters):
    order: matches.Order = "newest"
    like: checks.Id = Field(0, description="A track's id: order by similarity to its path, speed and size.")
    appearance: bool = Field(False, description="With `like`: by similarity to its appearance instead.")

    def ranking(self, cameras: Sequence[Camera]) -> matches.Ranking:
        """`cameras` are those of which `like` may be a track."""
        if not self.like:
            return self.order
        track = self.example(cameras)
        if self.appearance and not track.descriptor:
            raise InputError("This track's appearance is not stored. Analyse its footage again.")
        return Example.of(track) if self.appearance else matches.path_features(track)

    def example(self, cameras: Sequence[Camera]) -> Track:
        tracks = Track.objects.defer("packed_points", "packed_silhouettes", "thumbnail")
        return get_object_or_404(tracks, camera__in=cameras, id=self.like)


class CameraChoice(Schema):
    camera: list[checks.Id] = Field([], description="Repeat it for several. Without it, all of yours.")

    def cameras(self, allowed: Sequence[Camera]) -> list[Camera]:
        chosen = [camera for camera in allowed if camera.id in self.camera or not self.camera]
        if len(chosen) < len(set(self.camera)):
            raise Http404
        return chosen


class OrderedOfSite(Ordered, CameraChoice):
    like: checks.Id = Field(
        0, description="A track's id: the others, with those that look most like it first."
    )
    appearance: bool = Field(True, description="If false, `like` orders by path, speed and size instead.")

    def cameras(self, allowed: Sequence[Camera]) -> list[Camera]:
        """A saved place implies its camera."""
        chosen = super().cameras(allowed)
        if not self.place:
            return chosen
        owner = get_object_or_404(Place, camera__in=allowed, id=self.place).camera
        if owner not in chosen:
            raise InputError(f"That place is on {owner}, which is not among the chosen cameras.")
        return [owner]

    def query(self, *cameras: Camera) -> Query:
        return replace(super().query(*cameras), but=self.like)


class Counted(Filters):
    interval: periods.Interval | None = Field(None, description="Without it, one that suits the period.")
    by: Split = Field("activity", description="What to split the counts by.")
    between: Literal["sides", "places"] = Field(
        "sides", description="Trips run between the picture's sides, or saved places."
    )


class Mapped(Filters):
    split: Literal["", "label"] = Field("", description="Also give the maps of each label.")


class Reported(Schema):
    """A period. By default it is the latest day with any footage."""

    day: checks.Day | None = None
    period: Period | None = Field(None, description="As in a search")
    since: checks.Moment | None = Field(None, title="From")
    until: checks.Moment | None = Field(None, title="To")

    def filters(self) -> Filters:
        if self.day:
            since, until = map(periods.utc, periods.whole_days(self.day))
            return Filters.model_validate({"since": since, "until": until})
        return Filters.model_validate(self.model_dump() | {"period": self.period or "day"})


class Paging(Schema):
    limit: int = Field(100, ge=1, le=1000)
    offset: int = Field(0, ge=0, le=10**9)


def last_footage(cameras: Sequence[int]) -> dict[int, datetime]:
    """Where each camera's analysed video ends, if it has any."""
    last = Subquery(Coverage.objects.filter(camera=OuterRef("id")).order_by("-end").values("end")[:1])
    ends = Camera.objects.filter(id__in=cameras).annotate(end=last).values_list("id", "end")
    return {camera_id: end for camera_id, end in ends if end}


def latest(cameras: Sequence[int]) -> datetime:
    # Footage that ends at the stroke of midnight belongs to the day before.
    return max(last_footage(cameras).values(), default=timezone.now()) - timedelta(seconds=1)


def usual_period(cameras: Sequence[int]) -> Period:
    """What a page opens on: the longest period that is quick to read."""
    pages = IndexPage.objects.filter(camera__in=cameras)
    if pages.aggregate(total=Sum("tracks", default=0))["total"] <= MAX_TRACKS_AT_OPENING:
        return "all"
    week = pages.filter(last__gte=_named("week", cameras)[0]).aggregate(total=Sum("tracks", default=0))
    return "week" if week["total"] <= 2 * MAX_TRACKS_AT_OPENING else "recent"


def _named(period: Period, cameras: Sequence[int]) -> Range:
    today = timezone.localdate()
    if period in _DAYS:
        return periods.whole_days(timezone.localdate(latest(cameras)), _DAYS[period])
    if period == "today":
        return periods.whole_days(today)
    if period == "night":
        evening, morning = (
            datetime.combine(today - timedelta(days=1), EVENING),
            datetime.combine(today, MORNING),
        )
        return _unix(evening, 0), _unix(morning, 0)
    if period == "all":
        return ANY
    # To a whole minute, so that a page which is read again finds its results cached.
    end = 60 * ((timezone.now() if period == "hour" else latest(cameras)).timestamp() // 60 + 1)
    return end - (3600 if period == "hour" else periods.DAY), end


def clutter(cameras: Sequence[int], but: tuple[int, ...] = ()) -> tuple[int, ...]:
    classes = TrackClass.objects.filter(camera__in=cameras, clutter=True).exclude(id__in=but)
    return tuple(classes.order_by("id").values_list("id", flat=True))


def _unix(moment: datetime | None, otherwise: float) -> float:
    if moment is None:
        return otherwise
    return (timezone.make_aware(moment) if timezone.is_naive(moment) else moment).timestamp()


def _range(name: str, low: float | None, high: float | None, unit: float = 1) -> Range:
    if low is not None and high is not None and low > high:
        raise InputError(f"The least {name}, {low:g}, is more than the most, {high:g}.")
    return -math.inf if low is None else low * unit, math.inf if high is None else high * unit
