"""Sending queued notices. Each rule has one under way at a time, so a dead destination delays no other."""

import logging
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import replace
from datetime import timedelta

from django.db.models import Exists, Min, OuterRef, Q, QuerySet
from django.utils import timezone

from analytics.core.errors import InputError
from analytics.jobs import events
from analytics.jobs.leases import Lease, job
from analytics.models.notifications import Channel, Delivery, Event, Outcome, Rule
from analytics.notifications import mail, mqtt, notices, services, webhook
from analytics.notifications.notices import FAULTS, Notice, NotSent, Refused

logger = logging.getLogger(__name__)

CHANNELS = {
    Channel.EMAIL.value: mail,
    Channel.APPRISE.value: services,
    Channel.WEBHOOK.value: webhook,
    Channel.MQTT.value: mqtt,
}
WAITS = (5, 30, 120, 600, 1800, 3600, 3 * 3600, 6 * 3600, 12 * 3600)  # seconds before each further try
MAX_DELAY = timedelta(minutes=1)  # a notice that has been due for longer is a backlog, as are this many
MAX_DUE = 100

_senders = ThreadPoolExecutor(32, "notices")


def waiting() -> QuerySet[Delivery]:
    return Delivery.objects.filter(status=Outcome.WAITING)


def skip(deliveries: QuerySet[Delivery], why: str) -> None:
    if deliveries.update(status=Outcome.SKIPPED, error=why):
        events.publish("notifications")


def problems() -> list[str]:
    found, now = [], timezone.now()
    due = _sendable().filter(due_at__lte=now)
    if (count := due.count()) > MAX_DUE or due.filter(due_at__lt=now - MAX_DELAY).exists():
        found.append(f"Notifications are behind, with {count:,} waiting. Snoozing a rule drops its queue.")
    if waiting().filter(tries__gt=0).exists():
        found.append("Some notifications have not got through yet. See the Notifications page.")
    return found


@job("deliver_notices", queue="control")
def deliver(lease: Lease) -> float | None:
    under_way: dict[Future[str], Delivery] = {}
    while True:
        lease.beat()
        under_way |= {_start(delivery): delivery for delivery in _next(list(under_way.values()))}
        if not under_way:
            return _seconds_to_next()
        for done in wait(under_way, timeout=0.25, return_when=FIRST_COMPLETED).done:
            with lease.writing():
                _record(under_way.pop(done), done)


def _sendable() -> QuerySet[Delivery]:
    """The notice of an alarm's end waits for that of its raising."""
    raising = waiting().filter(alarm=OuterRef("alarm"), rule=OuterRef("rule"), event=Event.RAISED)
    return waiting().filter(Q(event=Event.RAISED) | ~Exists(raising))


def _next(under_way: list[Delivery]) -> list[Delivery]:
    due = (
        _sendable().filter(due_at__lte=timezone.now()).order_by("priority", "id").values_list("id", flat=True)
    )
    idle = Rule.objects.exclude(id__in=[one.rule_id for one in under_way]).values_list("id", flat=True)
    firsts = [first for rule in idle for first in due.filter(rule=rule)[:1]]
    return list(Delivery.objects.filter(id__in=firsts).select_related("rule", "alarm__camera"))


def _seconds_to_next() -> float | None:
    due_at = _sendable().aggregate(first=Min("due_at"))["first"]
    return max((due_at - timezone.now()).total_seconds(), 0) if due_at else None


def _start(delivery: Delivery) -> Future[str]:
    try:
        return _senders.submit(_send, delivery.rule.channel, notices.of(delivery))
    except Exception as error:  # one notice that cannot be built must not hold back the rest
        failed = Future[str]()
        failed.set_exception(error)
        return failed


def _send(channel: str, notice: Notice) -> str:
    """Returns a remark for the history if only part of it got through."""
    try:
        return CHANNELS[channel].send(notice) or ""
    except Refused as refusal:
        if not notice.picture:
            raise
        remark = CHANNELS[channel].send(replace(notice, picture=b"")) or ""
        return f"The picture was refused, so only the text was sent. {refusal} {remark}"


def _explain(error: BaseException) -> str:
    if isinstance(error, NotSent | InputError):
        return str(error)
    # Only its type, since the text may quote the address.
    logger.error("Sending a notice failed with %s.", type(error).__name__)
    return f"Sending failed with {type(error).__name__}."


def _record(delivery: Delivery, attempt: Future[str]) -> None:
    error, now = attempt.exception(), timezone.now()
    remark = " ".join((_explain(error) if error else attempt.result()).replace("\0", "").split())[:500]
    # It may have been skipped while it was under way, and then a failure must not queue it again.
    row = (waiting() if error else Delivery.objects).filter(id=delivery.id)
    row.update(tries=delivery.tries + 1, error=remark)
    others = waiting().filter(rule=delivery.rule_id)
    if not error:
        row.update(status=Outcome.SENT, sent_at=now)
        others.filter(tries__gt=0, due_at__gt=now).update(due_at=now)  # the destination is back
        if delivery.event == Event.RAISED and delivery.alarm and delivery.alarm.kind in FAULTS:
            outdated = others.filter(group=delivery.group, id__lt=delivery.id, event=Event.CLEARED)
            skip(outdated, "The fault has come back since.")
    elif delivery.event == Event.TEST or delivery.tries >= len(WAITS):
        row.update(status=Outcome.FAILED)
        if delivery.alarm_id:
            skip(others.filter(alarm=delivery.alarm_id), "The alarm's own notice did not get through.")
    else:
        row.update(due_at=now + timedelta(seconds=WAITS[delivery.tries]))
    events.publish("notifications")
