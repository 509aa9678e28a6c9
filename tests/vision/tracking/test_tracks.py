from dataclasses import replace

import cv2
import numpy as np
import pytest

from analytics.simulation import (
    Actor,
    Bag,
    Car,
    Route,
    Scene,
    carried,
    group,
    scenery,
    standing,
    walker,
)
from analytics.simulation.site import site_scene
from analytics.vision import stages
from analytics.vision.pipeline import Pipeline
from analytics.vision.settings import Settings
from benchmarks import mot
from benchmarks.tracks import truth_rows
from tests.support.looks import Slab
from tests.support.trials import CLUTTER, trial
from tests.vision.tracking.running import feet, follows, one_each, tracks
from tests.vision.tracking.test_tracker import follow

MEETING = [walker(Route.across(0.8, 1), seed=1), walker(Route.across(0.77, 1, -0.12), seed=2)]


def test_a_walker_gives_one_track_with_all_that_learning_needs():
    actor = walker(Route.across(0.8, 1))
    (track,) = tracks(Scene([actor], seconds=12).frames())
    assert follows(track, actor, within=0.015)
    ((start, stop),) = track.segments
    clean = track.points[start:stop]
    assert len(clean) > 0.8 * len(track.points)
    assert np.median(clean["dx"]) == pytest.approx(0.12, rel=0.1)
    assert np.median(clean["h"]) == pytest.approx(38 / 240, rel=0.15)
    assert track.silhouettes.shape == (8, 32, 32)
    assert (track.silhouettes.any(axis=2).sum(axis=1) > 1.5 * track.silhouettes.any(axis=1).sum(axis=1)).all()
    height, width, _ = cv2.imdecode(np.frombuffer(track.thumbnail, np.uint8), cv2.IMREAD_COLOR).shape
    assert height > max(width, 38)


def test_people_who_meet_keep_their_tracks_and_their_segments_break():
    found = tracks(Scene(MEETING, seconds=12).frames())
    assert one_each(found, MEETING)
    for track in found:
        spans = [track.points["t"][[start, stop - 1]] for start, stop in track.segments]
        assert len(spans) >= 2
        assert not any(since <= 5.6 <= until for since, until in spans)


def test_people_who_meet_and_turn_back_are_told_apart_by_colour():
    left = Route.at(-0.05, 0.8, 1).to(0.49, 0.8).wait(1).to(-0.05, 0.8)
    right = Route.at(1.05, 0.79, 1).to(0.51, 0.79).wait(1).to(1.05, 0.79)
    actors = [walker(left, seed=1), walker(right, seed=2)]
    assert one_each(tracks(Scene(actors, seconds=12).frames()), actors)


@pytest.mark.parametrize("metres", [0.3, 2.5, 6])
def test_a_track_goes_on_behind_an_occluder(metres):
    actor = walker(Route.across(0.7, 1))
    scene = Scene([actor, scenery(Slab(metres, 3), 0.5, 0.75)], seconds=12)
    assert one_each(tracks(scene.frames()), [actor])


def test_one_who_leaves_the_picture_is_not_joined_to_one_who_enters_there():
    leaving = walker(Route.across(0.8, 0, 0.2), seed=1)
    entering = walker(Route.across(0.8, leaving.route.end - 0.4, -0.2), seed=2)
    assert one_each(tracks(Scene([leaving, entering], seconds=12).frames()), [leaving, entering])


@pytest.mark.parametrize("rate", [2, 5, 25, 60, "varying"])
def test_tracks_are_the_same_at_any_frame_rate(rate):
    actors = [*MEETING, Actor(Car(), Route.across(0.4, 2, 0.3, margin=0.2))]
    steps = np.random.default_rng(0).uniform(0.02, 0.3, 75) if rate == "varying" else [1 / rate] * 11 * rate
    frames = Scene(actors, noise=1).frames(np.cumsum(steps).tolist())
    assert one_each(tracks(frames, Pipeline(Settings(), every_frame=True)), actors, within=0.06)


def test_a_car_that_crosses_in_a_second_is_followed():
    (track,) = tracks(Scene([Actor(Car(), Route.across(0.6, 3, 1.2, margin=0.2))]).frames())
    assert track.points["x"][0] < 0.25 and track.points["x"][-1] > 0.75


@pytest.mark.parametrize("name", CLUTTER)
def test_clutter_makes_no_track_and_a_walker_in_it_makes_one(name):
    scene = trial(name, seconds=22, walker_at=12)
    assert one_each(tracks(scene.frames()), scene.actors)


def test_someone_who_stops_for_minutes_stays_one_object():
    actor = walker(Route.at(-0.05, 0.8, 8).to(0.5, 0.8).wait(180).to(1.05, 0.8))
    times = [*np.arange(0, 15, 0.2), *np.arange(15, 190, 0.5), *np.arange(190, 199, 0.2)]
    (track,) = tracks(Scene([actor]).frames(times))
    assert follows(track, actor)
    assert np.diff(track.points["t"]).max() < 1


def test_a_long_stay_ends_a_track_with_its_whole_box_and_leaving_begins_another(monkeypatch):
    monkeypatch.setattr(stages, "MAX_STOP", 10)
    car = Actor(Car(), Route.at(-0.2, 0.6, 8, speed=0.3).to(0.5, 0.6).wait(25).to(1.2, 0.6))
    arrival, departure = tracks(Scene([car], seconds=42, rate=5).frames())
    parked = arrival.points[arrival.points["t"] > 12]
    assert parked["t"][-1] == pytest.approx(20, abs=1)
    assert np.ptp(parked["h"]) < 0.01
    assert departure.points["t"][0] > 35 and departure.points["x"][-1] > 0.9


def test_the_id_goes_with_the_owner_and_the_bag_makes_no_track():
    owner = walker(Route.at(-0.05, 0.8, 8).to(0.5, 0.8).wait(3).to(1.05, 0.8))
    (track,) = tracks(Scene([owner, carried(Bag(), owner, left=14)], seconds=24).frames())
    assert feet(track, 19)[0] > 0.85


@pytest.mark.parametrize(("people", "gap"), [(2, 0.04), (3, 0.04), (2, 0.055)])
def test_once_sizes_are_known_people_side_by_side_are_counted(people, gap):
    singles = [walker(Route.across(y, t), seed=t) for t, y in enumerate((0.3, 0.5, 0.7, 0.9, 0.3, 0.5))]
    together = group(Route.across(0.8, 13), people, gap=gap)
    found = tracks(Scene([*singles, *together], seconds=24).frames())
    assert len(found) == len(singles) + people
    for actor in together:  # it may take a few strides to tell them apart
        assert any(follows(track, actor, since=16.5) for track in found[len(singles) :])


def test_someone_with_a_case_is_not_counted_twice():
    singles = [walker(Route.across(y, t), seed=t) for t, y in enumerate((0.3, 0.5, 0.7, 0.9, 0.3, 0.5))]
    owner = walker(Route.across(0.8, 13))
    case = Actor(Slab(0.7, 0.9), owner.route.shifted(dx=-0.035))
    assert len(tracks(Scene([*singles, owner, case], seconds=24).frames())) == 7


def test_accuracy_on_the_generated_site_stays_above_its_floor():
    scene = replace(site_scene(70, seed=3), rate=8)
    rows = []
    for track in tracks(scene.frames()):
        first, last = np.rint(track.points["t"][[0, -1]] * scene.rate)
        for frame in np.arange(first, last + 1):
            x, y, w, h = (np.interp(frame / scene.rate, track.points["t"], track.points[it]) for it in "xywh")
            rows.append((frame + 1, track.id, *np.multiply((x - w / 2, y - h / 2, w, h), scene.size * 2)))
    truth, found = truth_rows(scene), np.array(rows)
    score = mot.score(truth, found)
    assert score.mota > 0.7 and score.idf1 > 0.78
    assert abs(mot.crossings(found, 0, 320) - mot.crossings(truth, 0, 320)) <= 2


def test_someone_who_appears_and_stays_has_a_track_and_a_box_that_appears_has_none():
    someone = walker(Route.at(0.3, 0.7, 11).tremble(9))
    scene = Scene([someone, standing(Slab(0.5, 1.5), 0.7, 0.7, since=11)], seconds=19, rate=5)
    (track,) = tracks(scene.frames())
    assert track.points["t"][0] < 11.5 and feet(track, 15) == pytest.approx((0.3, 0.7), abs=0.03)


def test_an_id_does_not_pass_to_oncoming_traffic_in_the_distance():
    def car(t, x):
        """From 8 pixels at the horizon to 40, as t goes from 6 to 0."""
        side = 40 / (1 + 4 * t / 6)
        return x * (side - 8) / 32 + 80 - side / 2, 2.5 * side - 15, side, 0.8 * side

    leaving = [(n / 10, [car(n / 10, 50)]) for n in range(60)]
    coming = [(6 + n / 10, [car(6 - n / 10, -50)]) for n in range(60)]
    first, second = follow(leaving + coming)
    assert first.points["y"][-1] < 0.3 and second.points["y"][-1] > 0.7
