"""The job that analyses a camera's footage: one file after another, in recording order."""

import logging
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from itertools import accumulate, pairwise, takewhile

from django.db.models import F

from analytics.analysis import jit_warmup
from analytics.analysis.files import config, inspection, invalidation, process, sequence, updates
from analytics.core.errors import InputError
from analytics.jobs import child, events, leases
from analytics.jobs.leases import Lease, job
from analytics.media import disk
from analytics.models.footage import BUSY, Footage, StartSource, Status

logger = logging.getLogger(__name__)

# A file fails at nine strikes with no checkpoint between them. A crash of its child process counts three;
# the loss of the whole worker, which is seldom the file's fault, counts one.
MAX_STRIKES, CRASH_STRIKES = 9, 3
# Short files share a child task, and so its start, its checkpoints and its transactions.
MAX_FILES, MAX_BYTES = 100, 200 * 10**6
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
    files = Footage.objects.filter(camera_id=camera_id)
    return (
        files.filter(sha256="", status__in=BUSY).first()
        or files.filter(status=Status.ANALYSING).first()
        or files.filter(status=Status.QUEUED).first()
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


@contextmanager
def _sharing_blame(files: Sequence[Footage]) -> Iterator[None]:
    """Which of a task's files broke it is unknown. Each gets a strike, and with that a task of its own."""
    try:
        yield
    except (InputError, child.ChildFailed) as error:
        if len(files) == 1:
            raise
        logger.warning("The files from footage %s on are taken one by one: %s", files[0].id, error)
        Footage.objects.filter(id__in=[file.id for file in files], status__in=BUSY).update(strikes=1)


@contextmanager
def _tidying(files: Sequence[Footage]) -> Iterator[None]:
    """A child that was stopped may have written a checkpoint that no row names."""
    try:
        yield
    except leases.LeaseLost:
        for file in files:  # the others may be another worker's by now
            disk.discard_if_deleted(file)
        raise
    except (InputError, child.ChildFailed, Withdrawn):
        keys = {file.key.hex for file in files}
        named = set(files[0].camera.footage.filter(checkpoint__gt="").values_list("checkpoint", flat=True))
        for path in files[0].path.parent.glob("*.npz"):
            if path.name.partition(".")[0] in keys and path.name not in named:
                path.unlink(missing_ok=True)
        raise


def _within_limit(files: Sequence[Footage]) -> Sequence[Footage]:
    totals = accumulate(file.size for file in files)
    return files[: max(sum(total <= MAX_BYTES for total in totals), 1)]


def _inspect(lease: Lease, footage: Footage) -> None:
    waiting = footage.camera.footage.filter(status__in=BUSY, sha256="", strikes=0).exclude(id=footage.id)
    files = _within_limit([footage, *waiting[: 0 if footage.strikes else MAX_FILES]])
    with _sharing_blame(files):
        *_, found = child.stream(lease.beat, process.inspect, [(file.path, file.rate) for file in files])
        assert found
        with lease.writing():
            inspection.store(footage.camera, dict(zip(files, found, strict=True)))


def _analyse(lease: Lease, footage: Footage) -> None:
    most = 0 if footage.strikes else MAX_FILES
    with lease.writing():
        footage = _begin(_current(footage))
        if footage.status != Status.ANALYSING:
            return
        files = _within_limit([footage, *sequence.followers(footage, most)])
    followers = [file for _, file in takewhile(lambda pair: sequence.leads_to(*pair), pairwise(files))]
    controller, show = config.Controller(footage), partial(events.publish_picture, footage.camera_id)
    configs = config.of_footage(footage, followers)
    session = child.stream(lease.beat, process.analyse, *configs, steer=controller.control, on_bytes=show)
    told = [footage, *followers]
    with _sharing_blame(told), _tidying(told), closing(session):
        for parts in session:
            assert isinstance(parts, list)
            reached, told = told[: len(parts)], told[len(parts) - 1 :]
            with lease.writing():
                *_, footage = files = _as_told(_current(footage), reached)
                updates.store(files, parts, controller.seconds_left(files, parts[-1].progress))


def _as_told(footage: Footage, reached: list[Footage]) -> list[Footage]:
    """The rows of an update's files, which the session joined by the starts that it was told."""
    rows = [footage, *sequence.followers(footage, len(reached) - 1)]
    if len(reached) > 1 and list(map(_placing, rows)) != list(map(_placing, reached)):
        raise Withdrawn
    return rows


def _placing(footage: Footage) -> tuple[object, ...]:
    return footage.id, footage.rate, footage.started_at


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
