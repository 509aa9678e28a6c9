"""The job that analyses a camera's footage: one file after another, in recording order."""

import logging
import time
from contextlib import closing
from dataclasses import asdict, replace
from functools import partial

from django.db.models import F

from analytics.analysis import jit_warmup, results
from analytics.analysis.files import config, process, sequence
from analytics.analysis.files.process import FileUpdate
from analytics.core.errors import InputError
from analytics.jobs import child, events, leases
from analytics.jobs.leases import Lease, job
from analytics.media import disk
from analytics.models.footage import BUSY, Footage, StartSource, Status
from analytics.models.site import Site
from analytics.tracks import coverage, occupancy
from analytics.tracks.sources import Source

logger = logging.getLogger(__name__)

# A file fails at nine strikes with no checkpoint between them. A crash of its child process counts three;
# the loss of the whole worker, which is seldom the file's fault, counts one.
MAX_STRIKES, CRASH_STRIKES = 9, 3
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
        if config.must_wait(footage.camera):
            return 2
        if disk.is_full():
            return 10  # rather than fail the file on a checkpoint that cannot be written
        _try(lease, footage)
        if time.monotonic() - began > 2:
            return 0  # to the back of the queue
    return None


def _next(camera_id: int) -> Footage | None:
    """Only when all have been inspected is their order known."""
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
        row.update(strikes=footage.strikes + CRASH_STRIKES)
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
    *_, info = child.stream(lease.beat, process.inspect, footage.path, footage.rate)
    assert info
    with lease.writing():
        footage = _current(footage)
        footage.digest, footage.duration, footage.strikes = info.sha256, info.duration, 0
        footage.width, footage.height = info.size
        # A name is trusted over the metadata, which often holds the time of the export.
        if info.recorded_at and not footage.started_at:
            footage.started_at = Site.get().aware(info.recorded_at)
            footage.start_source = StartSource.METADATA if info.recorded_at.tzinfo else StartSource.CLOCK
        footage.save()


def _analyse(lease: Lease, footage: Footage) -> None:
    with lease.writing():
        footage = _begin(_current(footage))
    if not footage.busy:
        return
    controller, show = config.Controller(footage), partial(events.publish_picture, footage.camera_id)
    session = child.stream(
        lease.beat, process.analyse, *config.of_footage(footage), steer=controller.control, on_bytes=show
    )
    with closing(session):
        for update in session:
            assert isinstance(update, FileUpdate)
            with lease.writing():
                _store(_current(footage), update, controller.seconds_left(update.progress))


def _begin(footage: Footage) -> Footage:
    if footage.run and footage.revision != footage.camera.revision:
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


def _store(footage: Footage, update: FileUpdate, seconds_left: float | None) -> None:
    source = Source.of(footage)
    results.write(source, update.results, footage)
    footage.progress, footage.seconds_left, footage.strikes = update.progress, seconds_left, 0
    footage.frames, footage.spans = update.frames, update.spans
    footage.duration = update.seconds if update.finished else max(footage.duration, update.seconds)
    if footage.complete and not update.complete:
        footage.needs_copy = None  # browsers stop at damage
    footage.complete, footage.warnings = update.complete, update.warnings
    footage.stays = [asdict(replace(stay, since=source.seconds(stay.since))) for stay in update.stays]
    footage.track_count, footage.activity = occupancy.of_footage(footage)
    coverage.of_footage(footage)
    footage.save()
    if update.finished:
        _finish(footage)
    events.publish("footage", footage.camera_id)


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
        results.replace_checkpoint(older, "")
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
    results.replace_checkpoint(footage, "")
    for name in Footage.RESULT_FIELDS:
        setattr(footage, name, Footage._meta.get_field(name).get_default())  # type: ignore[union-attr]
