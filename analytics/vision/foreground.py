"""From a picture to a clean mask of what does not belong to the background."""

import math
from collections.abc import Callable, Sequence
from dataclasses import astuple, dataclass

import cv2
import numpy as np

from analytics.arrays import Array, Image, State, nest, part
from analytics.video.frame import Size
from analytics.vision.cleaning import changed_pixels, filled, note_arrivals, sort_outlines
from analytics.vision.exposure import Exposure
from analytics.vision.light import NEIGHBOURS, level, measure_cells
from analytics.vision.mixture import FULL_PACE, Mixture
from analytics.vision.settings import Settings
from analytics.vision.shadows import without_shadows
from analytics.vision.shake import find_shift, shifted
from analytics.vision.view import Fault, compare_views, find_fault
from analytics.vision.warmup import median, opening_view
from analytics.vision.zones import Zone, ZoneKind

WARMUP_SECONDS = 10.0
NEW_VIEW_SECONDS = 30.0  # a turned or defocused camera then carries on with what it has
STRAIN_SECONDS = 3.0
JUMP_SECONDS = 0.075  # at high frame rates even objects arrive gradually
SWAY, SWAY_SECONDS = 1 / 50, 0.75  # of the width
LESSON_SECONDS, URGENT = 0.18, 0.05
UNDER_OBJECTS = 10  # times slower
HASTE = 10.0  # a tenth more or less light makes most of what was known stale
MOST_ALPHA = 0.3
FLOOD, FAMILIAR = 0.3, 0.7  # so much has changed, with so many edges in place: that is light
NO_BOXES = np.empty((0, 4))
KEPT = ("levelled", "_background", "_earlier", "_objects", "_mask", "_arrived")


def analysis_size(frame_size: Size, settings: Settings) -> Size:
    """Halving is several times cheaper than any other way of shrinking."""
    width, height = frame_size
    while max(width, height) > settings.analysis_size:
        width, height = width // 2, height // 2
    return max(width, 16), max(height, 16)


@dataclass
class Timers:
    lessons: float = 0
    unlearned: float = 0.0
    away: float = 0.0
    age: float = 1.0  # of the background
    earlier: float = 0.0  # the age of the picture that jumps are measured from
    fault: float = 0.0
    strain: float = 0.0
    stale: float = 0.0  # learning that changes of light have made due


class Foreground:
    """With no warm-up pictures it is good only for `restore`.

    After each update, `levelled` is the picture in the background's light and place, `fault` says why the
    view is unusable, if it is, and `renewed` that the background has just been started afresh.
    """

    def __init__(
        self, settings: Settings, zones: Sequence[Zone], warmup: Sequence[Image], device: str = "cpu"
    ) -> None:
        self._settings, self._strictness = settings, 2 ** ((5 - settings.sensitivity) / 7)
        self._ignored = [zone.polygon for zone in zones if zone.kind == ZoneKind.IGNORE]
        self.fault: Fault | None = None
        self.renewed = False
        self.layers: dict[str, Callable[[], Image]] = {
            "background": self.background,
            "levelled": lambda: self.levelled,
            "difference": lambda: self._distances,
            "changed": lambda: self._changed,
        }
        if warmup:
            self._rehearse(opening_view(warmup))

    def _rehearse(self, pictures: list[Image]) -> None:
        """Going forwards clears the ghosts of whoever stood there at first; coming back finds them again."""
        self._start(median(pictures))
        for picture in pictures + pictures[::-1]:
            self.update(picture, WARMUP_SECONDS / max(len(pictures), 20), NO_BOXES)
        self.renewed = False

    def _start(self, background: Image) -> None:
        self._mixture = Mixture(background, self._settings.gaussians, self._settings.background_share)
        self._exposure, self._timers = Exposure(), Timers()
        self.levelled = self._background = self._earlier = background
        self._nothing = np.zeros_like(background[0])
        self._objects = self._mask = self._distances = self._changed = self._nothing
        self._arrived, self._watched = self._nothing.copy(), ~self._nothing
        for polygon in self._ignored:
            corners = np.array(polygon) * background.shape[:0:-1] - 0.5
            cv2.fillPoly(self._watched, [corners.round().astype(np.int32)], 0)

    def update(self, picture: Image, dt: float, held: Array) -> Image:
        """`held` are the pixel boxes of known objects, which are kept out of the background."""
        background, self.renewed = self._background, False
        dx, dy = find_shift(picture[0], background[0])
        steady = shifted(picture, -dx, -dy, background)
        exposed = self._exposure.undo(steady, background, self._objects)
        cells = measure_cells(exposed, background)
        intact, sharp = compare_views(cells)
        self.fault = find_fault(intact, sharp, picture[0], background[0]) or self._knocked(dx, dy, dt)
        if self.fault:
            return self._wait(picture, dt)
        self.levelled = level(exposed, background, cells)
        self._learn(dt, held)
        self._changed = changed_pixels(self._distances, self._watched, self._strictness)
        if self._outdated(intact, dt):
            self._relight(steady, background)
        else:
            self._find_objects(exposed, background, dt)
        return shifted(self._mask & self._watched, dx, dy, self._nothing)

    def _knocked(self, dx: int, dy: int, dt: float) -> Fault | None:
        """A camera that sways comes back."""
        away = math.hypot(dx, dy) > SWAY * self._nothing.shape[1]
        self._timers.away = self._timers.away + dt if away else 0.0
        return Fault.TURNED if self._timers.away > SWAY_SECONDS else None

    def _wait(self, picture: Image, dt: float) -> Image:
        self._exposure.forget()
        self._timers.fault += dt
        if self._timers.fault >= NEW_VIEW_SECONDS and self.fault in (Fault.TURNED, Fault.DEFOCUSED):
            self._start(picture.copy())
            self.fault, self.renewed = None, True
        return self._nothing.copy()

    def _learn(self, dt: float, held: Array) -> None:
        timers = self._timers
        timers.age, timers.unlearned, timers.fault = timers.age + dt, timers.unlearned + dt, 0.0
        timers.stale = min(timers.stale + HASTE * self._exposure.drift(), 1)
        if timers.unlearned < LESSON_SECONDS and timers.stale < URGENT:
            self._distances = self._mixture.update(self.levelled, 0.0, self._nothing)
            return
        settled = -math.expm1(-timers.unlearned / self._settings.learning_time)
        young, haste = timers.unlearned / (0.5 + timers.age / 3), MOST_ALPHA * timers.stale
        alpha = max(settled, min(young + haste if young > settled else settled + haste, MOST_ALPHA))
        timers.lessons, timers.unlearned, timers.stale = timers.lessons + 1, 0.0, timers.stale - haste
        self._distances = self._mixture.update(
            self.levelled, alpha, self._pace(settled / alpha if alpha else 0, held)
        )
        self._background = self._mixture.background()

    def _pace(self, slow: float, held: Array) -> Image:
        """Rows under objects take turns to learn, which is cheaper than all of them learning slowly."""
        free = np.asarray(~cv2.dilate(self._objects, NEIGHBOURS), np.uint8)
        pace, turn = free.copy(), np.s_[int(self._timers.lessons) % UNDER_OBJECTS :: UNDER_OBJECTS]
        pace[turn] |= round(FULL_PACE * slow)
        for box in held.tolist():
            pace[_window(box)] = free[_window(box)]
        return pace

    def _outdated(self, intact: float, dt: float) -> bool:
        self._timers.strain = self._timers.strain + dt if self._exposure.strained() else 0.0
        flooded = intact > FAMILIAR and cv2.countNonZero(self._changed) > FLOOD * self._changed.size
        return flooded or self._timers.strain > STRAIN_SECONDS

    def _relight(self, picture: Image, background: Image) -> None:
        """Start afresh in the new light. Where objects hide the scene, the old background stands in."""
        objects, mask, arrived = self._objects, self._mask, self._arrived
        hidden = cv2.dilate(objects, NEIGHBOURS, iterations=4) > 0
        self._start(np.where(hidden, self._exposure.relight(background), picture))
        self._objects, self._mask, self._arrived = objects, mask, arrived
        self.levelled, self.renewed = picture, True

    def _find_objects(self, picture: Image, background: Image, dt: float) -> None:
        note_arrivals(picture, self._earlier, background, self._distances, self._arrived)
        self._timers.earlier += dt
        if self._timers.earlier >= JUMP_SECONDS:
            self._earlier, self._timers.earlier = picture, 0.0
        objects, scenery = sort_outlines(self._changed, picture, background, self._arrived)
        if scenery:
            ghosts = cv2.dilate(filled(scenery, self._nothing), NEIGHBOURS)
            self._absorb(ghosts)
        self._objects = filled(objects, self._nothing)
        self._mask = without_shadows(self._objects, objects, picture, background)

    def background(self) -> Image:
        return self._background

    def absorb(self, box: Array) -> None:
        """Take what is now in a pixel box for background."""
        inside = self._nothing.copy()
        inside[_window(box.tolist())] = 1
        self._absorb(inside)

    def _absorb(self, where: Image) -> None:
        self._mixture.absorb(self.levelled, np.flatnonzero(where > 0))
        self._background = self._mixture.background()

    def state(self) -> State:
        images = {name: getattr(self, name).copy() for name in KEPT}
        parts = nest("mixture", self._mixture.state()) | nest("exposure", self._exposure.state())
        return images | parts | {"timers": np.array(astuple(self._timers))}

    def restore(self, state: State) -> None:
        self._start(state["levelled"])
        for name in KEPT:
            setattr(self, name, state[name].copy())
        self._mixture.restore(part("mixture", state))
        self._exposure.restore(part("exposure", state))
        self._timers = Timers(*state["timers"].tolist())


def _window(box: Sequence[float]) -> tuple[slice, slice]:
    left, top, width, height = box
    return np.s_[
        max(int(top), 0) : max(round(top + height), 0), max(int(left), 0) : max(round(left + width), 0)
    ]
