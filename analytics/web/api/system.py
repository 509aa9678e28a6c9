from datetime import datetime

from django.db import transaction
from django.http import HttpRequest
from ninja import Field, Router, Schema

from analytics.accounts import access
from analytics.core.checks import Moment
from analytics.core.errors import InputError
from analytics.ground.units import SpeedUnit
from analytics.maintenance.health import Disk, Queue, State
from analytics.maintenance.usage import Usage
from analytics.models.accounts import Role
from analytics.models.maintenance import Retention
from analytics.models.site import Site
from analytics.notifications import arming
from analytics.web.forms.site import RetentionForm, SiteForm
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


class DetectorOut(Schema):
    # Not its enum, whose name is that of an alarm's state in the OpenAPI document.
    state: str = Field(description="ready, off, downloading, missing or broken")
    message: str


class SystemOut(Schema):
    problems: list[str]
    streams: list[StreamState]
    queues: list[Queue]
    workers: list[WorkerOut]
    disk: Disk = Field(description="In bytes")
    usage: Usage = Field(description="In bytes, when retention last ran")
    notices_waiting: int
    detector: DetectorOut


class RetentionBody(Schema):
    """Null is no limit."""

    tracks_days: int | None = None
    alarms_days: int | None = None
    recordings_days: int | None = None
    uploads_days: int | None = None
    paths_days: int | None = Field(None, description="Of expired tracks, for counts and maps")
    budget_gb: float | None = None
    uploads_for_room: bool = False


class SiteChange(Schema):
    time_zone: str = Field("UTC", examples=["Europe/Berlin"])
    url: str | None = Field(None, description="What notices link to. Empty is the server's own address.")
    speed_unit: SpeedUnit = Field(SpeedUnit.KMH, description="For pages and alarms. The API gives km/h.")
    armed: bool = True
    until: Moment | None = Field(None, description="With `armed`: when it changes back")


class SiteOut(SiteChange):
    armed_by: str = Field(description="Who last armed or disarmed it")
    armed_at: datetime | None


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


@router.get("/site", response=SiteOut)
def get_site(request: HttpRequest) -> SiteOut:
    site, state = Site.get(), arming.current()
    return SiteOut(
        time_zone=site.time_zone,
        speed_unit=site.unit,
        url=site.public_url or None,
        armed=state.armed,
        until=state.until,
        armed_by=state.by,
        armed_at=state.at if state.by else None,
    )


@router.patch("/site", response=SiteOut)
@transaction.atomic
def change_site(request: HttpRequest, body: SiteChange) -> SiteOut:
    """Changes the fields that are sent. Operators may arm and disarm; the rest needs an admin."""
    user, sent = access.require(request, Role.OPERATOR), body.model_fields_set
    if changes := body.dict(include=sent & {"time_zone", "url", "speed_unit"}):
        access.require(request, Role.ADMIN)
        filled(SiteForm, changes, instance=Site.get()).save()
    if "armed" in sent:
        arming.change(body.armed, str(user), body.until)
    elif body.until:
        raise InputError("Send `armed` with `until`.")
    return get_site(request)
