"""Asking an ONVIF device for its channels. Hosts that it names in its answers are never contacted."""

import asyncio
from collections import defaultdict
from typing import Any
from urllib.parse import urlsplit

import aiohttp
from onvif import ONVIFCamera, ONVIFError
from zeep.exceptions import Error, Fault, TransportError

from analytics.core.errors import InputError
from analytics.video.logins import WRONG_PASSWORD, Refused

TIMEOUT = 30  # seconds, for the whole exchange
MIN_WIDTH = 480  # of the smallest stream that is still preferred to a larger one
RTSP = {"Stream": "RTP-Unicast", "Transport": {"Protocol": "RTSP"}}


class Device(ONVIFCamera):  # type: ignore[misc]
    def __init__(self, host: str, port: int, username: str, password: str) -> None:
        super().__init__(host, port, username, password, no_cache=True, adjust_time=True, nat_override=True)
        # Some makers want HTTP digest authentication in place of ONVIF's own.
        digest = aiohttp.DigestAuthMiddleware(username, password)
        self.session = aiohttp.ClientSession(middlewares=[_no_redirects, digest])

    async def create_onvif_service(self, *args: Any, **options: Any) -> Any:
        service = await super().create_onvif_service(*args, **options)
        service.transport.session = self.session
        return service

    async def close(self) -> None:
        await super().close()
        await self.session.close()


async def _no_redirects(request: aiohttp.ClientRequest, send: Any) -> Any:
    reply = await send(request)
    if 300 <= reply.status < 400:
        raise InputError("The recorder redirects to another address. Switch on ONVIF over plain HTTP.")
    if reply.status == 401 and "Authorization" in request.headers:
        raise Refused(WRONG_PASSWORD)  # at once, or the library would try it again with another call
    return reply


def streams(host: str, port: int, username: str, password: str) -> list[tuple[int, str]]:
    """The RTSP port and path of each channel."""
    try:
        return asyncio.run(asyncio.wait_for(_streams(host, port, username, password), TIMEOUT))
    except (Fault, TransportError) as error:
        about = f"{error.message} {[str(code) for code in getattr(error, 'subcodes', None) or ()]}"
        if "authori" in about.lower() or getattr(error, "status_code", None) == 401:
            raise Refused(f"{WRONG_PASSWORD} ONVIF often has accounts of its own.") from None
    except (OSError, aiohttp.ClientError):
        raise InputError("Nothing answers ONVIF at that host and port. Is it switched on?") from None
    except (Error, ONVIFError, AttributeError, TypeError, ValueError):
        pass  # its answers are not what the standard describes
    raise InputError("Something answers at that host and port, but not as an ONVIF device does.")


async def _streams(host: str, port: int, username: str, password: str) -> list[tuple[int, str]]:
    device = Device(host, port, username, password)
    try:
        await device.update_xaddrs()
        media, found = await device.create_media_service(), []
        for profile in _one_for_each_source(await media.GetProfiles()):
            answer = await media.GetStreamUri({"StreamSetup": RTSP, "ProfileToken": profile.token})
            url = urlsplit(answer.Uri)
            found.append((url.port or 554, url._replace(scheme="", netloc="").geturl() or "/"))
        return found
    finally:
        await device.close()


def _one_for_each_source(profiles: list[Any]) -> list[Any]:
    sources = defaultdict(list)
    for profile in profiles:
        if profile.VideoSourceConfiguration:
            sources[profile.VideoSourceConfiguration.SourceToken].append(profile)
    return [min(choices, key=_cost) for choices in sources.values()]


def _cost(profile: Any) -> tuple[bool, int]:
    encoder = profile.VideoEncoderConfiguration
    width = encoder.Resolution.Width if encoder and encoder.Resolution else 0
    return width < MIN_WIDTH, abs(width - MIN_WIDTH)
