import cv2
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from analytics.vision.tracking.blobs import AREA, MAX_BLOBS, find_blobs


@given(st.integers(1, 40), st.integers(1, 40), st.floats(0, 1), st.integers(1, 6), st.integers(0, 999))
def test_blobs_are_the_connected_components_that_opencv_finds(width, height, density, smallest, seed):
    mask = (np.random.default_rng(seed).random((height, width)) < density).astype(np.uint8) * 255
    stats = cv2.connectedComponentsWithStats(mask, connectivity=8)[2][1:].tolist()
    expected = [[x, y, x + w, y + h, area] for x, y, w, h, area in stats if area >= smallest]
    assert sorted(find_blobs(mask, smallest)[:, : AREA + 1].tolist()) == sorted(expected)


def test_of_too_many_blobs_the_largest_are_kept():
    mask = np.zeros((100, 100), np.uint8)
    mask[:80:2, ::2] = mask[90:, 90:] = 255
    blobs = find_blobs(mask, 1)
    assert len(blobs) == MAX_BLOBS
    assert blobs[:, AREA].max() == 100
