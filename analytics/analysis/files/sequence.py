"""How a file fits among its camera's others: what they already cover, and which one it carries on from."""

from datetime import timedelta
from uuid import uuid4

from django.db.models import QuerySet

from analytics.models.footage import Footage, StartSource, Status
from analytics.tracks import coverage

SEAM = coverage.SEAM.total_seconds()
# After a longer pause in the recording, the light may have changed too much for the old background.
LONGEST_PAUSE = timedelta(minutes=10)


def twin(footage: Footage) -> Footage | None:
    """An analysed file with the same bytes, unless the two are known to start at different times."""
    same = Footage.objects.filter(camera_id=footage.camera_id, digest=footage.digest, status=Status.DONE)
    for other in same.exclude(id=footage.id).exclude(spans=[]):
        if not (other.started_at and footage.started_at) or other.started_at == footage.started_at:
            return other
    return None


def covered(footage: Footage) -> list[list[float]]:
    """The [start, end] seconds of the file that were analysed from another source."""
    start, end = footage.started_at, footage.ended_at
    if not (start and end):
        return []
    others = footage.camera.coverage.exclude(footage=footage).filter(end__gt=start)
    if footage.duration:
        others = others.filter(start__lt=end)
    spans = [
        [max((since - start).total_seconds(), 0), (until - start).total_seconds()]
        for since, until in coverage.merge(others.values_list("start", "end"))
    ]
    return [[since, until] for since, until in spans if min(until, footage.duration or until) - since > SEAM]


def seconds_in(spans: list[list[float]], footage: Footage) -> float:
    return sum((max(min(end, footage.duration) - start, 0) for start, end in spans), 0.0)


def place(footage: Footage) -> None:
    """Put the file in the run of the one before it where possible, else in a run of its own."""
    footage.run, footage.offset, footage.revision = uuid4(), 0.0, footage.camera.revision
    footage.after_gap, footage.skipped = False, covered(footage)
    if (
        footage.start_source == StartSource.METADATA
        and seconds_in(footage.skipped, footage) > footage.duration / 2
    ):
        # Exporters often stamp every file with the time of the export.
        footage.started_at, footage.start_source, footage.skipped = None, "", []
    if before := _predecessor(footage):
        _carry_on(footage, before)


def _peers(footage: Footage) -> QuerySet[Footage]:
    """The camera's files that were analysed with the same settings and zones, and so could share its run."""
    return Footage.objects.filter(camera_id=footage.camera_id, status=Status.DONE, revision=footage.revision)


def _predecessor(footage: Footage) -> Footage | None:
    if not footage.started_at:
        return None
    for before in _peers(footage).filter(started_at__lt=footage.started_at).exclude(checkpoint=""):
        if follows(footage, before) and before.checkpoint_path and before.checkpoint_path.exists():
            return before
    return None


def follows(footage: Footage, before: Footage) -> bool:
    if not (footage.started_at and before.ended_at):
        return False
    opening = next((end for start, end in footage.skipped if start == 0), 0)
    pause = footage.started_at + timedelta(seconds=opening) - before.ended_at
    same_shape = abs(footage.width / footage.height - before.width / before.height) < 0.02
    return same_shape and -coverage.SEAM <= pause <= LONGEST_PAUSE


def _carry_on(footage: Footage, before: Footage) -> None:
    assert footage.started_at and before.ended_at
    pause = (footage.started_at - before.ended_at).total_seconds()
    footage.run, footage.after_gap = before.run, pause > SEAM
    footage.offset = before.offset + before.duration + (pause if abs(pause) > SEAM else 0)
    footage.checkpoint = before.checkpoint
    Footage.objects.filter(id=before.id).update(checkpoint="")


def latecomers_successor(footage: Footage) -> Footage | None:
    """The file that should have carried on from this one, but was analysed before this one arrived."""
    if not (footage.started_at and footage.ended_at and footage.spans):
        return None
    later = _peers(footage).filter(
        started_at__gt=footage.started_at, started_at__lte=footage.ended_at + LONGEST_PAUSE
    )
    after = later.exclude(run=footage.run).exclude(spans=[]).first()
    return after if after and not footage.skipped and follows(after, footage) else None
