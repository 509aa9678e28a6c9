import time
from datetime import UTC, datetime
from uuid import uuid4

import pytest
from django.db.models import F

from analytics.analysis.live import streams, updates
from analytics.analysis.live.process import StreamUpdate
from analytics.analysis.session import Results
from analytics.jobs import leases
from analytics.media import segments
from analytics.models.jobs import Job
from analytics.models.streams import Stream, folder
from analytics.tracks.periods import utc
from analytics.video.addresses import Address
from analytics.video.buffer import Buffer, Piece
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


def outages(camera):
    return [
        (it.since_at.timestamp() - T, it.lasted) for it in camera.alarms.filter(kind="offline").order_by("id")
    ]


def test_one_offline_alarm_comes_after_twenty_seconds_outlasts_a_restart_and_clears_on_return(camera, lease):
    updates.store(lease, update(29, last_frame=10, spans=[(T, T + 10)]))
    assert outages(camera) == []
    for later in (
        update(31, last_frame=10),
        update(33, last_frame=10),
        update(45, since=40),
        update(70, since=40),
    ):
        updates.store(lease, later)
        assert outages(camera) == [(10, None)]
    updates.store(lease, update(81, last_frame=80, since=40, spans=[(T + 79, T + 80)]))
    assert outages(camera) == [(10, 50)]
    assert camera.coverage.count() == 2
    updates.store(lease, update(101, last_frame=80, since=40))
    assert outages(camera) == [(10, 50), (80, None)]


def test_time_without_a_worker_is_not_blamed_on_the_camera(camera, lease):
    updates.store(lease, update(10, last_frame=10))
    updates.store(lease, update(505, since=500))
    assert outages(camera) == []


def test_pausing_an_offline_camera_ends_its_alarm(camera, lease):
    updates.store(lease, update(25))
    streams.pause(camera, True)
    updates.store(lease, update(27))
    assert [lasted is not None for _, lasted in outages(camera)] == [True]


TAMPER = AlarmRecord(Kind.TAMPER, 1, 0, 10, "Covered.")


def test_a_tile_links_to_its_open_alarms(camera, lease, viewer):
    updates.store(lease, update(10, last_frame=10, records=[TAMPER]))
    assert "1 to review" in viewer.get("/").text


def test_a_worker_that_has_lost_its_lease_stores_nothing(camera, lease):
    Job.objects.update(epoch=F("epoch") + 1)
    with pytest.raises(leases.LeaseLost):
        updates.store(lease, update(10, last_frame=10, records=[TAMPER], analysed=20))
    camera.refresh_from_db()
    assert (camera.alarms.count(), camera.frames_analyzed) == (0, 0)


def test_only_the_newest_checkpoint_is_kept(camera, lease, django_capture_on_commit_callbacks):
    folder(camera.id).mkdir(parents=True)
    for name in ("old.npz", "new.npz"):
        (folder(camera.id) / name).touch()
        with django_capture_on_commit_callbacks(execute=True):
            stream = updates.store(lease, update(1, checkpoint=name))
    assert [path.name for path in folder(camera.id).iterdir()] == [stream.checkpoint] == ["new.npz"]


def test_removing_a_stream_ends_its_alarms(camera, lease):
    updates.store(lease, update(10, last_frame=10, records=[TAMPER]))
    assert camera.alarms.get().lasted is None
    streams.remove(camera)
    assert camera.alarms.get().lasted is not None


def test_only_video_around_an_alarm_is_written_and_not_for_long(camera, lease, monkeypatch):
    now, buffer = int(time.time()), Buffer()
    period = [datetime.fromtimestamp(now + seconds, UTC) for seconds in (-3, 1)]
    with segments.gathered(camera.id):
        segments.keep(camera.id, *period)
        buffer.wanted += segments.take_wanted(camera.stream)
        for start in range(now - 10, now + 10, 2):
            assert (segments.stretches(camera.id, *period) is None) == (start <= now)
            buffer.pieces = [*buffer.pieces, Piece(start, start + 2, b"video")]
            segments.write(camera.id, buffer.hand_over(now))
    assert not buffer.wanted
    assert [stretch[1:] for stretch in segments.stretches(camera.id, *period)] == [(1, 5), (-1, 3), (-3, 1)]
    assert segments.tidy.function(lease) and len(list(folder(camera.id).iterdir())) == 3
    monkeypatch.setattr(segments, "KEPT_FOR", 0)
    assert segments.tidy.function(lease) is None and not list(folder(camera.id).iterdir())
