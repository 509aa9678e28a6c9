import cv2
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from analytics.vision.background.cleaning import Cleaner
from analytics.vision.background.outlines import MARGIN
from analytics.vision.background.parameters import THRESHOLD


@given(st.integers(16, 70), st.integers(16, 70), st.integers(0, 1000), st.floats(0.45, 0.6))
def test_blobs_are_closed_and_filled_as_opencv_does_it(width, height, seed, level):
    changed = cv2.blur(np.random.default_rng(seed).random((height, width)), (5, 5)) > level
    distances, picture = changed * np.uint8(255), np.zeros((3, height, width), np.uint8)
    cleaner = Cleaner(picture, 1)
    cleaner.threshold(distances, np.full_like(distances, 255))
    cleaner.separate(picture, picture, distances, 0.1, False)

    support = cv2.blur(changed * THRESHOLD.cap, (5, 5), borderType=cv2.BORDER_REPLICATE)
    supported = changed & (support > THRESHOLD.together + 1e-6)
    closed = cv2.morphologyEx(np.pad(supported * np.uint8(255), MARGIN), cv2.MORPH_CLOSE, np.ones((5, 5)))
    outlines = cv2.findContours(closed, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]
    filled = cv2.drawContours(closed, outlines, -1, 255, cv2.FILLED)[MARGIN:-MARGIN, MARGIN:-MARGIN]
    assert np.array_equal(cleaner.changed > 0, filled > 0)
