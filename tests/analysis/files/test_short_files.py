"""Short files that follow one another share a child task, with the results that each would have alone."""

from datetime import UTC, datetime, timedelta

import pytest
from django.db import connection
from django.forms import model_to_dict
from django.test.utils import CaptureQueriesContext

from analytics.analysis.files import dating, footage, job, process
from analytics.jobs import child, leases
from analytics.models.cameras import Camera
from analytics.models.footage import Footage, Status
from analytics.simulation import Route, Scene, walker
from analytics.video.clips import write_clip
from tests.support.rows import upload

NOON = datetime(2026, 3, 1, 12, tzinfo=UTC)
SECONDS = 4
WHOLE = [[0, 0], [1, 0], [1, 1], [0, 1]]


@pytest.fixture(scope="module")
def parts(tmp_path_factory):
    """Five, with someone in view at every seam."""
    folder = tmp_path_factory.mktemp("short")
    people = [walker(Route.across(0.5 + 0.2 * (t % 3), t=t, speed=0.2), seed=t) for t in (3, 7, 11, 15)]
    whole = Scene(people, seconds=5 * SECONDS, size=(160, 120), rate=5).write(folder / "whole.mp4")
    for n in range(5):
        write_clip([(whole, n * SECONDS, (n + 1) * SECONDS - 0.05)], folder / f"{n}.mp4")
    return [folder / f"{n}.mp4" for n in range(5)]


@pytest.fixture
def tasks(monkeypatch):
    """The number of files that each analysis was given."""
    stream, sizes = child.stream, []

    def counting(beat, function, *args, **options):
        if function is process.analyse:
            sizes.append(1 + len(args[1].followers))
        return stream(beat, function, *args, **options)

    monkeypatch.setattr(child, "stream", counting)
    return sizes


def add(camera, parts, starts=range(0, 5 * SECONDS, SECONDS)):
    pairs = zip(parts, starts, strict=True)
    return [upload(camera, part, start=NOON + timedelta(seconds=start)) for part, start in pairs]


def analyse(camera):
    while due := leases.claimable().filter(kind=job.analyse.kind, subject=camera.id).first():
        leases.run(due.id, job.analyse)


def stored(camera):
    own = ("id", "camera", "key", "batch", "run", "checkpoint")
    return (
        [model_to_dict(file, exclude=own) for file in camera.footage.all()],
        list(camera.tracks.order_by("started_at").values_list("footage__name", "number", "packed_points")),
        list(camera.alarms.order_by("raised_at").values_list("footage__name", "raised_at", "lasted")),
        list(camera.coverage.order_by("start").values_list("start", "end")),
    )


@pytest.mark.parametrize(
    ("starts", "expected"),
    [
        ([0, 4, 8, 12, 16], [5]),
        ([46, 52, 58, 64, 70], [5]),  # the seams swallow 2 s each, and the zone's hours begin at 60
        ([0, 4, 100, 2000, 2004], [3, 2]),
        ([0, 4, 5, 12, 16], [5, 1, 2]),  # the third overlaps the second
    ],
)
def test_together_or_one_by_one_the_results_are_the_same(db, parts, tasks, monkeypatch, starts, expected):
    def results():
        camera, hours = Camera.objects.create(name="Gate"), [[NOON.weekday(), 12 * 60 + 1, 13 * 60]]
        camera.zones.create(kind="intrusion", name="Yard", polygon=WHOLE, wait=1, schedule=hours)
        add(camera, parts, starts)
        analyse(camera)
        return stored(camera)

    together = results()
    assert tasks == expected
    monkeypatch.setattr(job, "MAX_FILES", 0)
    assert results() == together
    assert len(together[1]) >= 3 and bool(together[2]) == (starts[-1] > 60)


def test_only_the_last_has_a_checkpoint_and_it_outlasts_the_first(
    camera, parts, django_capture_on_commit_callbacks
):
    first, *_, last = add(camera, parts)
    analyse(camera)
    with django_capture_on_commit_callbacks(execute=True):
        footage.expire(first.locked())
    (keeper,) = camera.footage.exclude(checkpoint="")
    assert keeper == last and keeper.checkpoint_path.exists()


def test_a_file_that_is_cancelled_while_its_task_runs_is_left_out(camera, parts, monkeypatch):
    files, stream = add(camera, parts), child.stream

    def cancelling(beat, function, *args, **options):
        if function is process.analyse:
            footage.cancel(files[2])
        return stream(beat, function, *args, **options)

    monkeypatch.setattr(child, "stream", cancelling)
    analyse(camera)
    assert [(it.status, it.analysed) for it in camera.footage.exclude(frames=20)] == [("cancelled", False)]
    assert not files[2].tracks.exists()


def test_a_file_that_is_moved_away_while_its_task_runs_leaves_the_run(camera, parts, monkeypatch):
    files, stream = add(camera, parts), child.stream

    def moving(beat, function, *args, **options):
        if function is process.analyse:
            monkeypatch.setattr(child, "stream", stream)
            dating.set_start(files[0], NOON - timedelta(hours=1))
        return stream(beat, function, *args, **options)

    monkeypatch.setattr(child, "stream", moving)
    analyse(camera)
    assert [file.offset for file in camera.footage.all()] == [0, 0, 4, 8, 12]


def test_a_file_that_breaks_the_task_fails_alone(camera, parts, monkeypatch):
    files, stream = add(camera, parts), child.stream

    def spoiling(beat, function, *args, **options):
        if function is process.analyse:
            files[2].path.write_text("No longer a video.")
        return stream(beat, function, *args, **options)

    monkeypatch.setattr(child, "stream", spoiling)
    analyse(camera)
    assert [file.status for file in camera.footage.all()] == ["done", "done", "failed", "done", "done"]


def test_earlier_files_with_the_same_bytes_cost_a_new_one_no_queries(camera, parts):
    def queries(start):
        add(camera, parts[:1], [start])
        with CaptureQueriesContext(connection) as made:
            analyse(camera)
        return len(made)

    first, model = queries(0), camera.footage.get()
    Footage.objects.bulk_create(
        Footage(
            camera=camera, size=1, sha256=model.sha256, status=Status.DONE, started_at=NOON - n * model.length
        )
        for n in range(1000, 1050)
    )
    assert queries(5000) < first + 25
