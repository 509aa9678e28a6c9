"""Joins the track that parked to the track that drove off, however long it stood between them."""

from collections.abc import Sequence
from datetime import timedelta

import numpy as np
from django.db.models import Q, QuerySet

from analytics.models.index import Rest
from analytics.models.tracks import Track
from analytics.tracks import index, simplified

SHORTEST_REST = 20.0  # seconds
LONGEST_REST = timedelta(days=14)


def note(tracks: Sequence[Track]) -> None:
    """Call with one camera's tracks, in the transaction that stores them."""
    ids = [track.id for track in tracks]
    known = list(Rest.objects.filter(Q(track__in=ids) | Q(sequel__in=ids)))
    arrivals = {rest.sequel_id: rest.arrival_id for rest in known}
    noted = {rest.track_id: rest for rest in known}
    waiting = _waiting(tracks[0])
    for track in sorted(tracks, key=lambda track: track.start_s):
        if track.id not in arrivals and (rest := _left_by(track, waiting)):
            waiting.remove(rest)
            Rest.objects.filter(id=rest.id).update(sequel=track)
            arrivals[track.id] = rest.arrival_id
        if old := noted.get(track.id):
            if old.duration == track.duration:
                continue
            # It was still being followed, so whatever set off from there was something else.
            waiting = [rest for rest in waiting if rest.id != old.id]
            old.delete()
        if _ends_at_rest(track):
            waiting.insert(0, _rest(track, arrivals.get(track.id, track.id)))
    index.blank(tracks[0].camera_id, filter(None, [*ids, *arrivals, *arrivals.values()]))


def forget(tracks: QuerySet[Track]) -> None:
    """Call before deleting these tracks."""
    Rest.objects.filter(Q(track__in=tracks) | Q(arrival__in=tracks)).delete()
    Rest.objects.filter(sequel__in=tracks).update(sequel=None)


def _waiting(track: Track) -> list[Rest]:
    near = Q(track__footage=track.footage_id, track__started_at=None)
    if track.started_at:
        near = Q(track__started_at__gt=track.started_at - LONGEST_REST)
    rests = Rest.objects.filter(near, camera=track.camera_id, sequel=None).select_related("track")
    names = ("arrival", "box", "duration", "track__started_at", "track__start_s")
    return list(rests.only(*names).order_by("-id")[:200])


def _left_by(track: Track, waiting: list[Rest]) -> Rest | None:
    ended = (rest for rest in waiting if index.seconds_between(rest.track, track) > rest.duration)
    return next((rest for rest in ended if _sets_off_from(track, *rest.box)), None)


def _sets_off_from(track: Track, x: float, y: float, width: float, height: float) -> bool:
    # The size tells a vehicle that drives off from its driver who walks off.
    if not 0.4 < simplified.read(track.sketch)[0]["size"] / (width * height) < 2.5:
        return False
    points = track.points[:10]
    away = np.column_stack([(points["x"] - x) / width, (points["y"] - y) / height])
    distance = np.hypot(*away[0])
    # What leaves the background is told from the hole that it leaves only when it is some way off.
    onward = away[-1] - away[0]
    return bool(distance < 0.7 or (distance < 2 and onward @ away[0] > 0.9 * np.hypot(*onward) * distance))


def _ends_at_rest(track: Track) -> bool:
    if track.duration < SHORTEST_REST:
        return False
    points = track.points
    late = points[np.searchsorted(points["t"], track.duration - SHORTEST_REST, "right") - 1 :]
    return bool(np.ptp(late["x"]) < late["w"][-1] / 2 and np.ptp(late["y"]) < late["h"][-1] / 2)


def _rest(track: Track, arrival_id: int) -> Rest:
    points = track.points
    resting = points[points["t"] >= points["t"][-1] - SHORTEST_REST]
    box = [float(np.median(resting[name])) for name in "xywh"]
    return Rest.objects.create(
        camera_id=track.camera_id, track=track, arrival_id=arrival_id, duration=track.duration, box=box
    )
