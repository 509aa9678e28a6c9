"""Which wait holds where an object stands, and the words of its alarm."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from analytics.vision.records import Box, Kind
from analytics.vision.stationary.objects import StationaryObject
from analytics.vision.zones import Zone, ZoneKind

# The cues behind each doubt.
DOUBTS = {
    "it may be a person": ("person", "upright", "continues_above", "stir", "ragged"),
    "it may be a vehicle": ("vehicle",),
    "it may be light or shadow": ("see_through", "sharp", "contrast", "flood", "opaque", "bright"),
    "nobody was seen to carry it": (
        "carrier_taller",
        "carrier_larger",
        "small_for_row",
        "arrived",
        "departed",
        "went_unvisited",
    ),
    "it had only just become part of the scene": ("went_unknown",),
    "it is very small": ("small", "carrier_huge"),
    "it is at the edge of the picture": ("cut_off",),
}


class Rule(NamedTuple):
    wait: float
    zone: Zone | None = None

    def applies(self, local: datetime | None) -> bool:
        return not self.zone or self.zone.applies(local)


def rules_for(kind: Kind, box: Box, zones: Sequence[Zone], wait: float) -> list[Rule]:
    """Shortest first. With no watch zone the whole picture is watched; parking always needs a zone."""
    own = [
        zone
        for zone in zones
        if zone.kind == (ZoneKind.NO_PARKING if kind is Kind.PARKED else ZoneKind.WATCH)
    ]
    if not own and kind is not Kind.PARKED:
        return [Rule(wait)]
    left, top, width, height = box
    x, centre, foot = left + width / 2, top + height / 2, top + 0.85 * height
    inside = (Rule(zone.wait, zone) for zone in own if zone.contains(x, centre) or zone.contains(x, foot))
    return sorted(inside, key=lambda rule: rule.wait)


def reason(it: StationaryObject, rule: Rule, possible: bool) -> str:
    where, span = f" in {rule.zone.name}" if rule.zone else "", _span(rule.wait)
    if possible:
        change = {Kind.ABANDONED: "been left", Kind.REMOVED: "been taken", Kind.PARKED: "parked"}[it.kind]
        return f"Something may have {change}{where}. The change has lasted {span}, but {_doubt(it)}."
    if it.kind is Kind.PARKED:
        return f"A vehicle has stood{where} for longer than the {span} allowed."
    if it.kind is Kind.REMOVED:
        who = "Someone took it away" if it.visitors else "Who took it is unknown"
        return f"Part of the scene{where} has been missing for {span}. {who}."
    who = "Whoever left it has gone" if it.visitors else "Owner unknown"
    return f"An object{where} has been unattended for {span}. {who}."


def _doubt(it: StationaryObject) -> str:
    if it.moved:
        return "it seems only to have been moved aside"
    if it.in_caption:
        return "it may be part of the camera's clock"
    if it.kind is Kind.PARKED:
        return "it may not be a vehicle"
    return next((words for words, cues in DOUBTS.items() if it.score.doubt in cues), "its outline is unclear")


def _span(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.3g} min" if seconds < 7200 else f"{seconds / 3600:.3g} h"
