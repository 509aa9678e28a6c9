from datetime import datetime
from typing import Annotated, Any

import numpy as np
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from ninja import Field, File, Form, Query, Router, Schema, Status
from ninja.files import UploadedFile

from analytics.accounts import access
from analytics.cameras import calibration
from analytics.core.errors import InputError
from analytics.models.accounts import Role
from analytics.models.ground import Calibration, Plan
from analytics.search import speeds
from analytics.search.filters import Filters
from analytics.vision.records import Label
from analytics.web import responses

router = Router(tags=["Calibration"])

Metres = Annotated[float, Field(ge=-1e8, le=1e8)]


class Point(Schema):
    image: tuple[float, float] = Field(description="Across and down the picture, from 0 to 1")
    ground: tuple[Metres, Metres] = Field(description="Metres east and north")


class CalibrationIn(Schema):
    points: list[Point] = Field(description="Four or more, spread over the ground")
    on_plan: bool = Field(True, description="False if the metres are not those of the site's plan")


class CalibrationOut(CalibrationIn):
    stale: bool = Field(description="The camera has been turned since. Later tracks are not measured.")
    turned_at: datetime | None
    error_m: float = Field(description="Root mean square. Four points always fit exactly.")
    errors_m: list[float] = Field(description="For each point")
    matrix: list[float] = Field(description="The homography from picture to ground, row by row")
    grid: dict[str, Any] = Field(description="`spacing_m`, and the ends in the picture of its `lines`")

    @staticmethod
    def resolve_error_m(row: Calibration) -> float:
        return round(float(np.sqrt(np.mean(row.errors**2))), 3)

    @staticmethod
    def resolve_errors_m(row: Calibration) -> Any:
        return row.errors.round(3).tolist()

    @staticmethod
    def resolve_grid(row: Calibration) -> dict[str, Any]:
        spacing, lines = row.homography.grid()
        return {"spacing_m": spacing, "lines": lines.round(4).tolist()}


class PlanIn(Schema):
    width_m: float | None = Field(None, ge=1, le=100_000, description="The picture's width on the ground")


class SpeedSummary(Schema):
    count: int
    mean_kmh: float | None
    p85_kmh: float | None = Field(description="The 85th percentile")
    max_kmh: float | None


class SpeedGroup(SpeedSummary):
    label: Label
    direction: str


class SpeedsOut(SpeedSummary):
    unmeasured: int = Field(description="Near the horizon, or from another view of the camera")
    groups: list[SpeedGroup]
    histogram: list[int] = Field(description="Counts for each km/h, from 0")


@router.get("/cameras/{int:camera_id}/calibration", response=CalibrationOut, url_name="calibration")
def get_calibration(request: HttpRequest, camera_id: int) -> Calibration:
    return get_object_or_404(Calibration, camera=access.camera(request, camera_id))


@router.put("/cameras/{int:camera_id}/calibration", response=CalibrationOut)
def calibrate(request: HttpRequest, camera_id: int, body: CalibrationIn) -> Calibration:
    """It applies to stored tracks at once."""
    return calibration.save(access.camera(request, camera_id, Role.ADMIN), **body.dict())


@router.post("/cameras/{int:camera_id}/calibration/preview", response=CalibrationOut)
def preview_calibration(request: HttpRequest, camera_id: int, body: CalibrationIn) -> Calibration:
    """The fit and its errors, without saving."""
    access.camera(request, camera_id, Role.ADMIN)
    return calibration.fitted(**body.dict())


@router.delete("/cameras/{int:camera_id}/calibration", response={204: None})
def delete_calibration(request: HttpRequest, camera_id: int) -> Status[None]:
    calibration.delete(access.camera(request, camera_id, Role.ADMIN))
    return Status(204, None)


@router.get("/plan/picture.jpg", url_name="plan-picture")
def get_plan_picture(request: HttpRequest, demo: bool = False) -> HttpResponse:
    access.require(request)
    return responses.jpeg(get_object_or_404(Plan, is_demo=demo).picture)


@router.post("/plan/picture.jpg", response={204: None})
def set_plan_picture(
    request: HttpRequest, scale: Form[PlanIn], file: File[UploadedFile | None] = None
) -> Status[None]:
    """Without a file it corrects the scale, and the cameras' calibrations with it."""
    access.require(request, Role.ADMIN)
    if scale.width_m is None:
        raise InputError("Give the picture's width on the ground, in metres, as `width_m`.")
    if file:
        calibration.set_plan(file.read(), scale.width_m)
    else:
        calibration.rescale_plan(scale.width_m)
    return Status(204, None)


@router.delete("/plan/picture.jpg", response={204: None})
def delete_plan_picture(request: HttpRequest) -> Status[None]:
    """Calibrations stay, on a blank grid."""
    access.require(request, Role.ADMIN)
    Plan.objects.filter(is_demo=False).delete()
    return Status(204, None)


@router.get("/cameras/{int:camera_id}/speeds", response=SpeedsOut)
def get_speeds(request: HttpRequest, camera_id: int, filters: Query[Filters]) -> dict[str, Any]:
    """At a line, the speed of each crossing. Otherwise each track's median speed."""
    found = speeds.measure(filters.query(access.camera(request, camera_id)))
    details = {"unmeasured": found.unmeasured, "histogram": found.histogram(1).tolist()}
    return found.summary() | details | {"groups": found.groups()}
