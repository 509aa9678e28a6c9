import time
from unittest.mock import Mock
from uuid import uuid4

import pytest
from django.db.models import F

from analytics.analysis.live import job, journal, streams, updates
from analytics.analysis.live.process import StreamUpdate
from analytics.analysis.session import Results
from analytics.jobs import leases
from analytics.models.jobs import Job
from analytics.models.streams import Stream, folder
from analytics.tracks.periods import utc
from analytics.video.addresses import Address
from analytics.vision.records import AlarmRecord, Kind

T = int(time.time()) - 1000


@pytest.fixture
def lease(camera, settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path
    streams.connect(camera, Address.parse("rtsp://127.0.0.1:1/never-opened"))
    Stream.objects.update(run=uuid4())
    return leases.claim(Job.objects.get().id)


def update(at, last_frame=None, since=0, spans=(), **results):
    last_frame = 0 if last_frame is None else T + last_frame
    return StreamUpdate(T + at, T + since, Results(**results), utc(T), list(spans), last_frame)


def store(lease, update):
    return updates.store(lease, [update], [update])


def outages(camera):
    return [
        (it.since_at.timestamp() - T, it.lasted) for it in camera.alarms.filter(kind="offline").order_by("id")
    ]


def test_one_offline_alarm_comes_after_twenty_seconds_outlasts_a_restart_and_clears_on_return(camera, lease):
    store(lease, update(29, last_frame=10, spans=[(T, T + 10)]))
    assert outages(camera) == []
    for later in (
        update(31, last_frame=10),
        update(33, last_frame=10),
        update(45, since=40),
        update(70, since=40),
    ):
        store(lease, later)
        assert outages(camera) == [(10, None)]
    store(lease, update(81, last_frame=80, since=40, spans=[(T + 79, T + 80)]))
    assert outages(camera) == [(10, 50)]
    assert camera.coverage.count() == 2
    store(lease, update(101, last_frame=80, since=40))
    assert outages(camera) == [(10, 50), (80, None)]


def test_time_without_a_worker_is_not_blamed_on_the_camera(camera, lease):
    store(lease, update(10, last_frame=10))
    store(lease, update(505, since=500))
    assert outages(camera) == []


def test_pausing_an_offline_camera_ends_its_alarm_and_says_why(camera, lease):
    store(lease, update(25))
    streams.pause(camera, True)
    store(lease, update(27))
    alarm = camera.alarms.get()
    assert alarm.lasted is not None and alarm.interrupted == "The camera was paused."


TAMPER = AlarmRecord(Kind.TAMPER, 1, 0, 10, "Covered.")


def test_a_tile_links_to_its_open_alarms(camera, lease, viewer):
    store(lease, update(10, last_frame=10, records=[TAMPER]))
    assert "1 to review" in viewer.get("/").text


def test_a_worker_that_has_lost_its_lease_stores_nothing(camera, lease):
    Job.objects.update(epoch=F("epoch") + 1)
    with pytest.raises(leases.LeaseLost):
        store(lease, update(10, last_frame=10, records=[TAMPER], analysed=20))
    camera.refresh_from_db()
    assert (camera.alarms.count(), camera.frames_analyzed) == (0, 0)


def test_only_the_newest_checkpoint_is_kept(camera, lease, django_capture_on_commit_callbacks):
    folder(camera.id).mkdir(parents=True)
    for name in ("old.npz", "new.npz"):
        (folder(camera.id) / name).touch()
        with django_capture_on_commit_callbacks(execute=True):
            stream = store(lease, update(1, checkpoint=name))
    assert [path.name for path in folder(camera.id).iterdir()] == [stream.checkpoint] == ["new.npz"]


def test_removing_a_stream_ends_its_alarms(camera, lease):
    store(lease, update(10, last_frame=10, records=[TAMPER]))
    assert camera.alarms.get().lasted is None
    streams.remove(camera)
    assert "was removed" in camera.alarms.get().interrupted


def test_what_a_crashed_session_had_not_stored_is_stored_by_the_next(camera, lease):
    run = Stream.objects.get().run
    entries = journal.create(folder(camera.id), run)
    for number, at in enumerate(range(0, 3600, 10)):
        late = update(
            at, last_frame=min(at, 1000) if at < 2000 else at, analysed=1, spans=[(T + at, T + at + 9)]
        )
        late.results.records = [TAMPER] * (at == 50)
        late.journal_entry = journal.entry(entries, number)
        journal.write(late.journal_entry, late)
    journal.entry(entries, 999).write_bytes(late.journal_entry.read_bytes()[:40])
    Stream.objects.update(paused=True)
    for _ in range(2):
        job.watch.function(lease)
        camera.refresh_from_db()
        assert (camera.frames_analyzed, camera.coverage.count(), camera.alarms.count()) == (360, 1, 1)


def test_a_frozen_worker_can_add_nothing_to_the_journal_of_a_camera_that_has_moved_on(tmp_path):
    run = uuid4()
    frozen, _ = journal.create(tmp_path, run), journal.create(tmp_path, run)
    journal.write(journal.entry(frozen, 1), update(1))
    assert not list(journal.read(tmp_path, run))


def test_saving_a_password_leaves_a_paused_camera_paused(camera, lease):
    streams.pause(camera, True)
    streams.connect(camera, Address.parse("rtsp://127.0.0.1:1/never-opened", "viewer", "new"))
    assert Stream.objects.get().paused


def test_a_dead_camera_that_is_resumed_before_its_session_ends_raises_a_new_alarm(camera, lease, monkeypatch):
    store(lease, update(25))
    monkeypatch.setattr(streams, "time", Mock(time=lambda: T + 26))
    streams.pause(camera, True)
    streams.pause(camera, False)
    store(lease, update(27))
    assert outages(camera) == [(0, 6)] and not Stream.objects.get().offline_since
    store(lease, update(47))
    assert outages(camera) == [(0, 6), (26, None)]
    store(lease, update(51, last_frame=50))
    assert outages(camera) == [(0, 6), (26, 4)]
