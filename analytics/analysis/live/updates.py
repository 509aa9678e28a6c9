"""What a live camera writes to the database, every other second."""

from collections.abc import Sequence
from contextlib import suppress
from uuid import UUID

from django.db.models import F
from django.utils import timezone

from analytics.analysis import results
from analytics.analysis.live.process import StreamUpdate, merged
from analytics.analysis.session import Results
from analytics.jobs import events
from analytics.jobs.leases import Lease, LeaseLost
from analytics.media import recordings
from analytics.models.cameras import Camera
from analytics.models.streams import Stream, folder
from analytics.tracks import coverage
from analytics.tracks.periods import utc
from analytics.tracks.sources import Source
from analytics.vision.records import AlarmRecord, Kind

OFFLINE_AFTER = 20.0  # seconds


def store(lease: Lease, fresh: Sequence[StreamUpdate], gathered: Sequence[StreamUpdate]) -> Stream:
    """The health in `fresh` and the results in `gathered`, or nothing. Gives the stream, with its camera."""
    with lease.writing():
        stream = _locked(lease.subject)
        if gathered:
            _store_results(stream, gathered)
        for update in fresh:
            _store_health(stream, update)
        stream.save()
        events.publish("health", stream.camera_id, **stream.health)
    for update in gathered:
        with suppress(OSError):
            if update.journal_entry:
                update.journal_entry.unlink()
    return stream


def end_offline(stream: Stream, at: float, interrupted: str = "") -> None:
    if stream.offline_since:
        _store_offline(stream, stream.offline_since.timestamp(), at, interrupted)
        stream.offline_since = None


def _locked(camera_id: int) -> Stream:
    rows = Stream.objects.select_for_update(of=["self"]).select_related("camera").defer("camera__picture")
    if stream := rows.filter(camera_id=camera_id).exclude(run=None).first():
        return stream
    raise LeaseLost


def _store_results(stream: Stream, updates: Sequence[StreamUpdate]) -> None:
    """As one, since storing twenty tracks costs little more than storing two."""
    assert stream.run
    total, origin = Results(), updates[-1].origin
    for update in updates:
        total.records += update.results.records
        total.analysed += update.results.analysed
        stream.causes = stream.causes if update.causes is None else update.causes
        if (name := update.results.checkpoint) and (folder(stream.camera_id) / name).exists():
            results.replace_checkpoint(stream, name)
            total.background, total.size = update.results.background, update.results.size
    results.write(Source(stream.camera, stream.run, origin and utc(origin.timestamp())), total, stream)
    for start, end in merged(span for update in updates for span in update.spans):
        coverage.extend(stream.camera, utc(start), utc(end))
    segments = [segment for update in updates for segment in update.segments]
    recordings.store(stream, segments, merged(period for update in updates for period in update.sightings))
    if dropped := sum(update.dropped for update in updates):
        Camera.objects.filter(id=stream.camera_id).update(frames_dropped=F("frames_dropped") + dropped)


def _store_health(stream: Stream, update: StreamUpdate) -> None:
    stream.reported_at, stream.problem, stream.dropping = utc(update.at), update.problem, update.dropped > 0
    stream.rate, stream.lag, stream.load, stream.warning = (
        update.rate,
        update.lag,
        update.load,
        update.warning,
    )
    if update.last_frame:
        stream.last_frame_at = utc(update.last_frame)
    # Time for which no worker was looking is not the camera's fault.
    silent_since = max(update.last_frame, update.watching_since)
    if update.at - silent_since < OFFLINE_AFTER:
        if update.last_frame:
            end_offline(stream, update.last_frame)
    elif not stream.offline_since and not stream.paused:
        # A session can outlast a short pause, which has ended the alarm of its silence so far.
        since = max(silent_since, _end_of_last_outage(stream))
        if update.at - since >= OFFLINE_AFTER:
            stream.offline_since = utc(round(since))
            _store_offline(stream, round(since))


def _end_of_last_outage(stream: Stream) -> float:
    """If it was cut short. An end that lies ahead is from before the clock was put back."""
    last = stream.camera.alarms.filter(kind=Kind.OFFLINE).order_by("id").last()
    end = last.cleared_at if last and last.interrupted else None
    return end.timestamp() if end and end <= timezone.now() else 0


def _store_offline(stream: Stream, since: float, cleared: float | None = None, interrupted: str = "") -> None:
    reason = f"No picture has come for {OFFLINE_AFTER:g} seconds. {stream.problem}".strip()
    record = AlarmRecord(
        Kind.OFFLINE, 0, since, since + OFFLINE_AFTER, reason, cleared, interrupted=interrupted
    )
    # Each outage is a run of its own, named by its camera and start, since it outlives any pipeline.
    run = UUID(int=stream.camera_id << 64 | int(since))
    results.store(Source(stream.camera, run, utc(0)), [record])
