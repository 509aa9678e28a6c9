"""Which hypotheses are objects, and which of those are lost ones that have come back."""

import math

import numpy as np

from analytics.core.arrays import Array, Image
from analytics.core.kernels import pixel_kernel, rule
from analytics.vision.tracking.hypotheses import (
    COVERED,
    FOLLOWED,
    IDS,
    MERGED,
    SEED,
    Hypothesis,
)
from analytics.vision.tracking.identity import claim_cost, join_cost
from analytics.vision.tracking.parameters import Parameters


def measure_stirring(it: Hypothesis, luma: Image, earlier: Image, mask: Image, p: Parameters) -> float:
    """The share of its foreground that has changed, other than by light, and more than its surroundings.

    Nothing changes in a bag or a ghost. Around a leaf, other leaves change too.
    """
    x, y, h = int(it["x"]), int(it["y"]), int(it["h"]) + 2
    around = np.s_[max(y - h, 0) : y + h, max(x - h, 0) : x + h]
    own = np.s_[int(it["blob_top"]) : int(it["blob_bottom"]), int(it["blob_left"]) : int(it["blob_right"])]
    shares = []
    for box, foreground in (own, True), (around, False):
        change = (luma[box].astype(np.int16) - earlier[box])[(mask[box] > 0) == foreground]
        shares.append(float(np.mean(abs(change - change.mean()) > p.stir_levels)) if change.size else 0.0)
    return max(shares[0] - p.stir_contrast * shares[1], 0.0)


@rule
def _ramp(value: float, low: float, high: float) -> float:
    return min(1.0, max(0.0, (value - low) / (high - low)))


@rule
def _shift(centre: float, length: float, first_centre: float, first_length: float) -> float:
    """How far both ends have gone the same way. Something that only swells or shrinks has not moved."""
    return max(0.0, abs(centre - first_centre) - abs(length - first_length) / 2)


@rule
def _motion_evidence(it: Hypothesis, p: Parameters) -> float:
    """Clutter flickers, sways or jumps about. An object goes somewhere predictably, or stands and stirs."""
    size, age = math.sqrt(it.w * it.h), it.seen - it.born
    if it.area < p.min_thickness * max(it.w, it.h) ** 2 or it.path > p.max_speed * size * age:
        return 0.0
    distance = math.hypot(it.x - it.first_x, it.y - it.first_y)
    across, down = _shift(it.x, it.w, it.first_x, it.first_w), _shift(it.y, it.h, it.first_y, it.first_h)
    # What comes straight at the camera mostly swells, but its centre moves too.
    travel = max(math.hypot(across, down), distance / 2.5) / (p.travel_pixels + p.travel_sizes * size)
    straight = min(1.0, distance / (p.straightness * it.path + 1e-6)) ** 2
    standing = it.stirred / p.stir_seconds * _ramp(it.h / it.w, p.upright, 1.4 * p.upright)
    predictable = min(1.0, it.fitness / (p.good_fitness + 0.1)) ** 2
    return float(predictable * (travel * straight + standing))


@rule
def _clutter_near(it: Hypothesis, t: float, clutter: Array, p: Parameters) -> float:
    """How many blobs of about its size have lately come to nothing around it."""
    size, count = math.sqrt(it.w * it.h), 0.0
    radius = p.clutter_radius * size
    for row in range(len(clutter)):
        then, x, y, other = clutter[row, 0], clutter[row, 1], clutter[row, 2], clutter[row, 3]
        if size / 3 < other < 3 * size and abs(x - it.x) < radius and abs(y - it.y) < radius:
            count += math.exp((then - t) / p.clutter_seconds)
    return count


@rule
def _is_chance(it: Hypothesis, hypotheses: Array) -> bool:
    """In snow some flakes line up. The more blobs like it appear from nowhere, the longer it must last."""
    seeds = 0
    for index in range(len(hypotheses)):
        other = hypotheses[index]
        seeds += other.hits == SEED and it.area / 3 < other.area < 3 * it.area
    return bool(it.hits <= max(FOLLOWED, 2 * seeds - FOLLOWED))


@rule
def _comes_back(gone: Hypothesis, y: float) -> bool:
    """Whether it has gone into the distance, and this row is on the way back."""
    return bool(gone.distant and abs(y - gone.near_y) < gone.reach - 0.5 * gone.h)


@rule
def _is_left_behind(old: Hypothesis, new: Hypothesis) -> bool:
    """Whether a track has stayed with a bag while its owner walked off as something new."""
    beside = abs(new.first_x - old.x) < 1.2 * old.tallest and abs(new.first_y - old.y) < new.h
    lower = old.found_h < 0.75 * min(old.tallest, new.h) and new.h < 1.3 * old.tallest
    lies = math.hypot(old.dx, old.dy) < 0.5 * new.h
    return bool(beside and lower and lies and old.sight > MERGED and not old.anchored)


@rule
def _predecessor(it: Hypothesis, hypotheses: Array, t: float, p: Parameters) -> int:
    """The object whose track a new one most likely continues, or -1."""
    earlier, cheapest = -1, p.max_join_cost
    for index in range(len(hypotheses)):
        old, cost = hypotheses[index], p.max_join_cost
        if not old.id or _comes_back(old, it.y):
            continue
        if old.sight <= COVERED and old.seen < it.born + 0.5:
            cost = join_cost(it, old, p)
        elif old.sight > COVERED and _is_left_behind(old, it):
            cost = p.max_join_cost - 1
        cost = min(cost, claim_cost(it, old, t, p))
        if cost < cheapest:
            earlier, cheapest = index, cost
    return earlier


@pixel_kernel
def confirm(hypotheses: Array, t: float, counts: Array, clutter: Array, p: Parameters) -> None:
    """Give each new object an id: that of a lost one, if it fits."""
    for index in range(len(hypotheses)):
        it = hypotheses[index]
        if it.id and _comes_back(it, it.y):  # it has met oncoming traffic
            it.ended = True
        if it.id or it.ended or not it.serial or it.sight <= COVERED:
            continue
        it.from_outside |= it.at_edge
        it.evidence = _motion_evidence(it, p) / (1 + it.misses if it.score else 1)
        if it.evidence > 0.1:
            it.evidence /= 1 + 1.5 * math.log1p(_clutter_near(it, t, clutter, p) / p.clutter_count)
        it.evidence += it.vouched
        if it.evidence < 1 or it.seen - it.born < p.min_age or _is_chance(it, hypotheses):
            continue
        earlier = _predecessor(it, hypotheses, t, p)
        if earlier < 0:
            counts[IDS] += 1
            it.id = counts[IDS]
        else:
            _take_over(it, hypotheses[earlier])


@rule
def _take_over(it: Hypothesis, lost: Hypothesis) -> None:
    it.id, lost.id, lost.ended = lost.id, 0, True
    it.near_y, it.near_h = lost.near_y, lost.near_h
    it.reach = abs(it.y - it.near_y)
    it.distant = lost.distant
    if lost.votes[lost.label] > it.votes[it.label]:
        it.label = lost.label
    for label in range(len(it.votes)):
        it.votes[label] += lost.votes[label]
