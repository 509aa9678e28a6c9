"""Which blob each hypothesis accounts for, and where in that blob it is."""

import math
from typing import Any

import numpy as np

from analytics.arrays import Array, Image
from analytics.kernels import kernel, rule
from analytics.vision.blobs import AREA, BOTTOM, COLUMNS, CUT, LEFT, RIGHT, TOP, USUAL
from analytics.vision.hypotheses import (
    ALONE,
    COVERED,
    FOLLOWED,
    HIDDEN,
    LOOK_COLUMNS,
    LOOK_ROWS,
    MERGED,
    PAIR,
    PARTLY,
)

Hypothesis = Any  # one record, as a kernel sees it

# Costs are negative log likelihoods.
NULL_MATCH = 7.0
LOOK_WEIGHT = 8.0
CROWDING = 2.5
# A colour this far from the remembered one, in levels, says nothing for or against a match.
COLOUR_TOLERANCE = 40.0
# Hidden for longer, an object is no longer searched for: only a new track can take up its journey.
COAST_SECONDS = 1.5


@rule
def _spread(it: Hypothesis) -> float:
    """The variance of where it may be found."""
    return float(it.var_place + (0.12 * math.sqrt(it.w * it.h) + 0.5) ** 2)


@rule
def _within(centre: float, length: float, low: float, high: float) -> float:
    """The nearest centre at which the shorter of two spans lies inside the longer."""
    one, other = low + length / 2, high - length / 2
    return min(max(centre, min(one, other)), max(one, other))


@kernel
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
            if not (0 <= u < width and 0 <= v < height) or taken[v, u]:
                continue
            if not mask[v, u]:
                score -= 0.3 * cover
                continue
            chroma = abs(picture[1, v, u] - it.look[row, column, 1])
            chroma += abs(picture[2, v, u] - it.look[row, column, 2])
            distance = abs(picture[0, v, u] - it.look[row, column, 0]) + 2 * chroma
            score += cover * max(0.1, 1 - distance / COLOUR_TOLERANCE / 2)
    return score / weight


@kernel
def join_fragments(hypotheses: Array, t: float, blobs: Array) -> int:
    """Make one blob of those that together fit an object's predicted box. Returns how many are left."""
    count = len(blobs)
    for index in range(len(hypotheses)):
        it = hypotheses[index]
        if it.hits < FOLLOWED or t - it.matched > COAST_SECONDS:
            continue
        whole, at = -1, 0
        while at < count:
            blob = blobs[at]
            across = abs((blob[LEFT] + blob[RIGHT]) / 2 - it.x) + (blob[RIGHT] - blob[LEFT]) / 2
            down = abs((blob[TOP] + blob[BOTTOM]) / 2 - it.y) + (blob[BOTTOM] - blob[TOP]) / 2
            at += 1
            if across > 0.75 * it.w + 1 or down > 0.7 * it.h + 1:
                continue
            if whole < 0:
                whole = at - 1
                continue
            into = blobs[whole]
            left, right = min(into[LEFT], blob[LEFT]), max(into[RIGHT], blob[RIGHT])
            if right - left > 1.1 * it.w + 2 or (into[USUAL] and blob[USUAL]):
                continue
            into[LEFT], into[RIGHT], into[AREA] = left, right, into[AREA] + blob[AREA]
            into[TOP], into[BOTTOM] = min(into[TOP], blob[TOP]), max(into[BOTTOM], blob[BOTTOM])
            count, at = count - 1, at - 1
            for column in range(COLUMNS):
                blob[column] = blobs[count, column]
    return count


@kernel
def price(
    hypotheses: Array, t: float, blobs: Array, picture: Image, mask: Image, taken: Image, costs: Array
) -> None:
    """What it costs to say that each hypothesis is in each blob."""
    for index in range(len(hypotheses)):
        it = hypotheses[index]
        spread = _spread(it)
        for at in range(len(blobs)):
            blob = blobs[at]
            costs[index, at] = np.inf
            if it.hits < PAIR or t - it.matched > COAST_SECONDS:
                continue
            x, y = _within(it.x, it.w, blob[LEFT], blob[RIGHT]), _within(it.y, it.h, blob[TOP], blob[BOTTOM])
            cost = ((x - it.x) ** 2 + (y - it.y) ** 2) / (2 * spread)
            if cost > NULL_MATCH:
                continue
            cost += LOOK_WEIGHT / 2 * (1 - _likeness(it, x, y, picture, mask, taken))
            if not it.id:  # what has yet to prove itself gives way, and may not hide in something larger
                cost += 1.5 * (1 - it.fitness) + 1.5 * abs(math.log(blob[AREA] / it.area))
            costs[index, at] = cost


@kernel
def assign(hypotheses: Array, blobs: Array, costs: Array, owners: Array) -> None:
    """Give out blobs from the cheapest match up, and count the owners of each."""
    for index in range(len(hypotheses)):
        hypotheses[index].blob = -1
    load = np.zeros(len(blobs))  # the area that is accounted for
    pairs = np.empty((costs.size, 2), np.int32)
    count = 0
    for index in range(len(hypotheses)):
        for at in range(len(blobs)):
            if costs[index, at] < NULL_MATCH:
                pairs[count, 0], pairs[count, 1] = index, at
                count += 1
    while True:
        best, cheapest = -1, NULL_MATCH
        for pair in range(count):
            index, at = pairs[pair, 0], pairs[pair, 1]
            it = hypotheses[index]
            room = blobs[at, AREA] - load[at]
            if it.blob >= 0 or (load[at] and not it.id and room < max(0.7 * it.area, load[at])):
                continue
            crowded = min(1.0, max(0.3, 1 - room / it.area)) if load[at] else 0
            cost = costs[index, at] + CROWDING * crowded - (1.0 if it.id else 0.0)
            if cost < cheapest:
                best, cheapest = pair, cost
        if best < 0:
            break
        it = hypotheses[pairs[best, 0]]
        it.blob = pairs[best, 1]
        load[it.blob] += it.area
        owners[it.blob] += 1
    for pair in range(count):
        index, at = pairs[pair, 0], pairs[pair, 1]
        for other in range(len(hypotheses)):
            mine, theirs = hypotheses[index].blob, hypotheses[other].blob
            if theirs == at and mine >= 0 and hypotheses[index].id and hypotheses[other].id:
                if costs[index, at] + costs[other, mine] < costs[index, mine] + costs[other, at]:
                    hypotheses[index].blob, hypotheses[other].blob = at, mine


@kernel
def _search(it: Hypothesis, blob: Array, picture: Image, mask: Image, taken: Image) -> float:
    """Find the place in a blob that best fits its look and its motion, and return the likeness there."""
    spread = _spread(it)
    best, likeness = -np.inf, 0.0
    it.found_x, it.found_y = it.x, it.y
    step = max(1.0, 0.8 * math.sqrt(spread))
    for reach in (2, 1):
        around_x, around_y = it.found_x, it.found_y
        for across in range(-reach, reach + 1):
            for down in range(-reach, reach + 1):
                x = _within(around_x + across * step, it.w, blob[LEFT], blob[RIGHT])
                y = _within(around_y + down * step, it.h, blob[TOP], blob[BOTTOM])
                prior = -((x - it.x) ** 2 + (y - it.y) ** 2) / (2 * spread)
                if prior + 2 * LOOK_WEIGHT <= best or (
                    best > -np.inf and x == it.found_x and y == it.found_y
                ):
                    continue
                fit = _likeness(it, x, y, picture, mask, taken)
                if prior + 2 * LOOK_WEIGHT * fit > best:
                    best, likeness, it.found_x, it.found_y = prior + 2 * LOOK_WEIGHT * fit, fit, x, y
        step /= 2
    return likeness


@kernel
def _take(it: Hypothesis, taken: Image) -> None:
    height, width = taken.shape
    left, top = it.found_x - it.w / 2, it.found_y - it.h / 2
    for v in range(max(0, math.ceil(top)), min(height, int(top + it.h))):
        row = int((v - top) / it.h * LOOK_ROWS)
        for u in range(max(0, math.ceil(left)), min(width, int(left + it.w))):
            if it.look[row, int((u - left) / it.w * LOOK_COLUMNS), 3] > 0.5:
                taken[v, u] = 1


@rule
def _fills(it: Hypothesis, t: float, blob: Array) -> bool:
    """Whether a blob is the whole of it and no more. Legs and arms make width the looser measure."""
    across, down = (blob[RIGHT] - blob[LEFT] + 2) / (it.w + 2), (blob[BOTTOM] - blob[TOP] + 2) / (it.h + 2)
    if not it.id or it.usual or (it.at_edge and (t - it.born < 1.5 or blob[AREA] < 1.6 * it.area)):
        return True
    slack = 0.15 if it.ordinary > 0.5 else 0.25
    return bool(abs(math.log(across)) < 2 * slack and abs(math.log(down)) < slack)


@rule
def _is_inside(it: Hypothesis, other: Hypothesis) -> bool:
    across = min(it.w, (it.w + other.w) / 2 - abs(it.found_x - other.found_x))
    down = min(it.h, (it.h + other.h) / 2 - abs(it.found_y - other.found_y))
    return bool(across > 0 and across * down > 0.7 * it.w * it.h)


@kernel
def cover(hypotheses: Array) -> None:
    """Where one object accounts for a whole blob, a smaller one inside it is behind it, or a double."""
    for index in range(len(hypotheses)):
        it = hypotheses[index]
        for at in range(len(hypotheses) if it.sight == MERGED else 0):
            other = hypotheses[at]
            if at != index and other.blob == it.blob and other.sight == MERGED and other.area >= it.area:
                if it.found_area < 1.3 * other.area and _is_inside(it, other):
                    it.sight = COVERED


@kernel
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
        it.sight = HIDDEN
        if it.blob < 0:
            continue
        blob = blobs[it.blob]
        it.found_w, it.found_h, it.found_area = blob[RIGHT] - blob[LEFT], blob[BOTTOM] - blob[TOP], blob[AREA]
        it.at_edge = blob[LEFT] <= 0 or blob[TOP] <= 0 or blob[RIGHT] >= width or blob[BOTTOM] >= height
        it.usual, it.cut = blob[USUAL] > 0, blob[CUT] > 0
        others = -it.area
        for other in range(len(hypotheses)):
            others += hypotheses[other].area if hypotheses[other].blob == it.blob else 0
        if owners[it.blob] == 1 and _fills(it, t, blob):
            it.found_x, it.found_y = blob[LEFT] + it.found_w / 2, blob[TOP] + it.found_h / 2
            it.sight = ALONE
            continue
        likeness = _search(it, blob, picture, mask, taken)
        if others < 0.15 * it.area:
            it.sight = PARTLY
            _take(it, taken)
        elif likeness > 0.05:
            it.sight = MERGED
            _take(it, taken)
        else:
            it.sight = COVERED


@kernel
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
                cell[3] *= 1 - rate
                if 0 <= u < width and 0 <= v < height and mask[v, u]:
                    cell[3] += rate
                    for plane in range(3):
                        cell[plane] += rate / cell[3] * (picture[plane, v, u] - cell[plane])
