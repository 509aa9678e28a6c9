"""One moment on one camera, and what the other cameras saw then."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from analytics.models.cameras import Camera, Coverage
from analytics.models.tracks import Track
from analytics.search import matches
from analytics.search.filters import Filters
from analytics.search.matches import Match
from analytics.search.query import Query, Range
from analytics.tracks import periods

MAX_MATCHES = 60


@dataclass(frozen=True)
class View:
    camera: Camera
    tracks: list[Track]  # the earliest first


def nearest(camera: Camera, at: float, within: float) -> Match | None:
    """For a click on a lane, where one pixel may be a minute."""
    found = matches.find(_in_view([camera], (at - within, at + within)), limit=MAX_MATCHES).matches
    return min(found, key=lambda it: abs(it.at.timestamp() - at) if it.at else within, default=None)


def views(cameras: Sequence[Camera], period: Range) -> list[View]:
    """Of the cameras that have footage then, with the busiest first."""
    start, end = map(periods.utc, period)
    rows = Coverage.objects.filter(camera__in=cameras, end__gt=start, start__lt=end)
    watching, seen = set(rows.values_list("camera", flat=True)), defaultdict(list)
    for match in matches.find(_in_view(cameras, period), "newest", limit=MAX_MATCHES).matches[::-1]:
        seen[match.track.camera_id].append(match.track)
    found = [View(camera, seen[camera.id]) for camera in cameras if camera.id in watching]
    return sorted(found, key=lambda view: -len(view.tracks))


def _in_view(cameras: Sequence[Camera], period: Range) -> Query:
    since, until = map(periods.utc, period)
    return Filters.model_validate({"since": since, "until": until, "ongoing": True}).query(*cameras)
