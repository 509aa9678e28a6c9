from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from analytics.analysis.files import dating, footage, job, process
from analytics.analysis.session import Control
from analytics.cameras import cameras
from analytics.jobs import child
from analytics.media import disk
from analytics.models.footage import Footage, Status
from analytics.models.site import Site
from analytics.tracks import coverage
from tests.support.rows import analysed, run_jobs, upload

NOON = datetime(2026, 3, 1, 12, tzinfo=UTC)


def stop_at_next_checkpoint(monkeypatch, then):
    """Has the child pause at once, and calls `then` when that has been stored."""
    stream = child.stream

    def pausing(beat, function, *args, **options):
        if function is process.analyse:
            monkeypatch.setattr(child, "stream", stream)
            yield from stream(beat, function, *args, steer=lambda: Control(stop=True))
            then()
        else:
            yield from stream(beat, function, *args, **options)

    monkeypatch.setattr(child, "stream", pausing)


def test_a_walk_is_stored_as_one_track_that_follows_the_walker(camera, walk):
    file = analysed(camera, walk)
    (track,) = camera.tracks.all()
    points = track.points
    assert (file.status, file.progress, file.complete, file.frames) == (Status.DONE, 1, True, 140)
    assert points["x"][0] < 0.1 < 0.9 < points["x"][-1]
    assert (points["y"] + points["h"] / 2).mean() == pytest.approx(0.7, abs=0.02)
    assert len(track.silhouettes) and bytes(track.thumbnail).startswith(b"\xff\xd8")


def test_an_unknown_start_is_never_taken_from_the_upload(camera, walk, viewer):
    file = analysed(camera, walk)
    assert (file.started_at, camera.tracks.get().started_at, coverage.spans(camera)) == (None, None, [])
    assert "Start unknown" in viewer.get(camera.get_absolute_url()).text


def test_a_time_in_the_name_is_on_the_sites_clock(camera, walk):
    Site.objects.create(id=1, time_zone="Asia/Tokyo")
    assert upload(camera, walk, "ch1_20260301210000.mp4").started_at == NOON


def test_a_corrected_time_zone_moves_the_starts_that_were_read_in_the_old_one(camera, walk, admin):
    local, utc = analysed(camera, walk, "20260301210000.mp4"), upload(camera, walk, "20260301T150000Z.mp4")
    admin.patch("/api/site", {"time_zone": "Asia/Tokyo"}, "application/json")
    assert [file.started_at for file in camera.footage.all()] == [NOON, utc.started_at]
    assert local.tracks.get().started_at - NOON < timedelta(seconds=5)


def test_one_edit_shifts_a_batch_with_its_results(camera, walk, operator):
    first = analysed(camera, walk, start=NOON)
    analysed(camera, walk, start=NOON + timedelta(hours=1), batch=first.batch)
    other = analysed(camera, walk, start=NOON + timedelta(hours=5))
    before = list(camera.tracks.order_by("id").values_list("id", "started_at"))
    operator.post(f"/footage/{first.id}/start", {"start": "2026-03-01T12:30", "batch": "on"})
    shifts = [camera.tracks.get(id=id).started_at - started for id, started in before]
    assert [round(shift.total_seconds()) for shift in shifts] == [1800, 1800, 0]
    assert [start.strftime("%H:%M") for start, _ in coverage.spans(camera)] == ["12:30", "13:30", "17:00"]
    assert Footage.objects.get(id=other.id).started_at == other.started_at


def test_undated_files_of_a_batch_are_laid_end_to_end(camera, walk, tmp_path):
    (tmp_path / "b.mp4").write_bytes(walk.read_bytes() + b"\0\0\0\x08free")
    first = analysed(camera, walk)
    dating.set_start(analysed(camera, tmp_path / "b.mp4", batch=first.batch), NOON, with_batch=True)
    assert [file.started_at for file in camera.footage.all()] == [NOON - timedelta(seconds=14), NOON]
    assert not camera.tracks.filter(started_at=None).exists()


def test_a_file_moved_into_a_zones_hours_raises_its_alarm_which_stands_once_confirmed(camera, walk, operator):
    evenings = [[day, 18 * 60, 23 * 60] for day in range(7)]
    camera.zones.create(
        kind="intrusion", name="Yard", polygon=[[0, 0], [1, 0], [1, 1], [0, 1]], schedule=evenings
    )
    file = analysed(camera, walk, start=NOON)
    assert not camera.alarms.exists()
    dating.set_start(file, NOON + timedelta(hours=8))
    run_jobs()
    operator.post(f"/api/alarms/{camera.alarms.get().id}/reviews", {"action": "confirm"}, "application/json")
    dating.set_start(file, NOON)
    run_jobs()
    alarm = camera.alarms.get()
    assert alarm.withdrawn and alarm.clip_path.exists() and alarm.pictures.after


def test_a_start_may_be_in_the_hour_that_the_clock_repeats(camera, walk, operator):
    Site.objects.create(id=1, time_zone="Europe/London")
    operator.post(f"/footage/{upload(camera, walk).id}/start", {"start": "2026-10-25T01:30"})
    assert Footage.objects.get().started_at == datetime(2026, 10, 25, 0, 30, tzinfo=UTC)


def test_a_file_that_is_no_video_fails_in_words_and_the_next_one_is_analysed(camera, walk, tmp_path):
    (tmp_path / "notes.mp4").write_text("Not a video at all.")
    bad = upload(camera, tmp_path / "notes.mp4")
    good = analysed(camera, walk)
    bad.refresh_from_db()
    assert (bad.status, good.status) == (Status.FAILED, Status.DONE)
    assert "not a video" in bad.error


def test_a_file_that_crashes_the_decoder_fails_alone_after_three_tries(camera, walk, monkeypatch):
    bad, good = upload(camera, walk, start=NOON), upload(camera, walk)
    stream, crashes = child.stream, []

    def crashing(beat, function, *args, **options):
        if function is process.inspect and (bad.path, None) in args[0]:
            crashes.append(len(args[0]))
            raise child.ChildFailed("The process crashed.")
        return stream(beat, function, *args, **options)

    monkeypatch.setattr(child, "stream", crashing)
    run_jobs()
    assert [Footage.objects.get(id=file.id).status for file in (bad, good)] == [Status.FAILED, Status.DONE]
    assert crashes == [2, 1, 1, 1]


def test_a_file_waits_out_a_full_disk_however_often_that_stops_it(camera, walk, monkeypatch):
    def filling(*args, **options):
        monkeypatch.setattr(disk, "is_full", lambda: True)
        raise child.ChildFailed("No space left on device")

    file = upload(camera, walk)
    monkeypatch.setattr(child, "stream", filling)
    for _ in range(4):
        monkeypatch.setattr(disk, "is_full", lambda: False)
        job.wake(camera.id)
        run_jobs()
    file.refresh_from_db()
    assert (file.status, file.strikes) == (Status.QUEUED, 0)


def test_cancel_and_retry_give_the_result_of_one_run(camera, walk, monkeypatch):
    whole = analysed(camera, walk, start=NOON)
    stop_at_next_checkpoint(monkeypatch, then=lambda: footage.cancel(Footage.objects.latest("id")))
    file = analysed(camera, walk, start=NOON + timedelta(hours=1))
    assert file.status == Status.CANCELLED and 0 < file.frames < whole.frames
    footage.retry(file)
    run_jobs()
    assert file.tracks.get().packed_points == whole.tracks.get().packed_points


def test_a_file_whose_checkpoint_is_lost_is_analysed_to_its_end(camera, walk, monkeypatch):
    stop_at_next_checkpoint(monkeypatch, then=lambda: Footage.objects.get().checkpoint_path.unlink())
    file = analysed(camera, walk)
    assert (file.status, file.frames, file.tracks.count()) == (Status.DONE, 140, 1)


def test_settings_changed_in_mid_file_start_it_again(camera, walk, monkeypatch):
    stop_at_next_checkpoint(
        monkeypatch, then=lambda: cameras.tune(camera, replace(camera.settings, gaussians=5))
    )
    file = analysed(camera, walk)
    assert (file.status, file.revision, file.tracks.count()) == (Status.DONE, 1, 1)


def test_a_change_of_settings_marks_results_outdated_until_they_are_analysed_again(camera, walk, operator):
    analysed(camera, walk)
    operator.post(f"/cameras/{camera.id}/wait", {"static_after": "12"})
    assert "earlier zones or settings" in operator.get(camera.get_absolute_url()).text
    operator.post(f"/cameras/{camera.id}/reanalyse")
    run_jobs()
    assert "earlier zones or settings" not in operator.get(camera.get_absolute_url()).text
    assert camera.tracks.count() == 1


def test_removing_a_camera_removes_its_files(camera, walk, admin, django_capture_on_commit_callbacks):
    file = analysed(camera, walk)
    with django_capture_on_commit_callbacks(execute=True):
        admin.post(f"/cameras/{camera.id}/delete")
    assert not file.path.exists() and not Footage.objects.exists()
