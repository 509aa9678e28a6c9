"""While nothing moves, a frame is not even shrunk unless a sparse sample of it has changed."""

import cv2
import numpy as np

from analytics.core.arrays import Array
from analytics.video.frame import Frame
from analytics.video.pixels import sparse_luma
from analytics.vision.background import parameters


class MotionGate:
    _sample: Array  # of the last frame that passed
    _passed: float  # when

    def __init__(self, strictness: float) -> None:
        self._change = parameters.GATE.change * strictness
        self._sample, self._passed = np.empty(0, np.uint8), -np.inf

    def passes(self, frame: Frame, longest: int) -> bool:
        """`longest` is the longer side of the analysed picture. Slow changes add up until a frame passes."""
        p, sample = parameters.GATE, sparse_luma(frame.source, longest // 2)
        if frame.t - self._passed < p.seconds and sample.shape == self._sample.shape:
            change = cv2.blur(cv2.subtract(sample, self._sample, dtype=cv2.CV_16S), (2, 2))
            if np.count_nonzero(np.abs(change) > self._change) < p.share * change.size:
                return False
        self._sample, self._passed = sample, frame.t
        return True
