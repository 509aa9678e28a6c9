from datetime import datetime
from typing import Any

from django.http import HttpRequest
from ninja import Field, Query, Router, Schema

from analytics.accounts import access
from analytics.media.downloads import Download
from analytics.models.cameras import Camera
from analytics.models.footage import Footage
from analytics.search import export, listing, matches, omissions
from analytics.search import query as queries
from analytics.search.filters import Filters, Ordered, OrderedOfSite, Paging
from analytics.search.matches import Match
from analytics.search.tables import Row
from analytics.vision.records import Colour, Label

router = Router(tags=["Search"])


class LeftOut(Schema):
    """How many more there would be."""

    clutter: int = Field(description="With `clutter=true`")
    undated: int = Field(description="From footage with no known start, which is in no period but `all`")
    ongoing: int = Field(description="With `ongoing=true`")
    expired: int = Field(description="Still counted and mapped, but in no list")


class MatchOut(Schema):
    track_id: int = Field(alias="track.id")
    camera_id: int = Field(alias="track.camera_id")
    footage_id: int | None = Field(alias="track.footage_id")
    arrival: datetime | None = Field(alias="at", description="When it met the place, or came into view")
    departure: datetime | None = Field(alias="left", description="Null if it has not been seen to leave")
    seconds_in_file: float
    stay_s: float = Field(alias="stay")
    way: int = Field(description="Across a line: 1 forward, -1 backward")
    label: Label = Field(alias="track.label")
    colours: list[Colour]
    activity_id: int | None = Field(alias="track.activity_id")
    shape_id: int | None = Field(alias="track.shape_id")
    unusual: float | None = Field(alias="track.unusual")
    speed: float = Field(alias="measures.speed", description="Per cent of the picture a second")
    speed_kmh: float | None = Field(description="The median while it moves; null with no calibration")
    size: float = Field(alias="measures.size", description="Per cent of the picture")
    path: list[list[float]] = Field(description="t, x and y of the corners of the path that its feet took")
    similarity: float | None = Field(description="From 0 to 1, when ranked by appearance")
    matched_on: list[str] = Field(description="What its appearance has in common with `like`")

    @staticmethod
    def resolve_colours(match: Match) -> list[str]:
        return match.track.colours.split()

    @staticmethod
    def resolve_path(match: Match) -> Any:
        return match.path.round(4).tolist()


class Totals(Schema):
    count: int
    labels: dict[Label, int] = Field(description="The count, split by label")
    left_out: LeftOut


class MatchesOut(Totals):
    items: list[MatchOut]


class FoundOut(MatchOut):
    """Also has the fields by which `/tracks` lists it."""

    id: int = Field(alias="track.id")
    started_at: datetime | None = Field(alias="track.started_at")
    start_s: float = Field(alias="track.start_s")
    duration_s: float = Field(alias="track.duration")
    reason: str = Field(alias="track.reason")


class AllFoundOut(Totals):
    items: list[FoundOut]


@router.get("/search", response=AllFoundOut)
def search_all_cameras(request: HttpRequest, filters: Query[OrderedOfSite], page: Query[Paging]) -> Row:
    """Each track that fits, from all of your cameras."""
    allowed = list(access.cameras(access.require(request)))
    query = filters.query(*filters.cameras(allowed))
    return _page(query, filters.ranking(allowed), page, visits=False)


@router.get("/cameras/{int:camera_id}/search", response=MatchesOut)
def search_tracks(request: HttpRequest, camera_id: int, filters: Query[Ordered], page: Query[Paging]) -> Row:
    """Each track that fits, once."""
    return _listed(access.camera(request, camera_id), filters, page, visits=False)


@router.get("/cameras/{int:camera_id}/visits", response=MatchesOut)
def list_visits(request: HttpRequest, camera_id: int, filters: Query[Ordered], page: Query[Paging]) -> Row:
    """Each stay in the region, crossing of the line or, without a place, time in view."""
    return _listed(access.camera(request, camera_id), filters, page, visits=True)


@router.get("/cameras/{int:camera_id}/search.csv", url_name="search-csv")
def export_search(request: HttpRequest, camera_id: int, filters: Query[Filters]) -> Download:
    return _found(request, camera_id, filters, "search")


@router.get("/cameras/{int:camera_id}/visits.csv", url_name="visits-csv")
def export_visits(request: HttpRequest, camera_id: int, filters: Query[Filters]) -> Download:
    return _found(request, camera_id, filters, "visits")


@router.get("/cameras/{int:camera_id}/tracks.csv", url_name="tracks-csv")
def export_points(request: HttpRequest, camera_id: int, filters: Query[Filters]) -> Download:
    """Every point of the tracks that fit, as `surveil learn` reads them."""
    camera = access.camera(request, camera_id)
    return export.points_csv(camera, filters.query(camera))


@router.get("/footage/{int:footage_id}/tracks.txt", url_name="tracks-mot")
def export_mot(request: HttpRequest, footage_id: int, filters: Query[Filters]) -> Download:
    """The tracks that began in a recording and fit, as MOTChallenge rows."""
    footage = access.row(request, Footage.objects.select_related("camera"), id=footage_id)
    return export.mot(footage, filters.query(footage.camera))


def _listed(camera: Camera, filters: Ordered, page: Paging, visits: bool) -> Row:
    return _page(filters.query(camera), filters.ranking([camera]), page, visits)


def _page(query: queries.Query, ranking: matches.Ranking, page: Paging, visits: bool) -> Row:
    found = matches.find(query, ranking, page.offset, page.limit, visits)
    left_out = omissions.of(query, visits=visits, listed=True)
    return {"items": found.matches, "count": found.count, "labels": found.labels, "left_out": left_out}


def _found(request: HttpRequest, camera_id: int, filters: Filters, what: str) -> Download:
    camera = access.camera(request, camera_id)
    return listing.download(f"{camera.name} {what}", filters.query(camera), visits=what == "visits")
