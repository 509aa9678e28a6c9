"""Detections as measurements of the same hypotheses that blobs measure.

The detector confirms, names and splits. It is blind to much, so finding nothing counts against nothing.
"""

import math
from typing import Any, NamedTuple

import lap
import numpy as np

from analytics.core.arrays import Array, Image
from analytics.core.kernels import pixel_kernel, rule
from analytics.vision.detection.detector import FAMILIES, LABELS
from analytics.vision.records import Label
from analytics.vision.tracking import lifecycle
from analytics.vision.tracking.appearance import Planes, similarity
from analytics.vision.tracking.blobs import AREA, BOTTOM, COLUMNS, LEFT, RIGHT, TOP
from analytics.vision.tracking.boxes import containment, corners, region
from analytics.vision.tracking.hypotheses import (
    ALONE,
    COVERED,
    DETECTED,
    FOLLOWED,
    HIDDEN,
    MERGED,
    UNKNOWN,
    Hypothesis,
)
from analytics.vision.tracking.parameters import Parameters

Detection = Any  # one record of DETECTION
_PERSON = LABELS.index(Label.PERSON)
# A rider is often found without the bicycle, and scraps of scenery pass for animals.
_VOTE_WEIGHTS = np.array(
    [{Label.BICYCLE: 3.0, Label.MOTORCYCLE: 3.0, Label.ANIMAL: 0.5}.get(it, 1.0) for it in LABELS]
)


class Look(NamedTuple):
    """What the detector found in one frame."""

    found: Array  # of DETECTION, in pixels of the analysed picture
    examined: Array  # for each hypothesis, whether it was looked at, at a scale that suits it


def fuse(pool: Array, count: int, t: float, look: Look, frame: Planes, p: Parameters) -> int:
    """Measure the first `count` hypotheses of the pool, and add new ones. Returns the new count."""
    hypotheses, (picture, mask, _) = pool[:count], frame
    support = np.empty(len(look.found))
    _support(look.found, mask, support)
    # Parked vehicles are scenery. Someone who has stood there all along may be part of the background too.
    wanted = (support >= p.min_support) | (look.found["label"] == _PERSON)
    found, support = look.found.compress(wanted), support[wanted]
    explained, costs = np.zeros(count), np.empty((count, len(found)))
    _explain(hypotheses, found, mask, mask.copy(), explained)
    _costs(hypotheses, t, found, support, explained, (picture, mask, np.zeros_like(mask)), costs, p)
    owners = _owners(costs, p.detection_null_cost)
    _miss_others(hypotheses, t, owners, look.examined, explained, p)
    return _measure_all(pool, count, t, found, support, owners, np.zeros(COLUMNS), mask, p)


def _owners(costs: Array, limit: float) -> Array:
    """The hypothesis that each detection is, or -1."""
    if not costs.size:  # `lapjv` would write outside its arrays
        return np.full(costs.shape[1], -1, np.int32)
    _, _, rows = lap.lapjv(costs, extend_cost=True, cost_limit=limit)
    return np.where(costs[rows, np.arange(len(rows))] < limit, rows, -1).astype(np.int32)


@pixel_kernel
def _count(part: Image) -> int:
    count = 0
    for y in range(part.shape[0]):
        for x in range(part.shape[1]):
            count += part[y, x] > 0
    return count


@pixel_kernel
def _support(found: Array, mask: Image, out: Array) -> None:
    """The share of each detection that is foreground."""
    for at in range(len(found)):
        inside = mask[region(corners(found[at]))]
        out[at] = _count(inside) / max(inside.size, 1)


@pixel_kernel
def _explain(hypotheses: Array, found: Array, mask: Image, rest: Image, out: Array) -> None:
    """The share of each hypothesis's foreground that lies in detections. `rest` is a copy of the mask."""
    for one in found:
        left, top, right, bottom = corners(one)
        rest[region((left - 0.1 * one.w, top - 1, right + 0.1 * one.w, bottom + 1))] = 0
    for index in range(len(hypotheses)):
        box = region(corners(hypotheses[index]))
        whole = _count(mask[box])
        out[index] = (whole - _count(rest[box])) / max(whole, 1)


@pixel_kernel
def _costs(
    hypotheses: Array,
    t: float,
    found: Array,
    support: Array,
    explained: Array,
    frame: Planes,
    out: Array,
    p: Parameters,
) -> None:
    """Of saying that each hypothesis is each detection."""
    for index, it in enumerate(hypotheses):
        # A picture of a person, or a dummy, must not keep a track for ever.
        idle = t - max(it.supported, it.rest_since) > p.unsupported_seconds
        for at, one in enumerate(found):
            cost = min(_box_cost(it, t, one, frame, p), _nesting_cost(it, one, explained[index], p))
            cost += p.other_label_cost * (it.label != UNKNOWN and FAMILIES[it.label] != FAMILIES[one.label])
            cost += p.unconfirmed_cost * (it.id == 0) + p.low_score_cost * (0.8 - one.score)
            barred = it.hits < FOLLOWED or (idle and support[at] < p.min_support)
            out[index, at] = p.detection_null_cost if barred else min(cost, p.detection_null_cost)


@rule
def _box_cost(it: Hypothesis, t: float, found: Detection, frame: Planes, p: Parameters) -> float:
    """With a heavy tail for height, since the box of someone partly hidden is often short."""
    if it.var_position > p.redetect_spread**2 * it.w * it.h or t - it.seen > p.redetect_seconds:
        return 2 * p.detection_null_cost
    floor = p.detection_spread**2 * it.w * it.h
    variance = it.var_position + floor
    place = ((found.x - it.x) ** 2 + (found.y - it.y) ** 2) / (2 * variance)
    height = 3 * math.log1p(math.log(found.h / it.h) ** 2 / (6 * p.detection_height_tolerance**2))
    cost = place + height + math.log(variance / floor) + p.occluded_cost * it.occluded
    if cost < p.detection_null_cost:
        fit = similarity(it, (found.x, found.y, found.w, found.h), frame, p.colour_range)
        cost += p.detection_appearance_cost * (1 - max(fit, 0))
    return float(cost)


@rule
def _nesting_cost(it: Hypothesis, found: Detection, explained: float, p: Parameters) -> float:
    """A box from a blob may be a group's or a fragment's, and then it only overlaps the real one."""
    within, around = containment(corners(it), corners(found)), containment(corners(found), corners(it))
    overlap, unnamed = min(within, around), it.label == UNKNOWN
    from_blob = not it.anchored and it.sight > (COVERED if unnamed else MERGED)
    least = 0.15 if unnamed and explained >= p.min_explained else 0.4
    if from_blob and max(within, around) > 0.6 and overlap > least:
        return (p.detection_null_cost - p.unconfirmed_cost) * (1 - overlap / 2)
    return 2 * p.detection_null_cost


@pixel_kernel
def _measure_all(
    pool: Array,
    count: int,
    t: float,
    found: Array,
    support: Array,
    owners: Array,
    blob: Array,
    mask: Image,
    p: Parameters,
) -> int:
    """A detection that has no owner begins a hypothesis, if it is sure enough. Returns the new count."""
    for at, one in enumerate(found):
        crowding, index = _crowding(one, found), int(owners[at])
        birth_score = p.birth_score + (p.nested_birth_score - p.birth_score) * max(2 * crowding - 1, 0)
        if index < 0 and one.score >= birth_score and count < len(pool) - 1:
            _begin(pool, count, t, one, blob, p)
            index, count = count, count + 1
        if index >= 0:
            _measure(pool[index], t, one, support[at], crowding, mask, p)
    return count


@rule
def _crowding(one: Detection, found: Array) -> float:
    overlapped = -1.0  # by itself
    for other in found:
        overlapped += containment(corners(one), corners(other))
    return min(overlapped, 1)


@rule
def _measure(
    it: Hypothesis, t: float, found: Detection, support: float, crowding: float, mask: Image, p: Parameters
) -> None:
    x, y, w, h = found.x, found.y, found.w, found.h
    _vote(it, found, p)
    it.detected, it.score, it.support, it.crowding = t, found.score, support, crowding
    it.looked, it.looked_h, it.misses, it.occluded, it.adrift = t, h, 0, False, False
    if support >= p.min_support:
        it.supported = t
        it.vouched += p.detection_evidence * max(found.score - p.birth_score, 0) * max(0.3, 1 - crowding)
    differs = abs(math.log(w / it.w)) > 0.5 or abs(math.log(h / it.h)) > 0.3
    if it.sight == ALONE and it.blob >= 0 and h < p.upright * w and not differs:
        return  # a vehicle keeps to its own blob, or its box would jump at every look
    if differs and not it.anchored:
        _reset_box(it, x, y, w, h, p)
    it.found_x, it.found_y, it.found_w, it.found_h = x, y, w, h
    it.found_area = w * h * min(max(support, 0.45), 0.65 if found.label == _PERSON else 1)
    it.at_edge = min(x - w / 2, y - h / 2, mask.shape[1] - x - w / 2, mask.shape[0] - y - h / 2) < 1.5
    it.sight, it.anchored = DETECTED, True


@rule
def _vote(it: Hypothesis, found: Detection, p: Parameters) -> None:
    it.votes[found.label] += _VOTE_WEIGHTS[found.label] * max(found.score - p.vote_score, 0)
    best = it.votes.argmax()
    it.label = best if it.votes[best] >= p.label_votes else UNKNOWN


@rule
def _reset_box(it: Hypothesis, x: float, y: float, w: float, h: float, p: Parameters) -> None:
    """It was a group or a fragment. Moving to the real box is not motion."""
    if not it.id:
        it.first_x, it.first_y, it.first_w, it.first_h = x, y, w, h
        it.serial, it.born, it.path = 0, it.seen, 0
    it.x, it.y, it.w, it.h, it.last_x, it.last_y = x, y, w, h, x, y
    it.var_speed += p.speed_drift**2 * w * h
    it.tallest = 0


@pixel_kernel
def _miss_others(
    hypotheses: Array, t: float, owners: Array, examined: Array, explained: Array, p: Parameters
) -> None:
    for index, it in enumerate(hypotheses):
        if examined[index] and index not in owners:
            _miss(it, t, explained[index], p)


@rule
def _miss(it: Hypothesis, t: float, explained: float, p: Parameters) -> None:
    it.misses += 1
    it.looked, it.looked_h = t, it.h
    if explained < p.min_explained:
        it.vouched /= 2
        return
    if it.label == UNKNOWN:  # it is a part of what was detected, or several of them
        it.ended = not it.id or it.misses > 1
    if it.sight != ALONE or it.ended:
        it.sight, it.occluded = HIDDEN, True


@rule
def _begin(pool: Array, index: int, t: float, found: Detection, blob: Array, p: Parameters) -> None:
    blob[LEFT], blob[TOP], blob[RIGHT], blob[BOTTOM] = corners(found)
    blob[AREA] = found.w * found.h / 2
    lifecycle.begin(pool, index, t, blob)
    it, area = pool[index], found.w * found.h
    it.hits, it.fitness, it.var_size = FOLLOWED, 0.5, p.detection_size_noise**2
    it.var_position, it.var_speed = p.template_noise**2 * area, (2 * p.speed_drift) ** 2 * area
