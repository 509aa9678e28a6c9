"""What a notice says. It is made up from rows beforehand, so that sending needs no database."""

import logging
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.conf import settings
from django.utils import timezone

from analytics.accounts.encryption import decrypt
from analytics.media import stills
from analytics.models.alarms import Alarm
from analytics.models.notifications import Delivery, Event
from analytics.models.site import Site

TIMEOUT = 10  # seconds that a destination has for each step

# These libraries log addresses, which hold passwords. What went wrong is in the history instead.
for library in ("apprise", "httpcore", "httpx", "urllib3"):
    logging.getLogger(library).addHandler(logging.NullHandler())
    logging.getLogger(library).propagate = False


class NotSent(Exception):
    """Its text is shown in the history, so it holds nothing of the address."""


@dataclass(frozen=True, repr=False)
class Notice:
    address: str
    secret: str
    data: dict[str, Any]
    picture: bytes


def of(delivery: Delivery) -> Notice:
    rule, alarm = delivery.rule, delivery.alarm
    data = {"id": str(delivery.key), "type": delivery.event, "timestamp": _iso(delivery.created_at)}
    about = _about(alarm, delivery.event) if alarm else _test(delivery)
    picture = stills.marked(alarm) if alarm and rule.with_picture and delivery.event == Event.RAISED else b""
    return Notice(decrypt(rule.sealed_address), decrypt(rule.sealed_secret), data | about, picture)


def _test(delivery: Delivery) -> dict[str, Any]:
    return {"title": "A test from Surveil", "text": f"The rule “{delivery.rule}” works.", "alarm": None}


def _about(alarm: Alarm, event: str) -> dict[str, Any]:
    title, link = (
        f"{alarm} at {alarm.camera}",
        settings.SITE_URL and settings.SITE_URL + alarm.get_absolute_url(),
    )
    lines = [alarm.reason, _clock("Raised", alarm.raised_at)]
    if event == Event.CLEARED:
        title, lines = f"Cleared: {title}", [*lines, _clock("Cleared", alarm.cleared_at)]
    if alarm.footage:
        lines.append(f"Found in the recording {alarm.footage}.")
    facts = {
        "id": alarm.id,
        "kind": alarm.kind,
        "camera_id": alarm.camera_id,
        "camera": alarm.camera.name,
        "live": alarm.live,
        "reason": alarm.reason,
        "since_at": _iso(alarm.since_at),
        "raised_at": _iso(alarm.raised_at),
        "cleared_at": _iso(alarm.cleared_at),
        "box": alarm.box,
        "url": link or None,
    }
    return {"title": title, "text": "\n".join(filter(None, [*lines, link])), "alarm": facts}


def _clock(what: str, moment: datetime | None) -> str:
    return f"{what} {timezone.localtime(moment, Site.get().zone):%Y-%m-%d %H:%M:%S %Z}." if moment else ""


def _iso(moment: datetime | None) -> str | None:
    return moment.isoformat(timespec="milliseconds") if moment else None
