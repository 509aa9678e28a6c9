"""Finding a recorder's channels, and adding them as cameras."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field, replace
from urllib.parse import urlsplit

from django.db import transaction

from analytics.accounts.encryption import decrypt
from analytics.analysis.live import streams
from analytics.cameras import cameras
from analytics.core.errors import InputError
from analytics.models.accounts import User
from analytics.models.streams import Stream
from analytics.video.addresses import Address
from analytics.video.connections import Unreachable
from analytics.video.logins import Refused
from analytics.video.probe import Sample, probe
from analytics.video.relay import Redirected

MAKERS = {
    "hikvision": "Hikvision",
    "dahua": "Dahua or Amcrest",
    "reolink": "Reolink",
    "axis": "Axis",
    "onvif": "Another, through ONVIF",
}
# The substream, and the main stream for a channel that has none.
PATHS = {
    "hikvision": ("/Streaming/Channels/{}02", "/Streaming/Channels/{}01"),
    "dahua": ("/cam/realmonitor?channel={}&subtype=1", "/cam/realmonitor?channel={}&subtype=0"),
    "reolink": ("/h264Preview_{:02}_sub", "/h264Preview_{:02}_main"),
    "axis": ("/axis-media/media.amp?camera={}&resolution=640x360", "/axis-media/media.amp?camera={}"),
}
BATCH = 4  # channels that are opened at once; recorders limit their viewers
MAX_CHANNELS = 128


@dataclass(frozen=True)
class Channel:
    number: int
    place: str  # what follows the host in its address: the port and the path
    sample: Sample | None
    problem: InputError | None = None
    is_added: bool = False


@dataclass(frozen=True)
class Recorder:
    maker: str
    host: str
    port: int | None  # RTSP's, or for ONVIF the web server's
    username: str
    password: str = field(repr=False)

    @classmethod
    def at(cls, maker: str, typed: str, username: str, password: str) -> "Recorder":
        """`typed` is a host, perhaps with a port or as copied from a browser's address bar."""
        scheme, _, rest = typed.strip().rpartition("://")
        url = urlsplit(Address.parse(f"rtsp://{rest}").host)
        is_wrong_port = scheme.lower().startswith("http") and maker != "onvif"
        host = url.netloc.removesuffix(f":{url.port}")
        return cls(maker, host, None if is_wrong_port else url.port, username, password)

    def address(self, place: str) -> Address:
        address = Address.parse(f"rtsp://{self.host}:{place}", self.username, self.password)
        if address.host.rpartition(":")[0] != f"rtsp://{self.host}":
            raise InputError("That is not a channel of this recorder.")
        return address

    def channels(self, after: int) -> list[Channel]:
        """The next few. The first is tried alone, so that a wrong password fails only once."""
        places = self._places()[after : after + (BATCH if after else 1)]
        with ThreadPoolExecutor(BATCH) as pool:
            found = list(pool.map(self._try, range(after + 1, MAX_CHANNELS + 1), places))
        for channel in found:
            if not after and isinstance(channel.problem, Refused | Unreachable | Redirected):
                raise channel.problem
        added = self._added()
        return [replace(it, is_added=it.place in added) for it in found]

    @transaction.atomic
    def add(self, chosen: Sequence[tuple[str, str]], by: User) -> int:
        """Takes each channel's place and name, and returns how many were new."""
        added = self._added()
        new = {place: name for place, name in chosen if place not in added}
        for place, name in new.items():
            streams.connect(cameras.create(name, by=by), self.address(place))
        return len(new)

    def _places(self) -> list[list[str]]:
        if self.maker == "onvif":
            from analytics.cameras import onvif  # slow to import

            found = onvif.streams(self.host, self.port or 80, self.username, self.password)
            return [[f"{port}{path}"] for port, path in found]
        numbers = range(1, MAX_CHANNELS + 1)
        return [[f"{self.port or 554}{path.format(n)}" for path in PATHS[self.maker]] for n in numbers]

    def _try(self, number: int, places: list[str]) -> Channel:
        for place in places:
            try:
                return Channel(number, place, probe(self.address(place), only_host=True))
            except InputError as error:
                problem = error
            if isinstance(problem, Refused | Unreachable):
                break
        return Channel(number, places[0], None, problem)

    def _added(self) -> set[str]:
        places = set()
        for stream in Stream.objects.filter(host__startswith=f"rtsp://{self.host}"):
            with suppress(InputError):
                url = urlsplit(decrypt(stream.sealed_url))
                if url.hostname == self.host.strip("[]").lower():
                    places.add(f"{url.port or 554}{url._replace(scheme='', netloc='').geturl()}")
        return places
