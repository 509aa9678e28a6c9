import gc
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest

from analytics.simulation import Scene
from analytics.video.frame import Frame
from analytics.vision.records import AlarmRecord
from analytics.vision.settings import Settings
from tests.analysis.live.scenes import bag_left, passers_by
from tests.analysis.live.sessions import START, Watch, alarms, track_ids


@pytest.fixture(scope="module")
def frames():
    """A bag is left at 13 s and fetched at 45 s; others pass at 26 s and 35 s."""
    return list(bag_left(13, 55, passing=[26, 35], fetched=45).frames())


@pytest.fixture
def watch(tmp_path):
    return Watch.in_folder(tmp_path)


def test_a_year_into_a_run_an_alarm_comes_as_on_the_first_day(frames, tmp_path):
    def times(late):
        watch = Watch.in_folder(tmp_path)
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
    resumed = Watch.in_folder(tmp_path, checkpoint=tmp_path / saved.results.checkpoint, last_id=last_id)
    after = resumed.feed(frames, 34, 55, late=3600)
    assert alarms(after) == [(kind, number, True)]
    assert min(track_ids(after)) > last_id and after.origin == saved.origin


def test_the_cause_of_an_alarm_is_pinned_before_it_is_raised(frames, watch):
    assert not alarms(watch.feed(frames, 0, 18))
    watch.session.next_update()
    assert any(start < START + 12 and end > START + 14 for start, end in watch.video.buffer.pinned)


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
        resumed = Watch.in_folder(tmp_path, settings, checkpoint=checkpoint)
        assert resumed.feed(frames, 12, 13).results.analysed == analysed_at_once


def test_memory_is_flat_over_the_hours_of_a_day(watch):
    """Ten seconds of each hour; benchmarks/day.py runs all of them."""
    frames, held = list(Scene(passers_by([2]), seconds=10).frames()), []
    for hour in range(24):
        if hour == 6:
            tracemalloc.start()
        tracks = len(track_ids(watch.feed(frames, 0, 10, late=3600 * hour)))
        if hour in (12, 23):
            gc.collect()
            held.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert tracks == 1 and held[1] - held[0] < 100_000
