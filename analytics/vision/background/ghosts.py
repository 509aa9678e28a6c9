"""Ghosts: places that differ from the background because something has left it.

A ghost never moves, so only still regions are examined, apart from any moving object that they touch. Each
must keep showing that it is there, by an outline in the picture rather than in the background, or by movement
at its border. Otherwise doubt grows until it is absorbed, whether or not the tracker holds it.

Absorbing a real object would leave a ghost with a convincing outline. So the background that was replaced is
kept for a while, and its return counts against a region.
"""

import cv2
import numpy as np

from analytics.core.arrays import Array, Image
from analytics.core.kernels import pixel_kernel, rule
from analytics.vision.background import parameters
from analytics.vision.background.outlines import Canvas, contrast

f32 = np.float32
STILL, MOVING = 128, 1  # the canvas traces pixels with the top bit
NEARER = 3  # times nearer to the replaced background than to the present one


class Ghosts:
    _earlier: Image
    _doubt: Array
    _replaced: Image
    _kept_until: Array
    _t: float

    def __init__(self, background: Image) -> None:
        self._earlier, self._replaced, self._t = background, background.copy(), 0.0
        self._doubt, self._kept_until = np.zeros((2, *background.shape[1:]), f32)
        self._canvas = Canvas(*background.shape[1:])

    def find(
        self,
        picture: Image,
        background: Image,
        changed: Image,
        objects: Image,
        edge: float,
        dt: float,
    ) -> Array | None:
        """The flat indices of the pixels to absorb, if there are any. `dt` is since the last call."""
        p, motion, self._t = parameters.GHOSTS, np.empty_like(changed), self._t + dt
        any_still = _find_still(picture, self._earlier, background, changed, p, self._doubt, motion)
        self._earlier = picture
        if not any_still:
            return None
        np.bitwise_and(motion, STILL, out=self._canvas.inside)
        regions = self._canvas.trace(p.min_area)
        evidence = np.empty(len(regions.table))
        _weigh_outlines(regions.table, regions.probes, picture, background, motion, edge, p.moving, evidence)
        memory = self._replaced, self._kept_until, self._t
        _weigh_returns(regions.table, regions.runs, picture, background, *memory, p.returned, evidence)
        if not _raise_doubt(regions.table, regions.runs, evidence, motion, objects, dt, p, self._doubt):
            return None
        return np.flatnonzero(cv2.dilate((self._doubt >= 1).view(np.uint8), np.ones((3, 3))).view(bool))

    def remember(self, background: Image, picture: Image, pixels: Array) -> None:
        """Call this before `picture` replaces the background at these flat indices."""
        self._doubt.flat[pixels] = 0
        old, new = (each.reshape(3, -1)[:, pixels] for each in (background, picture))
        differs = abs(old.astype(int) - new).sum(axis=0) > 2 * parameters.GHOSTS.still
        self._replaced.reshape(3, -1)[:, pixels[differs]] = old[:, differs]
        self._kept_until.flat[pixels[differs]] = self._t + parameters.GHOSTS.memory

    def forget(self) -> None:
        self._kept_until[:] = 0


@rule
def _apart(one: Image, other: Image, x: int, y: int) -> f32:
    return f32(
        abs(f32(one[0, y, x]) - f32(other[0, y, x]))
        + abs(f32(one[1, y, x]) - f32(other[1, y, x]))
        + abs(f32(one[2, y, x]) - f32(other[2, y, x]))
    )


@pixel_kernel
def _find_still(
    picture: Image,
    earlier: Image,
    background: Image,
    changed: Image,
    p: parameters.Ghosts,
    doubt: Array,
    motion: Image,
) -> bool:
    """Most rows have no blob, and are only cleared."""
    found = False
    for y in range(len(changed)):
        any_changed = np.uint8(0)
        for x in range(changed.shape[1]):
            any_changed |= changed[y, x]
        if not any_changed:
            motion[y], doubt[y] = 0, 0
            continue
        for x in range(changed.shape[1]):
            limit = p.still + p.still_share * _apart(picture, background, x, y)
            steady = _apart(picture, earlier, x, y) < limit
            still = (changed[y, x] > 0) & steady
            motion[y, x] = (changed[y, x] > 0) * (STILL if steady else MOVING)
            doubt[y, x] *= f32(still)
            found |= bool(still)
    return found


@pixel_kernel
def _weigh_outlines(
    table: Array,
    probes: Array,
    picture: Image,
    background: Image,
    motion: Image,
    edge: float,
    moving: float,
    evidence: Array,
) -> None:
    for index in range(len(table)):
        region, total = table[index], 0.0
        for j in range(region.probe, region.probe_end):
            x, y, outer_x, outer_y = probes[j, 0], probes[j, 1], probes[j, 2], probes[j, 3]
            now = contrast(picture, x, y, picture, outer_x, outer_y)
            before = contrast(background, x, y, background, outer_x, outer_y)
            total += moving if motion[outer_y, outer_x] == MOVING else (now - before) / (now + before + edge)
        evidence[index] = total / (region.probe_end - region.probe + 1)


@pixel_kernel
def _weigh_returns(
    table: Array,
    runs: Array,
    picture: Image,
    background: Image,
    replaced: Image,
    kept_until: Array,
    t: float,
    weight: float,
    evidence: Array,
) -> None:
    for index in range(len(table)):
        region, returned = table[index], 0
        for run in range(region.run, region.run_end):
            y = runs[run, 0]
            for x in range(runs[run, 1], runs[run, 2]):
                if kept_until[y, x] > t:
                    from_replaced = contrast(picture, x, y, replaced, x, y)
                    returned += int(NEARER * from_replaced < contrast(picture, x, y, background, x, y))
        evidence[index] += weight * returned / region.area


@pixel_kernel
def _raise_doubt(
    table: Array,
    runs: Array,
    evidence: Array,
    motion: Image,
    objects: Image,
    dt: float,
    p: parameters.Ghosts,
    doubt: Array,
) -> bool:
    """Returns whether any pixel is due to be absorbed."""
    highest = f32(0)
    for index in range(len(table)):
        rate = p.rate * (p.min_evidence - evidence[index])
        for run in range(table[index].run, table[index].run_end):
            y = runs[run, 0]
            for x in range(runs[run, 1], runs[run, 2]):
                if motion[y, x] == STILL:
                    growth = rate if objects[y, x] else max(rate, 0) + p.rejected_rate
                    doubt[y, x] = max(doubt[y, x] + growth * dt, 0)
                    highest = max(highest, doubt[y, x])
    return bool(highest >= 1)
