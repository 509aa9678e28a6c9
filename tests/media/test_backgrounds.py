from datetime import UTC, datetime

import cv2
import numpy as np

from analytics.analysis.files import footage
from analytics.simulation import Scene
from tests.support.rows import analysed, run_jobs


def test_a_camera_s_picture_shows_nothing_of_a_deleted_file(camera, viewer, tmp_path):
    def picture():
        run_jobs()
        data = viewer.get(f"/cameras/{camera.id}/picture.jpg").content
        return cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR)

    files = [
        analysed(
            camera, Scene([], seconds=seconds, size=size).write(tmp_path / f"{seconds}.mp4"), start=start
        )
        for seconds, size, start in [
            (3, (320, 180), datetime(2026, 3, 1, tzinfo=UTC)),
            (4, (240, 240), datetime(2026, 3, 2, tzinfo=UTC)),
        ]
    ]
    assert picture().shape[0] == picture().shape[1]
    footage.delete(files[1])
    assert picture().shape[:2] == (180, 320) and picture().std() > 5
    footage.delete(files[0])
    assert picture().std() == 0
