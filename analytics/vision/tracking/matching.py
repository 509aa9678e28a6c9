"""Which blob each hypothesis accounts for."""

import numpy as np

from analytics.core.arrays import Array
from analytics.core.kernels import kernel, pixel_kernel, rule
from analytics.vision.tracking.blobs import AREA, BOTTOM, COLUMNS, LEFT, RIGHT, TOP, USUAL
from analytics.vision.tracking.hypotheses import COVERED, FOLLOWED, MERGED, Hypothesis
from analytics.vision.tracking.parameters import Parameters


@pixel_kernel
def _unite(blobs: Array, count: int, kept: int, gone: int) -> int:
    into, blob = blobs[kept], blobs[gone]
    into[LEFT], into[RIGHT] = min(into[LEFT], blob[LEFT]), max(into[RIGHT], blob[RIGHT])
    into[TOP], into[BOTTOM] = min(into[TOP], blob[TOP]), max(into[BOTTOM], blob[BOTTOM])
    into[AREA] += blob[AREA]
    for column in range(COLUMNS):
        blob[column] = blobs[count - 1, column]
    return count - 1


@rule
def _are_one_person(one: Array, other: Array, scales: Array, person: Array, p: Parameters) -> bool:
    bottom = max(one[BOTTOM], other[BOTTOM])
    width, height = person[0] * scales[int(bottom)], person[1] * scales[int(bottom)]
    across = (max(one[RIGHT], other[RIGHT]) - min(one[LEFT], other[LEFT])) / width
    down = (bottom - min(one[TOP], other[TOP])) / height
    parts = (one[BOTTOM] - one[TOP] + other[BOTTOM] - other[TOP]) / height
    stacked = min(one[RIGHT], other[RIGHT]) > max(one[LEFT], other[LEFT])
    tall = p.halves_height[0] < down < p.halves_height[1] and p.halves_parts[0] < parts < p.halves_parts[1]
    return bool(stacked and across < p.halves_width and tall)


@pixel_kernel
def join_halves(blobs: Array, scales: Array, person: Array, p: Parameters) -> int:
    """A rail, a sign, or a coat of the wall's colour, leaves a head above legs. Returns how many are left."""
    count = len(blobs)
    for upper in range(count if person[0] else 0):
        for lower in range(count - 1, upper, -1):
            whole = blobs[upper, USUAL] or blobs[lower, USUAL]
            if not whole and _are_one_person(blobs[upper], blobs[lower], scales, person, p):
                count = _unite(blobs, count, upper, lower)
    return count


@rule
def _belong_together(it: Hypothesis, one: Array, other: Array, p: Parameters) -> bool:
    width = max(one[RIGHT], other[RIGHT]) - min(one[LEFT], other[LEFT])
    height = max(one[BOTTOM], other[BOTTOM]) - min(one[TOP], other[TOP])
    area = one[AREA] + other[AREA]
    usual_areas = area * max(one[USUAL] / one[AREA], other[USUAL] / other[AREA])
    beside = max(one[LEFT], other[LEFT]) - min(one[RIGHT], other[RIGHT])
    fits = width <= p.fragments_width * it.w + 2 and height <= p.fragments_height * it.h + 2
    return bool(fits and usual_areas < p.fragments_area and beside < p.fragment_gap * height + 1)


@pixel_kernel
def join_fragments(hypotheses: Array, t: float, blobs: Array, p: Parameters) -> int:
    """Make one blob of those that together fit an object's predicted box. Returns how many are left."""
    count = len(blobs)
    for index in range(len(hypotheses)):
        it = hypotheses[index]
        if it.hits < FOLLOWED or it.matched < t - p.coast_seconds:
            continue
        whole, at = -1, 0
        while at < count:
            blob = blobs[at]
            across = abs((blob[LEFT] + blob[RIGHT]) / 2 - it.x) + (blob[RIGHT] - blob[LEFT]) / 2
            down = abs((blob[TOP] + blob[BOTTOM]) / 2 - it.y) + (blob[BOTTOM] - blob[TOP]) / 2
            at += 1
            if across > p.fragment_reach[0] * it.w + 1 or down > p.fragment_reach[1] * it.h + 1:
                continue
            if whole < 0:
                whole = at - 1
                continue
            into = blobs[whole]
            if not _belong_together(it, into, blob, p):
                continue
            count, at = _unite(blobs, count, whole, at - 1), at - 1
    return count


@kernel
def assign(hypotheses: Array, blobs: Array, costs: Array, owners: Array, p: Parameters) -> None:
    """Give out blobs from the cheapest match up, and count the owners of each."""
    for index in range(len(hypotheses)):
        hypotheses[index].blob = -1
    load = np.zeros(len(blobs))  # the area that is accounted for
    pairs = np.empty((costs.size, 2), np.int32)
    count = 0
    for index in range(len(hypotheses)):
        for at in range(len(blobs)):
            if costs[index, at] < p.null_cost:
                pairs[count, 0], pairs[count, 1] = index, at
                count += 1
    while True:
        best, cheapest = -1, p.null_cost
        for pair in range(count):
            index, at = pairs[pair, 0], pairs[pair, 1]
            it = hypotheses[index]
            room = blobs[at, AREA] - load[at]
            proven = it.id or it.anchored or (it.hits >= p.steady_hits and it.fitness > p.good_fitness)
            if it.blob >= 0 or (load[at] and not proven and room < p.min_room * max(it.area, load[at])):
                continue
            crowded = min(1.0, max(p.min_crowding, 1 - room / it.area)) if load[at] else 0
            cost = costs[index, at] + p.crowding_cost * crowded - (p.confirmed_bonus if it.id else 0.0)
            if cost < cheapest:
                best, cheapest = pair, cost
        if best < 0:
            break
        it = hypotheses[pairs[best, 0]]
        it.blob = pairs[best, 1]
        load[it.blob] += it.area
        owners[it.blob] += 1
    for pair in range(count):
        _swap(hypotheses, costs, pairs[pair, 0], pairs[pair, 1])


@pixel_kernel
def _swap(hypotheses: Array, costs: Array, index: int, wanted: int) -> None:
    """Trade blobs with another object if that costs the two of them less, as when they part."""
    it = hypotheses[index]
    for at in range(len(hypotheses) if it.id and 0 <= it.blob != wanted else 0):
        other = hypotheses[at]
        traded = costs[index, wanted] + costs[at, it.blob]
        if other.id and other.blob == wanted and traded < costs[index, it.blob] + costs[at, wanted]:
            it.blob, other.blob = wanted, it.blob
            return


@rule
def _is_inside(it: Hypothesis, other: Hypothesis, p: Parameters) -> bool:
    across = min(it.w, (it.w + other.w) / 2 - abs(it.found_x - other.found_x))
    down = min(it.h, (it.h + other.h) / 2 - abs(it.found_y - other.found_y))
    return bool(across > 0 and across * down > p.covered_share * it.w * it.h)


@pixel_kernel
def cover(hypotheses: Array, blobs: Array, p: Parameters) -> None:
    """Where one object accounts for a whole blob, a smaller one inside it is behind it, or a double."""
    for index in range(len(hypotheses)):
        it = hypotheses[index]
        for at in range(len(hypotheses) if it.sight == MERGED and not it.anchored else 0):
            other = hypotheses[at]
            larger = at != index and other.blob == it.blob and other.sight == MERGED and other.area >= it.area
            if not larger:
                continue
            if not (it.id or other.id or other.score):  # neither has gone anywhere: they are one
                it.sight, it.ended = COVERED, True
            single = 0 < blobs[it.blob, USUAL] < p.single_area
            if single or (it.found_area < p.covered_area * other.area and _is_inside(it, other, p)):
                it.sight = COVERED
