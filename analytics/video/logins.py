"""Cameras lock an account after about five wrong passwords, so a refused one is soon left alone."""

import hashlib
import json
import re
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from filelock import FileLock

from analytics.core.errors import InputError
from analytics.core.folders import data_folder
from analytics.video import certificates
from analytics.video.addresses import Address

MAX_REFUSALS = 2
PAUSE = 1800.0  # seconds
MAX_WAIT = 10.0  # seconds for another process's login, since it may be frozen
NOTE_EVERY = 2.0  # seconds between telling other processes that a channel works

WRONG_PASSWORD = "The camera refused the user name or password."
SHA_256 = (
    "The camera asks for SHA-256 digest authentication, which Surveil cannot do. "
    "Set its digest algorithm to MD5."
)
WAITING = "So that it does not lock the account, the next try is in {} min, or when the address is saved."


class Refused(InputError):
    pass


class Refusal(NamedTuple):
    at: float
    channel: str  # a checksum of its URL
    why: str


class Account:
    """What the channels of one recorder share, since their failures count together.

    Each process analyses some of them, so it is kept in files too. A full disk stops no camera.
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        self._worked_at = self._noted_at = 0.0
        self._own: list[Refusal] = []
        self._trying = threading.Lock()

    @property
    def worked_at(self) -> float:
        """When any channel last gave video."""
        with suppress(OSError):
            return max(self._worked_at, self._path.with_suffix(".worked").stat().st_mtime)
        return self._worked_at

    @worked_at.setter
    def worked_at(self, now: float) -> None:
        self._worked_at = now
        if now - self._noted_at > NOTE_EVERY:
            self._noted_at = now
            with suppress(OSError):
                self._path.with_suffix(".worked").touch(mode=0o600)

    @contextmanager
    def trying(self, address: Address) -> Iterator[None]:
        """Around a login. Until the password is known to be right, only one channel tries it at a time."""
        with ExitStack() as turn:
            turn.enter_context(self._trying)
            with suppress(OSError):
                turn.enter_context(FileLock(self._path.with_suffix(".lock"), timeout=MAX_WAIT))
            last = max((it.at for it in self._refusals()), default=0)
            if "@" not in address.url or self.worked_at > max(last, address.saved_at, time.time() - PAUSE):
                turn.close()
            self._hold_back(address)
            try:
                yield
            except Refused as refusal:
                self._own = [*self._refusals(), Refusal(time.time(), _checksum(address.url), str(refusal))]
                with suppress(OSError):
                    self._path.write_text(json.dumps(self._own))
                raise
            self._noted_at, self.worked_at = 0, time.time()

    def _refusals(self) -> list[Refusal]:
        known = set(self._own)
        with suppress(OSError, ValueError):
            known.update(Refusal(*it) for it in json.loads(self._path.read_text()))
        return sorted(it for it in known if it.at > time.time() - PAUSE)

    def _hold_back(self, address: Address) -> None:
        # Another channel's refusal says nothing of the password if any channel has worked since.
        channel, worked_at = _checksum(address.url), self.worked_at
        recent = (it for it in self._refusals() if it.at > address.saved_at)
        counted = [it for it in recent if it.channel == channel or it.at > worked_at]
        if len(counted) >= MAX_REFUSALS:
            minutes = max(round((counted[0].at + PAUSE - time.time()) / 60), 1)
            raise InputError(f"{counted[-1].why} {WAITING.format(minutes)}")


def account(address: Address) -> Account:
    with _creating:
        return _account(urlsplit(address.url).netloc)


_creating = threading.Lock()


@cache
def _account(user_password_and_host: str) -> Account:
    return Account(data_folder() / "tmp" / f"logins-{_checksum(user_password_and_host)}")


def _checksum(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:8]  # any password has many others with the same


def refusal(address: Address) -> Refused:
    """FFmpeg reports a method that it lacks as a wrong password. It answers the last digest challenge."""
    digests = re.findall(r"(?im)^www-authenticate:\s*digest\b.*", _challenge(address))
    is_sha = digests and re.search(r'(?i)algorithm="?sha', digests[-1])
    return Refused(SHA_256 if is_sha else WRONG_PASSWORD)


def _challenge(address: Address) -> str:
    """The head of the camera's answer to a request that has no login, and so counts as no failure."""
    url, lines = urlsplit(address.url), list[str]()
    host = address.host.partition("://")[2]
    if address.scheme.startswith("rtsp"):
        request = f"DESCRIBE {url._replace(netloc=host).geturl()} RTSP/1.0\r\nCSeq: 1\r\n\r\n"
    else:
        target = url._replace(scheme="", netloc="").geturl() or "/"
        request = f"GET {target} HTTP/1.0\r\nHost: {host}\r\n\r\n"
    with suppress(OSError), certificates.open_socket(address) as camera, camera.makefile("rb") as reply:
        camera.sendall(request.encode())
        while len(lines) < 50 and (line := reply.readline(2000).strip()):
            lines.append(line.decode("latin-1"))
    return "\n".join(lines)
