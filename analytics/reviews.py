"""What operators do with alarms."""

from collections.abc import Iterable

from django.db import transaction

from analytics import events
from analytics.errors import InputError
from analytics.models.accounts import User
from analytics.models.alarms import Action, Alarm, Review, State

LONGEST_NOTE = 2000
OUTCOMES: dict[str, State] = {
    Action.ACKNOWLEDGE: State.ACKNOWLEDGED,
    Action.CONFIRM: State.CONFIRMED,
    Action.DISMISS: State.DISMISSED,
    Action.ACCEPT: State.DISMISSED,
    Action.REOPEN: State.NEW,
}


@transaction.atomic
def review(alarms: Iterable[Alarm], user: User, action: Action, note: str = "") -> int:
    """Gives the number of alarms on which it left a mark."""
    note = _checked(note, action)
    rows = Alarm.objects.select_for_update().filter(id__in=[alarm.id for alarm in alarms]).order_by("id")
    changed = [alarm for alarm in rows if _changes(alarm, action)]
    noted = [alarm for alarm in rows if note and not _changes(alarm, action)]
    Review.objects.bulk_create(
        Review(alarm=alarm, user=user, by=str(user), action=done, note=note)
        for done, group in ((action, changed), (Action.NOTE, noted))
        for alarm in group
    )
    if changed:
        Alarm.objects.filter(id__in=[alarm.id for alarm in changed]).update(state=OUTCOMES[action])
    if action == Action.ACCEPT:
        for alarm in changed:
            _accept(alarm)
    for camera_id in {alarm.camera_id for alarm in changed + noted}:
        events.publish("alarms", camera_id)
    return len(changed + noted)


def _changes(alarm: Alarm, action: Action) -> bool:
    if action == Action.ACCEPT:
        return alarm.can_belong
    if action == Action.ACKNOWLEDGE:
        return alarm.state == State.NEW  # a slower colleague must not undo a verdict
    return action in OUTCOMES and alarm.state != OUTCOMES[action]


def _accept(alarm: Alarm) -> None:
    Alarm.objects.filter(id=alarm.id).update(accepted=True)


def _checked(note: str, action: Action) -> str:
    note = note.replace("\r\n", "\n").strip()
    if len(note) > LONGEST_NOTE or "\0" in note:
        raise InputError(f"A note must be plain text of at most {LONGEST_NOTE} characters.")
    if action == Action.NOTE and not note:
        raise InputError("Write the note first.")
    return note
