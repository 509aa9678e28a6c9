"""Email, chat and push services, through Apprise. It is slow to import, so that waits until it is used."""

from typing import Any

from analytics.core.errors import InputError
from analytics.notifications.notices import TIMEOUT, Notice, NotSent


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
        raise NotSent(" ".join(entry.message for entry in result.logs()) or "The service did not take it.")


def _services(address: str) -> Any:
    from apprise import Apprise, AppriseAsset

    services = Apprise(asset=AppriseAsset(app_id="Surveil", app_desc="Surveil", async_mode=False))
    if not services.add(address):
        raise InputError("Apprise does not understand this address. Compare it with the examples.")
    if len(services) > 1:
        # A retry would repeat the notice for those that already have it.
        raise InputError("Give one address, and add a rule for each of the others.")
    return services
