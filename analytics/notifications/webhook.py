"""JSON by HTTP POST, signed as the Standard Webhooks specification says."""

import hmac
import json
import secrets
import time
from base64 import b64decode, b64encode
from contextlib import suppress

import httpx

from analytics.core.errors import InputError
from analytics.notifications.notices import TIMEOUT, Notice, NotSent, Refused


def new_secret() -> str:
    return f"whsec_{b64encode(secrets.token_bytes(32)).decode()}"


def target(address: str) -> str:
    with suppress(httpx.InvalidURL, UnicodeError):
        url = httpx.URL(address)
        if url.scheme in ("http", "https") and url.host and 0 < (url.port or 1) < 2**16:
            return f"{url.scheme}://{url.netloc.decode()}"
    raise InputError("A webhook's address looks like https://example.org/hook.")


def send(notice: Notice) -> None:
    body = json.dumps(notice.data | {"picture": b64encode(notice.picture).decode() or None}).encode()
    try:
        # As a stream, so that a reply of any size is left unread. Redirects are not followed.
        with httpx.stream(
            "POST", notice.address, content=body, headers=_headers(notice, body), timeout=TIMEOUT
        ) as reply:
            if not reply.is_success:
                status = f"{reply.status_code} {httpx.codes.get_reason_phrase(reply.status_code)}"
                failure = Refused if reply.status_code == httpx.codes.REQUEST_ENTITY_TOO_LARGE else NotSent
                raise failure(f"The receiver answered {status.strip()}.")
    except httpx.TimeoutException:
        raise NotSent(f"The receiver did not answer within {TIMEOUT} s.") from None
    except httpx.ConnectError as error:
        raise NotSent(f"The receiver cannot be reached: {error}") from None
    except httpx.HTTPError:
        raise NotSent("The receiver broke off, or does not speak HTTP.") from None


def _headers(notice: Notice, body: bytes) -> dict[str, str]:
    key, now = b64decode(notice.secret.removeprefix("whsec_")), str(int(time.time()))
    signature = hmac.digest(key, f"{notice.data['id']}.{now}.".encode() + body, "sha256")
    return {
        "Content-Type": "application/json",
        "User-Agent": "Surveil",
        "webhook-id": notice.data["id"],
        "webhook-timestamp": now,
        "webhook-signature": f"v1,{b64encode(signature).decode()}",
    }
