from datetime import datetime

from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest
from ninja import Field, Router, Schema, Status
from ninja.pagination import paginate

from analytics.accounts import access
from analytics.analysis.live import streams
from analytics.cameras import cameras
from analytics.models.accounts import Role
from analytics.models.cameras import Camera
from analytics.models.streams import Keep
from analytics.video.probe import probe

router = Router(tags=["Cameras"])


class SignIn(Schema):
    username: str = ""
    password: str = ""
    trust: str = Field("", description="The SHA-256 of the camera's own TLS certificate, to trust it")


class StreamIn(SignIn):
    url: str = Field("", description="RTSP, HTTP MJPEG or HLS. Leave it out to keep the saved one.")


class CameraIn(SignIn):
    name: str
    url: str | None = Field(
        None, description="A live address. Only admins may set it; it is never given back."
    )


class CameraChange(Schema):
    name: str | None = None
    paused: bool | None = None
    keep: Keep | None = Field(None, description="Which of its live video is recorded")


class StreamOut(Schema):
    host: str
    keep: Keep
    problem: str = Field(description="Why there are no frames")
    warning: str = Field(description="Why the frames cannot be analysed properly")
    rate: float
    lag: float
    load: float
    last_frame_at: datetime | None
    offline_since: datetime | None


class Trial(Schema):
    width: int
    height: int
    codec: str
    rate: float
    warning: str
    picture: str = Field(description="A JPEG in Base64. Empty if no keyframe came in time.")


class CameraOut(Schema):
    id: int
    name: str
    status: str
    frames_analyzed: int
    frames_dropped: int
    is_demo: bool
    stream: StreamOut | None = None


@router.get("/cameras", response=list[CameraOut])
@paginate
def list_cameras(request: HttpRequest) -> QuerySet[Camera]:
    return access.cameras(access.require(request)).select_related("stream")


@router.post("/cameras", response={201: CameraOut})
def create_camera(request: HttpRequest, body: CameraIn) -> Status[Camera]:
    user = access.require(request, Role.ADMIN if body.url else Role.OPERATOR)
    address = body.url and streams.address_for(None, body.url, body.username, body.password, body.trust)
    with transaction.atomic():
        camera = cameras.create(body.name, by=user)
        if address:
            streams.connect(camera, address)
    return Status(201, camera)


@router.get("/cameras/{int:camera_id}", response=CameraOut)
def get_camera(request: HttpRequest, camera_id: int) -> Camera:
    return access.camera(request, camera_id)


@router.patch("/cameras/{int:camera_id}", response=CameraOut)
def change_camera(request: HttpRequest, camera_id: int, body: CameraChange) -> Camera:
    of_stream = body.paused is not None or body.keep
    camera = access.camera(request, camera_id, Role.ADMIN if of_stream else Role.OPERATOR)
    if body.keep:
        streams.keep_video(camera, body.keep)
    if body.name is not None:
        cameras.rename(camera, body.name)
    if body.paused is not None:
        streams.pause(camera, body.paused)
    return camera


@router.delete("/cameras/{int:camera_id}", response={204: None})
def delete_camera(request: HttpRequest, camera_id: int) -> Status[None]:
    """Removes the camera with all of its footage and results."""
    cameras.delete(access.camera(request, camera_id, Role.ADMIN))
    return Status(204, None)


@router.put("/cameras/{int:camera_id}/stream", response=CameraOut)
def set_stream(request: HttpRequest, camera_id: int, body: StreamIn) -> Camera:
    camera = access.camera(request, camera_id, Role.ADMIN)
    streams.connect(camera, streams.address_for(camera, body.url, body.username, body.password, body.trust))
    return camera


@router.delete("/cameras/{int:camera_id}/stream", response={204: None})
def remove_stream(request: HttpRequest, camera_id: int) -> Status[None]:
    """Forgets the address. The camera keeps its tracks and alarms."""
    streams.remove(access.camera(request, camera_id, Role.ADMIN))
    return Status(204, None)


@router.post("/streams/test", response=Trial)
def test_stream(request: HttpRequest, body: StreamIn) -> Trial:
    """Tries an address without saving it. A 400 says what is wrong."""
    access.require(request, Role.ADMIN)
    sample = probe(streams.address_for(None, body.url, body.username, body.password, body.trust))
    return Trial(
        width=sample.size[0],
        height=sample.size[1],
        codec=sample.codec,
        rate=sample.rate,
        warning=sample.warning or streams.shortfall(sample, None),
        picture=sample.jpeg_base64,
    )
