"""Dropping the results that a change to some file has made wrong. The caller wakes the job."""

from collections.abc import Iterable, Sequence
from datetime import datetime

from django.db.models import F, Q

from analytics.analysis import results
from analytics.analysis.files import seams, sequence
from analytics.jobs import events
from analytics.media import playback
from analytics.models.alarms import Alarm
from analytics.models.cameras import Camera
from analytics.models.footage import STOPPED, Footage, StartSource, Status

_HAS_RESULTS = Q(run__isnull=False) | Q(status=Status.DONE)


def restart(footage: Footage, whole_run: bool = False) -> None:
    """Queue a file afresh, with those of its run whose results depend on it. Stopped files stay stopped."""
    run = footage.run_files().select_for_update()
    if not whole_run and not (footage.analysed and _seam_is_crossed(footage)):
        run = run.filter(offset__gte=footage.offset)
    others = [file for file in run.exclude(id=footage.id) if file.path.exists()]
    _clear([footage, *others])
    for file in [footage, *others]:
        if file.status in STOPPED:
            settle_after(file)
    events.publish("footage", footage.camera_id)


def _seam_is_crossed(footage: Footage) -> bool:
    """Whether any result of the earlier files of its run owes something to this file or a later one."""
    seam, raised = footage.offset, F("footage__offset") + F("raised_s")
    tracks = playback.tracks_in(footage, 0, footage.duration).filter(footage__offset__lt=seam)
    alarms = Alarm.with_possible.filter(run=footage.run).alias(since=raised - F("waited"), raised=raised)
    spanning = alarms.filter(Q(raised__gte=seam) | Q(raised__gte=seam - F("lasted")), since__lt=seam)
    return tracks.exists() or spanning.exists()


def _clear(files: Sequence[Footage]) -> None:
    results.forget(*files)
    if len(files) == 1 and not files[0].analysed:
        sequence.leave_run(files[0])
    for file in files:
        results.replace_checkpoint(file, "")
        for name in Footage.RESULT_FIELDS:
            setattr(file, name, Footage._meta.get_field(name).get_default())  # type: ignore[union-attr]
        if file.status not in STOPPED:
            file.status = Status.QUEUED
        file.save()


def stop(footage: Footage, status: Status, error: str = "") -> None:
    """What was found so far is kept, and the files after it no longer wait for the rest."""
    footage.status, footage.error, footage.seconds_left = status, error, None
    if not footage.analysed:
        _clear([footage])
    footage.save()
    settle_after(footage)
    events.publish("footage", footage.camera_id)


def settle_after(footage: Footage) -> None:
    settle(dependents(footage))


def dependents(footage: Footage) -> list[int]:
    """The ids of the files whose results may depend on what this one covers, its own included."""
    files = footage.camera.footage.filter(_HAS_RESULTS).values_list("id", flat=True)
    if not (start := footage.started_at):
        return list(files.filter(sha256=footage.sha256))
    near = files.filter(started_at__range=(start, start + footage.length + seams.MAX_PAUSE))
    # With another start, the same bytes are another recording.
    return [*near, *files.filter(sha256=footage.sha256, started_at=None)]


def settle(ids: Iterable[int]) -> None:
    """Restart those that a new analysis would treat differently."""
    for file_id in dict.fromkeys(ids):
        file = Footage.objects.select_for_update().filter(_HAS_RESULTS, id=file_id).first()
        if file and not sequence.fits(file) and file.path.exists():
            restart(file)


def move(camera: Camera, starts: dict[Footage, datetime]) -> None:
    """Results move with their files, and are dropped where the move has changed what they would be."""
    affected = {it for file in starts for it in dependents(file)}
    broken = _broken_runs(starts, scheduled=any(zone.schedule for zone in camera.plain_zones()))
    for file, start in starts.items():
        file.started_at = start
        file.save(update_fields=["started_at", "start_source", "stated_start"])
        results.redate(file)
    for file in broken:
        if (file := file.locked()).run and file.path.exists():
            restart(file)
    settle(sorted(affected.union(*map(dependents, starts))))
    events.publish("footage", camera.id)


def undate(files: Sequence[Footage]) -> None:
    """Their start was only the time of their export."""
    affected = {it for file in files for it in dependents(file)}
    for file in files:
        if (file := file.locked()).run and file.path.exists():
            restart(file)
        file.started_at, file.start_source = None, StartSource.EXPORT
        file.save(update_fields=["started_at", "start_source"])
        results.redate(file)
    settle(sorted(affected))


def _broken_runs(starts: dict[Footage, datetime], scheduled: bool) -> list[Footage]:
    """The moved files that part from their run, or that may now fall in other hours of a zone's schedule."""
    shifts = {file.id: file.started_at and start - file.started_at for file, start in starts.items()}
    moved = [file for file in starts if file.run and starts[file] != file.started_at]
    runs = {file.run: file for file in moved}
    together = {
        run: len({shifts.get(it) for it in file.run_files().values_list("id", flat=True)}) == 1
        for run, file in runs.items()
    }
    return [file for file in moved if scheduled or not together[file.run]]
