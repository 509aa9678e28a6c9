"""ASGI middleware, since Django stores a whole body before any check and cannot send part of a file."""

import re
from urllib.parse import unquote

from channels.db import database_sync_to_async
from django.conf import settings
from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import FileResponse, JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from analytics.accounts import access, tokens
from analytics.media import disk
from analytics.models.accounts import Role
from analytics.vision.detection import model
from analytics.web.responses import SEND_FILE
from surveil_site import reserve

MAX_BODY_BYTES = 2_500_000
MAX_CHUNK_BYTES = 64 * 2**20


class Refused(Exception):
    def __init__(self, status: int, detail: str) -> None:
        self.response = JSONResponse({"detail": detail}, status, headers={"Connection": "close"})


def limit_bodies(app: ASGIApp) -> ASGIApp:
    async def middleware(scope: Scope, receive: Receive, send: Send) -> None:
        limit, received = _limit(scope["path"]), 0

        async def receive_within_limit() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            _check_size(received, limit)
            return message

        try:
            await _check_before_reading(HTTPConnection(scope), limit)
            await app(scope, receive_within_limit, send)
        except Refused as refusal:
            await refusal.response(scope, receive, send)

    return middleware


def draw_on_reserve(app: ASGIApp) -> ASGIApp:
    """Signing in and deleting an upload both write to the database."""

    async def middleware(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["method"] not in ("GET", "HEAD"):
            reserve.draw(settings.DATA_DIR)
        await app(scope, receive, send)

    return middleware


def _limit(path: str) -> int:
    if re.fullmatch(r"/api/cameras/\d+/footage", path):
        return int(settings.MAX_UPLOAD_BYTES)
    if path == "/system/detector":
        return model.MAX_BYTES
    return MAX_CHUNK_BYTES if path.startswith("/uploads/") else MAX_BODY_BYTES


def _check_size(size: int, limit: int) -> None:
    if size > limit:
        raise Refused(413, f"The request is larger than the limit of {limit:,} bytes.")


async def _check_before_reading(connection: HTTPConnection, limit: int) -> None:
    declared = int(connection.headers.get("content-length", 0))
    _check_size(declared, limit)
    may_be_large = declared > MAX_BODY_BYTES or "transfer-encoding" in connection.headers
    if may_be_large and limit > MAX_BODY_BYTES:
        await database_sync_to_async(_check_upload)(connection, declared)


def _check_upload(connection: HTTPConnection, size: int) -> None:
    token = connection.headers.get("authorization", "").partition(" ")[2]
    user = tokens.holder(token) if token else access.signed_in(connection.cookies)
    if user is None:
        raise Refused(401, "Sign in, or send a valid API token.")
    if not user.acts_as(Role.OPERATOR):
        raise Refused(403, "Only operators and admins upload footage.")
    # Django holds the body and the file that it takes from it at the same time.
    if not disk.has_room(2 * size):
        raise Refused(507, disk.NO_ROOM)


def send_files(app: ASGIApp) -> ASGIApp:
    """Swap a response from `responses.send` for the file that it names, with Range support."""

    async def middleware(scope: Scope, receive: Receive, send: Send) -> None:
        file: FileResponse | None = None

        async def intercept(message: Message) -> None:
            nonlocal file
            if message["type"] == "http.response.start":
                file = _named_file(Headers(raw=[(name.lower(), value) for name, value in message["headers"]]))
            if file is None:
                await send(message)

        await app(scope, receive, intercept)
        if file is not None:
            await file(scope, receive, send)

    return middleware


def _named_file(headers: Headers) -> FileResponse | None:
    if SEND_FILE not in headers:
        return None
    kept = MutableHeaders(headers)
    del kept[SEND_FILE], kept["content-length"]
    return FileResponse(unquote(headers[SEND_FILE]), headers=kept, media_type=headers["content-type"])
