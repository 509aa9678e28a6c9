"""What admins do with rules and their history."""

from datetime import timedelta

from django.db import transaction
from django.db.models import Count, OuterRef, Q, QuerySet, Subquery
from django.utils import timezone

from analytics.core.errors import InputError
from analytics.jobs import events
from analytics.models.notifications import Delivery, Event, Outcome, Rule
from analytics.notifications.delivery import deliver, skip, waiting

MAX_SNOOZE = 30 * 24 * 60  # minutes


def listed() -> QuerySet[Rule]:
    """With `last_error`, of the latest notice that was tried, and the number `held_back` in the last day."""
    tried = Delivery.objects.filter(rule=OuterRef("id"), tries__gt=0).exclude(status=Outcome.SKIPPED)
    held = Q(
        deliveries__status=Outcome.HELD,
        deliveries__event=Event.RAISED,
        deliveries__created_at__gt=timezone.now() - timedelta(days=1),
    )
    rules = Rule.objects.annotate(
        last_error=Subquery(tried.values("error")[:1]),
        last_status=Subquery(tried.values("status")[:1]),
        held_back=Count("deliveries", filter=held),
    )
    return rules.order_by("name", "id").prefetch_related("cameras")


def history() -> QuerySet[Delivery]:
    return Delivery.objects.select_related("rule", "alarm__camera").defer("alarm__camera__picture")


@transaction.atomic
def snooze(rule: Rule, minutes: int) -> None:
    """Zero wakes it."""
    if not 0 <= minutes <= MAX_SNOOZE:
        raise InputError("A snooze lasts up to 30 days. For longer, switch the rule off.")
    rule.snoozed_until = timezone.now() + timedelta(minutes=minutes) if minutes else None
    rule.save(update_fields=["snoozed_until"])
    if minutes:
        skip(waiting().filter(rule=rule), "The rule was snoozed.")
    events.publish("notifications")


@transaction.atomic
def test(rule: Rule) -> Delivery:
    _wake()
    return rule.deliveries.create(event=Event.TEST)


@transaction.atomic
def retry(delivery: Delivery) -> None:
    """Try at once what is waiting, or once more what was given up, held back or skipped."""
    unsent = Delivery.objects.filter(id=delivery.id).exclude(status=Outcome.SENT)
    if not unsent.update(status=Outcome.WAITING, due_at=timezone.now()):
        raise InputError("This notice has been sent already.")
    delivery.refresh_from_db()
    _wake()


def delete(rule: Rule) -> None:
    rule.delete()
    events.publish("notifications")


def _wake() -> None:
    deliver.request()
    events.publish("notifications")
