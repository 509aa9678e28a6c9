"""How a file fits among its camera's others: what they already cover, and which one it carries on from.

A file depends only on those before it in recording order, so the order of upload makes no difference.
"""

from collections import Counter
from datetime import timedelta
from itertools import takewhile
from uuid import uuid4

from django.db.models import Min, Q, QuerySet

from analytics.analysis.files import seams
from analytics.media import playback
from analytics.models.footage import Footage, StartSource, Status
from analytics.tracks import coverage
from analytics.video.survey import same_view

SEAM = coverage.SEAM.total_seconds()
NEIGHBOURS = 16  # earlier files among which one of the same view is looked for
MAX_UNSEEN = 120.0  # seconds; a track last seen longer before a file's end does not go on in the next


def copies(footage: Footage) -> QuerySet[Footage]:
    """The other files with the same bytes, unless they are known to start at another time."""
    same = Footage.objects.filter(camera_id=footage.camera_id, sha256=footage.sha256).exclude(sha256="")
    if footage.started_at:
        same = same.filter(Q(started_at=None) | Q(started_at=footage.started_at))
    return same.exclude(id=footage.id)


def original(footage: Footage) -> Footage | None:
    """The copy that has been analysed in this one's place."""
    done = copies(footage).filter(status=Status.DONE)
    return next((it for it in done if it.analysed or (it.started_at and not footage.started_at)), None)


def _before(footage: Footage) -> QuerySet[Footage]:
    earlier = Q(started_at__lt=footage.started_at) | Q(started_at=footage.started_at, id__lt=footage.id)
    return Footage.objects.filter(earlier, camera_id=footage.camera_id)


def covered(footage: Footage) -> list[list[float]]:
    """The [start, end] seconds of the file that were analysed from an earlier file or from a stream."""
    start, end = footage.started_at, footage.ended_at
    if not (start and end):
        return []
    earlier = Q(footage__started_at__lt=start) | Q(footage__started_at=start, footage__id__lt=footage.id)
    others = footage.camera.coverage.filter(Q(footage=None) | earlier, end__gt=start)
    if footage.duration:
        others = others.filter(start__lt=end)
    stretches = others.values_list("start", "end", "footage__picture")
    ours = [
        (since, until)
        for since, until, picture in stretches
        if _may_share_view(footage, picture or footage.camera.picture)
    ]
    spans = [
        [max((since - start).total_seconds(), 0), (until - start).total_seconds()]
        for since, until in coverage.merge(ours)
    ]
    return [[since, until] for since, until in spans if min(until, footage.duration or until) - since > SEAM]


def _may_share_view(footage: Footage, picture: bytes | memoryview) -> bool:
    return same_view(footage.picture, picture) is not False


def of_another_view(footage: Footage) -> Footage | None:
    """An earlier file that overlaps this one, and shows something else."""
    if not footage.started_at:
        return None
    latest = _before(footage).only("name", "started_at", "duration", "picture").reverse()[:NEIGHBOURS]
    overlapping = (it for it in latest if it.ended_at and it.ended_at - footage.started_at > coverage.SEAM)
    return next((it for it in overlapping if not _may_share_view(footage, it.picture)), None)


def seconds_in(spans: list[list[float]], footage: Footage) -> float:
    return sum((max(min(end, footage.duration) - start, 0) for start, end in spans), 0.0)


def has_export_time(footage: Footage) -> bool:
    """Exporters often stamp every file with the time of the export, which piles the files up."""
    from_metadata = footage.start_source == StartSource.METADATA
    return from_metadata and seconds_in(covered(footage), footage) > footage.duration / 2


def predecessor(footage: Footage) -> Footage | None:
    """The file whose background and tracks this one should carry on from."""
    opening = next((end for start, end in footage.skipped if start == 0), 0)
    if not footage.started_at or 0 < footage.duration <= opening:
        return None
    analysed = _before(footage).exclude(run=None).exclude(spans=[]).defer("activity").reverse()
    alike = [it for it in analysed[:NEIGHBOURS] if _same_shape(footage, it)]
    # Where views are mixed, each goes on from its own. Another view may also mean that the camera was turned.
    before = next((it for it in alike if _may_share_view(footage, it.picture)), None) or next(
        iter(alike), None
    )
    if not (before and before.ended_at and before.status == Status.DONE):
        return None
    pause = footage.started_at + timedelta(seconds=opening) - before.ended_at
    return before if before.revision == footage.revision and seams.is_bridged(pause) else None


def _same_shape(footage: Footage, other: Footage) -> bool:
    return abs(other.aspect - footage.aspect) < 0.02


def followers(footage: Footage, most: int) -> list[Footage]:
    """The next files, locked, for as long as nothing but its own start decides where each goes in the run.

    That is, each is new, has no copy, and overlaps nothing that has been analysed.
    """
    if not (most and footage.started_at) or footage.skipped or footage.real_time:
        return []
    files = footage.camera.footage
    later = files.filter(started_at__gte=footage.started_at).exclude(id=footage.id)
    rows = list(later.order_by("started_at").select_for_update()[: most + 1])
    if not (rows and rows[0].started_at and _is_new(rows[0])):
        return []
    others = footage.camera.coverage.filter(end__gt=rows[0].started_at + coverage.SEAM)
    taken = others.exclude(footage=footage).aggregate(first=Min("start"))["first"]
    undated = set(files.filter(started_at=None).order_by().values_list("sha256", flat=True))
    starts = Counter(file.started_at for file in [footage, *rows])

    def is_plain(file: Footage) -> bool:
        may_be_copy = starts[file.started_at] > 1 or file.sha256 in undated
        may_overlap = taken and (not file.duration or file.ended_at > taken)
        return _is_new(file) and not may_be_copy and not may_overlap

    return list(takewhile(is_plain, rows[:most]))


def _is_new(footage: Footage) -> bool:
    tried = footage.run or footage.strikes
    return bool(footage.status == Status.QUEUED and footage.sha256 and not tried and not footage.real_time)


def leads_to(before: Footage, footage: Footage) -> bool:
    """Whether a follower shows the same view, and starts soon enough as far as stated lengths tell."""
    assert footage.started_at and before.ended_at
    soon = footage.started_at - before.ended_at <= seams.MAX_PAUSE
    return soon and _same_shape(footage, before) and _may_share_view(footage, before.picture)


def can_go_on_from(before: Footage) -> bool:
    """Only the last file of a run has a checkpoint, and only a few runs keep theirs."""
    return bool(before.checkpoint_path and before.checkpoint_path.exists())


def without_video(footage: Footage) -> Footage | None:
    """A file of this one's run that cannot be analysed again."""
    return next((file for file in footage.run_files().only("key", "name") if not file.path.exists()), None)


def begin_run(footage: Footage) -> None:
    footage.run, footage.offset, footage.after_gap, footage.tracks_from = uuid4(), 0.0, False, 0.0


def join_run(footage: Footage, before: Footage) -> None:
    assert footage.started_at and before.ended_at
    footage.run, pause = before.run, footage.started_at - before.ended_at
    footage.offset, footage.after_gap = seams.crossed(before.offset + before.duration, pause)
    in_view = playback.tracks_in(before, before.duration - MAX_UNSEEN, before.duration)
    footage.tracks_from = in_view.aggregate(first=Min("footage__offset", default=before.offset))["first"]
    footage.checkpoint = before.checkpoint
    if before.checkpoint:
        Footage.objects.filter(id=before.id).update(checkpoint="")


def leave_run(footage: Footage) -> None:
    """For a file that has added nothing to its run: the one before it gets the checkpoint back."""
    if footage.run and (before := footage.run_files().filter(offset__lt=footage.offset).last()):
        Footage.objects.filter(id=before.id).update(checkpoint=footage.checkpoint)
        footage.checkpoint = ""
    footage.run = None


def fits(footage: Footage) -> bool:
    """Whether a new analysis would leave out the same parts, and carry on from the same file."""
    if not footage.run and original(footage):
        return True
    if abs(seconds_in(covered(footage), footage) - seconds_in(footage.skipped, footage)) > SEAM:
        return False
    if not footage.run:
        return bool(covered(footage)) or not footage.skipped
    before = predecessor(footage)
    return not before or before.run == footage.run or bool(without_video(before))
