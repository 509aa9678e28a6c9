"""Cameras lock an account after about five wrong passwords, so a refused one is soon left alone."""

import re
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from urllib.parse import urlsplit

from analytics.core.errors import InputError
from analytics.video import certificates
from analytics.video.addresses import Address

MAX_REFUSALS = 2
PAUSE = 1800.0  # seconds

WRONG_PASSWORD = "The camera refused the user name or password."
SHA_256 = (
    "The camera asks for SHA-256 digest authentication, which Surveil cannot do. "
    "Set its digest algorithm to MD5."
)
WAITING = "So that it does not lock the account, the next try is in {} min, or when the address is saved."


class Refused(InputError):
    pass


class Account:
    """What the channels of one recorder share in this process, since their failures count together."""

    def __init__(self) -> None:
        self.worked_at = 0.0  # when any channel last gave video
        self._refusals: list[tuple[float, str, str]] = []  # when, which URL, and why
        self._trying = threading.Lock()

    @contextmanager
    def trying(self, address: Address) -> Iterator[None]:
        """Around a login. Until the password is known to be right, only one channel tries it at a time."""
        with ExitStack() as turn:
            turn.enter_context(self._trying)
            if "@" not in address.url or self.worked_at > max((at for at, _, _ in self._refusals), default=0):
                turn.close()
            self._hold_back(address)
            try:
                yield
            except Refused as refusal:
                recent = [it for it in self._refusals if it[0] > time.time() - PAUSE]
                self._refusals = [*recent, (time.time(), address.url, str(refusal))]
                raise
            self.worked_at = time.time()

    def _hold_back(self, address: Address) -> None:
        # Another channel's refusal says nothing of the password if any channel has worked since.
        since = max(address.saved_at, time.time() - PAUSE)
        counted = [
            (at, why)
            for at, url, why in self._refusals
            if at > since and (url == address.url or at > self.worked_at)
        ]
        if len(counted) >= MAX_REFUSALS:
            minutes = max(round((counted[0][0] + PAUSE - time.time()) / 60), 1)
            raise InputError(f"{counted[-1][1]} {WAITING.format(minutes)}")


def account(address: Address) -> Account:
    with _creating:
        return _account(urlsplit(address.url).netloc)


_creating = threading.Lock()


@cache
def _account(_user_password_and_host: str) -> Account:
    return Account()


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
