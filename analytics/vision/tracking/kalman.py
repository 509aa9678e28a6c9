"""The Kalman filter of each hypothesis's position, velocity and size.

Noise is measured in an object's own size and in seconds, so the same figures serve every distance and rate.
"""

import math

from analytics.core.arrays import Array
from analytics.core.kernels import pixel_kernel, rule
from analytics.vision.tracking.hypotheses import ALONE, COVERED, DETECTED, HIDDEN, MERGED, PARTLY, Hypothesis
from analytics.vision.tracking.parameters import Parameters


@rule
def _size(it: Hypothesis) -> float:
    return math.sqrt(it.w * it.h)


@pixel_kernel
def predict(hypotheses: Array, t: float, dt: float, slope: float, rows: int, p: Parameters) -> None:
    for index in range(len(hypotheses)):
        it = hypotheses[index]
        it.anchored = it.score > 0 and t - it.detected < p.anchor_seconds and it.misses < 2
        it.occluded = it.occluded and t - it.looked < p.anchor_seconds
        # In perspective, size goes with nearness and speed with its square.
        nearness = max(1 + slope * ((it.y + it.h / 2) / rows - 0.5), slope * it.h / rows, 0.05)
        growth = math.exp(min(dt, 0.5) * min(1.3, max(-1.3, slope * it.dy / rows / nearness)))
        it.x, it.y = it.x + it.dx * dt * growth, it.y + it.dy * dt * growth
        if it.sight > COVERED:
            it.dx, it.dy = it.dx * growth**2, it.dy * growth**2
            it.w, it.h, it.area = it.w * growth, it.h * growth, it.area * growth**2
        elif it.score:
            it.dy *= math.exp(-dt * it.h / it.w / p.coast_seconds)
        # What crosses the view in a second changes its apparent speed as fast.
        speed = math.hypot(it.dx, it.dy)
        drift = (p.speed_drift * _size(it)) ** 2 + speed**2 * min(1.0, 0.15 * speed / _size(it))
        it.var_position += dt * (2 * it.covariance + dt * (it.var_speed + dt * drift / 3))
        it.covariance += dt * (it.var_speed + dt * drift / 2)
        it.var_speed += dt * drift
        it.var_size += dt * p.size_drift**2


@rule
def _correct_position(it: Hypothesis, p: Parameters) -> None:
    noise = p.outline_noise if it.sight == ALONE else p.template_noise
    if it.sight == DETECTED:
        noise = p.detection_noise / it.score * (1 + p.crowding_noise * it.crowding)
    elif it.sight == MERGED and it.anchored:
        noise = p.anchored_noise / it.fit**2
    total = it.var_position + (noise * _size(it) + 0.3) ** 2
    position, speed = it.var_position / total, it.covariance / total
    across, down = it.found_x - it.x, it.found_y - it.y
    it.x, it.y = it.x + position * across, it.y + position * down
    # The box of someone upright jumps up and down as others hide the legs or the head.
    upright = min(1.0, it.w / it.h) if it.anchored and it.sight != ALONE else 1.0
    it.dx, it.dy = it.dx + speed * across, it.dy + speed * down * upright
    it.var_speed -= speed * it.covariance
    it.var_position, it.covariance = it.var_position * (1 - position), it.covariance * (1 - position)


@rule
def _size_noise(it: Hypothesis, p: Parameters) -> float:
    """A blob says less about the size of something that is known to be of the usual size."""
    if it.sight == DETECTED:
        return float(p.detection_size_noise / it.score**2 * (1 + p.crowding_noise * it.crowding))
    if it.sight == PARTLY:
        return float(p.partial_size_noise * (1 + 6 * it.regularity))
    parted = it.usual and it.area > 1.4 * it.found_area  # it was two, and is now one of them
    return float(p.outline_size_noise * (0.6 if parted or it.at_edge or not it.id else 1 + 2 * it.regularity))


@rule
def _resize(it: Hypothesis, gain: float, w: float, h: float, area: float) -> None:
    it.w, it.h = it.w + gain * (w - it.w), it.h + gain * (h - it.h)
    it.area += gain * (area - it.area)


@rule
def _correct_size(it: Hypothesis, dt: float, scales: Array, person: Array, p: Parameters) -> None:
    if it.sight != MERGED:
        noise = _size_noise(it, p)
        # The filter would otherwise trust a doubtful blob more for each frame in which it has seen no better.
        prior = min(it.var_size, p.size_drift * math.sqrt(dt) * noise) if it.sight == PARTLY else it.var_size
        gain = prior / (prior + noise**2)
        _resize(it, gain, it.found_w, it.found_h, it.found_area)
        it.var_size *= 1 - gain
    if it.sight < ALONE and not it.anchored and person[0] and it.regularity > 0.4:
        scale = scales[min(max(int(it.y + it.h / 2), 0), len(scales) - 1)]
        if abs(math.log(it.area / person[2] / scale**2)) < p.area_tolerance:
            gain = 1 - math.exp(-dt / p.usual_size_seconds)
            _resize(it, gain, person[0] * scale, person[1] * scale, person[2] * scale**2)


@rule
def _update_fitness(it: Hypothesis, dt: float, p: Parameters) -> None:
    gain = 1 - math.exp(-max(dt, 0.03) / p.fitness_seconds)
    if it.sight == HIDDEN:
        it.fitness *= 1 - gain
    elif it.sight > COVERED:
        size, step = _size(it), math.hypot(it.dx, it.dy) * dt
        surprise = math.hypot(it.found_x - it.x, it.found_y - it.y) / (size + 2 + 0.5 * min(step, size))
        change = math.log(it.found_area / it.area) if it.sight == ALONE and not it.at_edge else 0.0
        fit = math.exp(-((surprise / p.position_tolerance) ** 2) - (change / p.area_tolerance) ** 2)
        it.fitness += min(gain + 0.4 * step / size, 0.45) * (fit - it.fitness)


@rule
def _update_history(it: Hypothesis, t: float, dt: float, p: Parameters) -> None:
    if it.sight == PARTLY or it.sight == ALONE:
        it.regularity += (1 - math.exp(-dt / (0.7 if it.usual else 4.0))) * (it.usual - it.regularity)
    if it.sight != MERGED and not it.adrift:
        it.doubt = 0.0 if it.sight == DETECTED else max(0.0, it.doubt - 2 * dt)
    it.hits += 1
    it.path += math.hypot(it.x - it.last_x, it.y - it.last_y)
    foot = it.y + it.h / 2
    if it.h > it.tallest or math.hypot(it.x - it.tall_x, foot - it.tall_foot) > 0.6 * it.tallest:
        it.tall_x, it.tall_foot, it.tallest = it.x, foot, it.h
    it.seen, it.last_x, it.last_y = t, it.x, it.y
    if math.hypot(it.x - it.rest_x, it.y - it.rest_y) > p.rest_radius * _size(it):
        it.rest_since, it.rest_x, it.rest_y = t, it.x, it.y
    elif t - it.rest_since > 2:  # the trembling of a box at rest is no detour
        it.path = math.hypot(it.x - it.first_x, it.y - it.first_y)
    if it.h > it.near_h:
        it.near_y, it.near_h, it.reach = it.y, it.h, 0.0
    it.reach = max(it.reach, abs(it.y - it.near_y))
    speck = p.distant_pixels / (2 if it.h > p.upright * it.w else 1)  # people walk away and turn back
    small = it.sight >= ALONE and it.h < min(p.distant_share * it.near_h, speck)
    it.distant = (it.distant or small) and it.reach > it.near_h / 2


@pixel_kernel
def correct(hypotheses: Array, t: float, dt: float, scales: Array, person: Array, p: Parameters) -> None:
    """`scales` by row and `person` are the scene's perspective and usual size, as in `Sizes`."""
    for index in range(len(hypotheses)):
        it = hypotheses[index]
        _update_fitness(it, dt, p)
        if it.sight < ALONE:
            it.alone_since = t
        if it.sight == HIDDEN:
            continue
        _correct_position(it, p)
        it.matched = t
        if it.sight == COVERED or it.adrift:
            it.doubt += dt
        if it.sight > COVERED:
            _correct_size(it, dt, scales, person, p)
            _update_history(it, t, dt, p)
