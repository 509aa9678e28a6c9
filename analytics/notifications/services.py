"""Chat and push services, through Apprise. It is slow to import, so that waits until it is used."""

import re
from typing import Any

import httpx

from analytics.core.errors import InputError
from analytics.notifications.notices import TIMEOUT, Notice, Refused


def target(address: str) -> str:
    """Any part of such an address may be a secret, even what looks like its host."""
    return str(_services(address)[0].service_name)


def send(notice: Notice) -> None:
    from apprise.attachment.memory import AttachMemory

    picture = AttachMemory(notice.picture, "alarm.jpg", "image/jpeg") if notice.picture else None
    result = _services(notice.address).notify(
        notice.data["text"], notice.data["title"], body_format="text", attach=picture, timeout=6 * TIMEOUT
    )
    if not result:
        raise _failure(" ".join(entry.message for entry in result.logs()))


def _failure(log: str) -> Refused:
    """Apprise tells the cause only in its log, which quotes topics and tokens. None of that text is kept."""
    if status := re.search(r"error=(\d{3})\b", log):
        answer = f"{status[1]} {httpx.codes.get_reason_phrase(int(status[1]))}".strip()
        return Refused(f"The service answered {answer}.")
    if "connection error" in log.lower():
        return Refused("The connection to the service failed.")  # some hang up on a large attachment
    return Refused("The service did not take it. Check the address.")


def _services(address: str) -> Any:
    from apprise import Apprise, AppriseAsset

    services = Apprise(asset=AppriseAsset(app_id="Surveil", app_desc="Surveil", async_mode=False))
    if not services.add(address):
        raise InputError("Apprise does not understand this address. Compare it with the examples.")
    if len(services) > 1:
        # A retry would repeat the notice for those that already have it.
        raise InputError("Give one address, and add a rule for each of the others.")
    return services
