"""Detections as measurements of the same hypotheses that blobs measure.

The detector confirms, names and splits. It is blind to much, so finding nothing counts against nothing.
"""

from typing import NamedTuple

import lap
import numpy as np

from analytics.core.arrays import Array, Image
from analytics.vision.detection.detector import FAMILIES, LABELS
from analytics.vision.records import Label
from analytics.vision.tracking import lifecycle
from analytics.vision.tracking.appearance import Planes, similarity
from analytics.vision.tracking.blobs import COLUMNS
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

_PERSON = LABELS.index(Label.PERSON)
# A rider is often found without the bicycle, and scraps of scenery pass for animals.
_VOTE_WEIGHTS = [{Label.BICYCLE: 3.0, Label.MOTORCYCLE: 3.0, Label.ANIMAL: 0.5}.get(it, 1.0) for it in LABELS]


class Look(NamedTuple):
    """What the detector found in one frame."""

    found: Array  # of DETECTION, in pixels of the analysed picture
    examined: Array  # for each hypothesis, whether it was looked at, at a scale that suits it


def fuse(pool: Array, count: int, t: float, look: Look, frame: Planes, p: Parameters) -> int:
    """Measure the first `count` hypotheses of the pool, and add new ones. Returns the new count."""
    hypotheses, mask = pool[:count], frame[1]
    support = np.array([_foreground_share(mask, box) for box in corners(look.found)])
    # Parked vehicles are scenery. Someone who has stood there all along may be part of the background too.
    wanted = (support >= p.min_support) | (look.found["label"] == _PERSON)
    found, support = look.found[wanted], support[wanted]
    explained = _explained(hypotheses, found, mask)
    costs = _costs(hypotheses, t, found, support, explained >= p.min_explained, frame, p)
    pairs = _cheapest_pairs(costs, p.detection_null_cost)
    crowding = np.minimum(np.sum(containment(corners(found), corners(found)), axis=1) - 1, 1)
    missed, unmatched = (
        look.examined.copy(),
        found["score"] >= np.interp(crowding, (0.5, 1), (p.birth_score, p.nested_birth_score)),
    )
    for index, at in pairs:
        _measure(hypotheses[index], t, found[at], support[at], crowding[at], mask, p)
        missed[index] = unmatched[at] = False
    for index in np.flatnonzero(missed).tolist():
        _miss(hypotheses[index], t, explained[index], p)
    for at in np.flatnonzero(unmatched)[: len(pool) - 1 - count].tolist():
        _begin(pool, count, t, found[at], p)
        _measure(pool[count], t, found[at], support[at], crowding[at], mask, p)
        count += 1
    return count


def _cheapest_pairs(costs: Array, limit: float) -> list[tuple[int, int]]:
    if not costs.size:  # `lapjv` would write outside its arrays
        return []
    _, columns, _ = lap.lapjv(costs, extend_cost=True, cost_limit=limit)
    return [(row, at) for row, at in enumerate(columns.tolist()) if at >= 0 and costs[row, at] < limit]


def corners(boxes: Array) -> Array:
    """Left, top, right and bottom of hypotheses or detections."""
    x, y, across, down = boxes["x"], boxes["y"], boxes["w"] / 2, boxes["h"] / 2
    return np.array([x - across, y - down, x + across, y + down]).T


def containment(boxes: Array, others: Array) -> Array:
    """The share of each box that is inside each of the others."""
    sides = np.minimum(boxes[:, None, 2:], others[:, 2:]) - np.maximum(boxes[:, None, :2], others[:, :2])
    areas = (boxes[:, None, 2:] - boxes[:, None, :2]).prod(axis=2)
    return np.asarray(np.maximum(sides, 0).prod(axis=2) / (areas + 1e-9))


def region(box: Array) -> tuple[slice, slice]:
    left, top, right, bottom = (max(round(side), 0) for side in box.tolist())
    return np.s_[top:bottom, left:right]


def _foreground_share(mask: Image, box: Array) -> float:
    inside = mask[region(box)]
    return np.count_nonzero(inside) / max(inside.size, 1)


def _explained(hypotheses: Array, found: Array, mask: Image) -> Array:
    """The share of each hypothesis's foreground that lies in detections."""
    if not len(found):
        return np.zeros(len(hypotheses))
    outside = mask.copy()
    for box in corners(found) + np.outer(found["w"], (-0.1, 0, 0.1, 0)) + (0, -1, 0, 1):
        outside[region(box)] = 0
    regions = map(region, corners(hypotheses))
    counts = np.array([(np.count_nonzero(outside[it]), np.count_nonzero(mask[it])) for it in regions])
    left, whole = counts.reshape(-1, 2).T
    return np.asarray((whole - left) / np.maximum(whole, 1))


def _costs(
    hypotheses: Array, t: float, found: Array, support: Array, explained: Array, frame: Planes, p: Parameters
) -> Array:
    """Of saying that each hypothesis is each detection."""
    costs = _box_costs(hypotheses[:, None], found, p)
    astray = hypotheses["var_position"] > p.redetect_spread**2 * hypotheses["w"] * hypotheses["h"]
    costs[astray | (t - hypotheses["seen"] > p.redetect_seconds)] = np.inf
    untaken = frame[0], frame[1], np.zeros_like(frame[1])
    for index, at in np.argwhere(costs < p.detection_null_cost).tolist():
        fit = similarity(hypotheses[index], found[at].item()[:4], untaken, p.colour_range)
        costs[index, at] += p.detection_appearance_cost * (1 - max(fit, 0))
    costs = np.minimum(costs, _nesting_costs(hypotheses, found, explained, p))
    labels = hypotheses["label"][:, None]
    costs += p.other_label_cost * ((labels != UNKNOWN) & (FAMILIES[labels] != FAMILIES[found["label"]]))
    costs += p.unconfirmed_cost * (hypotheses["id"] == 0)[:, None] + p.low_score_cost * (0.8 - found["score"])
    # A picture of a person, or a dummy, must not keep a track for ever.
    idle = t - np.maximum(hypotheses["supported"], hypotheses["rest_since"]) > p.unsupported_seconds
    barred = np.outer(idle, support < p.min_support) | (hypotheses["hits"] < FOLLOWED)[:, None]
    return np.where(barred, p.detection_null_cost, np.minimum(costs, p.detection_null_cost))


def _box_costs(it: Array, found: Array, p: Parameters) -> Array:
    """With a heavy tail for height, since the box of someone partly hidden is often short."""
    floor = p.detection_spread**2 * it["w"] * it["h"]
    variance = it["var_position"] + floor
    place = ((found["x"] - it["x"]) ** 2 + (found["y"] - it["y"]) ** 2) / (2 * variance)
    height = 3 * np.log1p(np.log(found["h"] / it["h"]) ** 2 / (6 * p.detection_height_tolerance**2))
    return np.asarray(place + height + np.log(variance / floor) + p.occluded_cost * it["occluded"])


def _nesting_costs(hypotheses: Array, found: Array, explained: Array, p: Parameters) -> Array:
    """A box from a blob may be a group's or a fragment's, and then it only overlaps the real one."""
    inside = containment(corners(hypotheses), corners(found))
    around = containment(corners(found), corners(hypotheses)).T
    overlap = np.minimum(inside, around)
    unnamed = hypotheses["label"] == UNKNOWN
    from_blob = ~hypotheses["anchored"] & (hypotheses["sight"] > np.where(unnamed, COVERED, MERGED))
    least = np.where(explained & unnamed, 0.15, 0.4)
    nested = from_blob[:, None] & (np.maximum(inside, around) > 0.6) & (overlap > least[:, None])
    return np.where(nested, (p.detection_null_cost - p.unconfirmed_cost) * (1 - overlap / 2), np.inf)


def _measure(
    it: Hypothesis, t: float, found: Array, support: float, crowding: float, mask: Image, p: Parameters
) -> None:
    x, y, w, h, score, label = found.item()
    _vote(it, label, score, p)
    it["detected"], it["score"], it["support"], it["crowding"] = t, score, support, crowding
    it["looked"], it["looked_h"], it["misses"], it["occluded"], it["adrift"] = t, h, 0, False, False
    if support >= p.min_support:
        it["supported"] = t
        it["vouched"] += p.detection_evidence * max(score - p.birth_score, 0) * max(0.3, 1 - crowding)
    differs = abs(np.log(w / it["w"])) > 0.5 or abs(np.log(h / it["h"])) > 0.3
    if it["sight"] == ALONE and it["blob"] >= 0 and h < p.upright * w and not differs:
        return  # a vehicle keeps to its own blob, or its box would jump at every look
    if differs and not it["anchored"]:
        _reset_box(it, x, y, w, h, p)
    it["found_x"], it["found_y"], it["found_w"], it["found_h"] = x, y, w, h
    it["found_area"] = w * h * min(max(support, 0.45), 0.65 if label == _PERSON else 1)
    it["at_edge"] = min(x - w / 2, y - h / 2, mask.shape[1] - x - w / 2, mask.shape[0] - y - h / 2) < 1.5
    it["sight"], it["anchored"] = DETECTED, True


def _vote(it: Hypothesis, label: int, score: float, p: Parameters) -> None:
    votes = it["votes"]
    votes[label] += _VOTE_WEIGHTS[label] * max(score - p.vote_score, 0)
    it["label"] = votes.argmax() if votes.max() >= p.label_votes else UNKNOWN


def _reset_box(it: Hypothesis, x: float, y: float, w: float, h: float, p: Parameters) -> None:
    """It was a group or a fragment. Moving to the real box is not motion."""
    if not it["id"]:
        it["first_x"], it["first_y"], it["first_w"], it["first_h"] = x, y, w, h
        it["serial"], it["born"], it["path"] = 0, it["seen"], 0
    it["x"], it["y"], it["w"], it["h"], it["last_x"], it["last_y"] = x, y, w, h, x, y
    it["var_speed"] += p.speed_drift**2 * w * h
    it["tallest"] = 0


def _miss(it: Hypothesis, t: float, explained: float, p: Parameters) -> None:
    it["misses"] += 1
    it["looked"], it["looked_h"] = t, it["h"]
    if explained < p.min_explained:
        it["vouched"] /= 2
        return
    if it["label"] == UNKNOWN:  # it is a part of what was detected, or several of them
        it["ended"] = not it["id"] or it["misses"] > 1
    if it["sight"] != ALONE or it["ended"]:
        it["sight"], it["occluded"] = HIDDEN, True


def _begin(pool: Array, index: int, t: float, found: Array, p: Parameters) -> None:
    x, y, w, h, *_ = found.item()
    blob = np.zeros(COLUMNS)
    blob[:5] = x - w / 2, y - h / 2, x + w / 2, y + h / 2, w * h / 2
    lifecycle.begin(pool, index, t, blob)
    it = pool[index]
    it["hits"], it["fitness"], it["var_size"] = FOLLOWED, 0.5, p.detection_size_noise**2
    it["var_position"], it["var_speed"] = p.template_noise**2 * w * h, (2 * p.speed_drift) ** 2 * w * h
