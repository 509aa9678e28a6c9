"""Cameras whose ground is known."""

import numpy as np

from analytics.cameras import calibration
from analytics.models.cameras import Camera
from analytics.simulation import Route

CORNERS = ((0, 1), (1, 1), (1, 0), (0, 0))


def from_above(west=0.0, side=20.0):
    """The points of a camera that sees a square of ground."""
    return [{"image": [x, y], "ground": [west + side * x, side * (1 - y)]} for x, y in CORNERS]


def calibrated(name, west=0.0, **fields):
    camera = Camera.objects.create(name=name, width=400, height=400, **fields)
    calibration.save(camera, from_above(west))
    return Camera.objects.get(id=camera.id)


def crossing(west, t, north=10.0, speed=2.0):
    """What a camera at `west` sees of one who is at east 0 at time `t`, and goes east at `speed` m/s."""
    return Route.across(1 - north / 20, t + (west + 20 * (speed < 0)) / speed, speed / 20, margin=0)


def seen_from_a_pole(ground, height=6.0, pitch=0.3):
    """Where a camera at the origin, which looks north and a little down, shows these points."""
    east, north = np.transpose(ground)
    depth = north * np.cos(pitch) + height * np.sin(pitch)
    down = height * np.cos(pitch) - north * np.sin(pitch)
    return np.column_stack([0.5 + east / depth, 0.5 + down / depth])
