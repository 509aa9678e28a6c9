from dataclasses import Field as Setting
from dataclasses import asdict, fields, replace
from datetime import datetime
from typing import TYPE_CHECKING, Any, Literal

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from ninja import Field, Router, Schema, Status
from pydantic import BaseModel, create_model

from analytics.accounts import access
from analytics.analysis.preview import job
from analytics.analysis.preview.process import Outcome
from analytics.cameras import cameras
from analytics.core.checks import Id
from analytics.models.accounts import Role
from analytics.models.previews import Preview
from analytics.vision.settings import Settings

router = Router(tags=["Tuning"])


def _described(item: Setting[Any]) -> Any:
    about = item.metadata
    text = f"{about['label']}, from {about['low']:g} to {about['high']:g}. {about['help']}"
    return item.type, Field(item.default, description=text)


if TYPE_CHECKING:
    Tuning = BaseModel
else:
    Tuning = create_model(
        "Tuning", __config__={"extra": "forbid"}, **{it.name: _described(it) for it in fields(Settings)}
    )


class SettingsChange(Tuning):
    seen: dict[str, float] = Field(
        {}, description="Settings as you last read them. Changing one that has been changed since gives 409."
    )


class PreviewIn(Schema):
    settings: Tuning = Field(description="Those to try in place of the saved ones")
    footage_id: Id | None = Field(None, description="By default the live stream, or else the latest file")
    start_s: float | None = Field(None, ge=0, description="By default the busiest stretch of the file")


class PreviewOut(Schema):
    id: int
    status: str = Field(description="working, done or failed")
    progress: float
    error: str
    footage_id: int | None
    start_s: float
    started_at: datetime | None
    outcomes: dict[Literal["saved", "trial"], Outcome] | None


@router.get("/cameras/{int:camera_id}/settings", response=Tuning)
def get_settings(request: HttpRequest, camera_id: int) -> dict[str, float]:
    return asdict(access.camera(request, camera_id).settings)


@router.patch("/cameras/{int:camera_id}/settings", response=Tuning)
def change_settings(request: HttpRequest, camera_id: int, body: SettingsChange) -> dict[str, float]:
    """Changes those that are given, and marks the camera's earlier results as outdated."""
    camera = access.camera(request, camera_id, Role.OPERATOR)
    cameras.change_settings(camera, body.model_dump(exclude_unset=True, exclude={"seen"}), body.seen)
    return asdict(camera.settings)


@router.post("/cameras/{int:camera_id}/previews", response={202: PreviewOut})
def start_preview(request: HttpRequest, camera_id: int, body: PreviewIn) -> Status[Preview]:
    """Replaces the caller's last preview of this camera. It is kept for an hour."""
    camera = access.camera(request, camera_id, Role.OPERATOR)
    file = (
        None if body.footage_id is None else get_object_or_404(job.recent_files(camera), id=body.footage_id)
    )
    trial = replace(camera.settings, **body.settings.model_dump(exclude_unset=True))
    return Status(202, job.start(camera, access.require(request), trial, file, body.start_s))


@router.get("/previews/{int:preview_id}", response=PreviewOut)
def get_preview(request: HttpRequest, preview_id: int) -> Preview:
    return access.row(request, Preview.objects.all(), Role.OPERATOR, id=preview_id)


@router.get("/previews/{int:preview_id}/{side}/{int:number}")
def preview_frame(
    request: HttpRequest, preview_id: int, side: Literal["saved", "trial"], number: int
) -> HttpResponse:
    """Four bytes that give the length of a JSON header, the header, then the pictures that it lists."""
    if (packet := job.frame(get_preview(request, preview_id), side, number)) is None:
        raise Http404
    return HttpResponse(packet, "application/octet-stream", headers={"Cache-Control": "private, max-age=60"})
