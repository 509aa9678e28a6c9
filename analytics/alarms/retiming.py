"""A new frame rate stretches a file's time. What operators have reviewed in it stays with its frames."""

from analytics.models.alarms import Alarm
from analytics.models.corrections import ReviewedTrack
from analytics.models.footage import Footage
from analytics.vision import packing


def follow_rate(footage: Footage) -> None:
    """Call with its alarms and tracks withdrawn, before the new rate is saved."""
    stored = Footage.objects.get(id=footage.id)
    if stored.rate == footage.rate:
        return
    if stored.rate is None and stored.analysed:
        footage.own_rate = stored.frames / (stored.duration if stored.progress == 1 else stored.spans[-1][1])
    old, new = stored.rate or footage.own_rate, footage.rate or footage.own_rate
    if not (old and new):
        return
    for alarm in Alarm.with_withdrawn.filter(footage=footage).prefetch_related("kept_tracks"):
        _stretch(alarm, footage, old / new)
    for row in ReviewedTrack.objects.filter(footage=footage):
        row.start_s, row.packed_points = row.start_s * old / new, _stretched(row.packed_points, old / new)
        row.save()


def _stretch(alarm: Alarm, footage: Footage, factor: float) -> None:
    alarm.raised_s *= factor
    alarm.waited *= factor
    alarm.lasted = alarm.lasted and alarm.lasted * factor
    alarm.since_at, alarm.raised_at = footage.when(alarm.since_s), footage.when(alarm.raised_s)
    alarm.moments = {name: seconds * factor for name, seconds in alarm.moments.items()}
    alarm.clip_parts = [
        [file_id, *(seconds * factor if file_id == footage.id else seconds for seconds in times)]
        for file_id, *times in alarm.clip_parts
    ]
    alarm.save()
    for kept in alarm.kept_tracks.all():
        kept.start, kept.duration = kept.start * factor, kept.duration * factor
        kept.packed_points = _stretched(kept.packed_points, factor)
        kept.save()


def _stretched(packed_points: bytes | memoryview, factor: float) -> bytes:
    points = packing.unpack_points(packed_points)
    points["t"] *= factor
    return packing.pack_points(points)
