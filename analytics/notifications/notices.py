"""What a notice says. It is built from rows beforehand, so that sending needs no database."""

import logging
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import cv2
import numpy as np
from django.db.models import QuerySet
from django.utils import timezone

from analytics.accounts.encryption import decrypt
from analytics.media import privacy, stills
from analytics.models.alarms import Alarm, State
from analytics.models.notifications import Delivery, Event, Rule
from analytics.models.site import Site
from analytics.tracks.labels import in_words
from analytics.video.pixels import to_jpeg
from analytics.vision.records import Kind, Label

TIMEOUT = 10  # seconds that a destination has for each step
FAULTS = (Kind.TAMPER, Kind.OFFLINE)  # a camera cannot see, so neither disarming nor a cooldown applies
OF_TRACKS = (Kind.INTRUSION, Kind.LOITERING, Kind.CROSSING, Kind.UNUSUAL_PATH)  # these have a label

# These libraries log addresses, which hold passwords. What went wrong is in the history instead.
for library in ("apprise", "httpcore", "httpx", "urllib3"):
    logging.getLogger(library).addHandler(logging.NullHandler())
    logging.getLogger(library).propagate = False


class NotSent(Exception):
    """Its text is shown in the history, so it holds nothing of the address."""


class Refused(NotSent):
    """The destination was reached, and might take the notice without its picture."""


@dataclass(frozen=True, repr=False)
class Notice:
    address: str
    secret: str
    data: dict[str, Any]
    picture: bytes


def of(delivery: Delivery) -> Notice:
    rule, alarm, site = delivery.rule, delivery.alarm, Site.get()
    data = {"id": str(delivery.key), "type": delivery.event, "timestamp": _iso(delivery.created_at)}
    about = _about(alarm, delivery, site) if alarm else _test(rule, site)
    picture = _picture(delivery) if rule.with_picture else b""
    data |= about | {"held_back": delivery.held_back}  # type: ignore[arg-type]
    return Notice(decrypt(rule.sealed_address), decrypt(rule.sealed_secret), data, picture)


def _picture(delivery: Delivery) -> bytes:
    if delivery.alarm:
        return _marked(delivery.alarm) if delivery.event == Event.RAISED else b""
    rule = delivery.rule
    alarms = Alarm.objects.all() if rule.all_cameras else Alarm.objects.filter(camera__in=rule.cameras.all())
    latest = alarms.order_by("id").last()
    return (latest and _marked(latest)) or _test_card()


def _marked(alarm: Alarm) -> bytes:
    return stills.marked(alarm, privacy.hidden(alarm.camera_id))


def _test_card() -> bytes:
    card = np.full((360, 640, 3), 60, np.uint8)
    cv2.putText(card, "A test from Surveil", (90, 195), cv2.FONT_HERSHEY_SIMPLEX, 1.5, (255, 255, 255), 3)
    return to_jpeg(card)


def _test(rule: Rule, site: Site) -> dict[str, Any]:
    text = f"The rule “{rule}” works.\n{site.public_url}".strip()
    return {"title": "A test from Surveil", "text": text, "alarm": None}


def _about(alarm: Alarm, delivery: Delivery, site: Site) -> dict[str, Any]:
    title, link = f"{alarm} at {alarm.camera}", site.public_url and site.public_url + alarm.get_absolute_url()
    lines = [alarm.reason, _appearance(alarm), _clock("Raised", alarm.raised_at, site)]
    if delivery.event != Event.RAISED:
        title = f"{delivery.get_event_display()}: {title}"
    if delivery.event == Event.CLEARED:
        lines.append(_clock("Cleared", alarm.cleared_at, site))
        lines.insert(0, _still_going_on(alarm))
    if delivery.event == Event.UNWATCHED:
        lines.insert(0, f"{delivery.note} The alarm has not cleared.")
    if alarm.footage:
        lines.append(f"Found in the recording {alarm.footage}.")
    if count := delivery.held_back:
        lines.append(f"{count} more like it {'was' if count == 1 else 'were'} held back by the cooldown.")
    facts = {
        "id": alarm.id,
        "kind": alarm.kind,
        "camera_id": alarm.camera_id,
        "camera": alarm.camera.name,
        "live": alarm.live,
        "reason": alarm.reason,
        "label": alarm.object_label,
        "colours": alarm.colours,
        "since_at": _iso(alarm.since_at),
        "raised_at": _iso(alarm.raised_at),
        "cleared_at": None if delivery.event == Event.UNWATCHED else _iso(alarm.cleared_at),
        "box": alarm.box,
        "url": link or None,
    }
    return {"title": title, "text": "\n".join(filter(None, [*lines, link])), "alarm": facts}


def going_on() -> QuerySet[Alarm]:
    """Live alarms that have neither cleared nor been dismissed."""
    return Alarm.objects.filter(footage=None, lasted=None).exclude(state=State.DISMISSED)


def _still_going_on(alarm: Alarm) -> str:
    """A cooldown may have held them back, and then this notice would pass for an all-clear."""
    count = going_on().filter(camera=alarm.camera_id, kind=alarm.kind).count() if alarm.live else 0
    if not count:
        return ""
    return f"{count} more of this kind {'is' if count == 1 else 'are'} still going on at this camera."


def _appearance(alarm: Alarm) -> str:
    if alarm.kind not in OF_TRACKS or not (colours := in_words(alarm.colours, alarm.object_label)):
        return ""
    return f"{Label(alarm.object_label).subject}: {colours}."


def _clock(what: str, moment: datetime | None, site: Site) -> str:
    return f"{what} {timezone.localtime(moment, site.zone):%Y-%m-%d %H:%M:%S %Z}." if moment else ""


def _iso(moment: datetime | None) -> str | None:
    return moment.isoformat(timespec="milliseconds") if moment else None
