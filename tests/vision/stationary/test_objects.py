import numpy as np
import pytest

from analytics.vision.stationary.classify import Role
from analytics.vision.stationary.objects import Sight, Thing
from analytics.vision.stationary.regions import Patch


def thing(role, sight, left, top, width, height):
    return Thing(1, role, Patch(left, top, np.ones((height, width), bool)), np.zeros(0), 0, sight=sight)


@pytest.mark.parametrize(
    ("owner_is_there", "height", "left"), [(False, 20, True), (True, 20, False), (False, 38, False)]
)
def test_what_passed_for_legs_is_luggage_once_the_rest_has_gone(owner_is_there, height, left):
    whole = thing(Role.VEHICLE, Sight.CHANGED, 10, 10, 20, 40)
    part = thing(Role.FIGURE, Sight.PRESENT, 18, 50 - height, 12, height)
    foreground = (whole if owner_is_there else part).patch.spread((60, 60))
    assert whole.has_left(part, foreground) == left
