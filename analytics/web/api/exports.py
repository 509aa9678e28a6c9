from datetime import datetime

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404
from django.utils import timezone
from ninja import Field, Router, Schema, Status
from ninja.pagination import paginate

from analytics.accounts import access
from analytics.core.checks import Id, Moment
from analytics.core.errors import InputError
from analytics.media import exports, privacy
from analytics.models.accounts import Role
from analytics.models.exports import Blur, Export
from analytics.web import responses

router = Router(tags=["Exports"])


class ExportIn(Schema):
    since: Moment | None = Field(
        None, title="From", description="On the site's clock unless it has an offset"
    )
    footage_id: Id | None = Field(None, description="With `start_s`, instead of `since`")
    start_s: float = Field(0, ge=-1e9, le=1e9, title="From", description="Seconds into that file")
    duration_s: float = Field(60, gt=0, le=1e9, title="Length", description=f"Up to {exports.MAX_DURATION}")
    track_ids: list[Id] = Field([], max_length=1000, description="The chosen tracks")
    boxes: bool = Field(False, description="Draw those of the chosen tracks, or of all if none is chosen")
    blur: Blur = Field(Blur.NONE, description="`others`: all else that moves. `scene`: all but the chosen.")
    original: bool = Field(
        False, description="Leave privacy zones visible. It takes an admin, and is logged."
    )

    def unsaved(self, request: HttpRequest, camera_id: int) -> Export:
        camera = access.camera(request, camera_id, Role.OPERATOR)
        if (self.since is None) == (self.footage_id is None):
            raise InputError("Give the start either as a time or as seconds into a file.")
        footage = None if self.since else get_object_or_404(camera.footage, id=self.footage_id)
        since = self.since and (self.since if self.since.tzinfo else timezone.make_aware(self.since))
        return Export(
            camera=camera,
            user=access.require(request),
            footage=footage,
            start=since.timestamp() if since else self.start_s,
            duration=self.duration_s,
            **self.model_dump(include={"track_ids", "boxes", "blur", "original"}),
        )


class ExportOut(Schema):
    id: int
    camera_id: int
    name: str
    duration_s: float = Field(alias="duration")
    track_ids: list[int]
    boxes: bool
    blur: Blur
    original: bool
    created_at: datetime
    status: str = Field(description="working, done or failed")
    progress: float
    error: str

    @staticmethod
    def resolve_name(export: Export) -> str:
        return exports.name(export)


@router.post("/cameras/{int:camera_id}/exports", response={202: ExportOut})
def start_export(request: HttpRequest, camera_id: int, body: ExportIn) -> Status[Export]:
    """One MP4 with a clock, from uploads and recordings. It is kept for a day."""
    return Status(202, exports.start(body.unsaved(request, camera_id)))


@router.get("/cameras/{int:camera_id}/exports", response=list[ExportOut])
@paginate
def list_exports(request: HttpRequest, camera_id: int) -> list[Export]:
    return [exports.refreshed(it) for it in access.camera(request, camera_id, Role.OPERATOR).exports.all()]


@router.get("/exports/{int:export_id}", response=ExportOut, url_name="export")
def get_export(request: HttpRequest, export_id: int) -> Export:
    return exports.refreshed(access.row(request, Export.objects.all(), Role.OPERATOR, id=export_id))


@router.delete("/exports/{int:export_id}", response={204: None}, url_name="export")
def delete_export(request: HttpRequest, export_id: int) -> Status[None]:
    exports.delete(Export.objects.filter(id=get_export(request, export_id).id))
    return Status(204, None)


@router.get("/exports/{int:export_id}/video.mp4", url_name="export-video")
def get_export_video(request: HttpRequest, export_id: int) -> HttpResponse:
    """Answers 202 while it is being made, and 400 if that failed."""
    export = get_export(request, export_id)
    if export.error:
        raise InputError(export.error)
    if export.progress < 1:
        return JsonResponse({"detail": "The video is being made."}, status=202, headers={"Retry-After": "2"})
    name = exports.name(export)
    if export.original:
        privacy.disclose(access.require(request), export.camera, f"Downloaded the original of {name}")
    return responses.send(export.path, "video/mp4", download_as=f"{name}.mp4")
