from django.db.models import QuerySet
from django.http import HttpRequest
from ninja import Router, Schema, Status
from ninja.pagination import paginate

from analytics import access, cameras
from analytics.models.accounts import Role
from analytics.models.cameras import Camera

router = Router(tags=["Cameras"])


class CameraIn(Schema):
    name: str


class CameraOut(Schema):
    id: int
    name: str
    status: str
    frames_analyzed: int
    frames_dropped: int
    is_demo: bool


@router.get("/cameras", response=list[CameraOut])
@paginate
def list_cameras(request: HttpRequest) -> QuerySet[Camera]:
    return access.cameras(access.require(request))


@router.post("/cameras", response={201: CameraOut})
def create_camera(request: HttpRequest, body: CameraIn) -> Status[Camera]:
    return Status(201, cameras.create(body.name, by=access.require(request, Role.OPERATOR)))


@router.get("/cameras/{int:camera_id}", response=CameraOut)
def get_camera(request: HttpRequest, camera_id: int) -> Camera:
    return access.camera(request, camera_id)


@router.patch("/cameras/{int:camera_id}", response=CameraOut)
def change_camera(request: HttpRequest, camera_id: int, body: CameraIn) -> Camera:
    camera = access.camera(request, camera_id, Role.OPERATOR)
    cameras.rename(camera, body.name)
    return camera


@router.delete("/cameras/{int:camera_id}", response={204: None})
def delete_camera(request: HttpRequest, camera_id: int) -> Status[None]:
    """Removes the camera with all of its footage and results."""
    cameras.delete(access.camera(request, camera_id, Role.ADMIN))
    return Status(204, None)
