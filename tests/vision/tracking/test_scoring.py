import numpy as np
import pytest

from benchmarks import mot


def rows(identity, frames, top=0, flag=1):
    return np.array([(frame, identity, 10 * frame, top, 20, 40, flag) for frame in frames], float)


def test_misses_false_boxes_and_switches_are_counted():
    truth = np.vstack([rows(1, range(10)), rows(2, range(5), top=100, flag=0)])
    found = np.vstack([rows(7, range(6)), rows(8, range(6, 9)), rows(9, range(7), top=100)])
    assert mot.score(truth, found) == pytest.approx((0.6, 2 * 6 / 21, 1, 2, 1))


def test_trembling_on_a_line_is_one_crossing():
    track = rows(1, range(7))
    track[:, 2] = [0, 20, 41, 39, 41, 39, 80]
    assert mot.crossings(track, axis=0, at=50) == 1
