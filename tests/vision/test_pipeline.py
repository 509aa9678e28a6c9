from dataclasses import astuple
from datetime import UTC, datetime
from functools import cache

import numpy as np
import pytest

from analytics.core import checkpoint
from analytics.simulation import Bag, Route, Scene, carried, walker
from analytics.simulation.actors import Actor
from analytics.simulation.looks import Car
from analytics.vision.background.foreground import Foreground
from analytics.vision.pipeline import Pipeline
from analytics.vision.records import AlarmRecord, Kind, Snapshot, Track
from analytics.vision.settings import Settings
from analytics.vision.stationary import StationaryObjects
from analytics.vision.tracking import recorder
from analytics.vision.tracking.tracker import Tracker
from analytics.vision.zones import Zone, ZoneKind
from tests.support.trials import trial
from tests.vision.tracking.running import follows, one_each, pushed, records, tracks

WALKER = walker(Route.across(0.8, 8))
SMALL = (160, 120)
ZONES = [Zone(1, ZoneKind.LOITERING, "Door", ((0.3, 0.6), (0.7, 0.6), (0.7, 1.0), (0.3, 1.0)), wait=2)]


def busy_pipeline(zones=ZONES):
    return Pipeline(Settings(static_after=2), zones)


@cache
def busy():
    """Frames in which every stage has work to do, and what one run makes of them."""
    owner = walker(Route.at(-0.05, 0.8, 8).to(0.5, 0.8).wait(1).to(1.05, 0.8), seed=1)
    others = [walker(Route.across(y, t, -0.12), seed=t) for t, y in ((1, 0.5), (6, 0.78), (12, 0.4))]
    frames = list(Scene([owner, carried(Bag(), owner, left=13), *others], seconds=24, rate=12).frames())
    return frames, records(frames, busy_pipeline())


def resumed(pipeline, fresh):
    fresh.restore(checkpoint.loads(checkpoint.dumps(pipeline.save())))
    return fresh


@pytest.mark.parametrize("stops", [(0, 50, 121), (150, 165, 200, 240)])
def test_stopping_and_resuming_gives_the_result_of_one_run(stops):
    frames, expected = busy()
    assert {it.kind for it in expected if isinstance(it, AlarmRecord)} == {Kind.LOITERING, Kind.ABANDONED}
    pipeline, given = busy_pipeline(), []
    for start, stop in zip((0, *stops), stops, strict=False):
        given += pushed(frames[start:stop], pipeline)
        pipeline = resumed(pipeline, busy_pipeline())
    given += records(frames[stops[-1] :], pipeline)
    np.testing.assert_equal(list(map(astuple, given)), list(map(astuple, expected)))


def test_an_alarm_clears_when_its_zone_is_gone_after_resuming():
    frames, pipeline = busy()[0], busy_pipeline()
    raised = [it for it in pushed(frames[:168], pipeline) if isinstance(it, AlarmRecord) and it.track_id]
    later = records(frames[168:], resumed(pipeline, busy_pipeline(zones=())))
    cleared = {
        it.id for it in later if isinstance(it, AlarmRecord) and it.kind == Kind.LOITERING and it.cleared
    }
    assert raised and raised[-1].id in cleared


def test_an_ignore_zone_hides_a_walker_only_in_its_schedule():
    everywhere = Zone(1, ZoneKind.IGNORE, "All", ((0, 0), (1, 0), (1, 1), (0, 1)), schedule=((0, 0, 60),))
    frames = list(Scene([walker()], seconds=4).frames())
    mondays = [datetime(2026, 1, 5, hour, tzinfo=UTC) for hour in (0, 2)]
    assert [len(tracks(frames, Pipeline(Settings(), [everywhere], origin=it))) for it in mondays] == [0, 1]


@pytest.mark.parametrize("changed", [Foreground, Tracker, StationaryObjects])
def test_a_stage_of_another_version_is_learned_again_and_the_others_carry_on(changed, monkeypatch):
    frames, pipeline = busy()[0], busy_pipeline()
    bag = next(it for it in pushed(frames[:250], pipeline) if getattr(it, "kind", "") == Kind.ABANDONED)
    saved, pipeline = pipeline.save(), busy_pipeline()
    monkeypatch.setattr(changed, "VERSION", 1000, raising=False)
    pipeline.restore(saved, last_id=50)
    later = records(frames[250:], resumed(pipeline, busy_pipeline()))
    about_bags = [it for it in later if getattr(it, "kind", "") == Kind.ABANDONED]
    assert not [it for it in about_bags if it.id == bag.id], "its alarm stays open"
    assert not [it for it in about_bags if it.id <= 50], "no number is used twice"


def test_a_state_that_does_not_fit_at_all_is_learned_again():
    pipeline = Pipeline(Settings())
    pipeline.restore({"size": np.array([320, 240]), "stages": {"tracker": {}}}, last_id=7)
    assert [track.id for track in tracks(Scene([walker()], seconds=4).frames(), pipeline)] == [8]


def analysed_times(scene):
    pipeline = Pipeline(Settings())
    return np.array(
        [it.t for frame in scene.frames() for it in pipeline.push(frame) if isinstance(it, Snapshot)]
    )


def test_an_empty_scene_is_analysed_less_often_and_an_arrival_at_once():
    car = Actor(Car(), Route.across(0.6, t=14.05, speed=1.0))
    scene = Scene([car], seconds=15)
    times = analysed_times(scene)
    assert np.diff(times[(times > 11) & (times < 14)]) == pytest.approx(0.4)
    in_view = [t for t in scene.times() if any(box[0] + box[2] > 0.03 for box in scene.boxes(t).values())]
    assert in_view
    assert set(in_view) <= set(times)


@pytest.mark.parametrize(("rate", "expected"), [(4, 16), (10, 40), (12, 40), (15, 30), (25, 34), (29.97, 40)])
def test_frames_are_skipped_evenly_down_to_the_analysis_rate(rate, expected):
    pipeline = Pipeline(Settings())
    given = [it for frame in Scene(seconds=4, rate=rate, size=SMALL).frames() for it in pipeline.push(frame)]
    assert sum(isinstance(it, Snapshot) for it in [*given, *pipeline.flush()]) == pytest.approx(
        expected, abs=1
    )


def test_a_track_goes_on_into_the_next_file():
    frames, pipeline = list(Scene([WALKER], seconds=19).frames()), Pipeline(Settings())
    (half,), (whole,) = tracks(frames[:120], pipeline), tracks(frames[120:], pipeline)
    assert half.id == whole.id and follows(whole, WALKER)


def test_a_gap_ends_the_tracks_in_view():
    frames = list(Scene([WALKER], seconds=19).frames())
    frames[0].after_gap = frames[125].after_gap = True
    before, after = tracks(frames)
    assert before.points["t"][-1] < frames[125].t <= after.points["t"][0]


def test_damaged_frames_make_no_objects_and_break_no_track():
    smear = walker(Route.at(0.2, 0.4, 12).to(0.6, 0.4, seconds=1.9))
    frames = list(Scene([WALKER, smear], seconds=19).frames())
    for frame in frames[120:140]:
        frame.damaged = True
    assert one_each(tracks(frames), [WALKER])


def test_new_tracks_are_numbered_after_those_already_stored():
    pipeline = Pipeline(Settings())
    pipeline.number_after(40)
    frames = Scene([walker()], seconds=4).frames()
    assert [track.id for track in tracks(frames, resumed(pipeline, Pipeline(Settings())))] == [41]


def test_a_track_without_end_is_given_out_as_it_goes_and_the_state_stops_growing(monkeypatch):
    monkeypatch.setattr(recorder, "MAX_POINTS", 128)
    route = Route.at(-0.05, 0.8, 5).through(*[(0.7, 0.8), (0.3, 0.8)] * 40)
    frames = list(Scene([walker(route)], seconds=160, rate=5, size=SMALL).frames())
    pipeline = Pipeline(Settings())
    given = pushed(frames[:400], pipeline)
    early = len(checkpoint.dumps(pipeline.save()))
    given += pushed(frames[400:], pipeline)
    assert len(checkpoint.dumps(pipeline.save())) < 1.1 * early
    assert len(given) >= 7 and all(isinstance(it, Track) and it.id == 1 for it in given)
    points = given[-1].points
    assert len(points) <= 128 and points["t"][0] < 7 and (np.diff(points["t"]) > 0).all()


@pytest.mark.parametrize(
    ("name", "pan", "warned"), [("empty", 10, True), ("shake", 0, False), ("bump", 0, False)]
)
def test_only_a_camera_that_keeps_moving_is_named_in_a_warning(name, pan, warned):
    scene = trial(name, seconds=14, onset=5, walker_at=1)
    panning = [*scene.effects, lambda picture, t: np.roll(picture, round(pan * t), axis=1)]
    pipeline = Pipeline(Settings())
    records(Scene(scene.actors, panning, seconds=14, rate=3).frames(), pipeline)
    assert ["fixed camera" in warning for warning in pipeline.warnings] == [True] * warned
