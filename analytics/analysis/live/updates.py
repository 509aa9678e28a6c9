"""What a live camera writes to the database, every other second."""

from uuid import UUID

from django.db.models import F

from analytics.analysis import results
from analytics.analysis.live.process import StreamUpdate
from analytics.jobs import events
from analytics.jobs.leases import Lease, LeaseLost
from analytics.media import segments
from analytics.models.cameras import Camera
from analytics.models.streams import Stream
from analytics.tracks import coverage
from analytics.tracks.periods import utc
from analytics.tracks.sources import Source
from analytics.vision.records import AlarmRecord, Kind

OFFLINE_AFTER = 20.0  # seconds


def store(lease: Lease, update: StreamUpdate) -> Stream:
    """All or nothing. Gives the stream as it is now, with its camera."""
    segments.write(lease.subject, update.pieces)
    with lease.writing():
        stream = _locked(lease.subject)
        _store_results(stream, update)
        _store_health(stream, update)
        stream.save()
        events.publish("health", stream.camera_id, **stream.health)
    return stream


def end_offline(stream: Stream, at: float) -> None:
    if stream.offline_since:
        _store_offline(stream, stream.offline_since.timestamp(), cleared=at)
        stream.offline_since = None


def _locked(camera_id: int) -> Stream:
    rows = Stream.objects.select_for_update(of=["self"]).select_related("camera").defer("camera__picture")
    if stream := rows.filter(camera_id=camera_id).exclude(run=None).first():
        return stream
    raise LeaseLost


def _store_results(stream: Stream, update: StreamUpdate) -> None:
    assert stream.run
    origin = update.origin and utc(update.origin.timestamp())
    results.write(Source(stream.camera, stream.run, origin), update.results, stream)
    for start, end in update.spans:
        coverage.extend(stream.camera, utc(start), utc(end))
    if update.dropped:
        Camera.objects.filter(id=stream.camera_id).update(frames_dropped=F("frames_dropped") + update.dropped)


def _store_health(stream: Stream, update: StreamUpdate) -> None:
    stream.reported_at, stream.problem, stream.dropping = utc(update.at), update.problem, update.dropped > 0
    stream.rate, stream.lag, stream.load = update.rate, update.lag, update.load
    if update.last_frame:
        stream.last_frame_at = utc(update.last_frame)
    # Time for which no worker was looking is not the camera's fault.
    silent_since = max(update.last_frame, update.watching_since)
    if update.at - silent_since < OFFLINE_AFTER:
        if update.last_frame:
            end_offline(stream, update.last_frame)
    elif not stream.offline_since and not stream.paused:
        stream.offline_since = utc(round(silent_since))
        _store_offline(stream, round(silent_since))


def _store_offline(stream: Stream, since: float, cleared: float | None = None) -> None:
    reason = f"No picture has come for {OFFLINE_AFTER:g} seconds. {stream.problem}".strip()
    record = AlarmRecord(Kind.OFFLINE, 0, since, since + OFFLINE_AFTER, reason, cleared)
    # Each outage is a run of its own, named by its camera and start, since it outlives any pipeline.
    run = UUID(int=stream.camera_id << 64 | int(since))
    results.store(Source(stream.camera, run, utc(0)), [record])
