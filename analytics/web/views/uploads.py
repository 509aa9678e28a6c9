"""Resumable uploads: the core and creation parts of the tus protocol, version 1.0.0."""

import shutil
from base64 import b64decode
from uuid import UUID

from django.conf import settings
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.urls import path, reverse
from django.views.decorators.http import require_http_methods, require_POST
from filelock import FileLock, Timeout
from ninja import Field, Schema
from pydantic import BaseModel

from analytics.accounts import access
from analytics.analysis.files import footage
from analytics.cameras import drops
from analytics.cameras.drops import Upload
from analytics.core.checks import Id
from analytics.core.errors import InputError
from analytics.media import disk
from analytics.models.accounts import Role
from analytics.models.footage import Footage
from analytics.models.imports import ImportFile
from analytics.video.folders import MAX_FILES
from analytics.web.forms.validation import parse, parse_json


class FileIn(BaseModel):
    name: str = Field(max_length=4096)
    size: int = Field(ge=0, lt=2**62)
    fingerprint: str = Field(pattern=r"^[0-9]{1,19}-[0-9]{1,10}$")


class StopIn(Schema):
    batch: UUID | None = None


class DropIn(BaseModel):
    camera: Id | None = None
    files: list[FileIn] = Field(max_length=MAX_FILES)


@require_POST
def drop(request: HttpRequest) -> JsonResponse:
    """Takes the list of the files that were dropped, and says where each is to be sent."""
    user = access.require(request, Role.OPERATOR)
    listed = parse_json(DropIn, request.read())
    camera = access.camera(request, listed.camera, Role.OPERATOR) if listed.camera else None
    page, uploads = drops.receive(user, [drops.Dropped(**it.model_dump()) for it in listed.files], camera)
    first = next(iter(uploads.values()), None)
    stop = isinstance(first, Footage) and reverse(
        "uploads-stop", args=[page.id], query={"batch": str(first.batch)}
    )
    urls = {name: reverse("upload", args=[file.key]) for name, file in uploads.items()}
    return JsonResponse({"page": page.get_absolute_url(), "stop": stop, "uploads": urls})


@require_POST
def stop(request: HttpRequest, camera_id: int) -> HttpResponse:
    drops.forget_missing(access.camera(request, camera_id, Role.OPERATOR), parse(StopIn, request.GET).batch)
    return HttpResponse(status=204)


@require_POST
def create(request: HttpRequest, camera_id: int) -> HttpResponse:
    camera = access.camera(request, camera_id, Role.OPERATOR)
    size = _number(request, "Upload-Length")
    if size > settings.MAX_UPLOAD_BYTES:
        return _reply(413, f"A file may have up to {settings.MAX_UPLOAD_BYTES // 10**9} GB. Split this one.")
    if not disk.has_room(size):
        return _reply(507, disk.NO_ROOM)
    name, batch = _metadata(request)
    file = footage.announce(camera, name, size, batch)
    file.save()
    response = _progress(file, 201)
    response["Location"] = reverse("upload", args=[file.key])
    return response


@require_http_methods(["HEAD", "PATCH"])
def upload(request: HttpRequest, key: UUID) -> HttpResponse:
    file = _upload(request, key)
    file.path.parent.mkdir(exist_ok=True)
    try:
        # A request that the browser gave up on may still be writing when its retry arrives.
        with FileLock(file.lock_path, timeout=10):
            file = _upload(request, key)
            return _progress(file, 200) if request.method == "HEAD" else _append(request, file)
    except Timeout:
        return _reply(423, "Another request is still writing this file.")


def _upload(request: HttpRequest, key: UUID) -> Upload:
    user = access.require(request, Role.OPERATOR)
    planned = ImportFile.objects.filter(key=key, plan__user=user, error="").first()
    return planned or access.row(request, Footage.objects.all(), Role.OPERATOR, key=key)


def _append(request: HttpRequest, file: Upload) -> HttpResponse:
    offset, length = _number(request, "Upload-Offset"), _number(request, "Content-Length")
    if request.content_type != "application/offset+octet-stream":
        return _reply(415, "Send the bytes as application/offset+octet-stream.")
    if offset != drops.received(file):
        return _reply(409, "The offset is not where this upload stands.")
    if offset + length > file.size:
        return _reply(413, "That is more than the size given for this file.")
    if not disk.has_room(length):
        return _reply(507, disk.NO_ROOM)
    with file.path.open("ab") as stored:
        shutil.copyfileobj(request, stored, 2**20)
    return _progress(file, 204)


def _progress(file: Upload, status: int) -> HttpResponse:
    """The bytes on disk are the record, so a crash between writing and queueing is mended here."""
    if (received := drops.received(file)) == file.size:
        drops.arrived(file)
    response = _reply(status)
    response["Upload-Offset"], response["Upload-Length"] = received, file.size
    return response


def _reply(status: int, text: str = "") -> HttpResponse:
    headers = {"Tus-Resumable": "1.0.0", "Cache-Control": "no-store"}
    return HttpResponse(text, "text/plain; charset=utf-8", status, headers=headers)


def _number(request: HttpRequest, header: str) -> int:
    value = request.headers.get(header, "")
    if not (value.isascii() and value.isdigit() and len(value) < 19):
        raise InputError(f"{header} must be a number of bytes, not {value[:30]!r}.")
    return int(value)


def _metadata(request: HttpRequest) -> tuple[str, UUID | None]:
    pairs = (item.strip().partition(" ") for item in request.headers.get("Upload-Metadata", "").split(","))
    try:
        values = {key: b64decode(value, validate=True).decode() for key, _, value in pairs}
        return values.get("filename", ""), UUID(values["batch"]) if "batch" in values else None
    except ValueError:
        raise InputError("Upload-Metadata must hold base64 values, and `batch` a UUID.") from None


urlpatterns = [
    path("uploads/", drop, name="drop"),
    path("cameras/<int:camera_id>/uploads/stop", stop, name="uploads-stop"),
    path("cameras/<int:camera_id>/uploads", create, name="uploads"),
    path("uploads/<uuid:key>", upload, name="upload"),
]
