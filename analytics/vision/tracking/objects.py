"""Which hypotheses are objects, which of them are old ones come back, and what is reported of them."""

import math
from typing import Any, NamedTuple

import numpy as np

from analytics.core.arrays import Array
from analytics.core.kernels import pixel_kernel, rule
from analytics.vision.records import Box
from analytics.vision.tracking.hypotheses import (
    ALONE,
    COVERED,
    FASTEST,
    FOLLOWED,
    HIDDEN,
    LOOK_COLUMNS,
    LOOK_ROWS,
    SEED,
    SURE,
    Hypothesis,
)

THINNEST = 0.1  # of its length; anything thinner is a thread or a streak
MAX_JOIN_COST = 4.0
BANDS = 4  # of a look, from head to foot
SERIALS, IDS = range(2)


class Sighting(NamedTuple):
    """A followed hypothesis in one frame, from 0 to 1 and cut to the picture."""

    serial: int
    id: int
    seen: bool
    clean: bool  # wholly in view, and alone or with its own group
    blob_left: float
    blob_right: float
    t: float  # this and the rest are a POINT
    x: float
    y: float
    w: float
    h: float
    dx: float
    dy: float
    area: float

    @property
    def box(self) -> Box:
        return self.x - self.w / 2, self.y - self.h / 2, self.w, self.h


SIGHTING = np.dtype(list(Sighting.__annotations__.items()), align=True)


@rule
def _shift(centre: float, length: float, first_centre: float, first_length: float) -> float:
    """How far both ends have gone the same way. Something that only swells or shrinks has not moved."""
    return max(0.0, abs(centre - first_centre) - abs(length - first_length) / 2)


@rule
def _is_object(it: Hypothesis, height: int) -> bool:
    """Clutter flickers, sways in place or jumps about. An object goes somewhere, predictably."""
    size, age = math.sqrt(it.w * it.h), it.seen - it.born
    centre = math.hypot(it.x - it.first_x, it.y - it.first_y)
    if it.area < THINNEST * max(it.w, it.h) ** 2 or age < 0.3 or it.path > FASTEST * size * age:
        return False
    # Something fast is gone before it can be predicted well, but it goes far and straight.
    if it.hits > FOLLOWED and it.fitness > SURE / 3 and centre > max(1.2 * size, 0.1 * height, 0.9 * it.path):
        return True
    across, down = _shift(it.x, it.w, it.first_x, it.first_w), _shift(it.y, it.h, it.first_y, it.first_h)
    far_enough = max(0.03 * height, min((0.35 if it.ordinary > 0.5 else 0.6) * size, 0.08 * height))
    # What comes straight at the camera mostly swells, but its centre moves too.
    return bool(it.fitness > SURE and max(math.hypot(across, down), centre / 2.5) > far_enough)


@rule
def _is_chance(it: Hypothesis, hypotheses: Array) -> bool:
    """In snow some flakes line up. The more blobs like it appear from nowhere, the longer it must last."""
    strays = 0
    for index in range(len(hypotheses)):
        other = hypotheses[index]
        strays += other.hits == SEED and it.area / 3 < other.area < 3 * it.area
    return bool(it.hits < 2 * strays - FOLLOWED)


@pixel_kernel
def _colour_distance(one: Array, other: Array) -> float:
    """Between two looks, by bands: a person may have turned since they were last seen."""
    total = 0.0
    for band in range(BANDS):
        for plane in range(3):
            mine = theirs = 0.0
            my_cover = their_cover = 1e-3
            for row in range(band * LOOK_ROWS // BANDS, (band + 1) * LOOK_ROWS // BANDS):
                for column in range(LOOK_COLUMNS):
                    mine += one[row, column, plane] * one[row, column, 3]
                    theirs += other[row, column, plane] * other[row, column, 3]
                    my_cover += one[row, column, 3]
                    their_cover += other[row, column, 3]
            total += abs(mine / my_cover - theirs / their_cover) * (2 if plane else 1)
    return total / BANDS


@rule
def _join_cost(new: Hypothesis, lost: Hypothesis) -> float:
    """By motion, size and colour. Behind an occluder it may have walked on or waited."""
    away = max(new.born - lost.seen, 0.0)
    speed = lost.dx**2 + lost.dy**2
    across, down = new.first_x - lost.last_x, new.first_y - lost.last_y
    along = min(max((across * lost.dx + down * lost.dy) / (speed + 1e-6), 0.0), 1.2 * away)
    astray = math.hypot(across - along * lost.dx, down - along * lost.dy)
    size = math.sqrt(max(lost.w * lost.h, new.w * new.h))
    turned = ((new.dx - lost.dx) ** 2 + (new.dy - lost.dy) ** 2) / (speed + new.dx**2 + new.dy**2 + size**2)
    cost = (astray / (size * (0.6 + 0.25 * away))) ** 2 + 3 * turned + 0.15 * away
    return float(
        cost + (math.log(new.h / lost.h) / 0.4) ** 2 + (_colour_distance(new.look, lost.look) / 35) ** 2
    )


@rule
def _is_left_behind(old: Hypothesis, new: Hypothesis) -> bool:
    """Whether a track has stayed with a bag while its owner walked off as something new."""
    beside = (
        abs(new.first_x - old.x) < min(1.5 * (old.w + new.w), 1.5 * old.tallest)
        and abs(new.first_y - old.y) < new.h
    )
    lower = old.found_h < 0.75 * old.tallest and old.found_h < 0.85 * new.h and new.h < 1.3 * old.tallest
    slower = (
        math.hypot(old.dx, old.dy) < 0.7 * math.hypot(new.dx, new.dy) or old.dx * new.dx + old.dy * new.dy < 0
    )
    lies = math.hypot(old.dx, old.dy) < 0.5 * new.h  # a car that drives away grows lower too
    return bool(beside and lower and slower and lies and old.found_area < 1.5 * new.area)


@rule
def _predecessor(it: Hypothesis, hypotheses: Array) -> int:
    """The object whose journey a new one most likely continues, or -1."""
    earlier, cheapest = -1, MAX_JOIN_COST
    for index in range(len(hypotheses)):
        old, cost = hypotheses[index], MAX_JOIN_COST
        if old.id and old.sight <= COVERED and old.seen < it.born + 0.5:
            cost = _join_cost(it, old)
        elif old.id and old.sight > COVERED and _is_left_behind(old, it):
            cost = MAX_JOIN_COST - 1
        if cost < cheapest:
            earlier, cheapest = index, cost
    return earlier


@pixel_kernel
def confirm(hypotheses: Array, counts: Array, height: int) -> None:
    """Give each new object an id: that of a lost one, if it fits."""
    for index in range(len(hypotheses)):
        it = hypotheses[index]
        waiting = it.serial and not it.id and it.sight > COVERED
        if not waiting or not _is_object(it, height) or _is_chance(it, hypotheses):
            continue
        earlier = _predecessor(it, hypotheses)
        if earlier < 0:
            counts[IDS] += 1
            it.id = counts[IDS]
        else:
            lost = hypotheses[earlier]
            it.id, lost.id, lost.fitness, lost.sight = lost.id, 0, 0.0, HIDDEN


@pixel_kernel
def _note(
    out: Any, it: Hypothesis, t: float, box: tuple[float, float, float, float], width: int, height: int
) -> None:
    x, y, w, h = box
    left, right = max(0.0, x - w / 2), min(x + w / 2, width)
    top, bottom = max(0.0, y - h / 2), min(y + h / 2, height)
    out.serial, out.id, out.t = it.serial, it.id, t
    out.seen = it.sight > COVERED and right > left and bottom > top
    out.clean = out.seen and not it.at_edge and (it.apart or (it.sight == ALONE and not it.cut))
    out.blob_left, out.blob_right = it.blob_left / width, it.blob_right / width
    out.x, out.y = (left + right) / 2 / width, (top + bottom) / 2 / height
    out.w, out.h = (right - left) / width, (bottom - top) / height
    out.dx, out.dy, out.area = it.dx / width, it.dy / height, it.area / width / height


@pixel_kernel
def report(hypotheses: Array, t: float, counts: Array, width: int, height: int, sightings: Array) -> int:
    """Number what has become worth following, and note where it began as well as where all now are."""
    count = 0
    for index in range(len(hypotheses)):
        it = hypotheses[index]
        if it.hits >= FOLLOWED and not it.serial:
            counts[SERIALS] += 1
            it.serial = counts[SERIALS]
            _note(
                sightings[count], it, it.born, (it.first_x, it.first_y, it.first_w, it.first_h), width, height
            )
            sightings[count].clean = False
            count += 1
        if it.serial:
            _note(sightings[count], it, t, (it.x, it.y, it.w, it.h), width, height)
            count += 1
    return count


@pixel_kernel
def hold(hypotheses: Array, t: float, longest_rest: float, boxes: Array) -> tuple[int, int]:
    """Box the objects in view, from the front of `boxes`; and from its back those that are now scenery."""
    held = retired = 0
    for index in range(len(hypotheses)):
        it = hypotheses[index]
        if not it.id or it.sight <= COVERED:
            continue
        if t - it.rest_since < longest_rest:
            box, held = boxes[held], held + 1
        else:
            box, retired = boxes[len(boxes) - 1 - retired], retired + 1
            it.matched = it.seen = t - longest_rest  # too long ago to be searched for, or kept
        box[0], box[1] = it.x - 0.6 * it.w - 1, it.y - 0.55 * it.h - 1
        box[2], box[3] = 1.2 * it.w + 2, 1.1 * it.h + 2
    return held, retired
