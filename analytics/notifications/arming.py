"""While the site is disarmed, alarms are stored but only tampering and offline cameras notify anyone."""

from datetime import datetime

from django.db import transaction
from django.utils import timezone

from analytics.core import checks
from analytics.core.errors import InputError
from analytics.jobs import events
from analytics.models.site import Arming, Site


def current() -> Arming:
    """A new site is armed."""
    return _in_force(Arming.objects.first() or Arming(), timezone.now())


def was_armed(moment: datetime) -> bool:
    return _in_force(Arming.objects.filter(at__lte=moment).first() or Arming(), moment).armed


def _in_force(last: Arming, moment: datetime) -> Arming:
    if last.until and last.until <= moment:
        return Arming(armed=not last.armed, by=last.by, at=last.until)
    return last


@transaction.atomic
def change(armed: bool, by: str, until: datetime | None = None) -> None:
    until = until and Site.get().aware(checks.moment(until))
    if until and until <= timezone.now():
        raise InputError("That time has passed already.")
    state = current()
    if (state.armed, state.until) != (armed, until):
        Arming.objects.create(armed=armed, until=until, by=by[:150])
        events.publish("arming")
