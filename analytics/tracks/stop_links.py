"""Joins the track that parked to the track that drove off, however long it stood between them."""

from collections.abc import Sequence
from datetime import timedelta

import numpy as np
from django.db.models import Q, QuerySet

from analytics.models.index import StopLink
from analytics.models.tracks import Track
from analytics.tracks import index, simplified

MIN_STOP = 20.0  # seconds
MAX_STOP = timedelta(days=14)


def note(tracks: Sequence[Track]) -> None:
    """Call with one camera's tracks, in the transaction that stores them."""
    ids = [track.id for track in tracks]
    known = list(StopLink.objects.filter(Q(track__in=ids) | Q(departure__in=ids)))
    arrivals = {link.departure_id: link.arrival_id for link in known}
    noted = {link.track_id: link for link in known}
    waiting = _waiting(tracks[0])
    for track in sorted(tracks, key=lambda track: track.start_s):
        if track.id not in arrivals and (link := _left_by(track, waiting)):
            waiting.remove(link)
            StopLink.objects.filter(id=link.id).update(departure=track)
            arrivals[track.id] = link.arrival_id
        if old := noted.get(track.id):
            if old.duration == track.duration:
                continue
            # The track went on, so whatever departed from that spot was another object.
            waiting = [link for link in waiting if link.id != old.id]
            old.delete()
        if _ends_stopped(track):
            waiting.insert(0, _link(track, arrivals.get(track.id, track.id)))
    index.blank(tracks[0].camera_id, filter(None, [*ids, *arrivals, *arrivals.values()]))


def forget(tracks: QuerySet[Track]) -> None:
    """Call before deleting these tracks."""
    StopLink.objects.filter(Q(track__in=tracks) | Q(arrival__in=tracks)).delete()
    StopLink.objects.filter(departure__in=tracks).update(departure=None)


def _waiting(track: Track) -> list[StopLink]:
    near = Q(track__footage=track.footage_id, track__started_at=None)
    if track.started_at:
        near = Q(track__started_at__gt=track.started_at - MAX_STOP)
    links = StopLink.objects.filter(near, camera=track.camera_id, departure=None).select_related("track")
    names = ("arrival", "box", "duration", "track__started_at", "track__start_s")
    return list(links.only(*names).order_by("-id")[:200])


def _left_by(track: Track, waiting: list[StopLink]) -> StopLink | None:
    ended = (link for link in waiting if index.seconds_between(link.track, track) > link.duration)
    return next((link for link in ended if _sets_off_from(track, *link.box)), None)


def _sets_off_from(track: Track, x: float, y: float, width: float, height: float) -> bool:
    # The size tells a vehicle that drives off from its driver who walks off.
    if not 0.4 < simplified.read(track.simplified_path)[0]["size"] / (width * height) < 2.5:
        return False
    points = track.points[:10]
    away = np.column_stack([(points["x"] - x) / width, (points["y"] - y) / height])
    distance = np.hypot(*away[0])
    # An object that leaves the background is separated from its ghost only some way off.
    onward = away[-1] - away[0]
    return bool(distance < 0.7 or (distance < 2 and onward @ away[0] > 0.9 * np.hypot(*onward) * distance))


def _ends_stopped(track: Track) -> bool:
    if track.duration < MIN_STOP:
        return False
    points = track.points
    late = points[np.searchsorted(points["t"], track.duration - MIN_STOP, "right") - 1 :]
    return bool(np.ptp(late["x"]) < late["w"][-1] / 2 and np.ptp(late["y"]) < late["h"][-1] / 2)


def _link(track: Track, arrival_id: int) -> StopLink:
    points = track.points
    resting = points[points["t"] >= points["t"][-1] - MIN_STOP]
    box = [float(np.median(resting[name])) for name in "xywh"]
    return StopLink.objects.create(
        camera_id=track.camera_id, track=track, arrival_id=arrival_id, duration=track.duration, box=box
    )
