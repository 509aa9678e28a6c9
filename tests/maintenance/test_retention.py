import os
import shutil
import time
from datetime import timedelta
from types import SimpleNamespace
from uuid import uuid4

import pytest
from django.contrib.sessions.models import Session
from django.utils import timezone

from analytics.maintenance import retention
from analytics.models.alarms import Alarm, Clip, State
from analytics.models.footage import Footage
from analytics.models.jobs import Job
from analytics.models.maintenance import Retention
from analytics.models.tracks import Track
from analytics.tasks import run_job
from analytics.tracks.sources import Source
from tests.support.alarms import JSON, live, raised
from tests.support.search import DOWN_THE_MIDDLE, ask, rightwards
from tests.support.tracks import Recorder

MB = 10**6


@pytest.fixture(autouse=True)
def media(settings, tmp_path):
    settings.MEDIA_ROOT, settings.MIN_FREE_BYTES = tmp_path / "media", 0
    for folder in ("clips", "footage"):
        (settings.MEDIA_ROOT / folder).mkdir(parents=True)
    return settings.MEDIA_ROOT


@pytest.fixture
def tidy(admin, django_capture_on_commit_callbacks):
    def run(**policy):
        assert admin.patch("/api/retention", policy, JSON).status_code == 200
        with django_capture_on_commit_callbacks(execute=True):
            run_job(Job.objects.get(kind=retention.tidy.kind).id)

    return run


def ago(days):
    return timezone.now() - timedelta(days=days)


def alarm(source, state=State.NEW, **fields):
    """One that is over, with a clip of 1 MB."""
    row = raised(source, **{"cleared": 5} | fields)
    Alarm.objects.filter(id=row.id).update(state=state, clip=Clip.READY)
    row.clip_path.write_bytes(bytes(MB))
    return row


def upload(camera, days_ago, **fields):
    """A file of 1 MB, recorded years before it was uploaded, with one track."""
    fields = {"run": uuid4(), "started_at": ago(2000 + days_ago), "duration": 60} | fields
    file = Footage.objects.create(camera=camera, name="old.mp4", size=MB, status="done", **fields)
    Footage.objects.filter(id=file.id).update(uploaded_at=ago(days_ago))
    file.path.write_bytes(bytes(MB))
    file.coverage.create(camera=camera, start=file.started_at, end=file.ended_at)
    Recorder(camera, file.started_at, file).add(rightwards())
    return file


def clips(*alarms):
    return [row.clip_path.exists() for row in alarms]


def test_old_live_alarms_go_unless_confirmed_or_still_going_on(camera, tidy):
    old, young = alarm(live(camera, 91)), alarm(live(camera, 89))
    confirmed, going_on = alarm(live(camera, 400), State.CONFIRMED), alarm(live(camera, 400), cleared=None)
    tidy()
    assert set(Alarm.objects.filter(pictures__isnull=False)) == set(Alarm.objects.all())
    assert set(Alarm.objects.all()) == {young, confirmed, going_on}
    assert clips(old, young, confirmed, going_on) == [False, True, True, True]


def test_counts_outlive_their_tracks_and_a_confirmed_alarm_keeps_its_own(admin, camera, tidy):
    recorder = Recorder(camera, ago(100))
    rows = recorder.add(*(rightwards(t=20 * n) for n in range(5)))
    [young] = Recorder(camera, ago(1)).add(rightwards())
    alarm(recorder.source, State.CONFIRMED, track_id=rows[2].number)
    tidy()
    assert set(Track.objects.all()) == {rows[2], young}
    assert ask(admin, camera, "crossings", line=DOWN_THE_MIDDLE)["forward"] == 6


def test_uploads_and_what_came_of_them_stay_unless_that_is_set(camera, tidy, settings):
    file = upload(camera, 5000)
    found = alarm(Source.of(file))
    file.copy_path.touch()
    settings.MIN_FREE_BYTES = 10**18
    tidy(tracks_days=1, alarms_days=1, budget_gb=0.001)
    assert file.path.exists() and file.copy_path.exists() and found.clip_path.exists()
    assert (file.tracks.count(), file.alarms.count()) == (1, 1)


def test_uploads_age_from_their_upload_and_leave_their_counts(admin, camera, tidy):
    old, young = upload(camera, 31), upload(camera, 29)
    found = alarm(Source.of(old))
    tidy(uploads_days=30)
    assert list(Footage.objects.all()) == [young] and young.path.exists()
    assert not old.path.exists() and not found.clip_path.exists()
    assert ask(admin, camera, "crossings", line=DOWN_THE_MIDDLE)["forward"] == 2
    assert camera.coverage.count() == 2


def test_a_confirmed_alarm_keeps_the_files_that_show_it_and_its_cause(camera, tidy):
    run = uuid4()
    files = [upload(camera, 40, run=run if n == 0 else uuid4()) for n in range(4)]
    for n, file in enumerate(files):
        file.run, file.offset = run, 60 * n
        file.save(update_fields=["run", "offset"])
    found = alarm(Source.of(files[2]), State.CONFIRMED)
    Alarm.objects.filter(id=found.id).update(raised_s=10, waited=30)
    tidy(uploads_days=30)
    assert set(Footage.objects.all()) == {files[1], files[2]}


def test_the_budget_takes_the_oldest_and_no_more_than_it_must(camera, tidy):
    upload(camera, 80).path.write_bytes(bytes(20 * MB))
    alarms = [alarm(live(camera, days)) for days in (50, 40, 30, 20)]
    for _ in range(2):
        tidy(budget_gb=0.0025)
        assert clips(*alarms) == [False, False, True, True]
    assert not Retention.get().over_budget


def test_uploads_make_room_when_allowed(camera, tidy):
    files, young = [upload(camera, days) for days in (50, 49.9, 10)], alarm(live(camera, 20))
    tidy(budget_gb=0.0035, uploads_for_room=True)
    assert [file.path.exists() for file in files] == [False, True, True] and young.clip_path.exists()


def test_a_budget_that_cannot_be_met_is_reported(admin, camera, tidy):
    kept = alarm(live(camera, 50), State.CONFIRMED), alarm(live(camera, 0.5))
    tidy(budget_gb=0.001)
    assert clips(*kept) == [True, True]
    assert "budget is exceeded" in admin.get("/system/").text


def test_a_filling_disk_costs_the_oldest_clips_but_not_their_alarms(camera, tidy, monkeypatch):
    alarms = [alarm(live(camera, days)) for days in (50, 40, 30)]
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=retention.HEADROOM - 1.5 * MB))
    tidy()
    assert clips(*alarms) == [False, False, True] and Alarm.objects.count() == 3


def stray(path, days=2):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch()
    os.utime(path, (time.time() - days * 86400,) * 2)
    return path


def test_files_that_no_row_names_and_expired_sessions_are_cleared(camera, tidy, media):
    file, found = upload(camera, 9), alarm(live(camera))
    kept = [stray(path) for path in (file.path, file.digest_path, found.clip_path, media / "mine" / "notes")]
    kept.append(stray(media / "footage" / uuid4().hex, days=0.1))
    gone = [stray(media / name) for name in ("footage/0123", "clips/.0123.part", "live/99/a.npz", "../tmp/x")]
    Session.objects.create(session_key="old", expire_date=ago(1))
    tidy()
    assert all(path.exists() for path in kept) and not any(path.exists() for path in gone)
    assert Session.objects.count() == 1


def test_another_database_leaves_the_media_alone(admin, camera, tidy):
    path = stray(upload(camera, 9).path)
    tidy()
    Footage.objects.all().delete()
    Retention.objects.all().delete()
    tidy()
    assert path.exists() and "under another database" in admin.get("/system/").text


@pytest.mark.parametrize("policy", [{"tracks_days": 0}, {"uploads_days": 10**12}, {"budget_gb": -1}])
def test_senseless_limits_are_refused(admin, policy):
    assert admin.patch("/api/retention", policy, JSON).status_code == 400


def test_expired_paths_go_after_their_own_limit_and_leave_a_gap(admin, camera, tidy):
    for days in (400, 200, 1):
        recorder = Recorder(camera, ago(days))
        recorder.add(rightwards())
        recorder.watched(0, 60)

    def crossings():
        return admin.get(f"/api/cameras/{camera.id}/crossings?line=0.5,0,0.5,1").json()["forward"]

    tidy()
    assert (Track.objects.count(), crossings()) == (1, 3)
    tidy(paths_days=300)
    assert (crossings(), camera.coverage.count()) == (2, 2)
