"""Who is who, after objects have met or been hidden: by motion, size and colour.

An object's course is where it was going, and how it looked, when it was last surely itself.
"""

import math

from analytics.core.arrays import Array
from analytics.core.kernels import pixel_kernel, rule
from analytics.vision.tracking.hypotheses import (
    ALONE,
    BANDS,
    COVERED,
    MERGED,
    TEMPLATE_COLUMNS,
    TEMPLATE_ROWS,
    Hypothesis,
)
from analytics.vision.tracking.parameters import Parameters

Vector = tuple[float, float]


@pixel_kernel
def _band_colour(template: Array, band: int, plane: int) -> float:
    """Colours are compared by bands, since a person may have turned."""
    total, cover = 0.0, 1e-3
    for row in range(band * TEMPLATE_ROWS // BANDS, (band + 1) * TEMPLATE_ROWS // BANDS):
        for column in range(TEMPLATE_COLUMNS):
            total += template[row, column, plane] * template[row, column, 3]
            cover += template[row, column, 3]
    return total / cover


@pixel_kernel
def _colour_cost(new: Hypothesis, old: Hypothesis, when_sure: bool, p: Parameters) -> float:
    total = 0.0
    for band in range(BANDS):
        for plane in range(3):
            known = old.sure_colours[band, plane] if when_sure else _band_colour(old.template, band, plane)
            total += abs(_band_colour(new.template, band, plane) - known) * (2 if plane else 1)
    return (total / BANDS / p.join_colour_levels) ** 2


@rule
def _motion_cost(
    new: Hypothesis, moved: Vector, velocity: Vector, away: float, size: float, p: Parameters
) -> float:
    """Of having moved so far in `away` seconds. Behind an occluder it may have walked on or waited."""
    (across, down), (dx, dy) = moved, velocity
    speed = dx**2 + dy**2
    along = min(max((across * dx + down * dy) / (speed + 1e-6), 0.0), 1.2 * away)
    astray = math.hypot(across - along * dx, down - along * dy)
    turned = ((new.dx - dx) ** 2 + (new.dy - dy) ** 2) / (speed + new.dx**2 + new.dy**2 + size**2)
    return float((astray / (size * (p.join_radius + p.join_drift * away))) ** 2 + 3 * turned + 0.15 * away)


@rule
def _height_cost(new: Hypothesis, old: Hypothesis, height: float, p: Parameters) -> float:
    tolerance = p.join_height_tolerance / (2 if new.score and old.score else 1)
    return float((math.log(new.h / height) / tolerance) ** 2)


@pixel_kernel
def join_cost(new: Hypothesis, lost: Hypothesis, p: Parameters) -> float:
    """Of beginning where another was lost, by motion, size and colour."""
    moved, size = (
        (new.first_x - lost.last_x, new.first_y - lost.last_y),
        (lost.w * lost.h * new.w * new.h) ** 0.25,
    )
    motion = _motion_cost(new, moved, (lost.dx, lost.dy), max(new.born - lost.seen, 0.0), size, p)
    return motion + _height_cost(new, lost, lost.h, p) + _colour_cost(new, lost, False, p)


@pixel_kernel
def _course_cost(it: Hypothesis, old: Hypothesis, t: float, p: Parameters) -> float:
    """Of being what `old` was before it met others, or went behind something."""
    moved, size = (it.x - old.sure_x, it.y - old.sure_y), math.sqrt(it.w * it.h)
    motion = _motion_cost(it, moved, (old.sure_dx, old.sure_dy), t - old.sure, size, p)
    return motion + _height_cost(it, old, old.sure_h, p) + _colour_cost(it, old, True, p)


@rule
def _is_spare(it: Hypothesis, p: Parameters) -> bool:
    """Whether nothing in view needs it as an explanation."""
    return bool(it.sight <= COVERED or (it.sight == MERGED and it.load > p.overfull))


@pixel_kernel
def claim_cost(new: Hypothesis, old: Hypothesis, t: float, p: Parameters) -> float:
    """When two cross behind a post, both tracks may follow the first out. The second then claims its own."""
    # One that is behind the holder, on the same course, is only the next to come that way.
    behind = (new.x - old.last_x) * old.sure_dx + (new.y - old.last_y) * old.sure_dy < 0
    if behind or new.from_outside or not 0 < new.born - old.sure < p.lost_seconds:
        return p.max_join_cost
    cost = _course_cost(new, old, t, p) + p.claim_margin
    return cost if _is_spare(old, p) or cost < _course_cost(old, old, t, p) else p.max_join_cost


@rule
def _note_course(it: Hypothesis, t: float) -> None:
    it.sure, it.sure_x, it.sure_y, it.sure_h, it.sure_dx, it.sure_dy = t, it.x, it.y, it.h, it.dx, it.dy
    for band in range(BANDS):
        for plane in range(3):
            it.sure_colours[band, plane] = _band_colour(it.template, band, plane)


@pixel_kernel
def note_courses(hypotheses: Array, t: float, p: Parameters) -> None:
    """After a meeting, an object keeps its old course for a while, unless it is plainly still on it."""
    for index in range(len(hypotheses)):
        it = hypotheses[index]
        alone = t - it.alone_since
        if not it.id or it.sight < ALONE or (alone < p.parting_seconds and it.sure > it.born):
            continue
        settled = it.sure >= it.alone_since or alone > p.settle_seconds
        if settled or t - it.sure > p.lost_seconds + alone or _course_cost(it, it, t, p) < p.claim_margin:
            _note_course(it, t)
