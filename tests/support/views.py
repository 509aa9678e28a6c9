import numpy as np
import pytest

from analytics.simulation import Route, Scene, walker


@pytest.fixture(scope="session")
def views(tmp_path_factory):
    """For each of two cameras, three different files of 4 s, with someone in view from the start."""
    folder = tmp_path_factory.mktemp("views")

    def write(camera, part):
        actor = walker(Route.across(0.8, t=-1.5 * (part + 1), speed=0.1), seed=part)
        turned = [lambda picture, t: np.ascontiguousarray(picture[::-1, ::-1])] * camera
        return Scene([actor], turned, seconds=4, rate=10).write(folder / f"{camera} part {part}.mp4")

    return [[write(camera, part) for part in range(3)] for camera in range(2)]
