import numpy as np
import pytest

from analytics.vision.background.exposure import Exposure

SKY, GROUND = np.s_[:50], np.s_[50:]


@pytest.fixture
def background():
    random = np.random.default_rng(0)
    picture = np.full((3, 120, 160), 128, np.uint8)
    picture[0] = random.integers(50, 150, (6, 8)).repeat(20, 0).repeat(20, 1)
    picture[0, SKY] = random.integers(200, 230, (5, 8)).repeat(10, 0).repeat(20, 1)
    return picture


def undone(picture, background):
    return Exposure().undo(picture, background, np.zeros_like(picture[0]))[0].astype(int)


@pytest.mark.parametrize(("gain", "offset"), [(0.6, 0), (1, -30), (0.7, 40)])
def test_a_change_of_the_whole_picture_is_undone(background, gain, offset):
    picture = background.copy()
    picture[0] = np.rint(16 + gain * (background[0] - 16.0) + offset)
    assert np.abs(undone(picture, background) - background[0]).max() <= 5


def test_a_cloud_over_the_ground_leaves_black_objects_black(background):
    picture = background.copy()
    shade = np.linspace(0.4, 0.7, 160)
    picture[0, GROUND] = np.rint(16 + shade * (background[0, GROUND] - 16.0))
    picture[0, 80:90, 80:84] = 16
    assert undone(picture, background)[85, 82] < 30
