"""What a live camera writes to the database, every other second."""

from datetime import UTC, datetime
from uuid import UUID

from django.db import transaction
from django.db.models import F

from analytics.alarms import alarms
from analytics.analysis import results
from analytics.analysis.live.messages import Report
from analytics.jobs import events
from analytics.jobs.leases import Lease, LeaseLost
from analytics.media import segments
from analytics.models.cameras import Camera
from analytics.models.streams import Stream, folder
from analytics.tracks import coverage
from analytics.tracks.periods import utc
from analytics.tracks.sources import Source
from analytics.vision.records import AlarmRecord, Kind

OFFLINE_AFTER = 20.0  # seconds


def store(lease: Lease, report: Report) -> Stream:
    """All or nothing. Gives the stream as it is now, with its camera."""
    segments.write(lease.subject, report.pieces)
    with lease.writing():
        stream = _locked(lease.subject)
        _store_findings(stream, report)
        _store_health(stream, report)
        stream.save()
        events.publish("health", stream.camera_id, **stream.health)
    return stream


def end_run(stream: Stream) -> None:
    """Its backgrounds are given up, so nothing could ever clear the alarms that it has open."""
    if stream.run:
        alarms.end_run(stream.run, datetime.now(UTC))
    _replace_checkpoint(stream, "")
    stream.run = None


def end_offline(stream: Stream, at: float) -> None:
    if stream.offline_since:
        _tell_offline(stream, stream.offline_since.timestamp(), cleared=at)
        stream.offline_since = None


def _locked(camera_id: int) -> Stream:
    rows = Stream.objects.select_for_update(of=["self"]).select_related("camera").defer("camera__picture")
    if stream := rows.filter(camera_id=camera_id).first():
        return stream
    raise LeaseLost


def _replace_checkpoint(stream: Stream, name: str) -> None:
    if stream.checkpoint not in ("", name):
        old = folder(stream.camera_id) / stream.checkpoint
        transaction.on_commit(lambda: old.unlink(missing_ok=True))
    stream.checkpoint = name


def _store_findings(stream: Stream, report: Report) -> None:
    findings, camera = report.findings, stream.camera
    if stream.run != report.run:
        end_run(stream)
        stream.run = report.run
    if findings.records:
        results.store(Source(camera, report.run, utc(report.origin)), findings.records)
    for start, end in findings.spans:
        coverage.extend(camera, utc(start), utc(end))
    if report.checkpoint:
        _replace_checkpoint(stream, report.checkpoint)
    if report.ends_run:
        end_run(stream)
    _note_on_camera(camera, report)


def _note_on_camera(camera: Camera, report: Report) -> None:
    row = Camera.objects.filter(id=camera.id)
    if report.findings.analysed or report.dropped:
        row.update(
            frames_analyzed=F("frames_analyzed") + report.findings.analysed,
            frames_dropped=F("frames_dropped") + report.dropped,
        )
    if report.findings.picture:
        row.update(picture=report.findings.picture, width=report.size[0], height=report.size[1])


def _store_health(stream: Stream, report: Report) -> None:
    stream.reported_at, stream.problem, stream.dropping = utc(report.at), report.problem, report.dropped > 0
    stream.rate, stream.lag, stream.load = report.rate, report.lag, report.load
    if report.last_frame:
        stream.last_frame_at = utc(report.last_frame)
    # Time for which no worker was looking is not the camera's fault.
    silent_since = max(report.last_frame, report.watching_since)
    if report.at - silent_since < OFFLINE_AFTER:
        if report.last_frame:
            end_offline(stream, report.last_frame)
    elif not stream.offline_since and not stream.paused:
        stream.offline_since = utc(round(silent_since))
        _tell_offline(stream, round(silent_since))


def _tell_offline(stream: Stream, since: float, cleared: float | None = None) -> None:
    reason = f"No picture has come for {OFFLINE_AFTER:g} seconds. {stream.problem}".strip()
    incident = AlarmRecord(Kind.OFFLINE, 0, since, since + OFFLINE_AFTER, reason, cleared)
    # Each outage is a run of its own, named by its camera and start, since it outlives any pipeline.
    results.store(Source(stream.camera, UUID(int=stream.camera_id << 64 | int(since)), utc(0)), [incident])
