import gc
import tracemalloc
from dataclasses import replace
from datetime import UTC

import numpy as np
import pytest

from analytics.analysis.live.analysis import LiveAnalysis
from analytics.simulation import Scene
from analytics.video.frame import Frame
from analytics.vision.records import AlarmRecord, Track
from analytics.vision.settings import Settings
from tests.analysis.live.scenes import bag_left, passers_by

START = 1_800_000_000
SETTINGS = Settings(static_after=5)


@pytest.fixture(scope="module")
def frames():
    """A bag is left at 13 s and fetched at 45 s; others pass at 26 s and 35 s."""
    return list(bag_left(13, 55, passing=[26, 35], fetched=45).frames())


def begun(checkpoint=None, last_track=0, settings=SETTINGS):
    analysis = LiveAnalysis(settings, [], UTC, "cpu")
    assert checkpoint is None or analysis.restore(checkpoint, last_track)
    return analysis


def fed(analysis, frames, start, end, late=0, **options):
    for frame in frames[10 * start : 10 * end]:
        frame = replace(frame, t=START + frame.t + late, after_gap=frame.t == start)
        assert analysis.fits(frame)
        analysis.push(frame, show=lambda _: None)
    return analysis.hand_over(**options)


def incidents(findings):
    found = [record for record in findings.records if isinstance(record, AlarmRecord)]
    return [(it.kind, it.id, it.cleared is not None) for it in found]


def track_ids(findings):
    return {record.id for record in findings.records if isinstance(record, Track)}


def test_a_year_into_a_run_an_alarm_comes_as_on_the_first_day(frames):
    def times(late):
        analysis = begun()
        fed(analysis, frames, 0, 11)
        (alarm,) = [it for it in fed(analysis, frames, 11, 25, late).records if isinstance(it, AlarmRecord)]
        return alarm.since - late, alarm.raised - late

    assert times(late=365 * 86400) == pytest.approx(times(late=10), abs=0.3)


def test_after_a_crash_an_open_alarm_clears_and_is_not_raised_again_and_no_track_id_is_reused(frames):
    analysis = begun()
    saved = fed(analysis, frames, 0, 25)
    ((kind, number, _),) = incidents(saved)
    unsaved = fed(analysis, frames, 25, 33)
    assert kind == "abandoned" and saved.checkpoint and not unsaved.checkpoint

    after = fed(begun(saved.checkpoint, max(track_ids(unsaved))), frames, 34, 55, late=3600)
    assert incidents(after) == [(kind, number, True)]
    assert min(track_ids(after)) > max(track_ids(unsaved))


def test_tracks_that_are_held_back_come_later_or_with_a_checkpoint(frames):
    analysis = begun()
    fed(analysis, frames, 0, 25)
    assert not fed(analysis, frames, 25, 33, tracks=False).records
    assert track_ids(analysis.hand_over(last=True, tracks=False))


def test_the_cause_of_an_alarm_is_pinned_before_it_is_raised(frames):
    analysis = begun()
    assert not incidents(fed(analysis, frames, 0, 18))
    assert any(start < START + 12 and end > START + 14 for start, end in analysis.causes())


def test_a_gap_is_left_out_of_the_time_covered_and_counts_towards_no_wait(frames):
    analysis = begun()
    first, second = fed(analysis, frames, 0, 16), fed(analysis, frames, 16, 17, late=9800)
    assert np.array(first.spans + second.spans) - START == pytest.approx(
        np.array([[0, 15.9], [9816, 9816.9]])
    )
    assert not incidents(first) + incidents(second)


def resized(frames, size):
    return [Frame(it.index, it.t, size, it.source.reformat(*size, threads=1)) for it in frames]


def test_a_new_resolution_keeps_the_open_alarm_and_raises_no_other(frames):
    analysis = begun()
    ((kind, number, _),) = incidents(fed(analysis, frames, 0, 25))
    assert incidents(fed(analysis, resized(frames, (480, 360)), 25, 55)) == [(kind, number, True)]


def test_backgrounds_are_given_up_for_another_shape_a_blurrier_picture_or_other_settings(frames):
    analysis = begun()
    saved = fed(analysis, frames, 0, 11)
    following = replace(frames[110], t=START + 11)
    assert analysis.fits(following)
    assert not analysis.fits(replace(following, size=(640, 360)))
    assert not analysis.fits(replace(following, size=(160, 120)))
    assert not analysis.fits(replace(following, t=START - 3600))
    assert not begun(settings=Settings(gaussians=5)).restore(saved.checkpoint, 0)
    assert begun(settings=Settings(sensitivity=7)).restore(saved.checkpoint, 0)


def test_memory_is_flat_over_the_hours_of_a_day():
    """Ten seconds of each hour; benchmarks/day.py runs all of them."""
    frames, analysis, held = list(Scene(passers_by([2]), seconds=10).frames()), begun(), []
    for hour in range(24):
        if hour == 6:
            tracemalloc.start()
        tracks = len(track_ids(fed(analysis, frames, 0, 10, late=3600 * hour)))
        if hour in (12, 23):
            gc.collect()
            held.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert tracks == 1 and held[1] - held[0] < 100_000
