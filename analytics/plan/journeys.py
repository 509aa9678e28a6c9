"""Journeys: tracks that are joined across cameras, by their overlap on the plan or by an operator.

Only operators' verdicts are stored. The rest follows from tracks and calibrations, so it is never outdated.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

import numpy as np
from django.db import transaction
from django.db.models import Q, QuerySet

from analytics.core.errors import InputError
from analytics.ground import handovers
from analytics.ground.handovers import Extent, Handover
from analytics.ground.views import View
from analytics.models.cameras import Camera
from analytics.models.corrections import ReviewedTrack, Verdict
from analytics.models.tracks import Track
from analytics.plan import extent, hours
from analytics.search.query import Range
from analytics.search.scan import Partial
from analytics.tracks.periods import utc

MARGIN = 600.0  # seconds about a period in which the other parts of its journeys are looked for

_SIDES = ("first__track", "second__track")


@dataclass(frozen=True)
class Journey:
    parts: dict[int, Extent]  # by track, in the order of their starts

    @property
    def track_ids(self) -> list[int]:
        return list(self.parts)

    @property
    def camera_ids(self) -> list[int]:
        return list(dict.fromkeys(part.camera_id for part in self.parts.values()))

    @property
    def period(self) -> Range:
        return min(it.start for it in self.parts.values()), max(it.end for it in self.parts.values())

    @property
    def started_at(self) -> datetime:
        return utc(self.period[0])

    @property
    def duration(self) -> float:
        return self.period[1] - self.period[0]


def find(visible: Sequence[Camera], period: Range) -> list[Journey]:
    """Those with two or more parts on these cameras, without their other parts; the latest first."""
    ids, wider = {camera.id for camera in visible}, _widened(period)
    found, extents, apart = _verdicts(wider)
    for is_demo in {camera.is_demo for camera in visible}:
        cameras = extent.on_plan(Camera.objects.filter(is_demo=is_demo))
        for part in hours.partials(cameras, wider, _handovers) if len(cameras) > 1 else ():
            more, more_extents = _unpacked(part)
            found += more
            extents |= more_extents
    joined = handovers.join(found, extents, apart)
    journeys = (Journey({n: extents[n] for n in each if extents[n].camera_id in ids}) for each in joined)
    shown = (it for it in journeys if len(it.parts) > 1)
    wanted = (it for it in shown if it.period[0] < period[1] and it.period[1] >= period[0])
    return sorted(wanted, key=lambda journey: (journey.period[0], journey.track_ids), reverse=True)


def of_track(track: Track, visible: Sequence[Camera]) -> Journey:
    """It may hold that track alone."""
    if not track.started_at:
        raise InputError(
            "This track's footage has no known start, so it cannot be followed to other cameras."
        )
    journey = Journey({track.id: _extent(track)})
    while True:
        longer = next((it for it in find(visible, journey.period) if track.id in it.parts), journey)
        if len(longer.parts) <= len(journey.parts):
            return journey
        journey = longer


def in_views(seen: Sequence[View]) -> list[list[int]]:
    """The journeys that these views show by themselves."""
    return handovers.join(*_unpacked(_handovers(seen)))


@transaction.atomic
def judge(track: Track, others: Sequence[Track], same: bool | None, by: str) -> None:
    """None takes an earlier verdict back."""
    for other in others:
        if other == track or not (track.started_at and other.started_at):
            raise InputError("A journey joins different tracks, whose times are known.")
        first, second = sorted(ReviewedTrack.of(it).id for it in (track, other))
        if same is None:
            Verdict.objects.filter(first_id=first, second_id=second).delete()
        else:
            Verdict.objects.update_or_create(
                first_id=first, second_id=second, defaults={"same": same, "by": by}
            )


def rejected(track_ids: Sequence[int]) -> set[int]:
    """The tracks that are said to be other objects than any of these."""
    rows = Verdict.objects.filter(Q(first__track__in=track_ids) | Q(second__track__in=track_ids), same=False)
    pairs = rows.values_list("first__track", "second__track")
    return {track_id for pair in pairs for track_id in pair if track_id} - set(track_ids)


def confirmed(track_ids: Sequence[int]) -> set[int]:
    """Those of these tracks that an operator has joined to another of them."""
    rows = Verdict.objects.filter(first__track__in=track_ids, second__track__in=track_ids, same=True)
    return {track_id for pair in rows.values_list(*_SIDES) for track_id in pair}


def _widened(period: Range) -> Range:
    """To whole hours, whose results are cached."""
    since, until = np.floor(np.add(period, (-MARGIN, MARGIN)) / hours.HOUR).tolist()
    return since * hours.HOUR, (until + 1) * hours.HOUR


def _handovers(seen: Sequence[View], *_: Range) -> Partial:
    found = np.reshape(handovers.find(seen), (-1, 3))
    extents = [
        np.column_stack([it.ids, np.full(len(it.ids), it.camera_id), it.starts, it.ends]) for it in seen
    ]
    rows = np.concatenate([np.zeros((0, 4)), *extents])
    return found, rows[np.isin(rows[:, 0], found[:, 1:])]


def _unpacked(part: Partial) -> tuple[list[Handover], dict[int, Extent]]:
    found = [Handover(strength, int(first), int(second)) for strength, first, second in part[0].tolist()]
    return found, {int(n): Extent(int(camera), start, end) for n, camera, start, end in part[1].tolist()}


def _verdicts(period: Range) -> tuple[list[Handover], dict[int, Extent], list[tuple[int, int]]]:
    confirmed, extents, apart = [], {}, []
    columns = [f"{side}__{name}" for side in _SIDES for name in ("id", "camera", "started_at", "duration")]
    for same, *values in _verdicts_in(period).values_list("same", *columns):
        for track_id, camera_id, started_at, duration in values[:4], values[4:]:
            extents[track_id] = Extent(camera_id, start := started_at.timestamp(), start + duration)
        first, second = sorted(values[::4])
        if same:
            confirmed.append(Handover(math.inf, first, second))
        else:
            apart.append((first, second))
    return confirmed, extents, apart


def _verdicts_in(period: Range) -> QuerySet[Verdict]:
    rows = Verdict.objects.filter(**{f"{side}__started_at__isnull": False for side in _SIDES})
    for lookup, edge in zip(("gte", "lt"), period, strict=True):
        if math.isfinite(edge):
            first, second = (Q(**{f"{side}__started_at__{lookup}": utc(edge)}) for side in _SIDES)
            rows = rows.filter(first | second)
    return rows


def _extent(track: Track) -> Extent:
    assert track.started_at
    return Extent(track.camera_id, start := track.started_at.timestamp(), start + track.duration)
