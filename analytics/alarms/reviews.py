"""What operators do with alarms."""

import re
from collections.abc import Iterable

from django.db import transaction

from analytics.core.errors import InputError
from analytics.jobs import events
from analytics.models.accounts import User
from analytics.models.alarms import Action, Alarm, Review, State

LONGEST_NOTE = 2000
BATCH = 500
_UNSTORABLE = re.compile(r"[\0\ud800-\udfff]")
OUTCOMES: dict[str, dict[str, object]] = {
    Action.ACKNOWLEDGE: {"state": State.ACKNOWLEDGED},
    Action.CONFIRM: {"state": State.CONFIRMED},
    Action.DISMISS: {"state": State.DISMISSED},
    Action.ACCEPT: {"state": State.DISMISSED, "accepted": True},
    Action.REOPEN: {"state": State.NEW, "accepted": False},
}


def review(alarms: Iterable[Alarm], user: User, action: Action, note: str = "") -> int:
    """Gives the number of alarms on which it left a mark."""
    note, ids = _checked(note, action), sorted(alarm.id for alarm in alarms)
    # In parts, so that cameras can store their results in between.
    return sum(_review(ids[first : first + BATCH], user, action, note) for first in range(0, len(ids), BATCH))


@transaction.atomic
def _review(ids: list[int], user: User, action: Action, note: str) -> int:
    rows = Alarm.objects.select_for_update().filter(id__in=ids).order_by("id")
    changed = [alarm for alarm in rows if _changes(alarm, action)]
    noted = [alarm for alarm in rows if note and not _changes(alarm, action)]
    Review.objects.bulk_create(
        Review(alarm=alarm, user=user, by=str(user)[:150], action=done, note=note)
        for done, group in ((action, changed), (Action.NOTE, noted))
        for alarm in group
    )
    if changed:
        Alarm.objects.filter(id__in=[alarm.id for alarm in changed]).update(**OUTCOMES[action])
    for camera_id in {alarm.camera_id for alarm in changed + noted}:
        events.publish("alarms", camera_id)
    return len(changed + noted)


def _changes(alarm: Alarm, action: Action) -> bool:
    if action == Action.ACCEPT:
        return alarm.can_belong
    if action == Action.ACKNOWLEDGE:
        return alarm.state == State.NEW  # a slower colleague must not undo a verdict
    return action in OUTCOMES and alarm.state != OUTCOMES[action]["state"]


def _checked(note: str, action: Action) -> str:
    note = note.replace("\r\n", "\n").strip()
    if len(note) > LONGEST_NOTE or _UNSTORABLE.search(note):
        raise InputError(f"A note must be plain text of at most {LONGEST_NOTE} characters.")
    if action == Action.NOTE and not note:
        raise InputError("Write the note first.")
    return note
