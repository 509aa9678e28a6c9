"""Which wait holds where a thing stands, and the alarm that it raises."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from analytics.vision.records import AlarmRecord, Box, Kind
from analytics.vision.stationary.classify import Role
from analytics.vision.stationary.objects import Thing
from analytics.vision.stationary.sightings import NOBODY
from analytics.vision.zones import Zone, ZoneKind

KINDS = {Role.OBJECT: Kind.ABANDONED, Role.GAP: Kind.REMOVED, Role.VEHICLE: Kind.PARKED}


class Rule(NamedTuple):
    wait: float
    zone: Zone | None = None

    def applies(self, local: datetime | None) -> bool:
        return not self.zone or self.zone.applies(local)


def rules_for(role: Role, box: Box, zones: Sequence[Zone], wait: float) -> list[Rule]:
    """Shortest first. With no watch zone the whole picture is watched; parking always needs a zone."""
    kind = ZoneKind.NO_PARKING if role is Role.VEHICLE else ZoneKind.WATCH
    own = [zone for zone in zones if zone.kind == kind]
    if not own and role is not Role.VEHICLE:
        return [Rule(wait)]
    left, top, width, height = box
    x, centre, foot = left + width / 2, top + height / 2, top + 0.85 * height
    inside = (Rule(zone.wait, zone) for zone in own if zone.contains(x, centre) or zone.contains(x, foot))
    return sorted(inside, key=lambda rule: rule.wait)


def reason(thing: Thing, rule: Rule) -> str:
    where, span = f" in {rule.zone.name}" if rule.zone else "", _span(rule.wait)
    known = thing.owner != NOBODY
    if thing.role is Role.VEHICLE:
        return f"A vehicle has stood{where} for longer than the {span} allowed."
    if thing.role is Role.GAP:
        who = "Someone took it away" if known else "Who took it is unknown"
        return f"Part of the scene{where} has been missing for {span}. {who}."
    who = "Whoever left it has gone" if known else "Owner unknown"
    return f"An object{where} has been unattended for {span}. {who}."


def _span(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.3g} min" if seconds < 7200 else f"{seconds / 3600:.3g} h"


def incident(thing: Thing, shape: tuple[int, ...], cleared: float | None = None) -> AlarmRecord:
    return AlarmRecord(
        KINDS[thing.role],
        thing.id,
        since=thing.since,
        raised=thing.raised,
        reason=thing.reason,
        cleared=cleared,
        box=thing.patch.box(shape),
        outline=thing.patch.outline(shape),
        track_id=None if thing.owner == NOBODY else thing.owner,
        zone_id=None if thing.zone == NOBODY else thing.zone,
        before=thing.before,
        after=thing.after,
    )
