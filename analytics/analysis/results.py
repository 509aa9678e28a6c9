"""The one writer of sessions' results: how they enter the database, change their date, and leave."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from uuid import UUID

from django.conf import settings
from django.db import transaction
from django.db.models import F, Max, Q

from analytics.activities import classifying, trees
from analytics.alarms import alarms, retiming
from analytics.analysis import turning
from analytics.analysis.session import Config, Results
from analytics.jobs import events
from analytics.models import tracks
from analytics.models.alarms import Alarm, Pictures
from analytics.models.cameras import Camera
from analytics.models.footage import Footage
from analytics.models.site import Site
from analytics.models.streams import Stream
from analytics.plan import corrections
from analytics.tracks import coverage, writer
from analytics.tracks.sources import Source
from analytics.vision.records import AlarmRecord, Kind, Track


def config(source: Source, checkpoint_prefix: Path, checkpoint: Path | None) -> Config:
    """For a session that goes on from what is stored of the source's run."""
    camera = source.camera
    return Config(
        camera.id,
        camera.settings,
        checkpoint_prefix,
        camera.plain_zones(),
        settings.DEVICE,
        origin=source.origin and source.origin.astimezone(Site.get().zone),
        checkpoint=checkpoint,
        last_id=_last_id(source.run),
        open_alarms=_open_alarms(source.run),
        data_dir=settings.DATA_DIR,
    )


def _last_id(run: UUID) -> int:
    """An alarm may name a track that has not been stored yet."""
    of_tracks = tracks.Track.objects.filter(run=run).aggregate(Max("number"))
    of_alarms = Alarm.with_withdrawn.filter(run=run).aggregate(Max("number"), Max("track_number"))
    return max(number or 0 for number in [*of_tracks.values(), *of_alarms.values()])


def _open_alarms(run: UUID) -> list[AlarmRecord]:
    rows = Alarm.with_withdrawn.filter(run=run, lasted=None, withdrawn=False).exclude(number=None)
    return [_as_record(alarm) for alarm in rows.select_related("footage", "pictures")]


def _as_record(alarm: Alarm) -> AlarmRecord:
    raised = alarm.raised_s + (alarm.footage.offset if alarm.footage else 0)
    pictures = getattr(alarm, "pictures", Pictures())
    return AlarmRecord(
        Kind(alarm.kind),
        alarm.number or 0,
        since=raised - alarm.waited,
        raised=raised,
        reason=alarm.reason,
        box=alarm.box,
        before=bytes(pictures.before),
        after=bytes(pictures.after),
        possible=alarm.possible,
    )


def store(source: Source, records: Sequence[Track | AlarmRecord]) -> None:
    """Call inside `lease.writing()`. Storing a record again changes nothing."""
    if rows := writer.store(source, [record for record in records if isinstance(record, Track)]):
        corrections.restore_labels(rows)
        classifying.classify(source.camera, rows)
        events.publish("tracks", source.camera.id)
    if alarm_records := [record for record in records if isinstance(record, AlarmRecord)]:
        alarms.store(source, alarm_records)
        trees.check_turned(source.camera, alarm_records)
        turning.mark_stale(source, alarm_records)


def write(source: Source, results: Results, row: Footage | Stream) -> None:
    """Store one update's results, and name its checkpoint in the row, which the caller saves."""
    store(source, results.records)
    if results.checkpoint:
        replace_checkpoint(row, results.checkpoint)
    camera = Camera.objects.filter(id=source.camera.id)
    if results.analysed:
        camera.update(frames_analyzed=F("frames_analyzed") + results.analysed)
    if results.background:
        camera.update(picture=results.background, width=results.size[0], height=results.size[1])
        camera.update(picture_of=source.footage and source.footage.id)


def replace_checkpoint(row: Footage | Stream, name: str) -> None:
    """The old file is deleted after the commit."""
    if (old := row.checkpoint_path) and old.name != name:
        transaction.on_commit(partial(old.unlink, missing_ok=True))
    row.checkpoint = name


def finished(*files: Footage) -> None:
    """Consecutive files have been analysed to their ends."""
    alarmed = set(Alarm.objects.filter(footage__in=files).values_list("footage", flat=True))
    for file in files:
        if file.id in alarmed or file is files[-1]:
            alarms.finished(file)
    corrections.find_again(files[-1])
    trees.footage_added(files[0])
    events.publish("tracks", files[0].camera_id)


def redate(footage: Footage) -> None:
    """A file's start has changed, and its results move with it."""
    writer.redate(footage)
    alarms.redate(footage)
    coverage.of_footage(footage)
    trees.footage_added(footage)
    events.publish("tracks", footage.camera_id)


def forget(*files: Footage) -> None:
    """Files of one camera are about to be analysed afresh, or deleted."""
    # A confirmed alarm keeps its file even if it was found again in one that overlaps it.
    borrowed = Q(run__in={file.run for file in files} - {None}) & ~Q(footage__run=F("run"))
    ids = Alarm.with_withdrawn.filter(Q(footage__in=files) | borrowed).values("id")
    alarms.withdraw(Alarm.with_withdrawn.filter(id__in=ids))
    for file in files:  # only now: an alarm may have needed a copy of another file's track
        corrections.withdraw(file)
        retiming.follow_rate(file)
        writer.delete(file.tracks.all())
        file.coverage.all().delete()
    events.publish("tracks", files[0].camera_id)
