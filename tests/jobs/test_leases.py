import os
import time
from datetime import timedelta

import pytest
from django.utils import timezone
from redis import Redis

from analytics.core import checkpoint
from analytics.core.errors import InputError
from analytics.jobs import child, leases
from analytics.models.jobs import Job
from analytics.models.maintenance import Worker
from analytics.tasks import JOBS
from surveil_site.celery import make_app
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


def run_out():
    Job.objects.update(leased_until=timezone.now() - timedelta(hours=1))
    leases.sweep()


def test_a_worker_keeps_its_job_through_outages_of_the_database():
    samples.note.request(7)
    lease = leases.claim(Job.objects.get().id)
    for _ in range(3):
        run_out()
        leases.sweep()
        with lease.writing():
            assert not leases.claimable().exists()


def test_messages_do_not_pile_up_without_a_worker_and_lost_ones_are_sent_again(redis, settings, monkeypatch):
    def lengths_after_sweeps():
        for _ in range(5):
            Job.objects.exclude(sent_at=None).update(sent_at=timezone.now() - timedelta(minutes=1))
            leases.sweep()
        return [client.llen(key) for key in client.keys(f"{settings.REDIS_PREFIX}:control")]

    settings.REDIS_URL, client = redis.url, Redis.from_url(redis.url)
    monkeypatch.setattr(leases, "current_app", make_app())
    for subject in (1, 2, 3):
        samples.note.request(subject)
    assert lengths_after_sweeps() == [3]
    client.flushall()
    assert lengths_after_sweeps() == [3]


def test_only_one_claim_wins_and_a_lapsed_holder_can_write_nothing():
    samples.note.request(7)
    job = Job.objects.get()
    frozen = leases.claim(job.id)
    assert leases.claim(job.id) is None
    for _ in ("its lease", "its grace"):
        assert leases.claim(job.id) is None
        run_out()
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


def test_batch_work_yields_to_cameras_and_pages_without_being_starved():
    assert child.call(int, os.nice, 0) == min(os.nice(0) + child.NICENESS, 19)
    assert child.call(int, os.sched_getscheduler, 0) == os.sched_getscheduler(0)


def test_a_child_that_hangs_is_killed():
    pid = child.call(int, os.getpid)
    with pytest.raises(child.ChildFailed, match="No progress"):
        child.call(int, time.sleep, 600, patience=0.1)
    with pytest.raises(ProcessLookupError):
        os.kill(pid, 0)
