from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from ninja import Field, Router, Schema

from analytics.accounts import access
from analytics.models.footage import Footage
from analytics.search import digest
from analytics.web import responses

router = Router(tags=["Digest"])


class DigestOut(Schema):
    stretches: list[list[float]] = Field(description="Start and end seconds of the recording's active parts")
    duration_s: float
    progress: float | None = Field(description="Of its video: null until asked for, and 1 when it is ready")
    error: str


@router.get("/footage/{int:footage_id}/digest", response=DigestOut, url_name="digest")
def get_digest(request: HttpRequest, footage_id: int) -> dict[str, Any]:
    return digest.state(_footage(request, footage_id))


@router.post("/footage/{int:footage_id}/digest", response=DigestOut, url_name="digest")
def make_digest_video(request: HttpRequest, footage_id: int) -> dict[str, Any]:
    footage = _footage(request, footage_id)
    digest.request(footage)
    return digest.state(footage)


@router.get("/footage/{int:footage_id}/digest.mp4", url_name="digest-video")
def get_digest_video(request: HttpRequest, footage_id: int) -> HttpResponse:
    footage = _footage(request, footage_id)
    if digest.state(footage)["progress"] != 1:
        raise Http404
    return responses.send(
        footage.digest_path, "video/mp4", download_as=f"{footage.name.rsplit('.', 1)[0]} digest.mp4"
    )


def _footage(request: HttpRequest, footage_id: int) -> Footage:
    return access.row(request, Footage.objects.all(), id=footage_id)
