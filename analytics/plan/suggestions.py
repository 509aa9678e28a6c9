"""Where a journey may have gone next, and where it may have come from."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from analytics.ground import transitions
from analytics.ground.handovers import Extent
from analytics.models.cameras import Camera
from analytics.models.tracks import Track
from analytics.plan import journeys, views
from analytics.plan.journeys import Journey
from analytics.search.query import Range
from analytics.tracks.periods import DAY, utc

Side = Literal["next", "previous"]
SIDES: tuple[Side, ...] = ("previous", "next")

MAX_SUGGESTIONS = 4
MIN_CHANCE = 0.001
# Travel times are learned from this many of the camera's tracks on each side, within so many seconds.
LEARNED_FROM, REACH = 300, 3 * DAY


@dataclass(frozen=True)
class Suggestion:
    track: Track
    from_track_id: int  # the part of the journey that it would join
    gap: float  # seconds between the two
    similarity: float | None
    chance: float

    @property
    def rating(self) -> str:
        return "Likely" if self.chance > 0.6 else "Possible" if self.chance > 0.1 else "Unlikely"


def suggest(journey: Journey, visible: Sequence[Camera], side: Side) -> list[Suggestion]:
    """The likeliest first."""
    last = max(journey.parts, key=lambda track_id: journey.parts[track_id].end)
    own = last if side == "next" else journey.track_ids[0]
    part = journey.parts[own]
    is_demo = next(camera.is_demo for camera in visible if camera.id == part.camera_id)
    cameras = [camera for camera in visible if camera.is_demo == is_demo]
    if len(cameras) < 2:
        return []
    seen = views.read(cameras, views.query(cameras, _period(part)), looks=True)
    ranked = transitions.rank(seen, part.camera_id)
    ours, others = (ranked.left, ranked.came) if side == "next" else (ranked.came, ranked.left)
    known = [*journey.track_ids, *journeys.rejected(journey.track_ids)]
    pairs = np.flatnonzero((ours == own) & ~np.isin(others, known) & (ranked.chances >= MIN_CHANCE))
    best = pairs[np.argsort(-ranked.chances[pairs])][:MAX_SUGGESTIONS]
    rows = Track.objects.select_related("camera").defer(
        "packed_points", "packed_silhouettes", "camera__picture"
    )
    tracks = rows.in_bulk(others[best].tolist())
    columns = (column[best].tolist() for column in (others, ranked.gaps, ranked.similarities, ranked.chances))
    return [
        Suggestion(tracks[track_id], own, gap, None if np.isnan(similarity) else similarity, chance)
        for track_id, gap, similarity, chance in zip(*columns, strict=True)
        if track_id in tracks
    ]


def _period(part: Extent) -> Range:
    starts = Track.objects.filter(camera=part.camera_id).values_list("started_at", flat=True)
    before = starts.filter(started_at__range=(utc(part.start - REACH), utc(part.start))).order_by(
        "-started_at"
    )
    after = starts.filter(started_at__range=(utc(part.start), utc(part.start + REACH))).order_by("started_at")
    times = [it.timestamp() for it in (*before[:LEARNED_FROM], *after[:LEARNED_FROM]) if it]
    return min([part.start, *times]) - transitions.MAX_GAP, max([part.end, *times]) + 2 * transitions.MAX_GAP
