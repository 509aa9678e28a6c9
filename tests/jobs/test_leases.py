import os
import time
from datetime import timedelta

import pytest
from django.utils import timezone

from analytics.core import checkpoint
from analytics.core.errors import InputError
from analytics.jobs import child, leases
from analytics.models.jobs import Job
from analytics.models.maintenance import Worker
from analytics.tasks import JOBS
from tests.jobs import samples
from tests.support.rows import run_jobs

pytestmark = pytest.mark.django_db


@pytest.fixture(autouse=True)
def sample_jobs(monkeypatch):
    for work in (samples.note, samples.ask_again_once, samples.fail):
        monkeypatch.setitem(JOBS, work.kind, work)
    samples.notes.clear()


def test_a_job_asked_for_twice_runs_once_and_leaves_no_row():
    samples.note.request(7)
    samples.note.request(7)
    run_jobs()
    assert (samples.notes, Job.objects.count()) == ([7], 0)


def test_a_camera_is_passed_on_by_a_worker_that_holds_more_for_its_cores_than_another():
    now = timezone.now()
    for name, cores, held, seen in [
        ("small", 2, 2, now),
        ("large", 8, 7, now),
        ("dead", 8, 0, now - timedelta(1)),
    ]:
        Worker.objects.create(
            name=name, queues=["live"], started_at=now, seen_at=seen, cores=cores, load=0, memory=0
        )
        Job.objects.bulk_create(Job(kind=name, subject=n, queue="live", worker=name) for n in range(held))
    assert [leases.has_more_than_its_share(name) for name in ("small", "large")] == [True, False]


def test_only_one_claim_wins_and_a_lapsed_holder_can_write_nothing():
    samples.note.request(7)
    job = Job.objects.get()
    frozen = leases.claim(job.id)
    assert leases.claim(job.id) is None
    Job.objects.update(leased_until=timezone.now() - timedelta(seconds=1))
    with leases.claim(job.id).writing():
        pass
    with pytest.raises(leases.LeaseLost), frozen.writing():
        pass


def test_a_request_during_a_run_brings_another_run():
    samples.ask_again_once.request(7)
    run_jobs()
    assert samples.notes == [7, 7]


@pytest.mark.logs_errors
def test_a_job_is_given_up_after_three_failures():
    samples.fail.request(7)
    while Job.objects.update(due_at=timezone.now()):
        run_jobs()
    assert samples.notes == ["tried", "tried", "tried", 7]


def test_a_child_is_reused_until_it_crashes():
    first = child.call(int, os.getpid)
    with pytest.raises(InputError, match="damaged"):
        child.call(int, checkpoint.loads, b"not one")
    assert child.call(int, os.getpid) == first != os.getpid()
    with pytest.raises(child.ChildFailed, match="crashed"):
        child.call(int, os._exit, 9)


def test_a_child_that_hangs_is_killed():
    pid = child.call(int, os.getpid)
    with pytest.raises(child.ChildFailed, match="No progress"):
        child.call(int, time.sleep, 600, patience=0.1)
    with pytest.raises(ProcessLookupError):
        os.kill(pid, 0)
