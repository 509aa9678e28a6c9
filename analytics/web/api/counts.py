from datetime import datetime

from django.db.models import QuerySet
from django.http import HttpRequest
from ninja import Field, Query, Router, Schema, Status
from ninja.pagination import paginate

from analytics.accounts import access
from analytics.cameras import zones
from analytics.core.errors import InputError
from analytics.media import downloads
from analytics.media.downloads import Download
from analytics.models.accounts import Role
from analytics.models.cameras import Camera
from analytics.models.places import Place
from analytics.search import counts, maps, omissions, places, tables, trips
from analytics.search.filters import Counted, Filters, Mapped, Paging
from analytics.search.tables import Row
from analytics.vision.records import Label
from analytics.vision.zones import WAYS
from analytics.web.api.search import LeftOut

router = Router(tags=["Counts and maps"])


class CrossingsOut(Schema):
    forward: int
    backward: int


class CountOut(Schema):
    total: int | None = Field(description="Null where nothing was analysed")
    forward: int | None = None
    backward: int | None = None


class IntervalOut(CountOut):
    start: datetime
    end: datetime
    analysed_s: float
    mean_present: float | None = None
    classes: dict[int | Label, CountOut] = Field(description="By label, or by id; 0 is not classified")


class ClassOut(CountOut):
    class_id: int | None
    label: Label | None
    name: str


class CountsOut(CountOut):
    undated: int = Field(description="In the totals, but in no interval: their footage has no start")
    left_out: LeftOut
    analysed_s: float
    mean_stay_s: float | None
    median_stay_s: float | None
    classes: list[ClassOut]
    interval: str
    items: list[IntervalOut]
    count: int = Field(description="Of intervals")


class TripOut(Schema):
    origin: str
    destination: str
    total: int | None = Field(description="Null if nothing was analysed")


class GridsOut(Schema):
    tracks: int
    presence: list[list[float]] = Field(description="Rows of cells: tracks that passed")
    dwell: list[list[float]] = Field(description="Rows of cells: seconds stood")
    flow: list[dict[str, float]] = Field(description="x, y, degrees clockwise from the right, and tracks")


class MapsOut(GridsOut):
    labels: dict[Label, GridsOut] = Field(description="With `split=label`")
    left_out: LeftOut


class PlaceIn(Schema):
    name: str
    points: list[tuple[float, float]] = Field(description="Two for a line, more for a region")
    is_arm: bool = Field(False, description="A line across one arm of a junction, for the traffic study")
    forward_name: str = Field("", examples=["Northbound"])
    backward_name: str = ""


class PlaceChange(PlaceIn):
    name: str = ""
    points: list[tuple[float, float]] = []


class PlaceOut(PlaceIn):
    id: int


@router.get("/cameras/{int:camera_id}/crossings", response=CrossingsOut)
def count_crossings(request: HttpRequest, camera_id: int, filters: Query[Filters]) -> Row:
    """How often the bottom centre of a box crossed a line, each way."""
    query = filters.query(access.camera(request, camera_id))
    if not query.is_line:
        raise InputError("Give the line to count at, as line=x1,y1,x2,y2.")
    tally = counts.tally(query)
    return {name: tally.total(way) for name, way in WAYS.items()}


@router.get("/cameras/{int:camera_id}/counts", response=CountsOut)
def count(request: HttpRequest, camera_id: int, filters: Query[Counted], page: Query[Paging]) -> Row:
    """Crossings of a line, entries to a region or, without a place, all tracks."""
    timeline = _timeline(access.camera(request, camera_id), filters)
    tally, line = timeline.tally, timeline.tally.query.is_line
    return tables.summary(tally) | {
        "undated": tally.undated,
        "left_out": omissions.of(tally.query, visits=True),
        "analysed_s": round(timeline.seen.sum(), 1),
        "mean_stay_s": None if line else tally.mean_stay,
        "median_stay_s": None if line else tally.stay_at(0.5),
        "classes": tables.by_group(tally),
        "interval": timeline.interval,
        "items": list(tables.by_interval(timeline, slice(page.offset, page.offset + page.limit))),
        "count": len(timeline.seen),
    }


@router.get("/cameras/{int:camera_id}/counts.csv", url_name="counts-csv")
def export_counts(request: HttpRequest, camera_id: int, filters: Query[Counted]) -> Download:
    camera = access.camera(request, camera_id)
    header, rows = tables.flattened(_timeline(camera, filters))
    return downloads.table(f"{camera.name} counts", header, rows)


@router.get("/cameras/{int:camera_id}/class-counts.csv", url_name="class-counts-csv")
def export_class_counts(request: HttpRequest, camera_id: int, filters: Query[Counted]) -> Download:
    camera = access.camera(request, camera_id)
    tally = counts.tally(filters.query(camera), filters.by)
    return downloads.records(
        f"{camera.name} classes", ["name", *tables.summary(tally)], tables.by_group(tally)
    )


@router.get("/cameras/{int:camera_id}/trips", response=list[TripOut])
@paginate
def list_trips(request: HttpRequest, camera_id: int, filters: Query[Counted]) -> list[Row]:
    """From origin to destination: from the first side or saved place that a track met, to the last."""
    return _trips(access.camera(request, camera_id), filters)


@router.get("/cameras/{int:camera_id}/trips.csv", url_name="trips-csv")
def export_trips(request: HttpRequest, camera_id: int, filters: Query[Counted]) -> Download:
    camera = access.camera(request, camera_id)
    return downloads.records(f"{camera.name} trips", list(TripOut.model_fields), _trips(camera, filters))


@router.get("/cameras/{int:camera_id}/maps", response=MapsOut)
def get_maps(request: HttpRequest, camera_id: int, filters: Query[Mapped]) -> Row:
    query = filters.query(access.camera(request, camera_id))
    labels = {label: _grids(drawn) for label, drawn in maps.by_label(query).items()} if filters.split else {}
    return _grids(maps.draw(query)) | {"labels": labels, "left_out": omissions.of(query, visits=False)}


@router.get("/cameras/{int:camera_id}/places", response=list[PlaceOut])
@paginate
def list_places(request: HttpRequest, camera_id: int) -> QuerySet[Place]:
    return access.camera(request, camera_id).places.all()


@router.get("/cameras/{int:camera_id}/places.csv", url_name="places-csv")
def export_places(request: HttpRequest, camera_id: int, filters: Query[Filters]) -> Download:
    """The totals at every saved place."""
    camera = access.camera(request, camera_id)
    rows = tables.by_place(_survey(camera, filters))
    return downloads.records(f"{camera.name} places", ["name", "total", "forward", "backward"], rows)


@router.post("/cameras/{int:camera_id}/places", response={201: PlaceOut}, url_name="places")
def save_place(request: HttpRequest, camera_id: int, body: PlaceIn) -> Status[Place]:
    return Status(201, places.save(access.camera(request, camera_id, Role.OPERATOR), **body.dict()))


@router.patch("/places/{int:place_id}", response=PlaceOut)
def change_place(request: HttpRequest, place_id: int, body: PlaceChange) -> Place:
    """Changes the fields that are sent."""
    place = access.row(request, Place.objects.all(), Role.OPERATOR, id=place_id)
    return zones.change_place(place, **body.dict(exclude_unset=True))


@router.delete("/places/{int:place_id}", response={204: None}, url_name="place")
def delete_place(request: HttpRequest, place_id: int) -> Status[None]:
    """Also removes the zones that raise its alarms."""
    zones.delete_place(access.row(request, Place.objects.all(), Role.OPERATOR, id=place_id))
    return Status(204, None)


def _grids(drawn: maps.Maps) -> Row:
    grids = {"presence": drawn.presence.tolist(), "dwell": drawn.dwell.round(1).tolist()}
    return {"tracks": drawn.tracks, "flow": drawn.arrows(), **grids}


def _timeline(camera: Camera, filters: Counted) -> counts.Timeline:
    return counts.timeline(filters.query(camera), filters.interval, filters.by)


def _survey(camera: Camera, filters: Filters) -> trips.Survey:
    return trips.survey(filters.query(camera), list(camera.places.all()))


def _trips(camera: Camera, filters: Counted) -> list[Row]:
    return tables.by_trip(_survey(camera, filters).trips(filters.between))
