from datetime import datetime
from typing import Any

from django.http import HttpRequest
from ninja import Field, Query, Router, Schema

from analytics.accounts import access
from analytics.media import downloads
from analytics.media.downloads import Download
from analytics.models.footage import Footage
from analytics.search import export, matches, tables
from analytics.search.filters import Filters, Ordered, Paging
from analytics.search.matches import Match

router = Router(tags=["Search"])


class MatchOut(Schema):
    track_id: int = Field(alias="track.id")
    footage_id: int | None = Field(alias="track.footage_id")
    arrival: datetime | None = Field(alias="at", description="When it met the place, or came into view")
    departure: datetime | None = Field(alias="left", description="Null if it has not been seen to leave")
    seconds_in_file: float
    stay_s: float = Field(alias="stay")
    way: int = Field(description="Across a line: 1 forward, -1 backward")
    activity_id: int | None = Field(alias="track.activity_id")
    shape_id: int | None = Field(alias="track.shape_id")
    unusual: float | None = Field(alias="track.unusual")
    speed: float = Field(alias="measures.speed", description="Per cent of the picture a second")
    size: float = Field(alias="measures.size", description="Per cent of the picture")
    path: list[list[float]] = Field(description="t, x and y of the corners of the path that its feet took")

    @staticmethod
    def resolve_path(match: Match) -> Any:
        return match.path.round(4).tolist()


class MatchesOut(Schema):
    items: list[MatchOut] = Field(alias="matches")
    count: int


@router.get("/cameras/{int:camera_id}/search", response=MatchesOut)
def search_tracks(
    request: HttpRequest, camera_id: int, filters: Query[Ordered], page: Query[Paging]
) -> matches.Results:
    """Each track that fits, once."""
    camera = access.camera(request, camera_id)
    return matches.find(filters.question(camera), filters.ranking(camera), page.offset, page.limit)


@router.get("/cameras/{int:camera_id}/visits", response=MatchesOut)
def list_visits(
    request: HttpRequest, camera_id: int, filters: Query[Ordered], page: Query[Paging]
) -> matches.Results:
    """Each stay in the region, crossing of the line or, without a place, time in view."""
    camera = access.camera(request, camera_id)
    return matches.find(
        filters.question(camera), filters.ranking(camera), page.offset, page.limit, visits=True
    )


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
    return export.points_csv(camera, filters.question(camera))


@router.get("/footage/{int:footage_id}/tracks.txt", url_name="tracks-mot")
def export_mot(request: HttpRequest, footage_id: int, filters: Query[Filters]) -> Download:
    """The tracks that began in a recording and fit, as MOTChallenge rows."""
    footage = access.row(request, Footage.objects.select_related("camera"), id=footage_id)
    return export.mot(footage, filters.question(footage.camera))


def _found(request: HttpRequest, camera_id: int, filters: Filters, what: str) -> Download:
    camera = access.camera(request, camera_id)
    rows = tables.found(filters.question(camera), tables.classes(camera), visits=what == "visits")
    return downloads.table(f"{camera.name} {what}", tables.FOUND_COLUMNS, rows)
