"""How hypotheses begin and end."""

import math

from analytics.core.arrays import Array
from analytics.core.kernels import pixel_kernel, rule
from analytics.vision.tracking.blobs import AREA, BOTTOM, LEFT, RIGHT, TOP
from analytics.vision.tracking.hypotheses import (
    ALONE,
    CLUTTER_ROWS,
    COVERED,
    FOLLOWED,
    HIDDEN,
    PAIR,
    SEED,
    UNKNOWN,
    Hypothesis,
)
from analytics.vision.tracking.parameters import Parameters

PAIRS_A_BLOB = 3
NEVER = -1e18  # as a time. Kernels may not compute with infinity


@rule
def _size(it: Hypothesis) -> float:
    return math.sqrt(it.w * it.h)


@pixel_kernel
def begin(pool: Array, index: int, t: float, blob: Array) -> None:
    """Make a row of the pool a seed. The pool's last row stays blank for this."""
    pool[index] = pool[len(pool) - 1]
    it = pool[index]
    it.hits, it.sight, it.blob, it.label = SEED, ALONE, -1, UNKNOWN
    it.blob_left, it.blob_top, it.blob_right, it.blob_bottom = (
        blob[LEFT],
        blob[TOP],
        blob[RIGHT],
        blob[BOTTOM],
    )
    it.w = it.found_w = it.first_w = blob[RIGHT] - blob[LEFT]
    it.h = it.found_h = it.first_h = blob[BOTTOM] - blob[TOP]
    it.x = it.found_x = it.first_x = it.last_x = it.rest_x = blob[LEFT] + it.w / 2
    it.y = it.found_y = it.first_y = it.last_y = it.rest_y = blob[TOP] + it.h / 2
    it.area = it.found_area = blob[AREA]
    it.born = it.seen = it.matched = it.rest_since = it.alone_since = it.supported = t
    it.looked = it.detected = it.sure = NEVER


@rule
def _pair(it: Hypothesis, seed: Hypothesis, p: Parameters) -> None:
    dt, noise = it.born - seed.born, (p.outline_noise * _size(it) + 0.3) ** 2
    it.hits, it.born = PAIR, seed.born
    it.first_x, it.first_y, it.first_w, it.first_h = seed.x, seed.y, seed.w, seed.h
    it.fitness = 0.3 if abs(it.x - seed.x) < it.w and abs(it.y - seed.y) < it.h else 0.0
    it.path = math.hypot(it.x - seed.x, it.y - seed.y)
    it.dx, it.dy = (it.x - seed.x) / dt, (it.y - seed.y) / dt
    it.var_position = noise + ((it.w - seed.w) ** 2 + (it.h - seed.h) ** 2) / 8
    it.covariance = it.var_position / dt
    it.var_speed = 2 * it.var_position / dt**2 + 0.05 * (it.dx**2 + it.dy**2)
    it.var_size = p.outline_size_noise**2


@rule
def _distance(it: Hypothesis, seed: Hypothesis, p: Parameters) -> float:
    """Between two seeds, in position and size. Above 1 they are not one thing."""
    reach = _size(it) * min(4.0, 0.5 + p.max_speed * (it.born - seed.born))
    return math.hypot(math.hypot(it.x - seed.x, it.y - seed.y) / reach, math.log(it.area / seed.area) / 1.5)


@rule
def _is_part(blob: Array, hypotheses: Array) -> bool:
    """Whether a blob lies within something that the detector has outlined."""
    for index in range(len(hypotheses)):
        it = hypotheses[index]
        across = min(blob[RIGHT], it.x + 0.6 * it.w) - max(blob[LEFT], it.x - 0.6 * it.w)
        down = min(blob[BOTTOM], it.y + 0.55 * it.h) - max(blob[TOP], it.y - 0.55 * it.h)
        within = max(across, 0) * down > 0.6 * (blob[RIGHT] - blob[LEFT]) * (blob[BOTTOM] - blob[TOP])
        if within and it.anchored and it.sight > COVERED:
            return True
    return False


@pixel_kernel
def hypothesise(
    pool: Array, count: int, t: float, blobs: Array, owners: Array, smallest: float, p: Parameters
) -> int:
    """Make each unexplained blob a seed, and pair it with the likeliest seeds of the frame before."""
    old = count
    for at in range(len(blobs)):
        full = count + 1 + PAIRS_A_BLOB >= len(pool)
        if full or owners[at] or blobs[at, AREA] < smallest or _is_part(blobs[at], pool[:old]):
            continue
        begin(pool, count, t, blobs[at])
        fresh, count, passed = pool[count], count + 1, -1.0
        for _ in range(PAIRS_A_BLOB):
            nearest, least = -1, 1.0
            for index in range(old):
                distance = _distance(fresh, pool[index], p) if pool[index].hits == SEED else 1.0
                if passed < distance < least:
                    nearest, least = index, distance
            if nearest < 0:
                break
            begin(pool, count, t, blobs[at])
            _pair(pool[count], pool[nearest], p)
            count, passed = count + 1, least
    return count


@rule
def _has_left(centre: float, length: float, speed: float, extent: int, unseen: bool) -> bool:
    """More than half out and going, it ends at once, or its last sliver could pass for someone entering."""
    beyond = abs(centre - extent / 2) - extent / 2 + 1
    soon = abs(centre + 0.4 * speed - extent / 2) - extent / 2
    return beyond > length / 2 or (beyond > 0 and (unseen or soon > length / 2))


@rule
def _is_over(it: Hypothesis, t: float, width: int, height: int, p: Parameters) -> bool:
    unseen = it.sight == HIDDEN
    left = _has_left(it.x, it.w, it.dx, width, unseen) or _has_left(it.y, it.h, it.dy, height, unseen)
    if left or it.doubt > p.doubt_seconds:
        return True
    if it.sight > COVERED:
        return False
    if not it.id and it.label != UNKNOWN:
        return bool(t - it.seen > p.redetect_seconds)
    if not it.id:
        return not it.anchored and bool(it.hits < FOLLOWED or it.fitness < p.min_fitness)
    inside = (
        it.w / 4 < it.x + it.dx / 2 < width - it.w / 4 and it.h / 4 < it.y + it.dy / 2 < height - it.h / 4
    )
    inside = inside and not (it.score and it.at_edge)
    return bool(t - it.seen > (p.lost_seconds if inside or not unseen else 0.4))


@rule
def _has_vanished(it: Hypothesis, hypotheses: Array) -> bool:
    """Whether nothing that is still seen has taken its place."""
    for index in range(len(hypotheses)):
        other = hypotheses[index]
        touches = abs(it.x - other.x) < (it.w + other.w) / 2 and abs(it.y - other.y) < (it.h + other.h) / 2
        if touches and other.sight > COVERED and other.hits > SEED:
            return False
    return True


@pixel_kernel
def prune(
    hypotheses: Array, t: float, width: int, height: int, counts: Array, clutter: Array, p: Parameters
) -> int:
    """Keep at the front those that live on, and return how many they are.

    Those that came to nothing are noted in the ring `clutter`, as rows of time, x, y and size.
    """
    for index in range(len(hypotheses)):
        it = hypotheses[index]
        if it.ended or not _is_over(it, t, width, height, p):
            continue
        it.ended = True
        if not it.id and it.hits != PAIR and _has_vanished(it, hypotheses):
            row = clutter[counts[CLUTTER_ROWS] % len(clutter)]
            row[0], row[1], row[2], row[3] = t, it.last_x, it.last_y, _size(it)
            counts[CLUTTER_ROWS] += 1
    count = 0
    for index in range(len(hypotheses)):
        if not hypotheses[index].ended:
            if count != index:
                hypotheses[count] = hypotheses[index]
            count += 1
    return count
