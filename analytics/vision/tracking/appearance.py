"""A small colour template of each object, which tells it from others and finds it inside a shared blob."""

import math

from analytics.core.arrays import Array, Image
from analytics.core.kernels import pixel_kernel, rule
from analytics.vision.tracking.blobs import AREA, BOTTOM, CUT, LEFT, RIGHT, TOP, USUAL
from analytics.vision.tracking.hypotheses import (
    ALONE,
    COAST_SECONDS,
    COVERED,
    HIDDEN,
    LOOK_COLUMNS,
    LOOK_ROWS,
    MERGED,
    NULL_MATCH,
    PAIR,
    PARTLY,
    STEADY,
    SURE,
    Hypothesis,
)

# What a perfect likeness is worth against the motion model: in choosing a blob, and a place in it.
CHOOSING, PLACING = 4.0, 16.0
_WORST = -1e9
UNLIKE = 80.0  # the colour distance, in levels, at which a pixel counts only for being foreground


@rule
def _spread(it: Hypothesis) -> float:
    """The variance of where it may be found."""
    return float(it.var_place + (0.12 * math.sqrt(it.w * it.h) + 0.5) ** 2)


@rule
def _within(centre: float, length: float, low: float, high: float, extent: int) -> float:
    """The nearest centre at which the shorter of two spans lies inside the longer, or beyond the picture."""
    low, high = low if low > 0 else -length, high if high < extent else extent + length
    one, other = low + length / 2, high - length / 2
    return min(max(centre, min(one, other)), max(one, other))


@pixel_kernel
def _likeness(it: Hypothesis, x: float, y: float, picture: Image, mask: Image, taken: Image) -> float:
    """How well its look fits at a place, up to 1. Pixels that another object has taken count neither way."""
    height, width = mask.shape
    score, weight = 0.0, 1e-6
    for row in range(LOOK_ROWS):
        v = math.floor(y + it.h * ((row + 0.5) / LOOK_ROWS - 0.5))
        for column in range(LOOK_COLUMNS):
            u = math.floor(x + it.w * ((column + 0.5) / LOOK_COLUMNS - 0.5))
            cover = it.look[row, column, 3]
            weight += cover
            if not (0 <= u < width and 0 <= v < height):
                score += 0.5 * cover
                continue
            if taken[v, u] or not mask[v, u]:
                score -= 0 if taken[v, u] else 0.3 * cover
                continue
            chroma = abs(picture[1, v, u] - it.look[row, column, 1])
            chroma += abs(picture[2, v, u] - it.look[row, column, 2])
            distance = abs(picture[0, v, u] - it.look[row, column, 0]) + 2 * chroma
            score += cover * max(0.1, 1 - distance / UNLIKE)
    return score / weight


@pixel_kernel
def price(
    hypotheses: Array, t: float, blobs: Array, picture: Image, mask: Image, taken: Image, costs: Array
) -> None:
    """What it costs to say that each hypothesis is in each blob."""
    for index in range(len(hypotheses)):
        it = hypotheses[index]
        spread = _spread(it)
        for at in range(len(blobs)):
            blob = blobs[at]
            costs[index, at] = 2 * NULL_MATCH
            if it.hits < PAIR or t - it.matched > COAST_SECONDS:
                continue
            x = _within(it.x, it.w, blob[LEFT], blob[RIGHT], mask.shape[1])
            y = _within(it.y, it.h, blob[TOP], blob[BOTTOM], mask.shape[0])
            cost = ((x - it.x) ** 2 + (y - it.y) ** 2) / (2 * spread)
            if cost > NULL_MATCH:
                continue
            cost += CHOOSING * (1 - _likeness(it, x, y, picture, mask, taken))
            if not it.id:  # what has yet to prove itself gives way, and may not hide in something larger
                steady = it.hits >= STEADY and it.fitness > SURE
                cost += 1.5 * (1 - it.fitness) + (0.3 if steady else 1.5) * abs(
                    math.log(blob[AREA] / it.area)
                )
            elif it.sight == HIDDEN:  # the longer it has coasted, the more of the picture it could claim
                cost += math.log(spread / (spread - it.var_place)) + 0.5 * abs(math.log(blob[AREA] / it.area))
            costs[index, at] = cost + max(0.0, math.log(0.5 * it.area / blob[AREA]))


@pixel_kernel
def _search(it: Hypothesis, blob: Array, picture: Image, mask: Image, taken: Image) -> float:
    """Find the place in a blob that best fits its look and its motion, and return the likeness there."""
    spread = _spread(it)
    best, likeness = _WORST, 0.0
    it.found_x, it.found_y = it.x, it.y
    step = max(1.0, 0.8 * math.sqrt(spread))
    for reach in (2, 1):
        around_x, around_y = it.found_x, it.found_y
        for across in range(-reach, reach + 1):
            for down in range(-reach, reach + 1):
                x = _within(around_x + across * step, it.w, blob[LEFT], blob[RIGHT], mask.shape[1])
                y = _within(around_y + down * step, it.h, blob[TOP], blob[BOTTOM], mask.shape[0])
                prior = -((x - it.x) ** 2 + (y - it.y) ** 2) / (2 * spread)
                if prior + PLACING <= best or (best > _WORST and x == it.found_x and y == it.found_y):
                    continue
                fit = _likeness(it, x, y, picture, mask, taken)
                if prior + PLACING * fit > best:
                    best, likeness, it.found_x, it.found_y = prior + PLACING * fit, fit, x, y
        step /= 2
    return likeness


@pixel_kernel
def _take(it: Hypothesis, taken: Image) -> None:
    height, width = taken.shape
    left, top = it.found_x - it.w / 2, it.found_y - it.h / 2
    for v in range(max(0, math.ceil(top)), min(height, int(top + it.h))):
        row = int((v - top) / it.h * LOOK_ROWS)
        for u in range(max(0, math.ceil(left)), min(width, int(left + it.w))):
            if it.look[row, int((u - left) / it.w * LOOK_COLUMNS), 3] > 0.5:
                taken[v, u] = 1


@rule
def _outline(it: Hypothesis, blob: Array, width: int, height: int) -> None:
    """Measure a blob. What is leaving the picture keeps its size, so that it slides out and is gone."""
    left, top, right, bottom = blob[LEFT], blob[TOP], blob[RIGHT], blob[BOTTOM]
    it.at_edge = left <= 0 or top <= 0 or right >= width or bottom >= height
    it.blob_left, it.blob_right = left, right
    it.usual, it.cut = blob[USUAL] > 0, blob[CUT] > 0
    if it.at_edge and it.entered:
        left = min(left, right - it.w) if left <= 0 else left
        right = max(right, left + it.w) if right >= width else right
        top = min(top, bottom - it.h) if top <= 0 else top
        bottom = max(bottom, top + it.h) if bottom >= height else bottom
    it.found_x, it.found_y = (left + right) / 2, (top + bottom) / 2
    it.found_w, it.found_h = right - left, bottom - top
    it.found_area = (
        blob[AREA] * it.found_w * it.found_h / (blob[RIGHT] - blob[LEFT]) / (blob[BOTTOM] - blob[TOP])
    )


@rule
def _fills(it: Hypothesis, t: float) -> bool:
    """Whether its blob is the whole of it and no more. Legs and arms make width the looser measure."""
    entering = it.at_edge and not it.entered and (t - it.born < 1.5 or it.found_area < 1.6 * it.area)
    if not it.id or it.usual or entering:
        return True
    across, down = (it.found_w + 2) / (it.w + 2), (it.found_h + 2) / (it.h + 2)
    slack = 0.15 if it.ordinary > 0.5 else 0.25
    return bool(abs(math.log(across)) < 2 * slack and abs(math.log(down)) < slack)


@rule
def _neighbours(it: Hypothesis, hypotheses: Array) -> float:
    """The area of the others in its blob."""
    area, it.apart = -it.area, it.group > 0
    for index in range(len(hypotheses)):
        if hypotheses[index].blob == it.blob:
            area += hypotheses[index].area
            it.apart &= hypotheses[index].group == it.group
    return float(area)


@pixel_kernel
def measure(
    hypotheses: Array,
    t: float,
    order: Array,
    blobs: Array,
    owners: Array,
    picture: Image,
    mask: Image,
    taken: Image,
) -> None:
    """Place each hypothesis in its blob, in `order` from the nearest, which hides those behind it."""
    height, width = mask.shape
    for index in order:
        it = hypotheses[index]
        it.sight, it.adrift = HIDDEN, False
        if it.blob < 0:
            continue
        blob = blobs[it.blob]
        _outline(it, blob, width, height)
        others = _neighbours(it, hypotheses)
        if owners[it.blob] == 1 and _fills(it, t):
            it.sight, it.entered = ALONE, it.entered or (it.id > 0 and not it.at_edge)
            continue
        likeness = _search(it, blob, picture, mask, taken)
        it.adrift = likeness < 0.45 and blob[AREA] > 4 * it.area
        if blob[AREA] < 0.15 * it.area:  # a scrap must not keep it alive, or shrink it
            it.sight = COVERED
        elif others < 0.15 * it.area:
            it.sight = PARTLY
            _take(it, taken)
        elif likeness > 0.05:
            it.sight = MERGED
            _take(it, taken)
        else:
            it.sight = COVERED


@pixel_kernel
def remember(hypotheses: Array, dt: float, picture: Image, mask: Image) -> None:
    """Blend what is seen of each lone object into its look."""
    height, width = mask.shape
    for index in range(len(hypotheses)):
        it = hypotheses[index]
        if it.sight != ALONE and it.sight != PARTLY:
            continue
        alone = it.sight == ALONE
        w, h = (it.found_w, it.found_h) if alone else (it.w, it.h)
        rate = max(1 / it.hits if it.serial else 1.0, 1 - math.exp(-dt / (1.0 if alone else 4.0)))
        for row in range(LOOK_ROWS):
            v = math.floor(it.found_y + h * ((row + 0.5) / LOOK_ROWS - 0.5))
            for column in range(LOOK_COLUMNS):
                u = math.floor(it.found_x + w * ((column + 0.5) / LOOK_COLUMNS - 0.5))
                cell = it.look[row, column]
                if not (0 <= u < width and 0 <= v < height):
                    continue
                cell[3] *= 1 - rate
                if mask[v, u]:
                    cell[3] += rate
                    for plane in range(3):
                        cell[plane] += rate / cell[3] * (picture[plane, v, u] - cell[plane])
