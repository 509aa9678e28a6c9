"""Sending stored notices. Each rule has one under way at a time, so a dead destination delays no other."""

import logging
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from datetime import timedelta

from django.db.models import Min, QuerySet
from django.utils import timezone

from analytics.core.errors import InputError
from analytics.jobs import events
from analytics.jobs.leases import Lease, job
from analytics.models.notifications import Channel, Delivery, Event, Outcome
from analytics.notifications import mqtt, notices, services, webhook
from analytics.notifications.notices import NotSent

logger = logging.getLogger(__name__)

CHANNELS = {Channel.APPRISE.value: services, Channel.WEBHOOK.value: webhook, Channel.MQTT.value: mqtt}
WAITS = (5, 30, 120, 600, 1800, 3600, 3 * 3600, 6 * 3600, 12 * 3600)  # seconds before each further try

_senders = ThreadPoolExecutor(32, "notices")


def waiting() -> QuerySet[Delivery]:
    return Delivery.objects.filter(status=Outcome.WAITING)


@job("deliver_notices", queue="control")
def deliver(lease: Lease) -> float | None:
    under_way: dict[Future[None], Delivery] = {}
    while True:
        lease.beat()
        under_way |= {_start(delivery): delivery for delivery in _next(list(under_way.values()))}
        if not under_way:
            return _seconds_to_next()
        for done in wait(under_way, timeout=0.25, return_when=FIRST_COMPLETED).done:
            with lease.writing():
                _record(under_way.pop(done), _problem(done.exception()))


def _next(under_way: list[Delivery]) -> QuerySet[Delivery]:
    due = waiting().filter(due_at__lte=timezone.now()).exclude(rule__in=[one.rule_id for one in under_way])
    oldest = due.order_by().values("rule").annotate(first=Min("id")).values("first")
    return Delivery.objects.filter(id__in=oldest).select_related("rule", "alarm__camera")


def _seconds_to_next() -> float | None:
    due_at = waiting().aggregate(first=Min("due_at"))["first"]
    return max((due_at - timezone.now()).total_seconds(), 0) if due_at else None


def _start(delivery: Delivery) -> Future[None]:
    try:
        return _senders.submit(CHANNELS[delivery.rule.channel].send, notices.of(delivery))
    except Exception as error:  # one notice that cannot be made up must not hold back the rest
        failed = Future[None]()
        failed.set_exception(error)
        return failed


def _problem(error: BaseException | None) -> str:
    if error is None or isinstance(error, NotSent | InputError):
        return str(error or "")
    # Only its type, since the text may quote the address.
    logger.error("Sending a notice failed with %s.", type(error).__name__)
    return f"Sending failed with {type(error).__name__}."


def _record(delivery: Delivery, error: str) -> None:
    now, row = timezone.now(), Delivery.objects.filter(id=delivery.id)
    row.update(tries=delivery.tries + 1, error=" ".join(error.replace("\0", "").split())[:500])
    if not error:
        row.update(status=Outcome.SENT, sent_at=now)
        waiting().filter(rule=delivery.rule_id).update(due_at=now)  # the destination is back
    elif delivery.event == Event.TEST or delivery.tries >= len(WAITS):
        row.update(status=Outcome.FAILED)
    else:
        row.update(due_at=now + timedelta(seconds=WAITS[delivery.tries]))
    events.publish("notifications")
