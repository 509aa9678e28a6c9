"""From a picture to a clean mask of what does not belong to the background."""

from collections.abc import Callable, Sequence
from enum import StrEnum

import cv2
import numpy as np

from analytics.arrays import Array, Image, State, nest, part
from analytics.video.frame import Size
from analytics.vision.mixture import Mixture
from analytics.vision.settings import Settings
from analytics.vision.zones import Zone

WARMUP_SECONDS = 10.0


class Fault(StrEnum):
    COVERED = "covered"
    BLINDED = "blinded"
    DEFOCUSED = "defocused"
    TURNED = "turned"


def analysis_size(frame_size: Size, settings: Settings) -> Size:
    width, height = frame_size
    scale = min(1, settings.analysis_size / max(frame_size))
    return max(16, round(width * scale / 2) * 2), max(16, round(height * scale / 2) * 2)


class Foreground:
    """With no warm-up pictures it is good only for `restore`."""

    def __init__(
        self, settings: Settings, zones: Sequence[Zone], warmup: Sequence[Image], device: str = "cpu"
    ) -> None:
        self._settings = settings
        self.fault: Fault | None = None
        self.renewed = False
        self.layers: dict[str, Callable[[], Image]] = {"background": self.background}
        if warmup:
            self._start(np.median(warmup[:: len(warmup) // 15 + 1], axis=0).astype(np.uint8))

    def _start(self, background: Image) -> None:
        self.levelled = background
        self._mixture = Mixture(background, self._settings.gaussians, self._settings.background_share)

    def update(self, picture: Image, dt: float, held: Array) -> Image:
        self.levelled = picture
        alphas = np.full(picture.shape[1:], -np.expm1(-dt / self._settings.learning_time), np.float32)
        for left, top, width, height in np.maximum(held, 0).astype(int):
            alphas[top : top + height, left : left + width] *= 0.01
        mask = np.where(self._mixture.update(picture, alphas) > 12, np.uint8(255), np.uint8(0))
        return np.asarray(
            cv2.morphologyEx(cv2.medianBlur(mask, 3), cv2.MORPH_CLOSE, np.ones((5, 5), np.uint8))
        )

    def background(self) -> Image:
        return self._mixture.means().reshape(self.levelled.shape).astype(np.uint8)

    def absorb(self, box: Array) -> None:
        """Take what is now in a pixel box for background."""

    def state(self) -> State:
        return {"levelled": self.levelled.copy(), **nest("mixture", self._mixture.state())}

    def restore(self, state: State) -> None:
        self._start(state["levelled"].copy())
        self._mixture.restore(part("mixture", state))
