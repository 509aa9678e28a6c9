"""The job that analyses a camera's footage: one file after another, in recording order."""

import logging
import time
from contextlib import closing
from dataclasses import asdict, replace
from functools import partial

from django.db.models import F

from analytics.analysis import jit_warmup, results
from analytics.analysis.files import config, invalidation, process, sequence, stated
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
KEPT_CHECKPOINTS = 4  # of a camera's finished runs, for later files to go on from
CRASHED = "Reading this file keeps crashing or hanging. It is probably damaged; try exporting it again."


class Withdrawn(Exception):
    """The file was cancelled, restarted or deleted while it was being analysed."""


@job("warm_up_jit", queue="batch")
def warm_up(lease: Lease) -> None:
    child.call(lease.beat, jit_warmup.load_kernels, patience=10 * child.PATIENCE)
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


def wake(camera_id: int) -> None:
    analyse.request(camera_id)
    events.publish("footage", camera_id)


def _next(camera_id: int) -> Footage | None:
    """Only when all have been inspected is their order known."""
    waiting = Footage.objects.filter(camera_id=camera_id, status__in=BUSY)
    return (
        waiting.filter(sha256="").first()
        or waiting.filter(status=Status.ANALYSING).first()
        or waiting.first()
    )


def _try(lease: Lease, footage: Footage) -> None:
    try:
        _attempt(lease, footage)
        return
    except InputError as error:
        _fail(lease, footage, str(error))
    except child.ChildFailed as error:
        logger.warning("The analysis of footage %s stopped: %s", footage.id, error)
    except Withdrawn:
        pass
    finally:
        disk.discard_if_deleted(footage)
    _drop_unused_checkpoints(footage)


def _drop_unused_checkpoints(footage: Footage) -> None:
    """A child that was stopped may have written one that no row names."""
    for path in footage.path.parent.glob(f"{footage.key.hex}.*.npz"):
        if not Footage.objects.filter(camera_id=footage.camera_id, checkpoint=path.name).exists():
            path.unlink(missing_ok=True)


def _attempt(lease: Lease, footage: Footage) -> None:
    if footage.strikes >= MAX_STRIKES:
        raise InputError(CRASHED)
    row = Footage.objects.filter(id=footage.id)
    # Counted first: whatever kills this process will not be able to count itself.
    row.update(strikes=F("strikes") + 1)
    try:
        if footage.sha256:
            _analyse(lease, footage)
        else:
            _inspect(lease, footage)
    except (leases.LeaseLost, Withdrawn):
        row.update(strikes=0)
        raise
    except child.ChildFailed:
        row.update(strikes=footage.strikes + (0 if disk.is_full() else CRASH_STRIKES))
        raise


def _fail(lease: Lease, footage: Footage, error: str) -> None:
    with lease.writing():
        if row := Footage.objects.select_for_update().filter(id=footage.id, status__in=BUSY).first():
            invalidation.stop(row, Status.FAILED, error)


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
        found = info.survey
        footage.sha256, footage.duration, footage.strikes = info.sha256, found.duration, 0
        (footage.width, footage.height), footage.picture = found.size, found.picture
        # A name is trusted over the metadata, which often holds the time of the export.
        if found.recorded_at and not footage.start_source:
            stated.take(footage, found.recorded_at, stated.of_metadata(found.recorded_at), Site.get())
        footage.save()
        stated.reconcile(footage)
        _share_start(footage.locked())


def _share_start(footage: Footage) -> None:
    """Of two files with the same bytes, one that has a start dates one that has none."""
    files = [footage, *sequence.copies(footage).select_for_update()]
    dated = next((file for file in files if file.started_at), None)
    undated = [file for file in files if not file.started_at]
    # A start in the metadata would be in every copy. One that is missing it was found to be an export's time.
    if dated and dated.started_at and undated and dated.start_source != StartSource.METADATA:
        for file in undated:
            file.start_source, file.stated_start = StartSource.COPY, dated.stated_start
        invalidation.move(footage.camera, dict.fromkeys(undated, dated.started_at))


def _analyse(lease: Lease, footage: Footage) -> None:
    with lease.writing():
        footage = _begin(_current(footage))
    if footage.status != Status.ANALYSING:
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
        invalidation.restart(footage)
    elif footage.run:
        footage.status = Status.ANALYSING
    elif original := sequence.original(footage):
        _mark_as_copy(footage, original)
    else:
        _place(footage)
    if footage.status != Status.ANALYSING:
        footage.strikes = 0
    footage.save()
    events.publish("footage", footage.camera_id)
    return footage


def _mark_as_copy(footage: Footage, original: Footage) -> None:
    footage.status, footage.progress, footage.skipped = Status.DONE, 1.0, [[0, footage.duration]]
    footage.revision = footage.camera.revision
    footage.warnings = [f"This is the same recording as {original.name}, so it is not counted again."]


def _place(footage: Footage) -> None:
    """Give the file its run, or leave it queued behind earlier files that must first be analysed again."""
    if unfinished := sequence.copies(footage).exclude(run=None).select_for_update().first():
        invalidation.restart(unfinished)
        return
    if sequence.has_export_time(footage):
        footage.started_at, footage.start_source = None, StartSource.EXPORT
    footage.revision, footage.skipped = footage.camera.revision, sequence.covered(footage)
    before = sequence.predecessor(footage)
    if before and sequence.can_go_on_from(before):
        sequence.join_run(footage, before)
    elif before and not sequence.without_video(before):
        invalidation.restart(before, whole_run=True)
        return
    else:
        sequence.begin_run(footage)
    footage.status = Status.ANALYSING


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
    if not footage.analysed:
        sequence.leave_run(footage)
        results.replace_checkpoint(footage, "")
        footage.warnings.append("Other footage already covers all of this file, so it is not counted again.")
    elif seconds := sequence.seconds_in(footage.skipped, footage):
        footage.warnings.append(
            f"{seconds:.0f} s of this file overlap other footage and are not counted again."
        )
    if other := sequence.of_another_view(footage):
        footage.warnings.append(
            f"This shows another view than {other.name}, at the same time. Give each its own camera."
        )
    footage.save()
    others = footage.camera.footage.filter(status=Status.DONE).exclude(checkpoint="").exclude(id=footage.id)
    for older in others.order_by("-id")[KEPT_CHECKPOINTS - 1 :]:
        results.replace_checkpoint(older, "")
        older.save(update_fields=["checkpoint"])
    results.finished(footage)
    invalidation.settle_after(footage)
