"""Which tracks are worth an `unusual_path` alarm."""

from collections.abc import Sequence
from datetime import datetime, timedelta

import numpy as np

from analytics.activities.training import StoredTrack
from analytics.alarms import alarms
from analytics.learning.activities import Activities
from analytics.learning.paths import Paths
from analytics.learning.reasons import Reason
from analytics.learning.tracklets import Classification, Tracklets
from analytics.learning.volumes import slot_of
from analytics.models.cameras import Camera
from analytics.models.site import Site
from analytics.models.tracks import Track
from analytics.models.trees import Learning, TrackClass
from analytics.vision.records import Kind

# How the budget is shared among unusual paths, tracks at empty hours, and unusual counts.
PATHS, EMPTY_HOURS, COUNTS = 0.5, 0.25, 0.25
MAX_EXAMPLES = 500


def threshold(learning: Learning, model: Activities) -> float:
    if learning.stale or not learning.tree:
        return np.inf
    return model.scorer.threshold(PATHS * learning.alarms_a_day / learning.tree.tracks_a_day)


def slot(moment: datetime) -> int:
    return slot_of(moment.astimezone(Site.get().zone))


def empty_slot(learning: Learning, class_id: int, moment: datetime | None) -> int | None:
    """The moment's slot, if the class is normally absent then."""
    slots = learning.empty_slots.get(str(class_id))
    return slot(moment) if slots and moment and slot(moment) in slots else None


def called_normal(camera: Camera, **where: int) -> Paths | None:
    rows = camera.normal_examples.filter(count=None, **where).exclude(packed_points=b"").order_by("-id")
    tracks = [StoredTrack.of(row) for row in rows[:MAX_EXAMPLES]]
    return Tracklets.of(tracks, camera.aspect).paths if tracks else None


def raise_alarms(
    learning: Learning, model: Activities, tracks: Sequence[tuple[Track, Classification]], late: bool
) -> None:
    """One for a track at most. Those that are scored `late` go to the desk, and notify nobody."""
    if learning.stale or not tracks:
        return
    rows, limit = learning.camera.classes.in_bulk(), threshold(learning, model)
    for track, found in tracks:
        own = [rows[each] for each in (track.activity_id, track.shape_id) if each]
        if marked := next((row for row in own if row.always_alarm), None):
            reason = f"“{marked.name}” is always worth an alarm"
        elif _is_clutter(own, found):
            continue
        elif found.unusual > limit and _stands_out(learning, track):
            reason = track.reason
        elif _is_at_empty_hour(learning, model, track, own[0]):
            reason = f"“{own[0].name}” is normally empty at this hour"
        else:
            continue
        alarms.raise_for_track(track, Kind.UNUSUAL_PATH, reason, notify=not late)


def _is_clutter(own: list[TrackClass], found: Classification) -> bool:
    """Off every route, a track's activity is only the least bad guess, so it is not dismissed as that."""
    return any(row.clutter and (row.kind == "shape" or found.reason is not Reason.OFF_ROUTE) for row in own)


def _stands_out(learning: Learning, track: Track) -> bool:
    """When a site changes, much is unusual until the next tree. Then only the day's highest scores alarm."""
    higher = learning.camera.tracks.filter(unusual__gte=track.unusual).exclude(id=track.id)
    if track.started_at:
        higher = higher.filter(started_at__range=(track.started_at - timedelta(days=1), track.started_at))
    else:
        higher = higher.filter(footage=track.footage, start_s__lte=track.start_s)
    return higher.count() < 5 + 3 * learning.alarms_a_day


def _is_at_empty_hour(learning: Learning, model: Activities, track: Track, activity: TrackClass) -> bool:
    if (hour := empty_slot(learning, activity.id, track.started_at)) is None:
        return False
    examples = called_normal(learning.camera, slot=hour)
    path = Tracklets.of([StoredTrack.of(track)], learning.camera.aspect).longest()
    return not (examples and model.resembles(path, examples).any())
