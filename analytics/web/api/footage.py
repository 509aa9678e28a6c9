from datetime import datetime
from typing import Any, Literal
from uuid import UUID

from django.db.models import QuerySet
from django.http import HttpRequest
from ninja import Field, File, Form, Router, Schema, Status, UploadedFile
from ninja.pagination import paginate

from analytics.accounts import access
from analytics.analysis.files import dating, footage
from analytics.models.accounts import Role
from analytics.models.footage import Footage
from analytics.video.files import MAX_RATE, MIN_RATE

router = Router(tags=["Footage"])


class FootageOut(Schema):
    id: int
    camera_id: int
    name: str
    batch: UUID
    status: str = Field(description="uploading, queued, analysing, done, failed or cancelled")
    progress: float = Field(description="From 0 to 1")
    seconds_left: float | None
    error: str
    started_at: datetime | None = Field(description="Null when the recording's start is unknown")
    duration_s: float = Field(alias="duration")
    width: int
    height: int
    frames: int
    complete: bool = Field(description="False when part of the file was lost")
    analysed: bool = Field(description="False for a file that is done because other footage covers it all")
    warnings: list[str]
    track_count: int
    stays: list[dict[str, Any]] = Field(
        description="Things still unattended at the end, and stopped vehicles"
    )


class StartIn(Schema):
    started_at: datetime = Field(description="Without an offset, it is on the site's clock")
    with_batch: bool = False


class RateIn(Schema):
    rate: float | None = Field(ge=MIN_RATE, le=MAX_RATE, description="Null for the file's own timing")


@router.post("/cameras/{int:camera_id}/footage", response={201: FootageOut})
def upload_footage(
    request: HttpRequest,
    camera_id: int,
    file: File[UploadedFile],
    started_at: Form[datetime | None] = None,
    batch: Form[UUID | None] = None,
) -> Status[Footage]:
    """Stores one file and queues its analysis. Files of one `batch` can be shifted in time together."""
    return Status(201, footage.add(access.camera(request, camera_id, Role.OPERATOR), file, started_at, batch))


@router.get("/cameras/{int:camera_id}/footage", response=list[FootageOut])
@paginate
def list_footage(request: HttpRequest, camera_id: int) -> QuerySet[Footage]:
    return access.camera(request, camera_id).footage.defer("activity")


@router.get("/footage/{int:footage_id}", response=FootageOut)
def get_footage(request: HttpRequest, footage_id: int) -> Footage:
    return _footage(request, footage_id, Role.VIEWER)


@router.put("/footage/{int:footage_id}/start", response=FootageOut)
def set_start(request: HttpRequest, footage_id: int, body: StartIn) -> Footage:
    """Moves the file in time, with its results."""
    dating.set_start(_footage(request, footage_id), body.started_at, body.with_batch)
    return _footage(request, footage_id)


@router.put("/footage/{int:footage_id}/rate", response=FootageOut)
def set_rate(request: HttpRequest, footage_id: int, body: RateIn) -> Footage:
    """Replaces the file's own timing, and analyses it again."""
    footage.set_rate(_footage(request, footage_id), body.rate)
    return _footage(request, footage_id)


@router.delete("/footage/{int:footage_id}", response={204: None})
def delete_footage(request: HttpRequest, footage_id: int, with_confirmed: bool = False) -> Status[None]:
    """Its confirmed alarms stay with their evidence, unless `with_confirmed` is true."""
    footage.delete(_footage(request, footage_id), with_confirmed)
    return Status(204, None)


@router.post("/footage/{int:footage_id}/actions/{action}", response=FootageOut)
def steer_analysis(
    request: HttpRequest, footage_id: int, action: Literal["cancel", "retry", "reanalyse"]
) -> Footage:
    """`retry` goes on from the last checkpoint; `reanalyse` starts afresh."""
    actions = {"cancel": footage.cancel, "retry": footage.retry, "reanalyse": footage.reanalyse}
    actions[action](_footage(request, footage_id))
    return _footage(request, footage_id)


def _footage(request: HttpRequest, footage_id: int, role: Role = Role.OPERATOR) -> Footage:
    return access.row(request, Footage.objects.all(), role, id=footage_id)
