"""When it cannot see, it says so."""

from dataclasses import replace

import pytest

from analytics.simulation import Route, Scene, walker
from analytics.video.files import VideoFile
from analytics.vision.pipeline import Pipeline
from analytics.vision.records import AlarmRecord, Kind, Snapshot
from analytics.vision.settings import Settings
from tests.support import effects

SMALL = Scene(size=(160, 120), rate=4)


def analyse(frames):
    """The pipeline, the newest record of each alarm, and whether anything was ever in the mask."""
    pipeline, alarms, seen = Pipeline(Settings()), {}, False
    for frame in frames:
        for record in pipeline.push(frame):
            if isinstance(record, AlarmRecord):
                alarms[record.kind, record.id] = record
            seen |= isinstance(record, Snapshot) and record.mask.any()
    return pipeline, list(alarms.values()), seen


def analyse_encoded(scene, tmp_path):
    with VideoFile(scene.write(tmp_path / "scene.mp4")) as video:
        return analyse(video.frames())


class Freezing(Scene):
    def frames(self):
        """From 12 s to 62 s, the camera hands its encoder one picture."""
        return super().frames([12 if 12 <= t < 62 else t for t in self.times()])


@pytest.mark.parametrize("keyframe_seconds", [1, 10])
def test_a_frozen_picture_is_tampering_within_a_minute_until_it_moves_again(keyframe_seconds, tmp_path):
    scene = Freezing(seconds=68, size=SMALL.size, rate=4, keyframe_seconds=keyframe_seconds)
    _, [alarm], _ = analyse_encoded(scene, tmp_path)
    assert alarm.kind is Kind.TAMPER and "frozen" in alarm.reason
    assert 12 <= alarm.since < alarm.raised < 62 < alarm.cleared < 66


@pytest.mark.parametrize(
    ("noise", "crf", "keyframe_seconds"), [(2, 20, 2), (1, 34, 2), (1, 30, 60), (0, 20, 2)]
)
def test_a_still_scene_is_never_frozen(noise, crf, keyframe_seconds, tmp_path):
    passing = [walker(Route.across(0.7, 1))]
    scene = replace(
        SMALL, actors=passing, seconds=80, noise=noise, crf=crf, keyframe_seconds=keyframe_seconds
    )
    assert analyse_encoded(scene, tmp_path)[1] == []


@pytest.mark.parametrize(("share", "level", "alarms"), [(0.35, 40, 0), (0.55, 40, 1), (0.65, 150, 1)])
def test_a_cover_over_half_the_lens_is_an_alarm_for_as_long_as_it_is_there(share, level, alarms):
    cover = effects.during(effects.partly_covered(share, level), 12, 100)
    _, found, _ = analyse(replace(SMALL, effects=[cover], seconds=110, rate=2).frames())
    times = [(alarm.raised, alarm.cleared) for alarm in found if alarm.kind is Kind.TAMPER]
    assert times == [pytest.approx((22, 102), abs=1.6)] * alarms


@pytest.mark.parametrize("green", [False, True])
def test_smeared_frames_make_no_object_and_are_reported(green):
    scene = replace(SMALL, effects=[effects.during(effects.smeared(green), 3)], seconds=30, noise=0)
    pipeline, alarms, seen = analyse(scene.frames())
    assert (alarms, seen) == ([], False)
    assert ["smeared or green for 7.5 s" in each for each in pipeline.warnings] == [True]
    assert ["damaged" in each for each in pipeline.problems] == [True]


def test_a_scene_of_upright_stripes_is_no_smear_whatever_crosses_it():
    def stripes(picture, t):
        return picture[-1:].repeat(len(picture), axis=0)

    trouble = effects.snow(2), effects.during(effects.covered(), 8, 9)
    pipeline, _, _ = analyse(replace(SMALL, effects=[stripes, *trouble], seconds=12, noise=0).frames())
    assert pipeline.warnings == []


def test_long_damage_is_an_alarm_that_clears_with_it():
    frames = (replace(frame, damaged=12 <= frame.t < 50) for frame in replace(SMALL, seconds=54).frames())
    _, [alarm], _ = analyse(frames)
    assert "damaged" in alarm.reason
    assert (alarm.since, alarm.raised, alarm.cleared) == pytest.approx((12, 42, 52), abs=0.5)


def test_a_rate_too_low_to_track_is_a_problem_while_it_lasts_and_a_warning_afterwards():
    slow, usual = list(range(0, 30, 2)), [30 + n / 5 for n in range(20)]
    pipeline, _, _ = analyse(SMALL.frames(slow))
    assert ["0.5 frames a second" in each for each in pipeline.problems] == [True]
    pipeline, _, _ = analyse(SMALL.frames(slow + usual))
    assert (pipeline.problems, ["too low" in each for each in pipeline.warnings]) == ([], [True])


def test_gaps_are_not_a_low_rate():
    pipeline, _, _ = analyse(SMALL.frames([60 * (n // 10) + n / 5 for n in range(50)]))
    assert pipeline.warnings == pipeline.problems == []
