"""Kalman models of place and size: how they move, learn, begin and end.

Noise is measured in an object's own size and in seconds, so the same figures serve every distance and rate.
"""

import math

from analytics.core.arrays import Array
from analytics.core.kernels import pixel_kernel, rule
from analytics.vision.tracking.blobs import AREA, BOTTOM, LEFT, RIGHT, TOP
from analytics.vision.tracking.hypotheses import (
    ALONE,
    COVERED,
    FASTEST,
    FOLLOWED,
    HIDDEN,
    LOOK_COLUMNS,
    LOOK_ROWS,
    MERGED,
    PAIR,
    PARTLY,
    SEED,
    Hypothesis,
)

WANDER = 0.7  # sizes a second that speed may change by in a second
PAIRS_A_BLOB = 3
# An object that was lost in mid-picture is kept for this long, for a new track to take up its journey.
LOST_SECONDS = 6.0
DOUBT_SECONDS = 4.0


@rule
def _size(it: Hypothesis) -> float:
    return math.sqrt(it.w * it.h)


@rule
def _noise(it: Hypothesis) -> float:
    return ((0.06 if it.sight == ALONE else 0.12) * _size(it) + 0.3) ** 2


@pixel_kernel
def predict(hypotheses: Array, dt: float, slope: float, rows: int) -> None:
    for index in range(len(hypotheses)):
        it = hypotheses[index]
        # In perspective, size goes with nearness and speed with its square.
        nearness = max(1 + slope * ((it.y + it.h / 2) / rows - 0.5), slope * it.h / rows, 0.05)
        growth = math.exp(min(dt, 0.5) * min(1.3, max(-1.3, slope * it.dy / rows / nearness)))
        it.x, it.y = it.x + it.dx * dt * growth, it.y + it.dy * dt * growth
        if it.sight > COVERED:
            it.dx, it.dy = it.dx * growth**2, it.dy * growth**2
            it.w, it.h, it.area = it.w * growth, it.h * growth, it.area * growth**2
        # What crosses the view in a second changes its apparent speed as fast.
        speed = math.hypot(it.dx, it.dy)
        wander = (WANDER * _size(it)) ** 2 + speed**2 * min(1.0, 0.15 * speed / _size(it))
        it.var_place += dt * (2 * it.covariance + dt * (it.var_speed + dt * wander / 3))
        it.covariance += dt * (it.var_speed + dt * wander / 2)
        it.var_speed += dt * wander


@rule
def _correct_place(it: Hypothesis, step: float) -> float:
    """Returns how surprising the measurement was, in sizes."""
    total = it.var_place + _noise(it)
    place, speed = it.var_place / total, it.covariance / total
    across, down = it.found_x - it.x, it.found_y - it.y
    it.x, it.y = it.x + place * across, it.y + place * down
    it.dx, it.dy = it.dx + speed * across, it.dy + speed * down
    it.var_speed -= speed * it.covariance
    it.var_place, it.covariance = it.var_place * (1 - place), it.covariance * (1 - place)
    return math.hypot(across, down) / (_size(it) + 2 + 0.5 * min(step, _size(it)))


@rule
def _correct_size(it: Hypothesis, dt: float) -> None:
    """A size is believed at once from a clear view, and otherwise only if it lasts."""
    outgrown = it.usual and it.area > 1.4 * it.found_area  # it was two, and is now one of them
    if it.sight == PARTLY:
        seconds = 1.0 + 6 * it.ordinary
    else:
        seconds = 0.1 if outgrown or it.at_edge or not it.id else 0.15 + 0.3 * it.ordinary
    gain = 1 - math.exp(-dt / seconds)
    it.w, it.h = it.w + gain * (it.found_w - it.w), it.h + gain * (it.found_h - it.h)
    it.area += gain * (it.found_area - it.area)


@rule
def _assume_size(it: Hypothesis, dt: float, scales: Array, person: Array) -> None:
    """While a person cannot be seen whole, the scene's usual size is the best guess."""
    scale, gain = scales[min(max(int(it.y + it.h / 2), 0), len(scales) - 1)], 1 - math.exp(-dt / 2.0)
    if person[0] and it.ordinary > 0.4 and abs(math.log(it.area / person[2] / scale**2)) < 0.7:
        it.w, it.h = it.w + gain * (person[0] * scale - it.w), it.h + gain * (person[1] * scale - it.h)
        it.area += gain * (person[2] * scale**2 - it.area)


@pixel_kernel
def correct(hypotheses: Array, t: float, dt: float, scales: Array, person: Array) -> None:
    for index in range(len(hypotheses)):
        it = hypotheses[index]
        gain = 1 - math.exp(-max(dt, 0.03) / 0.4)
        if it.sight == HIDDEN:
            it.fitness *= 1 - gain
            continue
        step = math.hypot(it.dx, it.dy) * dt
        surprise = _correct_place(it, step)
        it.matched = t
        if it.sight == COVERED or it.adrift:
            it.doubt += dt
        if it.sight == COVERED:
            continue
        change = abs(math.log(it.found_area / it.area)) if it.sight == ALONE and not it.at_edge else 0.0
        it.fitness += min(gain + 0.4 * step / _size(it), 0.45) * (
            math.exp(-((surprise / 0.4) ** 2) - (change / 0.7) ** 2) - it.fitness
        )
        if it.sight != ALONE:
            _assume_size(it, dt, scales, person)
        if it.sight != MERGED:
            _correct_size(it, dt)
            it.doubt = max(0.0, it.doubt - (0 if it.adrift else 2 * dt))
            it.ordinary += (1 - math.exp(-dt / (0.7 if it.usual else 4.0))) * (it.usual - it.ordinary)
        it.hits += 1
        it.path += math.hypot(it.x - it.last_x, it.y - it.last_y)
        it.tallest = max(it.h, it.tallest * math.exp(-dt / 20))
        it.seen, it.last_x, it.last_y = t, it.x, it.y
        if math.hypot(it.x - it.rest_x, it.y - it.rest_y) > 0.3 * _size(it):
            it.rest_since, it.rest_x, it.rest_y = t, it.x, it.y


@rule
def _begin(it: Hypothesis, t: float, blob: Array) -> None:
    it.serial, it.id, it.hits, it.sight, it.blob, it.fitness = 0, 0, SEED, ALONE, -1, 0.0
    it.w = it.found_w = it.first_w = blob[RIGHT] - blob[LEFT]
    it.h = it.found_h = it.first_h = blob[BOTTOM] - blob[TOP]
    it.x = it.found_x = it.first_x = it.last_x = it.rest_x = blob[LEFT] + it.w / 2
    it.y = it.found_y = it.first_y = it.last_y = it.rest_y = blob[TOP] + it.h / 2
    it.area = it.found_area = blob[AREA]
    it.group = 0
    it.apart = it.adrift = it.entered = it.at_edge = it.usual = it.cut = False
    for row in range(LOOK_ROWS):
        for column in range(LOOK_COLUMNS):
            for value in range(4):
                it.look[row, column, value] = 0
    it.doubt = it.path = it.tallest = it.abreast = it.ordinary = 0.0
    it.born = it.seen = it.matched = it.rest_since = t
    it.dx = it.dy = it.var_place = it.covariance = it.var_speed = 0.0


@rule
def _pair(it: Hypothesis, seed: Hypothesis) -> None:
    dt = it.born - seed.born
    it.hits, it.born = PAIR, seed.born
    it.first_x, it.first_y, it.first_w, it.first_h = seed.x, seed.y, seed.w, seed.h
    it.fitness = 0.3 if abs(it.x - seed.x) < it.w and abs(it.y - seed.y) < it.h else 0.0
    it.path = math.hypot(it.x - seed.x, it.y - seed.y)
    it.dx, it.dy = (it.x - seed.x) / dt, (it.y - seed.y) / dt
    it.var_place = _noise(it) + ((it.w - seed.w) ** 2 + (it.h - seed.h) ** 2) / 8
    it.covariance, it.var_speed = it.var_place / dt, 2 * it.var_place / dt**2 + 0.05 * (it.dx**2 + it.dy**2)


@rule
def _distance(it: Hypothesis, seed: Hypothesis) -> float:
    """How unlike two sightings of one thing they are. Above 1 they cannot be."""
    reach = _size(it) * min(4.0, 0.5 + FASTEST * (it.born - seed.born))
    return math.hypot(math.hypot(it.x - seed.x, it.y - seed.y) / reach, math.log(it.area / seed.area) / 1.5)


@pixel_kernel
def hypothesise(pool: Array, count: int, t: float, blobs: Array, owners: Array, smallest: float) -> int:
    """Make each unexplained blob a seed, and pair it with the likeliest seeds of the frame before."""
    old = count
    for at in range(len(blobs)):
        if owners[at] or blobs[at, AREA] < smallest or count + 1 + PAIRS_A_BLOB > len(pool):
            continue
        fresh = pool[count]
        _begin(fresh, t, blobs[at])
        count += 1
        passed = -1.0
        for _ in range(PAIRS_A_BLOB):
            nearest, least = -1, 1.0
            for index in range(old):
                if pool[index].hits == SEED and passed < _distance(fresh, pool[index]) < least:
                    nearest, least = index, _distance(fresh, pool[index])
            if nearest < 0:
                break
            _begin(pool[count], t, blobs[at])
            _pair(pool[count], pool[nearest])
            count, passed = count + 1, least
    return count


@rule
def _has_left(centre: float, length: float, speed: float, extent: int, unseen: bool) -> bool:
    """More than half out and going, it ends at once, or its last sliver could pass for someone entering."""
    beyond, soon = (
        abs(centre - extent / 2) - extent / 2 + 1,
        abs(centre + 0.4 * speed - extent / 2) - extent / 2,
    )
    return beyond > length / 2 or (beyond > 0 and (unseen or soon > length / 2))


@rule
def _is_over(it: Hypothesis, t: float, width: int, height: int) -> bool:
    unseen = it.sight == HIDDEN
    if _has_left(it.x, it.w, it.dx, width, unseen) or _has_left(it.y, it.h, it.dy, height, unseen):
        return True
    if it.sight > COVERED:
        return bool(it.doubt > DOUBT_SECONDS)
    if not it.id:
        return bool(it.hits < FOLLOWED or it.fitness < 0.25 or it.doubt > DOUBT_SECONDS)
    inside = (
        it.w / 4 < it.x + it.dx / 2 < width - it.w / 4 and it.h / 4 < it.y + it.dy / 2 < height - it.h / 4
    )
    gone = not inside and it.sight == HIDDEN
    return bool(it.doubt > DOUBT_SECONDS or t - it.seen > (0.4 if gone else LOST_SECONDS))


@pixel_kernel
def prune(hypotheses: Array, t: float, width: int, height: int) -> int:
    """Keep at the front those that live on, and return how many they are."""
    count = 0
    for index in range(len(hypotheses)):
        if not _is_over(hypotheses[index], t, width, height):
            if count != index:
                hypotheses[count] = hypotheses[index]
            count += 1
    return count
