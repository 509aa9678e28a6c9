"""From a picture to a clean mask of what does not belong to the background."""

from collections.abc import Callable, Sequence

import cv2
import numpy as np

from analytics.core.arrays import Array, Image
from analytics.video.frame import Size
from analytics.video.pixels import fit
from analytics.vision.background import parameters
from analytics.vision.background.cleaning import Cleaner
from analytics.vision.background.exposure import Exposure
from analytics.vision.background.idle import Idle
from analytics.vision.background.learning_rate import LearningRate
from analytics.vision.background.light import level, measure_cells
from analytics.vision.background.mixture import Mixture
from analytics.vision.background.shake import find_shift, shifted
from analytics.vision.background.similarity import compare_views
from analytics.vision.background.view import Fault, View
from analytics.vision.background.warmup import median, opening_view
from analytics.vision.devices import version_for
from analytics.vision.settings import Settings
from analytics.vision.zones import UNTRACKED, Zone, raster

WARMUP_SECONDS = 10.0
NO_BOXES = np.empty((0, 4))


def analysis_size(frame_size: Size, settings: Settings) -> Size:
    """Halving is the cheapest way to shrink, so it is used unless it would overshoot by far."""
    width, height = frame_size
    while max(width, height) >= 1.5 * settings.analysis_size:
        width, height = width // 2, height // 2
    width, height = fit((width, height), settings.analysis_size)
    return max(width, 16), max(height, 16)


class Foreground:
    """After each update, `levelled` is the picture in the background's light and place, `fault` says why the
    view is unusable, if it is, and `renewed` that the background has just been started afresh.
    """

    levelled: Image
    fault: Fault | None
    _mask: Image
    _idle: Idle
    _learning: LearningRate
    _mixture: Mixture
    _exposure: Exposure
    _cleaner: Cleaner
    _view: View

    def __init__(
        self, settings: Settings, zones: Sequence[Zone], warmup: Sequence[Image], device: str = "cpu"
    ) -> None:
        self._settings, self._strictness = settings, settings.strictness
        self._ignored: Sequence[Zone] = [zone for zone in zones if zone.kind in UNTRACKED]
        self._view, self._make_mixture = View(), version_for(device, Mixture)
        self._idle = Idle(warmup[0], self._strictness)
        self.fault, self.renewed = None, False
        self.layers: dict[str, Callable[[], Image]] = {
            "background": self.background,
            "levelled": lambda: self.levelled,
            "difference": lambda: self._distances,
            "changed": lambda: self._cleaner.changed,
        }
        self._warm_up(opening_view(warmup))

    def _warm_up(self, pictures: list[Image]) -> None:
        """Going forwards clears the ghosts of whoever stood there at first; coming back finds them again."""
        self._start(median(pictures))
        for direction in (pictures, pictures[::-1]):
            self._cleaner.ghosts.forget()
            for picture in direction:
                self._mask = self._analyse(picture, WARMUP_SECONDS / max(len(pictures), 20), NO_BOXES)
        self.renewed = False

    def _start(self, background: Image) -> None:
        self._mixture = self._make_mixture(
            background, self._settings.gaussians, self._settings.background_share
        )
        self._exposure, self._learning = Exposure(), LearningRate(self._settings.learning_time)
        self._cleaner = Cleaner(background, self._strictness)
        self.levelled = background
        self._background: Image = background
        self._nothing: Image = np.zeros_like(background[0])
        self._distances = self._nothing
        self.ignore(self._ignored)

    def update(self, picture: Image, dt: float, held: Array) -> Image:
        """`held` are the pixel boxes of tracked objects. Nothing but a ghost is learned under them."""
        self.renewed = False
        if not self._idle.skips(picture, dt) or self.fault:
            self._mask = self._analyse(picture, self._idle.take(picture), held)
        return np.asarray(self._mask & self._watched, np.uint8)

    def _analyse(self, picture: Image, dt: float, held: Array) -> Image:
        background = self._background
        dx, dy = find_shift(picture[0], background[0])
        steady = shifted(picture, -dx, -dy, background)
        exposed = self._exposure.undo(steady, background, self._cleaner.objects)
        cells = measure_cells(exposed, background)
        similarity = compare_views(cells)
        self.fault = self._view.fault(similarity, (dx, dy), picture, background, dt)
        if self.fault:
            self._wait(self.fault, picture, dt)
            return self._nothing
        self.levelled = level(exposed, background, cells, self._strictness)
        self._distances = self._mixture.update(self.levelled, 0.0, self._nothing)
        flooded = self._cleaner.threshold(self._distances, self._watched) > parameters.LEARNING.flood
        if self._exposure.is_far_off(dt) or (flooded and similarity.intact > parameters.VIEW.familiar):
            self._relight(steady, background)
        else:
            self._separate(exposed, background, dt)
            self._learn(dt, held)
        return shifted(self._cleaner.mask, dx, dy, self._nothing)

    def _wait(self, fault: Fault, picture: Image, dt: float) -> None:
        self._exposure.reset()
        if self._view.settled(fault, picture, self._background, dt):
            self._start(picture)
            self.fault, self.renewed = None, True

    def _learn(self, dt: float, held: Array) -> None:
        """After the objects have been found, or a fast rate would learn their leading edges."""
        if self._learning.due(dt, self._exposure.drift()):
            alpha, rates = self._learning.take(self._cleaner.objects, held)
            self._mixture.update(self.levelled, alpha, rates)
            self._background = self._mixture.background()

    def _separate(self, picture: Image, background: Image, dt: float) -> None:
        self._cleaner.separate(picture, background, self._distances, dt, self._learning.in_new_light)
        if (ghosts := self._cleaner.review(picture, background, self._distances, dt)) is not None:
            self._absorb(ghosts)
        if cv2.countNonZero(self._cleaner.objects):
            self._idle.note_objects()

    def _relight(self, picture: Image, background: Image) -> None:
        """Start afresh in the new light. Where objects hide the scene, the old background stands in."""
        hidden = cv2.dilate(self._cleaner.objects, np.ones((9, 9))) > 0
        relit = np.where(hidden, self._exposure.relight(background), picture)
        self._mixture.absorb(relit, np.arange(hidden.size))
        self._cleaner.ghosts.forget()
        self._exposure, self._learning = Exposure(), LearningRate(self._settings.learning_time)
        self._background, self.levelled, self.renewed = self._mixture.background(), picture, True

    def ignore(self, zones: Sequence[Zone]) -> None:
        """Blank these zones from now on, and no others: ignore zones come and go with their schedules."""
        self._ignored, (height, width) = zones, self._nothing.shape
        self._watched = ~raster(zones, (width, height))

    def background(self) -> Image:
        return self._background

    def absorb(self, box: Array) -> None:
        """Take what is now in a pixel box for background."""
        left, top, right, bottom = np.maximum([*box[:2], *box[:2] + box[2:]], 0).round().astype(int)
        inside = np.zeros(self._nothing.shape, bool)
        inside[top:bottom, left:right] = True
        self._absorb(np.flatnonzero(inside))

    def _absorb(self, pixels: Array) -> None:
        self._cleaner.ghosts.remember(self._background, self.levelled, pixels)
        self._mixture.absorb(self.levelled, pixels)
        self._background = self._mixture.background()
        self._idle.wake()

    def after_restore(self) -> None:
        self._learning.learning_time = self._settings.learning_time
        self._background = self._mixture.background()
