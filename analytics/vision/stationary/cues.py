"""What a changed region looks like, in the picture and in the background. Cues run from 0 to 1."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from analytics.core.arrays import Array, Image
from analytics.video.pixels import to_bgr
from analytics.vision.detection.detector import LABELS, Detector
from analytics.vision.records import VEHICLES, Label, Polygon
from analytics.vision.stationary import parameters as p
from analytics.vision.stationary.detail import Detail
from analytics.vision.stationary.dual import DualForeground
from analytics.vision.stationary.layers import BLACK
from analytics.vision.stationary.regions import (
    Rect,
    Region,
    around,
    box_iou,
    contours,
    despeckled,
    grown,
    intersection,
    quantile,
)

Cues = dict[str, float]
ZERO = BLACK[:, None, None]


class Shape(NamedTuple):
    """Of an object without its shadow and reflection, in pixels of the grid."""

    rect: Rect
    outline: Polygon
    area: float


def ramp(value: float, low: float, high: float) -> float:
    """From 0 at `low` to 1 at `high`, on a logarithmic scale."""
    return min(max(math.log(max(value, 1e-6) / low) / math.log(high / low), 0), 1)


def appearance(region: Region, detail: Detail, dual: DualForeground) -> tuple[Shape, Cues]:
    background = dual.background
    size = math.sqrt(region.rect[2] * region.rect[3])
    rows, columns = window = around(region.rect, 0.6 * size + 2)
    proposal = region.spread(background.shape[1:])[window]
    zoom = min(p.CUE_SIZE / size, detail.zoom)
    scaled = max(round(proposal.shape[1] * zoom), 3), max(round(proposal.shape[0] * zoom), 3)
    now, before = (
        _resized(it, scaled) - ZERO for it in (detail.now(window), detail.before(background, window))
    )
    passing = grown(despeckled((dual.age[window] > 0) & (dual.evidence[window] == 0)), 1) & ~proposal
    proposed, passing = _resized(np.array([proposal, passing], np.float32), scaled) > 0
    ground = ~grown(proposed, math.ceil(zoom * max(size / 5, 1)))
    before *= quantile((now[0][ground] + 8).clip(1) / (before[0][ground] + 8).clip(1)) or 1
    mask = _segment(now, before, proposed | ~ground & ~passing)
    scale = np.divide(proposal.shape[::-1], scaled)
    shape = _shape(mask, scale, (columns.start, rows.start))
    cues = contrast_cues(now, before, mask) | _shape_cues(mask)
    cues["trimmed"] = ramp(region.area / shape.area, 1.2, 4)
    cues["small"] = ramp(math.sqrt(shape.area) * detail.zoom, 20, 6)
    return shape, cues


def _resized(picture: Image, size: tuple[int, int]) -> Array:
    return np.array([cv2.resize(plane, size, interpolation=cv2.INTER_AREA) for plane in picture], np.float32)


def _compare(now: Array, before: Array) -> tuple[Array, Array, Array]:
    """The size of the change, its gain, and the change of colour that a shadow would not make."""
    gain = np.maximum(now[0], 4) / np.maximum(before[0], 4)
    tint = np.minimum(*(np.abs(now[1:] - before[1:] * by).sum(axis=0) for by in (gain, 1)))
    return np.abs(now - before).sum(axis=0), gain, tint


def _segment(now: Array, before: Array, proposed: Array) -> Array:
    """Of a few thresholds on the change, the one that gives the clearest and most compact outline.

    The lowest keeps an object that is partly like its ground. The highest drops shadows and reflections,
    which are colourless and weaker than the object.
    """
    change, gain, tint = _compare(now, before)
    noise, peak = max(3 * quantile(change[~proposed]), 12), quantile(change[proposed], 0.92)
    shadowy = (gain > 0.45) & (gain < 1 / 0.45) & (tint < 10)
    thresholds = max(noise, 0.12 * peak), max(noise, 0.3 * peak), np.where(shadowy, 0.6, 0.4) * peak
    masks = [_filled(despeckled(proposed & (change > threshold))) for threshold in thresholds]
    new, old = _gradients(now), _gradients(before)

    def quality(mask: Array) -> float:
        edge_now, edge_before, _ = _across(mask, new, old)
        clarity = _mean(np.abs(edge_now - edge_before) / (edge_now + edge_before + 16))
        return float(clarity * _solidity(mask) * np.count_nonzero(mask) ** 0.3)

    return max(filter(np.any, masks), key=quality, default=proposed)


def _filled(mask: Array) -> Array:
    outlines = contours(mask)
    largest = max(map(cv2.contourArea, outlines), default=0)
    parts = [outline for outline in outlines if cv2.contourArea(outline) >= largest / 8]
    return cv2.drawContours(np.zeros(mask.shape, np.uint8), parts, -1, (1,), cv2.FILLED).view(bool)


def _solidity(mask: Array) -> float:
    hull = cv2.convexHull(cv2.findNonZero(mask.view(np.uint8)))
    return np.count_nonzero(mask) / np.count_nonzero(
        cv2.fillConvexPoly(np.zeros(mask.shape, np.uint8), hull, (1,))
    )


def _across(mask: Array, new: Array, old: Array) -> Array:
    """The gradient across the outline, at each of its pixels: now, before, and of the change."""
    normal = _gradients(mask[None].astype(np.float32))
    length = np.hypot(*normal[:, 0])
    rim = length > 0.6
    now, before = ((it[..., rim] * normal[..., rim]).sum(axis=0) / length[rim] for it in (new, old))
    return np.asarray(np.linalg.norm([now, before, now - before], axis=1))


def _continued(picture: Array, hole: Array) -> Array:
    """The ground continued through a hole: along rows or columns, whichever has the more alike ends."""
    total, weights = np.zeros_like(picture), np.full(hole.shape, 1e-9, np.float32)
    for axis in (0, 1):
        last = hole.shape[axis] - 1
        index = np.indices(hole.shape)[axis]
        start = np.maximum.accumulate(np.where(hole, 0, index), axis)
        end = np.flip(np.minimum.accumulate(np.flip(np.where(hole, last, index), axis), axis), axis)
        a, b = (np.take_along_axis(picture, it[None], axis + 1) for it in (start, end))
        weight = 1 / (np.abs(a - b).sum(axis=0) + 6) ** 2
        total += weight * (a + (b - a) * (index - start) / np.maximum(end - start, 1))
        weights += weight
    return total / weights


def _shape(mask: Array, scale: Array, corner: tuple[int, int]) -> Shape:
    x, y, width, height = (cv2.boundingRect(mask.view(np.uint8)) * np.tile(scale, 2)).tolist()
    outlines = contours(mask)
    outline = outlines[0] if len(outlines) == 1 else cv2.convexHull(np.concatenate(outlines))
    points = (cv2.approxPolyDP(outline, 0.7, True)[:, 0] + 0.5) * scale + corner
    area = np.count_nonzero(mask) * float(scale.prod())
    return Shape((corner[0] + x, corner[1] + y, width, height), tuple(map(tuple, points.tolist())), area)


def _gradients(planes: Array) -> Array:
    return np.array(
        [[cv2.Sobel(plane, -1, *order, scale=0.25) for plane in planes] for order in ((1, 0), (0, 1))]
    )


def contrast_cues(now: Array, before: Array, mask: Array) -> Cues:
    """Those that begin with `came` are positive if the object is in `now`, and negative if in `before`."""
    change, gain, tint = _compare(now, before)
    contrast, inside = quantile(change[mask]) + 1, ~grown(~mask, 2)
    ring = grown(mask, 4) & ~grown(mask, 1)
    new, old = _gradients(now), _gradients(before)
    edge_now, edge_before, step = _across(mask, new, old)
    ground = _continued((now + before) / 2, grown(mask, 2))[:, mask]
    off_now, off_before = (np.abs(it[:, mask] - ground).sum(axis=0).mean() + 4 for it in (now, before))
    ours, theirs = new[:, 0, inside].ravel(), old[:, 0, inside].ravel()
    noise = 2 * len(ours) + 200
    left, top, width, height = cv2.boundingRect(mask.view(np.uint8))
    changed = change > max(0.25 * contrast, 14)
    return {
        "came_outline": _mean((edge_now - edge_before) / (edge_now + edge_before + 8)),
        "came_ground": float((off_now - off_before) / (off_now + off_before)),
        "gain": math.log(quantile(gain[mask])),
        "contrast": ramp(contrast, 15, 80),
        "sharp": ramp(quantile(step, 0.3) / contrast, 0.2, 0.7),
        "see_through": max(
            float(ours @ theirs / np.sqrt((ours @ ours + noise) * (theirs @ theirs + noise))), 0
        ),
        "tint": ramp(quantile(tint[mask]), 4, 30),
        "surrounded": _mean(changed[ring]),
        "continues_above": _mean(
            changed[max(top - height // 2 - 2, 0) : max(top - 2, 0), left : left + width]
        ),
    }


def _mean(values: Array) -> float:
    return float(values.mean()) if values.size else 0.0


def _shape_cues(mask: Array) -> Cues:
    left, top, width, height = cv2.boundingRect(mask.view(np.uint8))
    return {
        "upright": ramp(height / width, 1.4, 2.8),
        "flat": ramp(width / height, 1.4, 4),
        "ragged": ramp(_solidity(mask), 0.95, 0.6),
        "cut_off": float(not (left and top and left + width < mask.shape[1] and top + height < len(mask))),
    }


def detections(rect: Rect, stature: float, detail: Detail, background: Image, detector: Detector) -> Cues:
    """How surely the detector sees a person or a vehicle there. The region may be only part of either."""
    size = max(rect[2:])
    rows, columns = window = around(rect, 0.6 * min(max(stature, size), 3 * size))
    cues: Cues = {}
    for name, picture in (("now", detail.now(window)), ("before", detail.before(background, window))):
        height, width = np.divide(picture.shape[1:], detail.zoom)
        scale = p.DETECTOR_SIDE / max(picture.shape)
        bgr = cv2.resize(to_bgr(picture), None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        person = vehicle = 0.0
        for x, y, w, h, score, label in detector.detect(np.asarray(bgr, np.uint8)).tolist():
            box = (
                columns.start + (x - w / 2) * width,
                rows.start + (y - h / 2) * height,
                w * width,
                h * height,
            )
            fit = intersection(rect, box) / (rect[2] * rect[3]) * ramp(box_iou(rect, box), 0.03, 0.3)
            person = max(person, score * fit * (LABELS[label] is Label.PERSON))
            vehicle = max(vehicle, score * fit * (LABELS[label] in VEHICLES))
        cues |= {f"person_{name}": person, f"vehicle_{name}": vehicle}
    return cues
