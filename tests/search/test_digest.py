from uuid import uuid4

import numpy as np
import pytest

from analytics.models.footage import Footage
from analytics.search import digest
from analytics.tracks import writer
from analytics.tracks.sources import Source
from analytics.vision.records import POINT, Track


@pytest.mark.parametrize(
    ("speed", "expected"),
    [(0.003, [[8.5, 71.5]]), (0, [[8.5, 11.5], [68.5, 71.5]])],
    ids=["slow", "standing"],
)
def test_a_distant_walker_is_kept_and_one_who_stands_is_shown_coming_and_going(camera, speed, expected):
    file = Footage.objects.create(camera=camera, size=1, duration=100, run=uuid4())
    points = np.zeros(61, POINT)
    points["t"], points["y"], points["w"], points["h"] = np.arange(10, 71), 0.2, 0.015, 0.05
    points["x"] = 0.3 + speed * points["t"]
    writer.store(Source.of(file), [Track(1, points, np.empty((0, 2), int), np.empty((0, 32, 32), bool), b"")])
    assert digest.stretches(file) == expected
