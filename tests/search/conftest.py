import pytest

from tests.support.tracks import Recorder


@pytest.fixture
def recorder(camera):
    camera.width, camera.height = 640, 360
    camera.save()
    return Recorder(camera)
