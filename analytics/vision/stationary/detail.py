"""The picture and the background at more than the grid's resolution, so that small objects have outlines."""

import cv2
import numpy as np

from analytics.core.arrays import Array, Image
from analytics.video.frame import Frame
from analytics.vision.background.shake import shifted
from analytics.vision.stationary import parameters as p
from analytics.vision.stationary.dual import DualForeground
from analytics.vision.stationary.regions import Window, grown

WHOLE = slice(0, None), slice(0, None)


class Detail:
    """Keeps what the grid loses of the background's luma. Light and colour always come from the grid."""

    _residual: Array
    _missing: Array  # of the grid: not yet seen as it now is
    _updated: float

    def __init__(self, shape: tuple[int, ...]) -> None:
        self._residual, self._missing = np.zeros(shape, np.int8), np.ones(shape, bool)
        self._updated = -np.inf
        self.show(np.zeros((3, *shape), np.uint8), None, (0, 0))

    @property
    def zoom(self) -> int:
        return len(self._residual) // len(self._missing)

    def show(self, picture: Image, frame: Frame | None, shake: tuple[int, int]) -> None:
        """Set the present picture on the grid, and its source, which the warm-up's pictures have lost."""
        self.picture, self._frame, self._shake = picture, frame, shake
        self._luma: Image | None = None

    def update(self, t: float, dual: DualForeground) -> None:
        if not self._frame or t - self._updated < p.DETAIL_RETRY:
            return
        clear = ~grown(dual.age > 0, 2)
        # The more that is missing and could now be seen, the sooner.
        gain = np.count_nonzero(clear & self._missing) / clear.size
        if t - self._updated < p.DETAIL_PERIOD * (1 - gain / p.DETAIL_MISSING):
            return
        if self._updated == -np.inf:
            zoom = min(max(round(self._frame.size[1] / len(clear)), 1), p.DETAIL_ZOOM)
            self._residual = np.zeros(np.multiply(clear.shape, zoom), np.int8)
        coarse = enlarged(self.picture[0], self.zoom)
        residual = cv2.subtract(self._source_luma(), coarse, dtype=cv2.CV_8S)
        cv2.copyTo(residual, enlarged(clear.view(np.uint8), self.zoom, cv2.INTER_NEAREST), self._residual)
        self._missing &= ~clear
        self._updated = t

    def forget(self, where: Array) -> None:
        self._missing |= where
        self._residual[enlarged(where.view(np.uint8), self.zoom, cv2.INTER_NEAREST).view(bool)] = 0

    def now(self, window: Window) -> Image:
        planes = [enlarged(plane[window], self.zoom) for plane in self.picture]
        return np.stack(
            [self._source_luma()[self._zoomed(window)] if self._frame else planes[0], *planes[1:]]
        )

    def before(self, background: Image, window: Window = WHOLE) -> Image:
        y, u, v = (enlarged(plane[window], self.zoom) for plane in background)
        return np.stack([cv2.add(y, self._residual[self._zoomed(window)], dtype=cv2.CV_8U), u, v])

    def _zoomed(self, window: Window) -> Window:
        rows, columns = (slice(it.start * self.zoom, it.stop and it.stop * self.zoom) for it in window)
        return rows, columns

    def _source_luma(self) -> Image:
        if self._luma is None:
            assert self._frame
            height, width = self._residual.shape
            luma, (dx, dy) = self._frame.luma((width, height)), self._shake
            self._luma = shifted(luma, -dx * self.zoom, -dy * self.zoom, luma)
        return self._luma


def enlarged(plane: Array, zoom: int, interpolation: int = cv2.INTER_LINEAR) -> Array:
    return cv2.resize(plane, None, fx=zoom, fy=zoom, interpolation=interpolation)
