from dataclasses import replace

import av
import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from analytics.simulation import Actor, Bag, Route, Scene, carried, scenery, walker
from analytics.simulation.demo import demo_scene
from analytics.simulation.looks import PAINTS, Car, Truck
from analytics.simulation.site import DRIVING, EASTBOUND, SHADOW, site_scene
from analytics.vision.detection.detector import LABELS
from tests.support.detectors import real_detector
from tests.support.looks import Slab
from tests.support.trials import CLUTTER, LIGHT, TAMPERING, trial


def changed(first, second):
    return np.abs(first.astype(int) - second).max(axis=2) > 25


def test_a_written_scene_is_h264_with_the_walker_where_the_truth_says(tmp_path):
    scene = Scene([walker()], seconds=4, size=(480, 270), rate=5)
    with av.open(scene.write(tmp_path / "walk.mp4")) as video:
        assert video.streams.video[0].codec_context.name == "h264"
        frames = list(video.decode(video=0))

    assert [frame.time for frame in frames] == pytest.approx(scene.times())
    seen = changed(*(frames[n].to_ndarray(format="rgb24") for n in (0, 15)))
    truth = scene.mask(3) > 0
    assert (seen & truth).sum() / (seen | truth).sum() > 0.75


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.floats(20, 50), st.integers(0, 5))
def test_masks_lie_within_the_boxes(t, seed):
    scene = site_scene(seed=seed)
    mask = scene.mask(t)
    assert mask.any()
    for box in scene.boxes(t).values():
        left, top, width, height = np.array(box) * (scene.size * 2)
        mask[max(int(top) - 1, 0) : int(top + height) + 2, max(int(left) - 1, 0) : int(left + width) + 2] = 0
    assert not mask[1:-1, 1:-1].any()


def test_scenery_hides_a_walker_and_is_no_part_of_the_truth():
    person = walker(Route.at(0.5, 0.6).wait())
    scene = Scene([person, scenery(Slab(2, 5), 0.5, 0.7)])

    assert not scene.mask(1).any()
    assert list(scene.boxes(1)) == [person]


def test_a_bag_stays_where_it_was_left_until_it_is_fetched():
    owner = walker(Route.across())
    finder = walker(Route.across(t=20))
    bag = carried(Bag(), owner, left=4, then=finder, fetched=24)
    scene = Scene([bag])

    assert scene.boxes(3)[bag][0] < scene.boxes(4)[bag][0] < scene.boxes(25)[bag][0]
    assert scene.boxes(4)[bag] == scene.boxes(24)[bag]
    assert not scene.boxes(40)


@pytest.mark.parametrize("name", [*LIGHT, *CLUTTER, *TAMPERING])
def test_each_effect_changes_the_picture_and_repeats_exactly(name):
    scene = trial(name)

    assert changed(scene.picture(1), scene.picture(14.3)).any()
    assert np.array_equal(scene.picture(14.3), trial(name).picture(14.3))


def test_noise_follows_the_seed():
    def first(scene):
        return next(scene.frames()).source.to_ndarray()

    assert np.array_equal(first(Scene()), first(Scene()))
    assert not np.array_equal(first(Scene()), first(replace(Scene(), seed=1)))


@pytest.mark.parametrize("episode", range(4))
def test_an_episode_begins_where_the_last_one_ended(episode):
    assert np.array_equal(demo_scene(episode).picture(60), demo_scene(episode + 1).picture(0))


@pytest.mark.parametrize("vehicle", [Car, Truck])
def test_the_real_detector_names_the_vehicles(vehicle):
    detector = real_detector()
    for paint in PAINTS:
        actor = Actor(vehicle(paint), Route.across(EASTBOUND, 0, DRIVING), shadow=SHADOW)
        around = replace(site_scene(1), actors=[actor]).picture(2.5)[220:316, 240:400, ::-1]
        found = detector.detect(cv2.resize(around, None, fx=1.2, fy=1.2))
        assert [LABELS[label] for label in found["label"][:1]] == [vehicle.name]
