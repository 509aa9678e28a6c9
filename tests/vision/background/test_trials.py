"""Scenes that break motion detectors, each through the whole pipeline, without and with a walker."""

from dataclasses import replace

import numpy as np
import pytest

from analytics.simulation import Route, Scene, walker
from analytics.video.files import VideoFile
from analytics.vision.pipeline import Pipeline
from analytics.vision.records import AlarmRecord, Kind, Track
from analytics.vision.settings import Settings
from analytics.vision.zones import Zone, ZoneKind
from tests.support import effects
from tests.support.trials import QUIET, TAMPERING, trial

ONSET = 10.5
with_and_without_a_walker = pytest.mark.parametrize("walking", [False, True], ids=["alone", "walker"])


def analyse(frames, zones=()):
    pipeline = Pipeline(Settings(static_after=4), zones)
    records = [
        record
        for frame in frames
        for record in pipeline.push(frame)
        if isinstance(record, Track | AlarmRecord)
    ]
    records += pipeline.flush()
    tracks = {record.id: record.points for record in records if isinstance(record, Track)}
    alarms = {(record.kind, record.id): record for record in records if isinstance(record, AlarmRecord)}
    return list(tracks.values()), list(alarms.values())


def crosses(points):
    return points["x"][0] < 0.15 and points["x"][-1] > 0.85


def slow(scene):
    """Half the frames, for the long scenes."""
    return replace(scene, rate=5).frames()


@with_and_without_a_walker
@pytest.mark.parametrize("name", QUIET)
def test_light_and_clutter_make_no_track_and_no_alarm(name, walking, tmp_path):
    scene = trial(name, seconds=19, onset=ONSET, walker_at=8 if walking else None)
    if name == "pulse":
        with VideoFile(scene.write(tmp_path / "pulse.mp4")) as video:
            tracks, alarms = analyse(video.frames())
    else:
        tracks, alarms = analyse(scene.frames())
    assert [crosses(points) for points in tracks] == [True] * walking
    assert alarms == []


@with_and_without_a_walker
@pytest.mark.parametrize("name", TAMPERING)
def test_tampering_gives_one_alarm_and_then_recovers(name, walking):
    actors = [walker(Route.across(0.85, 26))] * walking
    scene = Scene(actors, [effects.during(TAMPERING[name](), 11, 24)], seconds=36 if walking else 28)
    tracks, [alarm] = analyse(slow(scene))
    assert alarm.kind is Kind.TAMPER
    assert {"bump": "turned", "defocused": "focus"}.get(name, name) in alarm.reason
    assert (alarm.since, alarm.raised, alarm.cleared) == pytest.approx((11, 21, 26), abs=1.1)
    assert [crosses(points) for points in tracks] == [True] * walking


def test_night_mode_is_no_alarm_even_if_it_changes_the_scene_beyond_recognition():
    def negative(picture, t):
        return 255 - effects.infrared()(picture, t)

    scene = Scene([walker(Route.across(0.85, 13))], [effects.during(negative, 11)], seconds=24, noise=0)
    tracks, alarms = analyse(slow(scene))
    assert ([crosses(points) for points in tracks], alarms) == ([True], [])


def test_a_brief_cover_is_no_alarm():
    assert analyse(slow(Scene([], [effects.during(effects.covered(), 11, 18)], seconds=24))) == ([], [])


def test_a_camera_that_is_covered_during_the_warm_up_is_noticed():
    _, [alarm] = analyse(slow(Scene([], [effects.during(effects.covered(), 3)], seconds=15)))
    assert (alarm.kind, alarm.since, alarm.cleared) == (Kind.TAMPER, pytest.approx(3), None)


@pytest.mark.parametrize("turn", [0.03, 0.13])
def test_a_turned_camera_carries_on_and_may_be_put_back(turn):
    turned = effects.during(effects.turned(turn, 0), 11, 41)
    tracks, [alarm] = analyse(
        slow(Scene([walker(Route.at(0.16, 0.7, 29).to(1.05, 0.7))], [turned], seconds=54))
    )
    assert alarm.cleared == pytest.approx(11 + 15 + 2, abs=1)  # turned, held still, seen to be clear
    assert [np.ptp(points["x"]) > 0.6 for points in tracks] == [True]


@with_and_without_a_walker
def test_a_car_that_stays_through_a_change_of_light_is_one_stay(walking):
    bay = Zone(1, ZoneKind.NO_PARKING, "Bay", ((0.2, 0.2), (0.8, 0.2), (0.8, 0.7), (0.2, 0.7)), wait=5)
    tracks, alarms = analyse(slow(trial("parked", 28, ONSET, walker_at=12 if walking else None)), [bay])
    assert len(tracks) == 1 + walking
    assert [(alarm.kind, alarm.cleared) for alarm in alarms] == [(Kind.PARKED, None)]


@with_and_without_a_walker
def test_a_car_that_was_always_there_may_drive_off(walking):
    tracks, alarms = analyse(trial("leaves", 24, ONSET, walker_at=11 if walking else None).frames())
    assert (len(tracks), alarms) == (1 + walking, [])


@with_and_without_a_walker
def test_a_car_that_trembles_on_a_line_is_one_journey(walking):
    tracks, alarms = analyse(trial("online", 21, ONSET, walker_at=11 if walking else None).frames())
    assert ([crosses(points) for points in tracks], alarms) == ([True] * (1 + walking), [])
