import gc
import tracemalloc
from dataclasses import replace
from unittest.mock import Mock

import av
import numpy as np
import pytest

from analytics.analysis.session import Control
from analytics.simulation import Scene
from analytics.video.frame import Frame
from analytics.video.streams import BEHIND
from analytics.vision.detection import model
from analytics.vision.detection.detector import DETECTION
from analytics.vision.liveview import Interest
from analytics.vision.records import AlarmRecord, Kind
from analytics.vision.settings import Settings
from analytics.vision.zones import Zone, ZoneKind
from tests.analysis.live.scenes import bag_left, passers_by
from tests.analysis.live.sessions import START, Watch, alarms, track_ids


@pytest.fixture(scope="module")
def frames():
    """A bag is left at 13 s and fetched at 45 s; others pass at 26 s and 35 s."""
    return list(bag_left(13, 55, passing=[26, 35], fetched=45).frames())


@pytest.fixture
def watch(tmp_path):
    return Watch(tmp_path)


def test_a_year_into_a_run_an_alarm_comes_as_on_the_first_day(frames, tmp_path):
    def times(late):
        watch = Watch(tmp_path)
        watch.feed(frames, 0, 11)
        records = watch.feed(frames, 11, 25, late).results.records
        (alarm,) = [it for it in records if isinstance(it, AlarmRecord)]
        return alarm.since - late, alarm.raised - late

    assert times(late=365 * 86400) == pytest.approx(times(late=10), abs=0.3)


def test_after_a_crash_an_open_alarm_clears_and_is_not_raised_again_and_no_track_id_is_reused(
    frames, watch, tmp_path
):
    saved = watch.feed(frames, 0, 25)
    ((kind, number, _),) = alarms(saved)
    unsaved = watch.feed(frames, 25, 33)
    assert kind == "abandoned" and saved.results.checkpoint and not unsaved.results.checkpoint

    last_id = max(track_ids(unsaved))
    resumed = Watch(tmp_path, checkpoint=tmp_path / saved.results.checkpoint, last_id=last_id)
    after = resumed.feed(frames, 34, 55, late=3600)
    assert alarms(after) == [(kind, number, True)]
    assert min(track_ids(after)) > last_id and after.origin == saved.origin


def test_the_video_of_a_sighting_and_of_a_waiting_bag_is_asked_for_before_any_alarm(frames, watch):
    assert not watch.feed(frames, 0, 10).sightings
    in_view = watch.feed(frames, 10, 14)
    ((start, end),) = np.array(in_view.sightings) - START
    assert not track_ids(in_view) and 7 < start < 11 and 16 < end < 18
    waiting = watch.feed(frames, 14, 18)
    assert not alarms(waiting)
    assert any(start < START + 12 and end > START + 14 for start, end in waiting.causes)


def cut_at_the_sides(frames):
    pictures = (it.source.to_ndarray(format="rgb24")[:, 40:-40].copy() for it in frames)
    sources = [av.VideoFrame.from_ndarray(picture, "rgb24") for picture in pictures]
    return [Frame(it.index, it.t, (240, 240), source) for it, source in zip(frames, sources, strict=True)]


@pytest.fixture(scope="module")
def bag_alarm(frames, tmp_path_factory):
    update = Watch(tmp_path_factory.mktemp("bag")).feed(frames, 0, 25)
    return next(it for it in update.results.records if isinstance(it, AlarmRecord)), update.origin


@pytest.mark.parametrize("change", [list, lambda it: resized(it, (320, 180)), cut_at_the_sides])
def test_a_bag_is_still_watched_after_the_scene_is_learned_again(frames, bag_alarm, tmp_path, change):
    (alarm, origin), frames = bag_alarm, change(frames)
    (tmp_path / "damaged").write_bytes(b"PK not a checkpoint")
    stored = {"origin": origin, "open_alarms": [alarm], "last_id": 40}
    before = Watch(tmp_path, checkpoint=tmp_path / "damaged", **stored).feed(frames, 25, 42)
    assert not alarms(before) and min(track_ids(before)) > 40

    watch = Watch(tmp_path, checkpoint=tmp_path / before.results.checkpoint, **stored)
    fetched, later = watch.feed(frames, 42, 55), watch.feed(frames, 50, 55, late=5)
    assert alarms(fetched) + alarms(later) == [(alarm.kind, alarm.id, True)]


def test_a_covered_camera_clears_no_inherited_alarm(frames, bag_alarm, tmp_path):
    alarm, origin = bag_alarm
    grey = av.VideoFrame.from_ndarray(np.full((240, 320, 3), 120, np.uint8), "rgb24")
    watch = Watch(tmp_path, origin=origin, open_alarms=[alarm])
    assert not alarms(watch.feed([replace(it, source=grey) for it in frames], 25, 42))


def test_an_intrusion_that_a_gap_or_relearning_cuts_off_is_not_called_cleared(frames, tmp_path):
    zones = [Zone(1, ZoneKind.INTRUSION, "All", ((0, 0), (1, 0), (1, 1), (0, 1)), wait=0.5)]
    watch = Watch(tmp_path, zones=zones)
    (raised,) = watch.feed(frames, 0, 14).results.records
    after_gap = watch.feed(frames, 0, 2, late=60)
    relearned = Watch(tmp_path, zones=zones, open_alarms=[raised], origin=after_gap.origin).feed(
        frames, 0, 11, late=60
    )
    for update in (after_gap, relearned):
        (ended,) = [it for it in update.results.records if isinstance(it, AlarmRecord)]
        assert ended.id == raised.id and ended.cleared and "no longer be followed" in ended.interrupted


def test_a_camera_is_shown_without_any_kernel_while_those_are_compiled(frames, watch, monkeypatch):
    monkeypatch.delattr(Frame, "yuv")
    monkeypatch.setattr(watch.scheduler.compiling, "is_alive", lambda: True)
    watch.video.read = lambda timeout: frames[:1]
    packet = next(watch.session.run(lambda: [Control(Interest.PICTURE)]))
    assert b'"picture"' in packet and b"\xff\xd8" in packet


def test_only_the_newest_of_the_checkpoints_that_wait_for_the_database_is_kept(frames, watch, tmp_path):
    stored = watch.feed(frames, 0, 11)
    stored.journal_entry.unlink()
    *_, newest = (watch.session.next_update(last=True) for _ in range(3))
    assert {path.name for path in tmp_path.glob("*.npz")} == {
        it.results.checkpoint for it in (stored, newest)
    }


def test_an_open_tamper_alarm_is_a_warning_on_the_camera(frames, tmp_path):
    covered = AlarmRecord(Kind.TAMPER, 1, 0, 10, "The camera is covered.")
    assert Watch(tmp_path, open_alarms=[covered]).feed(frames, 0, 1).warning == covered.reason


def test_too_low_a_frame_rate_is_blamed_on_the_camera_unless_frames_were_dropped(frames, watch):
    watch.push(replace(it, t=START + it.t) for it in frames[:400:15])
    assert "frame rate is too low" in watch.session.next_update().warning
    watch.video.dropped = 9
    assert "machine is too slow" in watch.session.next_update().warning


def test_a_model_that_arrives_is_taken_up_without_a_restart(frames, tmp_path, monkeypatch):
    watch, detector = Watch(tmp_path, data_dir=tmp_path), Mock(detect=lambda *_, **__: np.zeros(0, DETECTION))
    watch.feed(frames, 0, 11)
    assert watch.session.pipeline.detector is None
    monkeypatch.setattr(model, "load", {tmp_path: detector}.get)
    monkeypatch.setattr(watch.session, "may_detect", lambda: True)
    watch.session.next_update()
    watch.push([replace(frames[0], t=START + 11)])
    assert watch.session.pipeline.detector is detector


def test_detections_are_given_up_only_while_the_camera_is_late(watch):
    watch.scheduler._busy = 100
    assert watch.session.may_detect()
    watch.video.lag = BEHIND / 2
    assert not watch.session.may_detect()


def test_a_gap_is_left_out_of_the_time_covered_and_counts_towards_no_wait(frames, watch):
    first, second = watch.feed(frames, 0, 16), watch.feed(frames, 16, 17, late=9800)
    assert np.array(first.spans + second.spans) - START == pytest.approx(
        np.array([[0, 15.9], [9816, 9816.9]])
    )
    assert not alarms(first) + alarms(second)


def resized(frames, size):
    return [Frame(it.index, it.t, size, it.source.reformat(*size, threads=1)) for it in frames]


def test_a_new_resolution_keeps_the_open_alarm_and_raises_no_other(frames, watch):
    ((kind, number, _),) = alarms(watch.feed(frames, 0, 25))
    assert alarms(watch.feed(resized(frames, (480, 360)), 25, 55)) == [(kind, number, True)]


def test_backgrounds_are_given_up_for_another_shape_a_blurrier_picture_or_other_settings(
    frames, watch, tmp_path
):
    checkpoint = tmp_path / watch.feed(frames, 0, 11).results.checkpoint
    following = replace(frames[110], t=START + 11)
    for change in ({"size": (640, 360)}, {"size": (160, 120)}, {"t": START - 3600}):
        assert not watch.push([replace(following, **change)])
    assert watch.push([following])
    for settings, analysed_at_once in [(Settings(gaussians=5), 0), (Settings(sensitivity=7), 10)]:
        resumed = Watch(tmp_path, settings, checkpoint=checkpoint)
        assert resumed.feed(frames, 12, 13).results.analysed == analysed_at_once


def test_memory_is_flat_over_the_hours_of_a_day(watch):
    """Ten seconds of each hour; benchmarks/day.py runs all of them."""
    frames, held = list(Scene(passers_by([2]), seconds=10).frames()), []
    for hour in range(24):
        if hour == 6:
            tracemalloc.start()
        tracks = len(track_ids(watch.feed(frames, 0, 10, late=3600 * hour)))
        if hour in (11, 12, 13, 21, 22, 23):  # a picture more or less is held, as the stages take turns
            gc.collect()
            held.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert tracks == 1 and min(held[3:]) - min(held[:3]) < 100_000
