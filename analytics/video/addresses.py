"""A camera's address, as people type it."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from urllib.parse import quote, unquote, urlsplit

from analytics.core.errors import InputError

PORTS = {"rtsp": 554, "rtsps": 322, "http": 80, "https": 443}
MAX_LENGTH = 2000

_HOST = r"(?P<host>[\w.-]+|\[[0-9A-Fa-f:.]+\])(?::(?P<port>[0-9]{1,5}))?"
_PLACE = re.compile(rf"{_HOST}(?P<path>[/?#].*)?", re.ASCII)
# Past a sign-in, a host that could be real, and then a second @ in what would be its path.
_AMBIGUOUS = re.compile(r"([^/?#]*@)?([\w-]+\.[\w.-]+|localhost|\[.+\])(:\d+)?[/?#].*@")
_UNRESERVED = "!$&'()*+,;=:"


@dataclass(frozen=True)
class Address:
    """Makers also put passwords in paths and queries, so only `host` is ever fit to show."""

    host: str  # with the scheme and port
    url: str = field(repr=False)
    certificate: str | None = field(default="", repr=False)  # one that an admin trusted; None checks nothing
    saved_at: float = field(default=0.0, repr=False)  # Unix time; earlier refused logins are forgotten

    @property
    def scheme(self) -> str:
        return self.host.partition(":")[0]

    @property
    def is_tls(self) -> bool:
        return self.scheme in ("rtsps", "https")

    @property
    def endpoint(self) -> tuple[str, int]:
        url = urlsplit(self.host)
        return url.hostname or "", url.port or PORTS[self.scheme]

    @classmethod
    def parse(cls, text: str, username: str = "", password: str = "") -> "Address":
        """A user name or password given apart replaces the one in the address. No error quotes the text."""
        scheme, rest = _split_scheme(text.strip())
        if len(text + username + password) > MAX_LENGTH:
            raise InputError(f"The address is longer than {MAX_LENGTH} characters.")
        if _AMBIGUOUS.match(rest):
            raise InputError(
                "The address can be read in two ways. Type the password in its own field, "
                "and write any other @ as %40."
            )
        sign_in, _, place = rest.rpartition("@")
        if not (match := _PLACE.fullmatch(place)) or not _is_valid(match["host"], match["port"]):
            raise InputError("The address has no valid host and port, as in rtsp://192.168.1.20:554/stream1.")
        host = place[: match.start("path")] if match["path"] else place
        path = quote(match["path"] or "", safe=f"{_UNRESERVED}/?#%[]", errors="replace")
        return cls(f"{scheme}://{host}", f"{scheme}://{_sign_in(sign_in, username, password)}{host}{path}")


def _split_scheme(text: str) -> tuple[str, str]:
    scheme, found, rest = text.partition("://")
    if not found or scheme.lower() not in PORTS:
        raise InputError("The address must begin with rtsp://, rtsps://, http:// or https://.")
    return scheme.lower(), rest


def _is_valid(host: str, port: str | None) -> bool:
    with suppress(ValueError):
        return bool((urlsplit(f"//{host}").hostname or "").encode("idna")) and int(port or 0) <= 65535
    return False


def _sign_in(typed: str, username: str, password: str) -> str:
    typed_name, _, typed_password = typed.partition(":")
    username, password = username or _unescaped(typed_name), password or _unescaped(typed_password)
    if not username and not password:
        return ""
    return quote(f"{username}:{password}", safe=_UNRESERVED, errors="replace") + "@"


def _unescaped(text: str) -> str:
    """Text that holds what an address may not was typed as it is, and its % signs are its own."""
    if re.fullmatch(r"([^%@/?#\s]|%[0-9A-Fa-f]{2})*", text):
        with suppress(UnicodeDecodeError):
            return unquote(text, errors="strict")
    return text
