"""Choosing the rules that an alarm matches, and queuing their notices."""

from datetime import datetime, timedelta

from django.db.models import Q
from django.utils import timezone

from analytics.core.schedules import in_schedule
from analytics.jobs import events
from analytics.models.alarms import Alarm, State
from analytics.models.notifications import Delivery, Event, Outcome, Rule
from analytics.models.site import Site
from analytics.notifications import arming
from analytics.notifications.delivery import deliver, skip, waiting
from analytics.notifications.notices import FAULTS, OF_TRACKS
from analytics.vision.records import VEHICLES


def announce(alarm: Alarm) -> None:
    """Call in the transaction that stores the alarm, so that a crash cannot lose its notices."""
    _queue(alarm, Event.RAISED, _rules_for(alarm))


def announce_clearing(alarm: Alarm) -> None:
    _queue(alarm, Event.CLEARED, _told(alarm))


def announce_ending(alarm: Alarm, why: str) -> None:
    """For an alarm that Surveil stops following, though its cause may still be there."""
    _queue(alarm, Event.UNWATCHED, _told(alarm), note=why)


def drop_queued(alarm: Alarm) -> None:
    summaries = list(waiting().filter(alarm=alarm, held_back__gt=0))
    skip(waiting().filter(alarm=alarm), "The alarm was dismissed.")
    for dropped in summaries:
        _replace(dropped)


def _replace(dropped: Delivery) -> None:
    """The latest of the alarms that it stood for is sent in its place, unless all have been dismissed."""
    held = dropped.rule.deliveries.filter(group=dropped.group, event=Event.RAISED, status=Outcome.HELD)
    for other in held.filter(id__lt=dropped.id)[: dropped.held_back]:
        if (alarm := other.alarm) and alarm.state != State.DISMISSED:
            alarm.deliveries.filter(rule=dropped.rule, status=Outcome.HELD).update(status=Outcome.WAITING)
            if alarm.interrupted:
                announce_ending(alarm, alarm.interrupted)
            elif alarm.lasted:
                announce_clearing(alarm)
            deliver.request()
            return


def _rules_for(alarm: Alarm) -> list[Rule]:
    rules = Rule.objects.filter(Q(all_cameras=True) | Q(cameras=alarm.camera_id), enabled=True).distinct()
    if not alarm.live:
        rules = rules.filter(with_uploads=True)
    local = alarm.raised_at and timezone.localtime(alarm.raised_at, Site.get().zone)
    return [rule for rule in rules if _wants(rule, alarm) and in_schedule(rule.schedule, local)]


def _wants(rule: Rule, alarm: Alarm) -> bool:
    label_fits = not rule.labels or alarm.kind not in OF_TRACKS or alarm.object_label in rule.labels
    return alarm.kind in rule.kinds and label_fits


def _told(alarm: Alarm) -> list[Rule]:
    """Only those who hear of an alarm hear of its end."""
    told = alarm.deliveries.filter(event=Event.RAISED, status__in=[Outcome.WAITING, Outcome.SENT])
    return list(Rule.objects.filter(id__in=told.values("rule"), enabled=True, with_clearing=True))


def _queue(alarm: Alarm, event: Event, rules: list[Rule], note: str = "") -> None:
    if not rules:
        return
    disarmed = alarm.kind not in FAULTS and not _is_armed_for(alarm, event)
    queued = set(alarm.deliveries.filter(event=event).values_list("rule", flat=True))
    for rule in (rule for rule in rules if rule.id not in queued):
        new = Delivery(alarm=alarm, rule=rule, event=event, note=note, group=_group(alarm))
        new.priority = 2 * (not alarm.live) + (not alarm.urgent)
        if disarmed or rule.snoozed:
            new.status = Outcome.SKIPPED
            new.error = "The site was disarmed." if disarmed else "The rule was snoozed."
        elif event == Event.RAISED and rule.cooldown and alarm.kind not in FAULTS:
            _apply_cooldown(new)
        new.save()
    deliver.request()
    events.publish("notifications")


def _is_armed_for(alarm: Alarm, event: Event) -> bool:
    """An outage may keep a live alarm from being stored until the armed hours are over."""
    raised_at = alarm.raised_at if alarm.live and event == Event.RAISED else None
    return arming.current().armed or bool(raised_at and arming.was_armed(raised_at))


def _group(alarm: Alarm) -> str:
    """Passing cars must not hold back a person, another zone, or a live alarm by being in an upload."""
    label = "vehicle" if alarm.object_label in VEHICLES else alarm.object_label
    parts = alarm.camera_id, alarm.kind, alarm.zone_number, label, "live" if alarm.live else "upload"
    return ":".join(map(str, parts))


def _apply_cooldown(new: Delivery) -> None:
    """The latest alarm within a cooldown is sent when that ends, and counts the ones before it."""
    alike = new.rule.deliveries.filter(group=new.group, event=Event.RAISED)
    last = alike.filter(status__in=[Outcome.WAITING, Outcome.SENT]).first()
    if last is None:
        return
    if last.is_deferred:
        new.due_at, new.held_back = last.due_at, last.held_back + 1
        waiting().filter(rule=new.rule, alarm=last.alarm_id).update(status=Outcome.HELD)
    else:
        new.due_at = _cooldown_end(new.rule, last.sent_at)


def _cooldown_end(rule: Rule, sent_at: datetime | None) -> datetime:
    now = timezone.now()
    return max((sent_at or now) + timedelta(minutes=rule.cooldown), now)


def follow_cooldown(rule: Rule) -> None:
    """After a change to the rule: no notice waits for longer than its cooldown now lasts."""
    for deferred in waiting().filter(rule=rule, tries=0, due_at__gt=timezone.now()):
        sent = rule.deliveries.filter(group=deferred.group, event=Event.RAISED, status=Outcome.SENT).first()
        end = _cooldown_end(rule, sent.sent_at if sent else None)
        rule.deliveries.filter(group=deferred.group, due_at__gt=end, tries=0).update(due_at=end)
        deliver.request()
