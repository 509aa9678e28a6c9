import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from analytics.core.errors import InputError
from analytics.ground.homography import errors, fit
from analytics.ground.paths import Paths
from tests.support.ground import seen_from_a_pole

SPOTS = np.array([(-3, 10), (3, 10), (5, 30), (-5, 30), (1, 18)], float)
PICTURE = seen_from_a_pole(SPOTS)
POLE = fit(PICTURE, SPOTS)


@given(st.floats(-4, 4), st.floats(9, 60), st.sampled_from([0, 5e6]))
def test_any_point_is_found_on_the_ground_also_in_a_maps_coordinates(east, north, origin):
    found = fit(PICTURE, SPOTS + origin).to_ground(seen_from_a_pole([(east, north)]))
    assert found[0] - origin == pytest.approx((east, north), abs=0.01)


def test_nothing_is_measured_near_or_above_the_horizon():
    horizon = 0.5 - np.tan(0.3)
    found = POLE.to_ground(np.array([(0.5, horizon + dy) for dy in (-0.1, 0, 0.03, 0.06)]))
    assert np.isnan(found[:, 0]).tolist() == [True, True, True, False]
    assert np.isfinite(POLE.footprint()).all() and POLE.footprint()[:, 1].max() < 50


def test_the_grid_lies_on_round_metres():
    spacing, lines = POLE.grid()
    ends = POLE.to_ground(lines.reshape(-1, 2)).reshape(-1, 2, 2) / spacing
    assert len(lines) > 20 and (abs(ends - ends.round()).max(axis=1).min(axis=1) < 1e-3).all()


def test_a_misplaced_point_shows_in_the_error():
    ground = np.vstack([SPOTS[:4], (2.5, 18)])
    assert errors(fit(PICTURE, ground), PICTURE, ground).argmax() == 4


def test_a_long_narrow_lane_is_accepted():
    lane = np.array([(0, 10), (3, 10), (3, 70), (0, 70)], float)
    assert errors(fit(seen_from_a_pole(lane), lane), seen_from_a_pole(lane), lane).max() < 0.01


@pytest.mark.parametrize(
    ("picture", "ground", "cause"),
    [
        (PICTURE[:3], SPOTS[:3], "not 3"),
        (PICTURE * 640, SPOTS, "from 0 to 1"),
        (PICTURE[:4], SPOTS[[0, 1, 3, 2]], "crossed"),
        (PICTURE, SPOTS[[1, 0, 2, 3, 4]], "crossed"),
        (PICTURE[[0, 1, 2, 2]], SPOTS[:4], "one line in the picture"),
        (PICTURE[:4], np.array([(0, 0), (1, 0), (2, 0), (1, 5.0)]), "one line on the ground"),
        (PICTURE, np.zeros((5, 2)), "one line on the ground"),
    ],
)
def test_points_that_give_no_ground_are_refused(picture, ground, cause):
    with pytest.raises(InputError, match=cause):
        fit(picture, ground)


def test_a_speed_is_that_while_moving_wherever_in_the_perspective():
    t = np.arange(0, 100, 0.5)
    norths = [np.minimum(10 + 5 * t, 50), np.full(len(t), 20), 900 + t]  # parks; stands; is at the horizon
    feet = [seen_from_a_pole(np.column_stack([0 * t, north])) for north in norths]
    corners = np.concatenate([np.column_stack([t, each]) for each in feet])

    speeds = Paths(corners, np.arange(4) * len(t), np.full(3, 0.001)).median_speeds(POLE)

    assert speeds == pytest.approx([18, 0, np.nan], rel=0.01, nan_ok=True)
