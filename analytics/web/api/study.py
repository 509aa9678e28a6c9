from datetime import datetime
from typing import Any

from django.http import HttpRequest
from ninja import Field, Query, Router, Schema

from analytics.accounts import access
from analytics.media import downloads
from analytics.media.downloads import Download
from analytics.models.cameras import Camera
from analytics.search import study
from analytics.search.filters import Filters
from analytics.search.study import Study
from analytics.tracks import periods
from analytics.vision.records import Label

router = Router(tags=["Traffic study"])


class Movement(Schema):
    origin: str | None = Field(description="An arm's name, or null if it was not seen to come in")
    destination: str | None
    count: int


class Interval(Movement):
    start: datetime | None
    end: datetime | None
    analysed_s: float | None
    label: Label


class PeakHour(Schema):
    start: datetime
    total: int
    factor: float
    whole: bool = Field(description="Whether all of the hour was analysed")


class StudyOut(Schema):
    arms: list[str]
    assigned: int
    unassigned: int
    peak_hour: PeakHour | None
    movements: list[Movement]
    intervals: list[Interval] = Field(description="By quarter of an hour, movement and label; no zeros")


def of_camera(camera: Camera, filters: Filters) -> Study:
    return study.run(filters.query(camera), study.arms_of(camera))


@router.get("/cameras/{int:camera_id}/study", response=StudyOut)
def get_study(request: HttpRequest, camera_id: int, filters: Query[Filters]) -> dict[str, Any]:
    """Turning movements between the saved lines that are marked `is_arm`."""
    found = of_camera(access.camera(request, camera_id), filters)
    names, peak = [*map(str, found.arms), None], found.peak
    return {
        "arms": names[:-1],
        "assigned": found.counts[found.assigned].sum(),
        "unassigned": found.counts[~found.assigned].sum(),
        "peak_hour": peak and vars(peak) | {"start": periods.utc(peak.period[0])},
        "movements": [
            {"origin": origin, "destination": destination, "count": count}
            for origin, row in zip(names, found.table().tolist(), strict=True)
            for destination, count in zip(names, row, strict=True)
        ],
        "intervals": [row for row in found.rows() if row["count"]],
    }


@router.get("/cameras/{int:camera_id}/study.csv", url_name="study-csv")
def export_study(request: HttpRequest, camera_id: int, filters: Query[Filters]) -> Download:
    camera = access.camera(request, camera_id)
    return downloads.records(
        f"{camera.name} turning movements", study.COLUMNS, of_camera(camera, filters).rows()
    )
