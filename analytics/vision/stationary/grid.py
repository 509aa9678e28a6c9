"""The pixels of the stage: its backgrounds and its objects' templates, kept in step with shake and light."""

from collections.abc import Iterable

import cv2
import numpy as np

from analytics.core.arrays import Array, Image
from analytics.video.frame import Frame
from analytics.vision.background.light import level, measure_cells
from analytics.vision.background.shake import find_shift, shifted
from analytics.vision.devices import version_for
from analytics.vision.stationary import parameters as p
from analytics.vision.stationary.detail import Detail
from analytics.vision.stationary.dual import DualForeground
from analytics.vision.stationary.lighting import exposure, follow_switch, is_flooded, relit
from analytics.vision.stationary.objects import StationaryObject
from analytics.vision.stationary.regions import (
    despeckled,
    grown,
)
from analytics.vision.stationary.replaced import ReplacedBackground


class Grid:
    dual: DualForeground
    detail: Detail
    objects: list[StationaryObject]
    _replaced: ReplacedBackground
    _tick: int
    _last: Image  # the last picture that was looked at
    _flood: list[Image]  # the pictures since much of the view changed
    _paused: float  # seconds since then
    _idle: float  # seconds without an update

    def __init__(self, background: Image, min_area: float, device: str) -> None:
        self.shape, self._min_area = background.shape[1:], max(min_area, p.MIN_AREA)
        self.dual = version_for(device, DualForeground)(background)
        self.detail, self._replaced = Detail(self.shape), ReplacedBackground(background)
        self.objects = []
        self._tick, self._last, self._flood = 0, background, []
        self._paused = self._idle = 0.0

    def _mask(self, objects: Iterable[StationaryObject]) -> Array:
        mask = np.zeros(self.shape, bool)
        for it in objects:
            it.region.crop(mask)[it.region.mask] = True
        return grown(mask, 1)

    def _is_idle(self, picture: Image, dt: float) -> bool:
        """An empty scene that has not changed needs only an occasional update."""
        empty = not self.objects and not self._flood and self._idle + dt < p.IDLE_PERIOD
        if empty and self._tick > 1 and np.count_nonzero(despeckled(self.dual.age > 0)) < self._min_area:
            changed = cv2.absdiff(*(it.reshape(-1, self.shape[1]) for it in (picture, self._last))) > p.STEADY
            if np.count_nonzero(despeckled(changed)) < p.MIN_AREA:
                self._idle += dt
                self.dual.unlearned += dt
                return True
        self.dual.known += self._idle
        self._idle = 0
        return False

    def _update_pixels(self, picture: Image, frame: Frame | None, dt: float) -> bool:
        """False while a change of the whole view may yet turn out to be a smear or a flash."""
        dual, last, self._last = self.dual, self._last, picture
        dx, dy = find_shift(picture[0], dual.background[0])
        picture = shifted(picture, -dx, -dy, dual.background)
        self.detail.show(picture, frame, (dx, dy))
        if (gain := exposure(picture, dual.background, dual.age)) != 1:
            dual.relight(gain)
            self._replaced.picture = relit(self._replaced.picture, gain)
            for it in self.objects:
                it.template = relit(it.template, gain)
        levelled = level(picture, dual.background, measure_cells(picture, dual.background), p.LIGHT_STEP)
        if is_flooded(picture, levelled, picture if self._flood else shifted(last, -dx, -dy, last), dual):
            self._flood.append(picture)
            if self._paused + dt < p.SWITCH_TIME:
                self._paused += dt
                return False
            self._follow_switch(picture)
            levelled = picture
        self._flood = []
        dual.update(
            levelled, dt, (dual.evidence > 0) & (dual.age < p.ABSORB_AFTER) | self._mask(self.objects)
        )
        return True

    def _follow_switch(self, picture: Image) -> None:
        covered = self._mask(self.objects) | despeckled(self.dual.evidence > 0)
        follow_switch(np.median(self._flood, axis=0).astype(np.uint8), covered, self.dual)
        self.detail.forget(~covered)
        for it in self.objects:
            it.template = it.region.crop(picture).copy()
