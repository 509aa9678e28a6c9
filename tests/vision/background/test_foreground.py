from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from analytics.core import state
from analytics.core.errors import InputError
from analytics.simulation import Actor, Car, Route, Scene, Truck, walker
from analytics.simulation.site import site_scene
from analytics.vision.background.foreground import NO_BOXES, Foreground, analysis_size
from analytics.vision.background.tamper import Tamper
from analytics.vision.background.warmup import median
from analytics.vision.settings import Settings
from analytics.vision.zones import Zone, ZoneKind
from benchmarks.masks import f_measure
from tests.support import effects
from tests.support.trials import trial

DEFAULTS = Settings()
FLOOR = 0.88  # the F-measure of a small walker, whose outline is much of it


def pictures_of(scene):
    return [frame.yuv(analysis_size(scene.size, DEFAULTS)) for frame in scene.frames()]


def masks_of(scene, tuning=DEFAULTS, zones=()):
    pictures = pictures_of(scene)
    foreground = Foreground(tuning, zones, pictures[: round(10 * scene.rate)])
    return [foreground.update(picture, 1 / scene.rate, NO_BOXES) for picture in pictures]


def score(scene):
    return f_measure(masks_of(scene), map(scene.mask, scene.times()))


def crossing(**changes):
    return Scene([walker(Route.across(0.7, 0, speed=0.2))], seconds=5, **changes)


@pytest.mark.parametrize("name", ["empty", "ir", "exposure", "cloud", "headlights"])
def test_a_walker_keeps_a_good_silhouette_in_any_light(name):
    assert score(replace(trial(name, seconds=15, onset=10.5, walker_at=6), rate=5)) > FLOOR


def test_the_generated_site_meets_the_floor():
    assert score(replace(site_scene(20, seed=3), rate=5)) > 0.91


@pytest.mark.parametrize("rate", [2, 10, 50])
def test_masks_are_as_good_at_any_frame_rate(rate):
    assert score(crossing(rate=rate)) > FLOOR


def test_someone_who_is_there_from_the_first_frame_is_found_and_leaves_no_ghost():
    scene = Scene([walker(Route.at(0.4, 0.7).wait(7).to(1.1, 0.7, speed=0.2))], seconds=11, rate=5)
    masks = masks_of(scene)
    assert f_measure(masks[:1], [scene.mask(0)]) > FLOOR
    assert not masks[-1].any()


@pytest.mark.parametrize("grain", [0, 20])
@pytest.mark.parametrize("waiting", [0, 40])
def test_the_only_thing_with_edges_is_not_taken_for_the_view(grain, waiting):
    ground = np.full((3, 120, 160), 128, np.uint8)
    ground[0] += cv2.resize(np.random.default_rng(0).integers(0, grain + 1, (30, 40), np.uint8), (160, 120))
    pictures = [ground.copy() for _ in range(waiting + 50)]
    for n, picture in enumerate(pictures):
        picture[0, 70:100, 10 + 2 * max(n - waiting, 0) :][:, :12] = 30
    foreground = Foreground(DEFAULTS, (), pictures)
    areas = [np.count_nonzero(foreground.update(picture, 0.1, NO_BOXES)) for picture in pictures]
    assert areas == pytest.approx([360] * len(pictures), rel=0.1)


def test_a_lorry_that_fills_half_the_picture_is_neither_light_nor_tampering():
    lorry = Actor(Truck(), Route.at(-0.9, 0.98, 0, speed=0.5).to(1.9, 0.98), scale=2.6)
    scene = Scene([lorry], seconds=12, rate=5)
    assert max(scene.mask(t).mean() for t in scene.times()) > 0.5 * 255
    assert score(scene) > 0.95


def test_a_dense_crowd_from_the_first_frame_is_not_tampering():
    routes = (Route.across(0.25 + 0.75 * (n * 0.37 % 1), n * 0.08 - 8, 0.12 * (-1) ** n) for n in range(220))
    assert score(Scene([walker(route, seed=n) for n, route in enumerate(routes)], seconds=10, rate=3)) > 0.7


def test_heavy_noise_is_not_tampering():
    assert score(crossing(noise=14, rate=5)) > 0.9


@pytest.mark.parametrize(
    ("name", "pixels"), {"clock": 10, "large clock": 10, "foliage": 10, "snow": 30, "balloons": 100}.items()
)
def test_clutter_hardly_shows_in_the_mask(name, pixels):
    masks = masks_of(replace(trial(name, seconds=16), rate=5))
    assert np.mean([np.count_nonzero(mask) for mask in masks]) < pixels


def test_a_hunting_exposure_loses_nobody_who_stands_still():
    visitor = walker(Route.at(-0.05, 0.7, 7, speed=0.2).to(0.5, 0.7).wait())
    scene = Scene([visitor], [effects.exposure(0.08, period=1.3)], seconds=24, rate=5)
    assert f_measure(masks_of(scene)[-10:], [scene.mask(24)] * 10) > FLOOR


def test_someone_who_creeps_in_is_found():
    scene = Scene([walker(Route.at(-0.02, 0.7, 10, speed=0.004).to(0.5, 0.7))], seconds=30, rate=5)
    assert f_measure(masks_of(scene)[-1:], [scene.mask(29.8)]) > 0.8


def test_frames_that_show_nothing_new_are_skipped_but_an_arrival_is_not():
    pictures = pictures_of(Scene(seconds=4))
    foreground, analysed = Foreground(DEFAULTS, (), pictures), []
    for picture in pictures:
        foreground.update(picture, 0.1, NO_BOXES)
        analysed.append(foreground.levelled)
    assert len({id(each) for each in analysed}) < len(pictures) / 3
    arrival = pictures[-1].copy()
    arrival[0, 108:132, 105:115] = 90
    assert foreground.update(arrival, 0.1, NO_BOXES)[120, 110]


def test_a_hard_shadow_is_cut_from_the_walker():
    scene = Scene([walker(Route.across(0.7, 0, speed=0.2), shadow=0.5)], seconds=5)
    widths = [np.count_nonzero(mask.any(axis=0)) for mask in masks_of(scene)[10:40]]
    true_widths = [np.count_nonzero(scene.mask(t).any(axis=0)) for t in scene.times()[10:40]]
    assert np.mean(widths) < np.mean(true_widths) + 4


def test_masks_follow_the_picture_when_the_camera_shakes():
    scene = crossing()
    pictures, truth = pictures_of(scene), scene.mask(2.5)
    foreground = Foreground(DEFAULTS, (), pictures)
    for picture in pictures[:25]:
        foreground.update(picture, 0.1, NO_BOXES)
    mask = foreground.update(np.roll(pictures[25], (-4, 5), (1, 2)), 0.1, NO_BOXES)
    assert f_measure([mask], [np.roll(truth, (-4, 5), (0, 1))]) > FLOOR


@pytest.mark.parametrize("kind", [ZoneKind.IGNORE, ZoneKind.PRIVACY])
def test_nothing_is_found_in_an_ignored_region(kind):
    left = Zone(1, kind, "Road", ((0, 0), (0.5, 0), (0.5, 1), (0, 1)))
    seen = np.any(masks_of(crossing(), zones=[left]), axis=(0, 1))
    assert not seen[:160].any() and seen[165:280].all()


def patched(picture, change):
    picture = picture.copy()
    picture[0, 100:140, 100:120] += np.uint8(change)
    return picture


def settled_on_flat_grey(tuning=DEFAULTS):
    ground = np.full((3, 240, 320), 128, np.uint8)
    return ground, Foreground(tuning, (), [ground] * 30)


@pytest.mark.parametrize(("sensitivity", "faintest"), [(1, 30), (5, 21), (10, 13)])
def test_higher_sensitivity_finds_fainter_objects(sensitivity, faintest):
    def found(contrast):
        ground, foreground = settled_on_flat_grey(Settings(sensitivity=sensitivity))
        return foreground.update(patched(ground, contrast), 0.1, NO_BOXES).any()

    assert found(faintest + 1) and not found(faintest - 6)


def test_what_stops_stays_for_as_long_as_it_is_held_and_then_fades():
    ground, foreground = settled_on_flat_grey(Settings(learning_time=2))
    box, picture = np.array([[-10, 90, 140, 60]]), patched(ground, 60)
    assert all(foreground.update(picture, 0.5, box)[120, 110] for _ in range(120))
    unheld = [foreground.update(picture, 0.5, NO_BOXES).any() for _ in range(120)]
    assert unheld[5] and not unheld[-1]


def test_an_absorbed_object_is_background_at_once():
    ground, foreground = settled_on_flat_grey()
    assert foreground.update(patched(ground, 60), 0.1, NO_BOXES).any()
    foreground.absorb(np.array([95, 95, 30, 50]))
    assert not foreground.update(patched(ground, 60), 0.1, NO_BOXES).any()


def test_a_parked_car_outlasts_a_change_of_light_that_renews_the_background():
    car = Actor(Car(), Route.at(-0.2, 0.6, 6, speed=0.4).to(0.5, 0.6).wait())
    scene = Scene([car], [effects.during(effects.light(0.3), 11)], seconds=18, rate=5)
    assert f_measure(masks_of(scene)[-1:], [scene.mask(18)]) > 0.85


def test_resuming_at_any_frame_equals_one_run():
    trouble = [effects.during(effects.infrared(), 3), effects.during(effects.turned(), 8, 30)]
    pictures = pictures_of(
        Scene([walker(Route.across(0.7, 1))], trouble, seconds=34, rate=2, size=(160, 120))
    )

    def run(restarting):
        foreground = Foreground(DEFAULTS, (), pictures[:5])
        tamper = Tamper(foreground)
        for n, picture in enumerate(pictures):
            if restarting:
                states = state.save(foreground), state.save(tamper)
                foreground = Foreground(DEFAULTS, (), pictures[:1])
                tamper = Tamper(foreground)
                state.restore(foreground, states[0])
                state.restore(tamper, states[1])
            mask = foreground.update(picture, 0.5, NO_BOXES)
            yield (
                mask.tobytes(),
                foreground.background().tobytes(),
                tamper.update(picture, mask, n % 4 == 0, n / 2, 0.5),
            )

    straight = list(run(False))
    assert list(run(True)) == straight
    assert sum(len(alarms) for _, _, alarms in straight) == 2


@settings(max_examples=25)
@given(
    st.integers(16, 90), st.integers(16, 90), st.integers(0, 1000), st.sampled_from([0.0, 0.01, 0.3, 5000.0])
)
def test_any_pictures_at_any_size_give_a_mask_and_a_finite_model(width, height, seed, dt):
    random = np.random.default_rng(seed)
    noise = list(random.integers(0, 256, (3, 3, height, width), np.uint8))
    choices = [*noise, *(np.full_like(noise[0], level) for level in (0, 16, 128, 255)), noise[0] // 2]
    pictures = [choices[n] for n in random.integers(0, len(choices), 12)]
    foreground = Foreground(DEFAULTS, (), pictures[:3])
    for picture in pictures:
        before = picture.copy()
        mask = foreground.update(picture, dt, random.uniform(-50, 150, (2, 4)))
        assert mask.shape == (height, width) and set(np.unique(mask)) <= {0, 255}
        assert np.array_equal(picture, before)
    saved = state.save(foreground)
    assert all(
        np.isfinite(value).all() for part in ("_mixture", "_exposure") for value in saved[part].values()
    )
    assert all(draw().shape[-2:] == (height, width) for draw in foreground.layers.values())


@given(st.integers(0, 15), st.integers(0, 1000))
def test_the_median_is_numpys(half, seed):
    pictures = np.random.default_rng(seed).integers(0, 256, (2 * half + 1, 3, 4, 5), np.uint8)
    assert np.array_equal(median(list(pictures)), np.median(pictures, axis=0))


@pytest.mark.parametrize(
    ("frame", "analysed"),
    [
        ((320, 240), (320, 240)),
        ((1280, 720), (320, 180)),
        ((1080, 1920), (216, 384)),
        ((4000, 20), (384, 16)),
    ],
)
def test_pictures_are_shrunk_until_they_fit(frame, analysed):
    assert analysis_size(frame, DEFAULTS) == analysed


def test_a_setting_out_of_bounds_is_refused_by_its_label():
    with pytest.raises(InputError, match="Sensitivity must be from 1 to 10, not 11"):
        Settings(sensitivity=11)
