"""Tells open dashboards what has changed, and sends them live pictures. Safe to call from any thread.

An event only prompts a page to read the rows again, so a lost one loses nothing.
"""

import asyncio
import logging
from typing import Any

from channels.layers import get_channel_layer
from django.db import transaction
from redis import RedisError

logger = logging.getLogger(__name__)

EVENTS = "events"
_MAX_UNSENT = 1000

_loop: asyncio.AbstractEventLoop | None = None
_unsent: set[object] = set()


def use_loop(loop: asyncio.AbstractEventLoop) -> None:
    """Channel layers are not thread-safe, so all is sent from one loop: the server's, or a worker's."""
    global _loop
    _loop = loop


def pictures_group(camera_id: int) -> str:
    return f"pictures.{camera_id}"


def publish(event: str, camera_id: int | None = None, **details: Any) -> None:
    """After the commit, fire `surveil:<event>` in the pages of all who may see the camera."""
    message = {"type": "event", "body": {"event": event, "camera": camera_id, **details}}
    transaction.on_commit(lambda: _send(EVENTS, message))


def publish_picture(camera_id: int, packet: bytes) -> None:
    _send(pictures_group(camera_id), {"type": "picture", "camera": camera_id, "packet": packet})


def _send(group: str, message: dict[str, Any]) -> None:
    if _loop is None or _loop.is_closed() or len(_unsent) > _MAX_UNSENT:
        return
    future = asyncio.run_coroutine_threadsafe(_group_send(group, message), _loop)
    _unsent.add(future)
    future.add_done_callback(_unsent.discard)


async def _group_send(group: str, message: dict[str, Any]) -> None:
    try:
        await get_channel_layer().group_send(group, message)
    except (RedisError, OSError) as error:
        logger.info("A live update was not sent: %s", error)
