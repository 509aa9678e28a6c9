"""What the tracker reports of its hypotheses in each frame."""

from typing import Any, NamedTuple

import numpy as np

from analytics.core.arrays import Array
from analytics.core.kernels import pixel_kernel, rule
from analytics.vision.detection.detector import LABELS
from analytics.vision.records import Box, Label
from analytics.vision.tracking.hypotheses import ALONE, COVERED, FOLLOWED, SERIALS, Hypothesis


class Sighting(NamedTuple):
    """A followed hypothesis in one frame, from 0 to 1 and cut to the picture."""

    serial: int
    id: int
    label_index: int
    seen: bool
    clean: bool  # wholly in view, and alone or with its own group
    outline_left: float  # of the object, or of its group
    outline_right: float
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

    @property
    def label(self) -> Label:
        return LABELS[self.label_index]


SIGHTING = np.dtype(list(Sighting.__annotations__.items()), align=True)


@rule
def _is_clear(it: Hypothesis, hypotheses: Array) -> bool:
    """Whether its box hardly overlaps another object's."""
    for index in range(len(hypotheses)):
        other = hypotheses[index]
        across = min(it.w, other.w, (it.w + other.w) / 2 - abs(it.x - other.x))
        down = min(it.h, other.h, (it.h + other.h) / 2 - abs(it.y - other.y))
        another = other.id and other.serial != it.serial and other.sight > COVERED
        if another and max(across, 0) * down > 0.1 * it.w * it.h:
            return False
    return True


@pixel_kernel
def _note(
    out: Any, it: Hypothesis, t: float, box: tuple[float, float, float, float], width: int, height: int
) -> None:
    x, y, w, h = box
    left, right = max(0.0, x - w / 2), min(x + w / 2, width)
    top, bottom = max(0.0, y - h / 2), min(y + h / 2, height)
    out.serial, out.id, out.label_index, out.t = it.serial, it.id, it.label, t
    out.seen, out.clean = it.sight > COVERED and right > left and bottom > top, False
    out.outline_left = (left if it.anchored else it.blob_left) / width
    out.outline_right = (right if it.anchored else it.blob_right) / width
    out.x, out.y = (left + right) / 2 / width, (top + bottom) / 2 / height
    out.w, out.h = (right - left) / width, (bottom - top) / height
    out.dx, out.dy, out.area = it.dx / width, it.dy / height, it.area / width / height


@pixel_kernel
def report(hypotheses: Array, t: float, counts: Array, width: int, height: int, sightings: Array) -> int:
    """Number what has become worth following, and note where it began as well as where all now are."""
    count = 0
    for index in range(len(hypotheses)):
        it = hypotheses[index]
        if it.hits < FOLLOWED:
            continue
        if not it.serial:
            counts[SERIALS] += 1
            it.serial = counts[SERIALS]
            if it.born < t:
                first = it.first_x, it.first_y, it.first_w, it.first_h
                _note(sightings[count], it, it.born, first, width, height)
                count += 1
        out, count = sightings[count], count + 1
        _note(out, it, t, (it.x, it.y, it.w, it.h), width, height)
        alone = (it.sight == ALONE and not it.cut) or it.apart or (it.anchored and _is_clear(it, hypotheses))
        out.clean = out.seen and alone and not it.at_edge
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
            box, retired, it.ended = boxes[len(boxes) - 1 - retired], retired + 1, True
        box[0], box[1] = it.x - 0.6 * it.w - 1, it.y - 0.55 * it.h - 1
        box[2], box[3] = 1.2 * it.w + 2, 1.1 * it.h + 2
    return held, retired
