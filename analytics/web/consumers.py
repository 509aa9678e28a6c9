"""Each page's one websocket: events, a heartbeat, and live pictures of the cameras that it watches."""

import asyncio
import json
from contextlib import suppress
from datetime import timedelta
from typing import Any
from urllib.parse import urlsplit

from channels.consumer import get_handler_name
from channels.db import database_sync_to_async
from channels.generic.websocket import AsyncWebsocketConsumer
from django.conf import settings
from django.db import DatabaseError
from django.db.models import Q
from django.utils import timezone

from analytics.accounts import access
from analytics.jobs import events
from analytics.media import privacy
from analytics.models.cameras import Camera
from analytics.video.redaction import Polygons
from analytics.vision import liveview

HEARTBEAT_SECONDS = 1.5
WATCH_LASTS = timedelta(seconds=12)
SIGNED_OUT = 4401


class NoSuchSocket(AsyncWebsocketConsumer):  # type: ignore[misc]
    async def connect(self) -> None:
        await self.close()


class Dashboard(AsyncWebsocketConsumer):  # type: ignore[misc]
    async def connect(self) -> None:
        self.allowed: set[int] = set()
        self.wanted: set[int] = set()
        self.inspected: set[int] = set()
        self.watched: set[int] = set()
        self.unacknowledged: set[int] = set()
        self.newest: dict[int, bytes] = {}
        self.hidden: dict[int, Polygons] = {}
        self.heartbeat: asyncio.Task[None] | None = None
        if not self.same_origin() or not await self.check_access():
            await self.close()
            return
        await self.accept()
        await self.subscribe()
        self.heartbeat = asyncio.create_task(self.keep_beating())

    async def dispatch(self, message: dict[str, Any]) -> None:
        """Channels' own tidies database connections first, which puts every picture behind any slow query."""
        await getattr(self, get_handler_name(message))(message)

    async def send(self, text_data: str | None = None, bytes_data: bytes | None = None) -> None:
        with suppress(OSError):  # the browser has gone, and `disconnect` follows
            await super().send(text_data, bytes_data)

    async def close(self, code: int | None = None) -> None:
        self.allowed = set()
        with suppress(OSError):
            await super().close(code)

    async def disconnect(self, code: int) -> None:
        if self.heartbeat:
            self.heartbeat.cancel()
        for group in [events.EVENTS, *map(events.pictures_group, self.watched)]:
            await self.channel_layer.group_discard(group, self.channel_name)

    async def receive(self, text_data: str | None = None, bytes_data: bytes | None = None) -> None:
        try:
            request = json.loads(text_data or "")
            if "ack" in request:
                await self.acknowledge(int(request["ack"]))
                return
            self.wanted, self.inspected = set(map(int, request["watch"])), set(map(int, request["inspect"]))
        except (ValueError, TypeError, KeyError, OverflowError):
            await self.close(1003)
            return
        await self.refresh()

    async def event(self, message: dict[str, Any]) -> None:
        camera_id = message["body"]["camera"]
        if camera_id is None or camera_id in self.allowed:
            await self.send(json.dumps(message["body"]))

    async def picture(self, message: dict[str, Any]) -> None:
        """Only the newest picture waits for a browser that is still drawing, so a slow one costs nothing."""
        camera_id = message["camera"]
        if camera_id in self.unacknowledged:
            self.newest[camera_id] = message["packet"]
        elif camera_id in self.watched:
            self.unacknowledged.add(camera_id)
            packet = message["packet"]
            if hidden := self.hidden.get(camera_id):
                packet = await asyncio.to_thread(liveview.blacked_out, packet, hidden)
            await self.send(bytes_data=packet)

    async def acknowledge(self, camera_id: int) -> None:
        self.unacknowledged.discard(camera_id)
        if packet := self.newest.pop(camera_id, None):
            await self.picture({"camera": camera_id, "packet": packet})

    async def keep_beating(self) -> None:
        alive = True
        while alive:
            await self.send('{"event": "heartbeat"}')
            await asyncio.sleep(HEARTBEAT_SECONDS)
            alive = await self.refresh()

    async def refresh(self) -> bool:
        allowed = self.allowed
        try:
            if await self.check_access():
                await self.subscribe()
                if self.allowed != allowed:
                    await self.send('{"event": "resync"}')  # the user has been given other cameras
                return True
            await self.close(SIGNED_OUT)
        except DatabaseError:
            await self.close(1011)
        return False

    async def subscribe(self) -> None:
        """Joining again each time keeps the in-memory layer from forgetting a wall display after a day."""
        before, self.watched = self.watched, self.wanted & self.allowed
        for camera_id in before - self.watched:
            await self.channel_layer.group_discard(events.pictures_group(camera_id), self.channel_name)
        for group in [events.EVENTS, *map(events.pictures_group, self.watched)]:
            await self.channel_layer.group_add(group, self.channel_name)

    def same_origin(self) -> bool:
        headers = {name: value.decode("latin-1") for name, value in self.scope["headers"]}
        origin = headers.get(b"origin", "")
        return bool(origin) and (
            origin == settings.SITE_URL or urlsplit(origin).netloc == headers.get(b"host")
        )

    @database_sync_to_async  # type: ignore[untyped-decorator]
    def check_access(self) -> bool:
        """Read afresh each time, so that signing out or losing a camera takes effect on an open socket."""
        user = access.signed_in(self.scope["cookies"])
        if user is None:
            return False
        self.allowed = set(access.cameras(user).values_list("id", flat=True))
        self.hidden = privacy.hidden_by_camera(self.allowed)
        _note_interest("watched_until", self.wanted & self.allowed)
        _note_interest("inspected_until", self.inspected & self.allowed)
        return True


def _note_interest(column: str, camera_ids: set[int]) -> None:
    now = timezone.now()
    lapsing = Q(**{column: None}) | Q(**{f"{column}__lt": now + WATCH_LASTS / 2})
    cameras = Camera.objects.filter(lapsing, id__in=camera_ids)
    if cameras.exists():
        cameras.update(**{column: now + WATCH_LASTS})
