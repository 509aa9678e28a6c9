"""What operators do with alarms."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from django.db import transaction

from analytics import notifications
from analytics.alarms import evidence
from analytics.alarms.alarms import announce
from analytics.core.errors import InputError
from analytics.jobs import events
from analytics.models.accounts import User
from analytics.models.alarms import Action, Alarm, Review, State

MAX_NOTE_LENGTH = 2000
BATCH = 200  # alarms in a transaction, so that cameras can store their results in between
_UNSTORABLE = re.compile(r"[\0\ud800-\udfff]")
CHANGES: dict[str, dict[str, object]] = {
    Action.ACKNOWLEDGE: {"state": State.ACKNOWLEDGED},
    Action.CONFIRM: {"state": State.CONFIRMED, "possible": False},
    Action.DISMISS: {"state": State.DISMISSED},
    Action.ACCEPT: {"state": State.DISMISSED, "accepted": True},
    Action.REOPEN: {"state": State.NEW, "accepted": False},
    Action.RAISE: {"state": State.NEW, "accepted": False, "possible": False},
}


@dataclass
class Outcome:
    reviewed: list[int] = field(default_factory=list)  # ids of the alarms whose history has grown
    conflicts: list[Review] = field(default_factory=list)  # newer verdicts, which were left in place


def review(
    alarms: Iterable[Alarm], user: User, action: Action, note: str = "", seen: int | None = None
) -> Outcome:
    """`seen` is the id of the latest review that the user knew of: no later verdict is overwritten."""
    note, ids, outcome = _checked(note, action), sorted(alarm.id for alarm in alarms), Outcome()
    for first in range(0, len(ids), BATCH):
        _review(ids[first : first + BATCH], user, action, note, seen, outcome)
    return outcome


@transaction.atomic
def _review(
    ids: list[int], user: User, action: Action, note: str, seen: int | None, outcome: Outcome
) -> None:
    alarms = list(Alarm.with_possible.select_for_update().filter(id__in=ids).order_by("id"))
    latest = {it.alarm_id: it for it in Review.objects.filter(alarm__in=ids).exclude(action=Action.NOTE)}
    entries = []
    for alarm in alarms:
        last = latest.get(alarm.id)
        changes = _undoing(last, user) if action == Action.UNDO else _changes(alarm, action)
        if changes and last and seen is not None and last.id > seen and last.action != Action.ACKNOWLEDGE:
            outcome.conflicts.append(last)
        elif changes or note:
            entry = Review(alarm=alarm, user=user, by=str(user)[:150], note=note, action=Action.NOTE)
            if changes:
                entry.action, entry.previous = action, {name: getattr(alarm, name) for name in changes}
                _apply(alarm, action, changes)
            entries.append(entry)
    Review.objects.bulk_create(entries)
    outcome.reviewed += [entry.alarm_id for entry in entries]
    for camera_id in {entry.alarm.camera_id for entry in entries}:
        events.publish("alarms", camera_id)


def _apply(alarm: Alarm, action: Action, changes: dict[str, object]) -> None:
    for name, value in changes.items():
        setattr(alarm, name, value)
    alarm.save(update_fields=list(changes))
    if alarm.state == State.CONFIRMED:
        evidence.freeze(alarm)
    if alarm.state == State.DISMISSED:
        notifications.drop_queued(alarm)
    if action == Action.RAISE:
        announce(alarm)


def _changes(alarm: Alarm, action: Action) -> dict[str, object]:
    """Empty if the action does not apply to the alarm as it is."""
    changes = CHANGES.get(action, {})
    applies = {
        Action.ACCEPT: alarm.can_belong,
        Action.ACKNOWLEDGE: alarm.state == State.NEW,  # a slower colleague must not undo a verdict
        Action.RAISE: alarm.possible,
    }
    return changes if applies.get(action, alarm.state != changes.get("state")) else {}


def _undoing(last: Review | None, user: User) -> dict[str, object]:
    """Only one's own last step can be undone, and only while nobody else has taken another."""
    return dict(last.previous) if last and last.user_id == user.id and last.action != Action.UNDO else {}


def _checked(note: str, action: Action) -> str:
    note = note.replace("\r\n", "\n").strip()
    if len(note) > MAX_NOTE_LENGTH or _UNSTORABLE.search(note):
        raise InputError(f"A note must be plain text of at most {MAX_NOTE_LENGTH} characters.")
    if action == Action.NOTE and not note:
        raise InputError("Write the note first.")
    return note
