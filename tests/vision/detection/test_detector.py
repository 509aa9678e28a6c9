import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from analytics.vision.detection import windows
from analytics.vision.detection.detector import DETECTION, LABELS, Detector
from analytics.vision.detection.windows import Window
from analytics.vision.records import Label
from benchmarks import tracks
from tests.support.detectors import real_detector, shared, toy_model


class Fixed:
    def __init__(self, *found):
        self.found = [(*box, 0.8, LABELS.index(label)) for label, box in found]

    def detect(self, picture, min_score):
        return np.array(self.found, DETECTION)


def in_window(detector, window=(0, 0, 100, 100, 1)):
    found = windows.detect(detector, lambda box, size: None, (100, 100), 4, [Window(*window)])
    return [(LABELS[label], round(y - h / 2), round(y + h / 2)) for _, y, _, h, _, label in found.tolist()]


@pytest.mark.parametrize("size", [(50, 70), (130, 33), (416, 416)])
def test_a_model_for_one_size_takes_any_and_boxes_are_shares_of_the_picture(tmp_path, monkeypatch, size):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    (path := tmp_path / "toy.onnx").write_bytes(toy_model())
    picture = np.zeros((*size[::-1], 3), np.uint8)
    picture[16, 24] = 0, 0, 255
    for _ in ("converted", "from the cache"):
        ((*box, score, label),) = Detector(path).detect(picture).tolist()
        assert np.multiply(box, size * 2) == pytest.approx((28, 20, 16, 16))
        assert (score, LABELS[label]) == (pytest.approx(0.9), Label.CAR)


def test_a_rider_is_one_with_the_bicycle_and_a_driver_with_the_car():
    rider, bicycle = (Label.PERSON, (0.5, 0.4, 0.2, 0.4)), (Label.BICYCLE, (0.5, 0.55, 0.4, 0.3))
    assert in_window(Fixed(rider, bicycle)) == [(Label.BICYCLE, 20, 70)]
    car, driver = (Label.CAR, (0.5, 0.5, 0.8, 0.6)), (Label.PERSON, (0.5, 0.35, 0.1, 0.2))
    assert in_window(Fixed(car, driver)) == [(Label.CAR, 20, 80)]
    assert len(in_window(Fixed(car, (Label.PERSON, (0.5, 0.6, 0.2, 0.6))))) == 2, "someone in front of it"


def test_what_a_window_cuts_off_is_dropped_unless_the_picture_ends_there():
    at_left = Fixed((Label.PERSON, (0.1, 0.5, 0.2, 0.5)))
    assert in_window(at_left, (0, 0, 50, 100, 1))
    assert not in_window(at_left, (40, 0, 90, 100, 1))


@given(st.lists(st.tuples(*[st.floats(-20, 320)] * 2, st.floats(5, 90), st.floats(0.5, 3)), max_size=12))
def test_merged_windows_cover_the_same_and_cost_no_more(squares):
    wanted = [Window(x, y, x + side, y + side, zoom).fitted((320, 240)) for x, y, side, zoom in squares]
    merged = windows.merged(wanted)
    assert sum(it.cost for it in merged) <= sum(it.cost for it in wanted)
    for window in wanted:
        assert any(window.union(it)[:4] == it[:4] for it in merged)
        assert 0 <= window.left < window.right <= 320.001 and 0 <= window.top < window.bottom <= 240.001


def test_accuracy_at_eye_level_stays_above_its_floor():
    result = tracks.measure(shared("tracks/tud_stadtmitte"), real_detector())
    assert result.score.mota > 0.64 and result.score.idf1 > 0.74
    assert result.labelled > 0.85
