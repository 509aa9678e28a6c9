"""Generated tracks on known routes, for the tests of learning."""

import numpy as np
import pytest

from analytics.learning.activities import Activities
from analytics.learning.paths import Paths, Runs, label_codes


class Street:
    """A road with a lane each way, a side road, and a footpath. Units are pixels and seconds."""

    ROUTES = {
        "east": ([(0, 200), (600, 200)], 100, 40),
        "west": ([(600, 160), (0, 160)], 100, 40),
        "turning": ([(0, 200), (300, 200), (300, 400)], 100, 40),
        "joining": ([(350, 0), (350, 200), (600, 200)], 100, 40),
        "footpath": ([(0, 60), (600, 60)], 20, 12),
    }

    def __init__(self, seed=0):
        self.random = np.random.default_rng(seed)

    def track(self, corners, speed, size):
        """Rows of t, x, y and size."""
        corners = corners + self.random.normal(0, 4, 2)
        along = np.concatenate([[0], np.hypot(*np.diff(corners, axis=0).T).cumsum()])
        steps = np.linspace(0, along[-1], 60)
        x, y = (np.interp(steps, along, axis) + self.random.normal(0, 0.5, 60) for axis in corners.T)
        speed, size = self.random.uniform(0.88, 1.12, 2) * (speed, size)
        return np.stack([steps / speed, x, y, np.full(60, size)], axis=1)

    def traffic(self, each, routes=None):
        routes = routes or self.ROUTES
        names = list(routes) * each
        return [self.track(*routes[name]) for name in names], np.array(names)

    @staticmethod
    def paths(tracks, labels=None):
        t, x, y, size = np.concatenate(tracks).T.copy()
        return Paths(
            Runs.of([len(track) for track in tracks]),
            t,
            x,
            y,
            size.astype(np.float32),
            label_codes([""] * len(tracks) if labels is None else labels),
        )


@pytest.fixture
def street():
    return Street(seed=1)


@pytest.fixture(scope="session")
def street_model():
    return Activities.learn(Street.paths(Street().traffic(60)[0]))
