from datetime import timedelta

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from analytics.alarms import evidence, reviews
from analytics.analysis.files import footage
from analytics.cameras import cameras
from analytics.jobs import child
from analytics.media import playback
from analytics.models.alarms import Action, Alarm, Clip
from analytics.models.footage import Footage
from analytics.video import captions
from tests.support.rows import run_jobs


def write_clock(path, first, seconds):
    """A video whose brightness tells the second."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(path, "w", "mp4") as output:
        stream = output.add_stream("libx264", 2, width=32, height=32, options={"g": "8"})
        for tick in range(2 * seconds):
            picture = np.full((32, 32, 3), 20 + first + tick // 2, np.uint8)
            output.mux(stream.encode(av.VideoFrame.from_ndarray(picture)))
        output.mux(stream.encode(None))


def seconds_shown(path):
    with av.open(path) as clip:
        assert clip.streams.video[0].name == "h264"
        return np.array([frame.to_ndarray(format="rgb24").mean() - 20 for frame in clip.decode()])


@given(st.floats(0, 1e6))
def test_a_clip_is_short_and_holds_both_the_cause_and_the_alarm(waited):
    periods = evidence.periods(Alarm(kind="abandoned", waited=waited))
    assert all(any(start + 3 < moment < end - 3 for start, end in periods) for moment in (-waited, 0))
    assert sum(end - start for start, end in periods) < 30.1


def test_a_clip_reaches_back_into_the_file_before(found, file, viewer):
    earlier = file.started_at - timedelta(seconds=100)
    before = Footage.objects.create(
        camera=file.camera, size=1, run=file.run, duration=100, started_at=earlier
    )
    file.offset, file.duration = 100, 100
    file.save()
    write_clock(before.path, 0, 100)
    write_clock(file.path, 100, 100)
    alarm = found(since=20.0, wait=150)

    assert viewer.get(f"/api/alarms/{alarm.id}/clip.mp4").status_code == 202
    run_jobs()
    assert viewer.get(f"/api/alarms/{alarm.id}/clip.mp4").status_code == 200
    expected = np.r_[14:32, 166:174].repeat(2)
    assert seconds_shown(alarm.clip_path) == pytest.approx(expected, abs=3)


@pytest.mark.parametrize("remove", [footage.delete, lambda file: cameras.delete(file.camera)])
def test_a_clip_goes_with_its_footage_or_camera(found, file, remove, django_capture_on_commit_callbacks):
    write_clock(file.path, 0, 50)
    alarm = found()
    evidence.ask(alarm)
    run_jobs()
    assert alarm.clip_path.exists()
    with django_capture_on_commit_callbacks(execute=True):
        remove(file)
    assert not alarm.clip_path.exists()


def test_a_clip_holds_the_setting_down_the_leaving_and_the_alarm_and_marks_its_jumps(
    found, file, monkeypatch
):
    write_clock(file.path, 0, 150)
    alarm, drawn = found(since=20.0, wait=120, settled=21.0, alone=110.0), []
    monkeypatch.setattr(child, "call", lambda beat, function, *args: function(*args))
    monkeypatch.setattr(captions, "draw", lambda frame, lines: drawn.append(lines))
    evidence.ask(alarm)
    run_jobs()

    assert seconds_shown(alarm.clip_path) == pytest.approx(np.r_[14:32, 95:116, 136:144].repeat(2), abs=3)
    assert (drawn[0], drawn[-1]) == (["2026-03-02 12:00:14 UTC"], ["2026-03-02 12:02:23 UTC"])
    assert drawn[36] == ["2026-03-02 12:01:35 UTC", ">> 64 s later"]


def test_a_file_that_is_deleted_right_after_a_confirmation_first_gives_its_clip(
    found, file, operator, django_capture_on_commit_callbacks
):
    write_clock(file.path, 0, 50)
    alarm = found()
    reviews.review([alarm], operator.user, Action.CONFIRM)
    with django_capture_on_commit_callbacks(execute=True):
        footage.delete(file)
    with django_capture_on_commit_callbacks(execute=True):
        run_jobs()
    assert seconds_shown(alarm.clip_path)[0] == pytest.approx(4, abs=3)
    assert not file.path.exists()


def test_confirmed_alarms_go_with_their_file_only_if_the_user_knew_how_many(found, file, operator):
    reviews.review([found(1), found(2)], operator.user, Action.CONFIRM)
    assert "Delete the 2 confirmed alarms too" in operator.get(f"/footage/{file.id}/player").text
    assert operator.post(f"/footage/{file.id}/delete", {"confirmed": "1"}).status_code == 400
    operator.post(f"/footage/{file.id}/delete", {"confirmed": "2"})
    assert not Alarm.with_withdrawn.exists() and not Footage.with_deleted.exists()


def test_a_playable_copy_that_is_finished_after_its_file_was_deleted_does_not_stay(file, monkeypatch):
    def finish_late(beat, function, *args, **options):
        footage.delete(file)
        file.copy_path.write_bytes(b"video")

    write_clock(file.path, 0, 1)
    Footage.objects.update(complete=False)
    monkeypatch.setattr(child, "call", finish_late)
    playback.is_ready(file)
    run_jobs()
    assert not file.copy_path.exists()


def test_an_alarm_whose_video_has_gone_says_so(found, viewer):
    alarm = found()
    assert "Cutting the clip" in viewer.get(f"/alarms/{alarm.id}/panel").text
    run_jobs()
    assert Alarm.objects.get().clip == Clip.NONE
    assert "No video was kept" in viewer.get(f"/alarms/{alarm.id}/panel").text
