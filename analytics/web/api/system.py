from datetime import datetime

from django.http import HttpRequest
from ninja import Field, Router, Schema

from analytics.accounts import access
from analytics.maintenance.health import Disk, Queue, State
from analytics.maintenance.retention import RetentionForm
from analytics.maintenance.usage import Usage
from analytics.models.accounts import Role
from analytics.models.maintenance import Retention
from analytics.models.site import Site
from analytics.web.forms.site import SiteForm
from analytics.web.forms.validation import filled

router = Router(tags=["System"])


class StreamState(Schema):
    camera_id: int
    status: str
    rate: float = Field(description="Frames analysed a second")
    lag_s: float = Field(alias="lag")
    load: float = Field(description="CPU cores")
    frames_analyzed: int = Field(alias="camera.frames_analyzed")
    frames_dropped: int = Field(alias="camera.frames_dropped")


class WorkerOut(Schema):
    name: str
    queues: list[str]
    alive: bool
    started_at: datetime
    seen_at: datetime
    load: float = Field(description="CPU cores")
    memory: int = Field(description="Bytes")


class SystemOut(Schema):
    problems: list[str]
    streams: list[StreamState]
    queues: list[Queue]
    workers: list[WorkerOut]
    disk: Disk = Field(description="In bytes")
    usage: Usage = Field(description="In bytes, when retention last ran")
    notices_waiting: int


class RetentionBody(Schema):
    """Null is no limit."""

    tracks_days: int | None = None
    alarms_days: int | None = None
    uploads_days: int | None = None
    budget_gb: float | None = None
    uploads_for_room: bool = False


class SiteBody(Schema):
    time_zone: str = Field(examples=["Europe/Berlin"])


@router.get("/system", response=SystemOut)
def get_system(request: HttpRequest) -> State:
    access.require(request, Role.ADMIN)
    return State()


@router.get("/retention", response=RetentionBody)
def get_retention(request: HttpRequest) -> Retention:
    access.require(request, Role.ADMIN)
    return Retention.get()


@router.patch("/retention", response=RetentionBody)
def change_retention(request: HttpRequest, body: RetentionBody) -> Retention:
    """Changes the fields that are sent. What is then too old is deleted at once."""
    return filled(RetentionForm, body.dict(exclude_unset=True), instance=get_retention(request)).save()


@router.get("/site", response=SiteBody)
def get_site(request: HttpRequest) -> Site:
    return Site.get()


@router.patch("/site", response=SiteBody)
def change_site(request: HttpRequest, body: SiteBody) -> Site:
    access.require(request, Role.ADMIN)
    return filled(SiteForm, body.dict(), instance=Site.get()).save()
