"""The job that analyses a camera's footage: one file after another, in recording order."""

import logging
import time
from contextlib import closing
from dataclasses import asdict, replace
from functools import partial

from django.db import transaction
from django.db.models import F

from analytics.analysis import jit_warmup, results
from analytics.analysis.files import config, process, sequence
from analytics.analysis.files.process import Update
from analytics.core.errors import InputError
from analytics.jobs import child, events, leases
from analytics.jobs.leases import Lease, job
from analytics.media import disk
from analytics.models.cameras import Camera
from analytics.models.footage import BUSY, Footage, StartSource, Status
from analytics.models.site import Site
from analytics.tracks import coverage, occupancy
from analytics.tracks.sources import Source

logger = logging.getLogger(__name__)

# A file fails after three crashes of its reader with no checkpoint between them. Losing the whole worker is
# seldom the file's fault, so that is a strike where the reader's crash is three.
MAX_STRIKES, READER_STRIKES = 9, 3
CRASHED = "Reading this file keeps crashing or hanging. It is probably damaged; try exporting it again."


class Withdrawn(Exception):
    """The file was cancelled, restarted or deleted while it was being analysed."""


@job("warm_up_jit", queue="batch")
def warm_up(lease: Lease) -> None:
    child.call(lease.beat, jit_warmup.load_kernels)
    events.publish("footage")


@job("analyse_footage", queue="batch")
def analyse(lease: Lease) -> float | None:
    began = time.monotonic()
    while footage := _next(lease.subject):
        if footage.camera.is_demo and config.uploads_waiting():
            return 2
        if disk.is_full():
            return 10  # rather than fail the file on a checkpoint that cannot be written
        _try(lease, footage)
        if time.monotonic() - began > 2:
            return 0  # to the back of the queue
    return None


def _next(camera_id: int) -> Footage | None:
    """Only when all have been looked into is their order known."""
    waiting = Footage.objects.filter(camera_id=camera_id, status__in=BUSY)
    return (
        waiting.filter(digest="").first()
        or waiting.filter(status=Status.ANALYSING).first()
        or waiting.first()
    )


def _try(lease: Lease, footage: Footage) -> None:
    try:
        _attempt(lease, footage)
    except InputError as error:
        _fail(lease, footage, str(error))
    except child.ChildFailed as error:
        logger.warning("The analysis of footage %s stopped: %s", footage.id, error)
    except Withdrawn:
        pass


def _attempt(lease: Lease, footage: Footage) -> None:
    if footage.strikes >= MAX_STRIKES:
        raise InputError(CRASHED)
    row = Footage.objects.filter(id=footage.id)
    # Counted first: whatever kills this process will not be able to count itself.
    row.update(strikes=F("strikes") + 1)
    try:
        if footage.digest:
            _analyse(lease, footage)
        else:
            _inspect(lease, footage)
    except (leases.LeaseLost, Withdrawn):
        row.update(strikes=0)
        raise
    except child.ChildFailed:
        row.update(strikes=footage.strikes + READER_STRIKES)
        raise


def _fail(lease: Lease, footage: Footage, error: str) -> None:
    with lease.writing():
        Footage.objects.filter(id=footage.id).update(status=Status.FAILED, error=error, seconds_left=None)
        events.publish("footage", footage.camera_id)


def _current(footage: Footage) -> Footage:
    """The row as it is now, locked; a user may have changed it at any moment."""
    row = (
        Footage.objects.select_for_update().filter(id=footage.id, run=footage.run, rate=footage.rate).first()
    )
    if row is None or not row.busy:
        raise Withdrawn
    row.camera = footage.camera
    return row


def _inspect(lease: Lease, footage: Footage) -> None:
    *_, facts = child.stream(lease.beat, process.inspect, footage.path, footage.rate)
    assert facts
    with lease.writing():
        footage = _current(footage)
        footage.digest, footage.duration, footage.strikes = facts.digest, facts.duration, 0
        footage.width, footage.height = facts.size
        # A name is trusted over the metadata, which often holds the time of the export.
        if facts.recorded_at and not footage.started_at:
            footage.started_at = Site.get().aware(facts.recorded_at)
            footage.start_source = StartSource.METADATA if facts.recorded_at.tzinfo else StartSource.CLOCK
        footage.save()


def _analyse(lease: Lease, footage: Footage) -> None:
    with lease.writing():
        footage = _begin(_current(footage))
    if not footage.busy:
        return
    pace = config.Pace(footage)
    with closing(
        child.stream(lease.beat, process.analyse, config.order(footage), steer=pace.hint)
    ) as messages:
        for message in messages:
            if isinstance(message, bytes):
                events.publish_picture(footage.camera_id, message)
                continue
            with lease.writing():
                _store(_current(footage), message, pace.seconds_left(message.progress))


def _begin(footage: Footage) -> Footage:
    # A checkpoint is of no use with other settings, and a backup may not have caught it.
    lost = footage.checkpoint_path and not footage.checkpoint_path.exists()
    if footage.run and (lost or footage.revision != footage.camera.revision):
        clear(footage)
    footage.status = Status.ANALYSING
    if not footage.run and (twin := sequence.twin(footage)):
        footage.status, footage.progress, footage.skipped = Status.DONE, 1.0, [[0, footage.duration]]
        footage.revision, footage.strikes = footage.camera.revision, 0
        footage.warnings = [f"This is the same recording as {twin.name}, so it is not counted again."]
    elif not footage.run:
        sequence.place(footage)
    footage.save()
    events.publish("footage", footage.camera_id)
    return footage


def _store(footage: Footage, update: Update, seconds_left: float | None) -> None:
    source = Source.of(footage)
    results.store(source, update.records)
    _replace_checkpoint(footage, update.checkpoint)
    _note_on_camera(footage, update)
    footage.progress, footage.seconds_left, footage.strikes = update.progress, seconds_left, 0
    footage.frames, footage.spans = update.frames, update.spans
    footage.duration = update.seconds if update.last else max(footage.duration, update.seconds)
    if footage.complete and not update.complete:
        footage.needs_copy = None  # browsers stop at damage
    footage.complete, footage.warnings = update.complete, update.warnings
    footage.stays = [asdict(replace(stay, since=source.seconds(stay.since))) for stay in update.stays]
    footage.track_count, footage.activity = occupancy.of_footage(footage)
    coverage.of_footage(footage)
    footage.save()
    if update.last:
        _finish(footage)
    events.publish("footage", footage.camera_id)


def _replace_checkpoint(footage: Footage, name: str) -> None:
    if old := footage.checkpoint_path:
        transaction.on_commit(partial(old.unlink, missing_ok=True))
    footage.checkpoint = name


def _note_on_camera(footage: Footage, update: Update) -> None:
    camera = Camera.objects.filter(id=footage.camera_id)
    camera.update(frames_analyzed=F("frames_analyzed") + update.analysed)
    if update.picture:
        camera.update(picture=update.picture, width=footage.width, height=footage.height)


def _finish(footage: Footage) -> None:
    footage.status, footage.progress, footage.seconds_left = Status.DONE, 1.0, None
    if seconds := sequence.seconds_in(footage.skipped, footage):
        footage.warnings.append(
            f"{seconds:.0f} s of this file overlap other footage and are not counted again."
        )
    footage.save()
    # Only the camera's latest is kept, for the next file to go on from.
    for older in (
        footage.camera.footage.filter(status=Status.DONE).exclude(checkpoint="").exclude(id=footage.id)
    ):
        _replace_checkpoint(older, "")
        older.save(update_fields=["checkpoint"])
    results.finished(footage)
    if after := sequence.latecomers_successor(footage):
        restart(after)


def restart(footage: Footage) -> None:
    """Analyse afresh, with the files that share its run: tracks and alarms cross their seams."""
    sharing = Footage.objects.select_for_update().filter(run=footage.run).exclude(id=footage.id)
    for member in [footage, *(sharing if footage.run else [])]:
        clear(member)
        member.status = Status.QUEUED
        member.save()
    analyse.request(footage.camera_id)
    events.publish("footage", footage.camera_id)


def clear(footage: Footage) -> None:
    results.forget(footage)
    _replace_checkpoint(footage, "")
    for name in Footage.RESULT_FIELDS:
        setattr(footage, name, Footage._meta.get_field(name).get_default())  # type: ignore[union-attr]
