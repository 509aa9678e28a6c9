"""Which rules an alarm sets off."""

from django.db.models import Q
from django.utils import timezone

from analytics.core.schedules import in_schedule
from analytics.jobs import events
from analytics.models.alarms import Alarm
from analytics.models.notifications import Delivery, Event, Outcome, Rule
from analytics.models.site import Site
from analytics.notifications.delivery import deliver


def announce(alarm: Alarm) -> None:
    """Call in the transaction that raises it, so that no crash can part it from its notices."""
    _queue(alarm, Event.RAISED, _rules_for(alarm))


def announce_clearing(alarm: Alarm) -> None:
    """Only those who were told of an alarm hear that it is over."""
    told = alarm.deliveries.filter(event=Event.RAISED).exclude(status=Outcome.SKIPPED)
    rules = Rule.objects.filter(id__in=told.values("rule"), enabled=True, with_clearing=True)
    _queue(alarm, Event.CLEARED, list(rules))


def _rules_for(alarm: Alarm) -> list[Rule]:
    rules = Rule.objects.filter(Q(all_cameras=True) | Q(cameras=alarm.camera_id), enabled=True).distinct()
    if not alarm.live or alarm.camera.is_demo:
        rules = rules.filter(with_uploads=True)
    local = alarm.raised_at and timezone.localtime(alarm.raised_at, Site.get().zone)
    return [rule for rule in rules if alarm.kind in rule.kinds and in_schedule(rule.schedule, local)]


def _queue(alarm: Alarm, event: Event, rules: list[Rule]) -> None:
    for rule in rules:
        snoozed = {"status": Outcome.SKIPPED, "error": "The rule was snoozed."} if rule.snoozed else {}
        Delivery.objects.get_or_create(alarm=alarm, rule=rule, event=event, defaults=snoozed)
    if rules:
        deliver.request()
        events.publish("notifications")
