"""Storing an update of a file's session, which may reach over several files."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from itertools import pairwise

from analytics.analysis import results
from analytics.analysis.files import invalidation, sequence
from analytics.analysis.files.process import FileUpdate
from analytics.jobs import events
from analytics.models.footage import Footage, Status
from analytics.tracks import coverage, occupancy
from analytics.tracks.sources import Source

KEPT_CHECKPOINTS = 4  # of a camera's finished runs, for later files to go on from


def store(files: Sequence[Footage], parts: Sequence[FileUpdate], seconds_left: float | None) -> None:
    """Call inside `lease.writing()`, with the file that is being analysed and its followers."""
    files[-1].seconds_left = seconds_left
    _store_part(files[0], parts[0])
    for (before, footage), part in zip(pairwise(files), parts[1:], strict=True):
        footage.status, footage.revision = Status.ANALYSING, before.revision
        sequence.join_run(footage, before)
        footage.save(update_fields=["run", "offset"])  # its tracks are found by these
        _store_part(footage, part)
    if finished := [file for file in files if file.status == Status.DONE]:
        _after(finished, joined={file.id for file in files[1:]})
    events.publish("footage", files[0].camera_id)


def _store_part(footage: Footage, part: FileUpdate) -> None:
    source = Source.of(footage)
    results.write(source, part.results, footage)
    footage.progress, footage.strikes = part.progress, 0
    footage.frames, footage.spans = part.frames, part.spans
    footage.duration = part.seconds if part.finished else max(footage.duration, part.seconds)
    if footage.complete and not part.complete:
        footage.needs_copy = None  # browsers stop at damage
    footage.complete, footage.warnings = part.complete, part.warnings
    footage.stays = [asdict(replace(stay, since=source.seconds(stay.since))) for stay in part.stays]
    footage.track_count, footage.activity = occupancy.of_footage(footage)
    coverage.of_footage(footage)
    if part.finished:
        _finish(footage)
    footage.save()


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


def _after(finished: Sequence[Footage], joined: set[int]) -> None:
    """Followers overlap no other footage, and a file that depends on one depends on the last."""
    first, last = finished[0], finished[-1]
    if other := sequence.of_another_view(first):
        first.warnings.append(
            f"This shows another view than {other.name}, at the same time. Give each its own camera."
        )
        first.save(update_fields=["warnings"])
    _drop_old_checkpoints(last)
    results.finished(*finished)
    affected = (it for file in dict.fromkeys([first, last]) for it in invalidation.dependents(file))
    invalidation.settle(it for it in affected if it not in joined)


def _drop_old_checkpoints(latest: Footage) -> None:
    keeping = latest.camera.footage.filter(checkpoint__gt="").exclude(id=latest.id).order_by()
    done = [
        file for file in keeping.only("camera", "key", "checkpoint", "status") if file.status == Status.DONE
    ]
    for older in sorted(done, key=lambda file: -file.id)[KEPT_CHECKPOINTS - 1 :]:
        results.replace_checkpoint(older, "")
        older.save(update_fields=["checkpoint"])
