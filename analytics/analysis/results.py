"""The one door through which the pipeline's records enter the database, change their date, and leave."""

from collections.abc import Sequence

from analytics.activities import classifying, trees
from analytics.alarms import alarms, evidence
from analytics.jobs import events
from analytics.models.footage import Footage
from analytics.tracks import coverage, writer
from analytics.tracks.sources import Source
from analytics.vision.records import AlarmRecord, Track


def store(source: Source, records: Sequence[Track | AlarmRecord]) -> None:
    """Call inside `lease.writing()`. Storing a record again changes nothing."""
    if rows := writer.store(source, [record for record in records if isinstance(record, Track)]):
        classifying.classify(source.camera, rows)
        events.publish("tracks", source.camera.id)
    incidents = [record for record in records if isinstance(record, AlarmRecord)]
    alarms.store(source, incidents)
    trees.notice(source.camera, incidents)


def finished(footage: Footage) -> None:
    """A file has been analysed to its end."""
    evidence.prepare(footage)
    trees.footage_added(footage)
    events.publish("tracks", footage.camera_id)


def redate(footage: Footage) -> None:
    """A file's start has changed, and its results move with it."""
    writer.redate(footage)
    alarms.redate(footage)
    coverage.of_footage(footage)
    trees.footage_added(footage)
    events.publish("tracks", footage.camera_id)


def forget(footage: Footage) -> None:
    """A file is about to be analysed afresh, or deleted."""
    alarms.withdraw(footage.alarms.all())
    writer.delete(footage.tracks.all())
    footage.coverage.all().delete()
    events.publish("tracks", footage.camera_id)
