"""A small colour template of each object, which tells it from others and finds it inside a shared blob."""

import math

from analytics.core.arrays import Array, Image
from analytics.core.kernels import pixel_kernel, rule
from analytics.vision.tracking.blobs import AREA, BOTTOM, CUT, LEFT, RIGHT, TOP, USUAL
from analytics.vision.tracking.hypotheses import (
    ALONE,
    COVERED,
    DETECTED,
    HIDDEN,
    MERGED,
    PAIR,
    PARTLY,
    TEMPLATE_COLUMNS,
    TEMPLATE_ROWS,
    Hypothesis,
)
from analytics.vision.tracking.parameters import Parameters

# A frame is its picture, its mask, and the pixels that nearer objects have taken.
Planes = tuple[Image, Image, Image]
_WORST = -1e9


@rule
def _variance(it: Hypothesis, p: Parameters) -> float:
    """Of where it may be found."""
    return float(it.var_position + (p.template_noise * math.sqrt(it.w * it.h) + 0.5) ** 2)


@rule
def _within(centre: float, length: float, low: float, high: float, extent: int) -> float:
    """The nearest centre at which the shorter of two spans lies inside the longer, or beyond the picture."""
    low, high = low if low > 0 else -length, high if high < extent else extent + length
    one, other = low + length / 2, high - length / 2
    return min(max(centre, min(one, other)), max(one, other))


@rule
def _confined(it: Hypothesis, x: float, y: float, width: int, height: int) -> tuple[float, float]:
    """The nearest place in its blob, unless the detector has shown that the blob is only a part of it."""
    if it.blob < 0 or (it.anchored and (it.support < 0.4 or it.blob_bottom - it.blob_top < 0.85 * it.h)):
        return x, y
    return _within(x, it.w, it.blob_left, it.blob_right, width), _within(
        y, it.h, it.blob_top, it.blob_bottom, height
    )


@pixel_kernel
def similarity(it: Hypothesis, box: tuple[float, float, float, float], frame: Planes, span: float) -> float:
    """How well its template fits a box, up to 1. Pixels that another object has taken count neither way.

    Background counts against it, except so far as the detector has shown that the mask misses this object.
    """
    (picture, mask, taken), (x, y, w, h) = frame, box
    height, width = mask.shape
    missed = max(0.0, 1 - it.support / 0.5) if it.anchored else 0.0
    score, weight = 0.0, 1e-6
    for row in range(TEMPLATE_ROWS):
        v = math.floor(y + h * ((row + 0.5) / TEMPLATE_ROWS - 0.5))
        for column in range(TEMPLATE_COLUMNS):
            u = math.floor(x + w * ((column + 0.5) / TEMPLATE_COLUMNS - 0.5))
            cover = it.template[row, column, 3]
            weight += cover
            if not (0 <= u < width and 0 <= v < height):
                score += 0.5 * cover
            elif not taken[v, u]:
                chroma = abs(picture[1, v, u] - it.template[row, column, 1])
                chroma += abs(picture[2, v, u] - it.template[row, column, 2])
                fit = max(0.1, 1 - (abs(picture[0, v, u] - it.template[row, column, 0]) + 2 * chroma) / span)
                score += cover * (fit if mask[v, u] else missed * fit - 0.3 * (1 - missed))
    return score / weight


@pixel_kernel
def match_costs(
    hypotheses: Array, t: float, blobs: Array, frame: Planes, costs: Array, p: Parameters
) -> None:
    """What it costs to say that each hypothesis is in each blob."""
    height, width = frame[1].shape
    for index in range(len(hypotheses)):
        it = hypotheses[index]
        variance = _variance(it, p)
        for at in range(len(blobs)):
            blob = blobs[at]
            costs[index, at] = 2 * p.null_cost
            if it.hits < PAIR or t - it.matched > p.coast_seconds:
                continue
            x = _within(it.x, it.w, blob[LEFT], blob[RIGHT], width)
            y = _within(it.y, it.h, blob[TOP], blob[BOTTOM], height)
            cost = ((x - it.x) ** 2 + (y - it.y) ** 2) / (2 * variance)
            if cost > p.null_cost:
                continue
            cost += p.appearance_cost * (1 - similarity(it, (x, y, it.w, it.h), frame, p.colour_range))
            ratio = abs(math.log(blob[AREA] / it.area))
            if not it.id:  # what has yet to prove itself gives way, and may not hide in something larger
                steady = it.anchored or (it.hits >= p.steady_hits and it.fitness > p.good_fitness)
                cost += 1.5 * (1 - it.fitness) + (0.3 if steady else 1.5) * ratio
            elif it.sight == HIDDEN:  # the longer it has coasted, the more of the picture it could claim
                cost += math.log(variance / (variance - it.var_position)) + 0.5 * ratio
            costs[index, at] = cost + max(0.0, math.log(0.5 * it.area / blob[AREA]))


@pixel_kernel
def _search(it: Hypothesis, frame: Planes, p: Parameters) -> float:
    """Find the place that best fits its template and its motion, and return the similarity there."""
    height, width = frame[1].shape
    variance = _variance(it, p)
    best, best_fit = _WORST, 0.0
    it.found_x, it.found_y = it.x, it.y
    step = max(1.0, 0.8 * math.sqrt(variance))
    for reach in (2, 1):
        around_x, around_y = it.found_x, it.found_y
        for across in range(-reach, reach + 1):
            for down in range(-reach, reach + 1):
                x, y = _confined(it, around_x + across * step, around_y + down * step, width, height)
                prior = -((x - it.x) ** 2 + (y - it.y) ** 2) / (2 * variance)
                if prior + p.placement_cost <= best or (
                    best > _WORST and x == it.found_x and y == it.found_y
                ):
                    continue
                fit = similarity(it, (x, y, it.w, it.h), frame, p.colour_range)
                if prior + p.placement_cost * fit > best:
                    best, best_fit, it.found_x, it.found_y = prior + p.placement_cost * fit, fit, x, y
        step /= 2
    return best_fit


@pixel_kernel
def _take(it: Hypothesis, taken: Image) -> None:
    height, width = taken.shape
    left, top = it.found_x - it.w / 2, it.found_y - it.h / 2
    for v in range(max(0, math.ceil(top)), min(height, int(top + it.h))):
        row = int((v - top) / it.h * TEMPLATE_ROWS)
        for u in range(max(0, math.ceil(left)), min(width, int(left + it.w))):
            if it.template[row, int((u - left) / it.w * TEMPLATE_COLUMNS), 3] > 0.5:
                taken[v, u] = 1


@rule
def _outline(it: Hypothesis, blob: Array, width: int, height: int) -> None:
    """Measure a blob. What is leaving the picture keeps its size, so that it slides out and is gone."""
    left, top, right, bottom = blob[LEFT], blob[TOP], blob[RIGHT], blob[BOTTOM]
    it.at_edge = left <= 0 or top <= 0 or right >= width or bottom >= height
    it.blob_left, it.blob_top, it.blob_right, it.blob_bottom = left, top, right, bottom
    it.usual, it.cut = blob[USUAL] > 0, blob[CUT] > 0
    density = blob[AREA] / (right - left) / (bottom - top)
    if it.at_edge and it.entered:
        left = min(left, right - it.w) if left <= 0 else left
        right = max(right, left + it.w) if right >= width else right
        top = min(top, bottom - it.h) if top <= 0 else top
        bottom = max(bottom, top + it.h) if bottom >= height else bottom
    it.found_x, it.found_y = (left + right) / 2, (top + bottom) / 2
    it.found_w, it.found_h = right - left, bottom - top
    it.found_area = density * it.found_w * it.found_h


@rule
def _fills(it: Hypothesis, t: float, p: Parameters) -> bool:
    """Whether its blob is the whole of it and no more. Legs and arms make width the looser measure."""
    entering = it.at_edge and not it.entered and (t - it.born < 1.5 or it.found_area < 1.6 * it.area)
    if not it.anchored and (not it.id or it.usual or entering):
        return True
    across, down = (it.found_w + 2) / (it.w + 2), (it.found_h + 2) / (it.h + 2)
    tolerance = p.known_height_tolerance if it.anchored or it.regularity > 0.5 else p.height_tolerance
    tolerance *= 1 + max(0.0, abs(it.dy) / it.h - 1) / 3  # what crosses rows fast changes size fast
    return bool(abs(math.log(across)) < 2 * tolerance and abs(math.log(down)) < tolerance)


@rule
def _neighbours(it: Hypothesis, hypotheses: Array) -> float:
    """The area of the others in its blob."""
    area, it.apart = -it.area, it.group > 0
    for index in range(len(hypotheses)):
        if hypotheses[index].blob == it.blob:
            area += hypotheses[index].area
            it.apart &= hypotheses[index].group == it.group
    return float(area)


@rule
def _sight_in_blob(it: Hypothesis, hypotheses: Array, area: float, fit: float, p: Parameters) -> int:
    it.adrift = fit < p.min_similarity and area > 4 * it.area
    if area < p.min_visible * it.area:  # a scrap must not keep it alive, or shrink it
        return COVERED
    neighbours = _neighbours(it, hypotheses)
    it.load = (it.area + neighbours) / area
    if neighbours < p.min_visible * it.area:
        return PARTLY
    return MERGED if fit > 0.05 else COVERED


@pixel_kernel
def measure(
    hypotheses: Array, t: float, order: Array, blobs: Array, owners: Array, frame: Planes, p: Parameters
) -> None:
    """Find each hypothesis, in `order` from the nearest, which hides those behind it."""
    height, width = frame[1].shape
    for index in order:
        it = hypotheses[index]
        it.sight, it.adrift, it.apart, it.load = HIDDEN, False, False, 0.0
        if it.blob >= 0:
            _outline(it, blobs[it.blob], width, height)
            # A vehicle's own blob is a good outline, and it may grow too fast for the last detection's.
            it.anchored = it.anchored and (owners[it.blob] > 1 or it.h > p.upright * it.w)
            if owners[it.blob] == 1 and _fills(it, t, p):
                it.sight, it.occluded = ALONE, False
                it.entered = it.entered or (it.id > 0 and not it.at_edge)
                continue
        if it.occluded and it.blob >= 0:  # all that is known is that it is somewhere in this blob
            it.x, it.y = _confined(it, it.x, it.y, width, height)
            it.matched = t
        if it.occluded or it.anchored:  # its blob may reach the edge without it
            it.at_edge = abs(it.x - width / 2) > (width - it.w) / 2 - 1
        if it.occluded or not (it.anchored or it.blob >= 0):
            continue
        fit = it.fit = _search(it, frame, p)
        if it.anchored:
            it.sight = MERGED if fit > p.min_visible else HIDDEN
        else:
            it.sight = _sight_in_blob(it, hypotheses, blobs[it.blob, AREA], fit, p)
        if it.sight > COVERED:
            _take(it, frame[2])


@rule
def _template_rate(it: Hypothesis, dt: float, p: Parameters) -> float:
    if it.hits == 1 or not it.serial:
        return 1.0
    if it.sight == DETECTED:
        return float(0.05 + 0.45 * (1 - it.crowding) ** 2)
    return max(1 / it.hits, 1 - math.exp(-dt / p.template_seconds / (1 if it.sight == ALONE else 4)))


@pixel_kernel
def update_templates(hypotheses: Array, dt: float, frame: Planes, p: Parameters) -> None:
    """Blend what is seen of each lone or detected object into its template."""
    picture, mask, _ = frame
    height, width = mask.shape
    for index in range(len(hypotheses)):
        it = hypotheses[index]
        if it.sight < PARTLY:
            continue
        w, h = (it.w, it.h) if it.sight == PARTLY else (it.found_w, it.found_h)
        rate = _template_rate(it, dt, p)
        for row in range(TEMPLATE_ROWS):
            down = (row + 0.5) / TEMPLATE_ROWS - 0.5
            for column in range(TEMPLATE_COLUMNS):
                across = (column + 0.5) / TEMPLATE_COLUMNS - 0.5
                u, v = math.floor(it.found_x + w * across), math.floor(it.found_y + h * down)
                if not (0 <= u < width and 0 <= v < height):
                    continue
                cell = it.template[row, column]
                cell[3] *= 1 - rate
                # The middle of a detection is the object, whatever the mask says.
                if mask[v, u] or (it.sight == DETECTED and (across / 0.3) ** 2 + (down / 0.45) ** 2 < 1):
                    cell[3] += rate
                    for plane in range(3):
                        cell[plane] += rate / cell[3] * (picture[plane, v, u] - cell[plane])
