"""From a picture to a clean mask of what does not belong to the background."""

from collections.abc import Callable, Sequence

import cv2
import numpy as np

from analytics.core.arrays import Array, Image
from analytics.video.frame import Size
from analytics.video.pixels import fit
from analytics.vision.background.cleaning import Cleaner
from analytics.vision.background.exposure import Exposure
from analytics.vision.background.learning_rate import Lessons
from analytics.vision.background.light import NEIGHBOURS, level, measure_cells
from analytics.vision.background.mixture import Mixture
from analytics.vision.background.shake import find_shift, shifted
from analytics.vision.background.similarity import FAMILIAR, compare_views
from analytics.vision.background.view import Fault, View
from analytics.vision.background.warmup import median, opening_view
from analytics.vision.devices import version_for
from analytics.vision.settings import Settings
from analytics.vision.zones import Zone, ZoneKind, raster

WARMUP_SECONDS = 10.0
FLOOD = 0.3  # when so much changes at once with the edges still in place, it was the light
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
    _lessons: Lessons
    _mixture: Mixture
    _exposure: Exposure
    _cleaner: Cleaner
    _view: View

    def __init__(
        self, settings: Settings, zones: Sequence[Zone], warmup: Sequence[Image], device: str = "cpu"
    ) -> None:
        self._settings, self._strictness = settings, 2 ** ((5 - settings.sensitivity) / 7)
        self._ignored: Sequence[Zone] = [zone for zone in zones if zone.kind == ZoneKind.IGNORE]
        self._view, self._make_mixture = View(), version_for(device, Mixture)
        self.fault: Fault | None = None
        self.renewed = False
        self.layers: dict[str, Callable[[], Image]] = {
            "background": self.background,
            "levelled": lambda: self.levelled,
            "difference": lambda: self._distances,
            "changed": lambda: self._cleaner.blobs * np.uint8(2),
        }
        self._rehearse(opening_view(warmup))

    def _rehearse(self, pictures: list[Image]) -> None:
        """Going forwards clears the ghosts of whoever stood there at first; coming back finds them again."""
        self._start(median(pictures))
        for picture in pictures + pictures[::-1]:
            self.update(picture, WARMUP_SECONDS / max(len(pictures), 20), NO_BOXES)
        self.renewed = False

    def _start(self, background: Image) -> None:
        self._mixture = self._make_mixture(
            background, self._settings.gaussians, self._settings.background_share
        )
        self._exposure, self._lessons = Exposure(), Lessons(self._settings.learning_time)
        self._cleaner = Cleaner(background, self._strictness)
        self.levelled = background
        self._background: Image = background
        self._nothing = self._distances = np.zeros_like(background[0])
        self.ignore(self._ignored)

    def update(self, picture: Image, dt: float, held: Array) -> Image:
        """`held` are the pixel boxes of known objects, which are kept out of the background."""
        background, self.renewed = self._background, False
        dx, dy = find_shift(picture[0], background[0])
        steady = shifted(picture, -dx, -dy, background)
        exposed = self._exposure.undo(steady, background, self._cleaner.objects)
        cells = measure_cells(exposed, background)
        likeness = compare_views(cells)
        self.fault = self._view.fault(likeness, (dx, dy), picture, background, dt)
        if self.fault:
            return self._wait(self.fault, picture, dt)
        self.levelled = level(exposed, background, cells, self._strictness)
        self._learn(dt, held)
        flooded = self._cleaner.threshold(self._distances, self._watched) > FLOOD
        if self._exposure.worn_out(dt) or (flooded and likeness.intact > FAMILIAR):
            self._relight(steady, background)
        else:
            self._separate(exposed, background, dt)
        return np.asarray(shifted(self._cleaner.mask, dx, dy, self._nothing) & self._watched, np.uint8)

    def _wait(self, fault: Fault, picture: Image, dt: float) -> Image:
        self._exposure.forget()
        if self._view.settled(fault, picture, self._background, dt):
            self._start(picture)
            self.fault, self.renewed = None, True
        return np.zeros(picture.shape[1:], np.uint8)

    def _learn(self, dt: float, held: Array) -> None:
        if self._lessons.due(dt, self._exposure.drift()):
            alpha, pace = self._lessons.take(self._cleaner.objects, held)
            self._distances = self._mixture.update(self.levelled, alpha, pace)
            self._background = self._mixture.background()
        else:
            self._distances = self._mixture.update(self.levelled, 0.0, self._nothing)

    def _separate(self, picture: Image, background: Image, dt: float) -> None:
        scenery = self._cleaner.separate(picture, background, self._distances, dt, self._lessons.stale)
        if scenery is not None:
            self._absorb(scenery)

    def _relight(self, picture: Image, background: Image) -> None:
        """Start afresh in the new light. Where objects hide the scene, the old background stands in."""
        hidden = cv2.dilate(self._cleaner.objects, NEIGHBOURS, iterations=4) > 0
        self.levelled = np.where(hidden, self._exposure.relight(background), picture)
        self._absorb(~self._nothing)
        self._exposure, self._lessons = Exposure(), Lessons(self._settings.learning_time)
        self.levelled, self.renewed = picture, True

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
        self._absorb(inside)

    def _absorb(self, where: Array) -> None:
        self._mixture.absorb(self.levelled, np.flatnonzero(where))
        self._background = self._mixture.background()

    def after_restore(self) -> None:
        self._lessons.learning_time = self._settings.learning_time
        self._background = self._mixture.background()
