"""Cutting a blob in two where the scene's usual sizes say that it holds more than is known to be in it."""

import numpy as np

from analytics.core.arrays import Array, Image
from analytics.core.kernels import kernel, pixel_kernel, rule
from analytics.vision.tracking.blobs import AREA, BOTTOM, CUT, LEFT, RIGHT, TOP, USUAL
from analytics.vision.tracking.parameters import Parameters


@rule
def _is_usual(width: float, height: float, area: float, scale: float, usual: Array, p: Parameters) -> bool:
    across, down, share = width / scale / usual[0], height / scale / usual[1], area / scale**2 / usual[2]
    fits = p.usual_width[0] < across < p.usual_width[1] and p.usual_height[0] < down < p.usual_height[1]
    return bool(fits and p.usual_area[0] < share < p.usual_area[1])


@pixel_kernel
def mark_usual(blobs: Array, scales: Array, usual: Array, p: Parameters) -> None:
    """Note which blobs are the size of one usual object. `scales` is by row."""
    for at in range(len(blobs)):
        blob = blobs[at]
        width, height, scale = blob[RIGHT] - blob[LEFT], blob[BOTTOM] - blob[TOP], scales[int(blob[BOTTOM])]
        blob[USUAL] = 0
        for kind in range(len(usual)):
            if usual[kind, 2] and _is_usual(width, height, blob[AREA], scale, usual[kind], p):
                blob[USUAL] = blob[AREA] / scale**2 / usual[kind, 2]


@pixel_kernel
def _tighten(blob: Array, mask: Image) -> None:
    left, top, right, bottom, area = blob[RIGHT], blob[BOTTOM], blob[LEFT], blob[TOP], 0
    for v in range(int(blob[TOP]), int(blob[BOTTOM])):
        for u in range(int(blob[LEFT]), int(blob[RIGHT])):
            if mask[v, u]:
                left, top, right, bottom = min(left, u), min(top, v), max(right, u + 1), v + 1
                area += 1
    blob[LEFT], blob[TOP], blob[RIGHT], blob[BOTTOM], blob[AREA] = left, top, right, bottom, area


@kernel
def _neck(blob: Array, axis: int, least: float, mask: Image, narrowest: float) -> int:
    """The column (axis 0) or row (1) that is narrowest with `least` pixels on either side, or 0."""
    first = int(blob[LEFT + axis])
    counts = np.zeros(int(blob[RIGHT + axis]) - first)
    for v in range(int(blob[TOP]), int(blob[BOTTOM])):
        for u in range(int(blob[LEFT]), int(blob[RIGHT])):
            counts[(v if axis else u) - first] += mask[v, u] > 0
    peaks_after = np.zeros(len(counts) + 1)
    for at in range(len(counts) - 1, -1, -1):
        peaks_after[at] = max(peaks_after[at + 1], counts[at])
    neck, peak, passed = 0, 0.0, 0.0
    for at in range(len(counts)):
        peak, passed = max(peak, counts[at]), passed + counts[at]
        share = counts[at] / min(peak, peaks_after[at])
        if least <= passed <= blob[AREA] - least and share < narrowest:
            neck, narrowest = first + at, share
    return neck


@kernel
def expose(
    hypotheses: Array, blobs: Array, owners: Array, scales: Array, usual: Array, mask: Image, p: Parameters
) -> None:
    """Where objects leave most of their blob unexplained, or a person's worth, free that for a new one."""
    for at in range(len(blobs)):
        blob, known = blobs[at], 0.0
        for index in range(len(hypotheses)):
            known += hypotheses[index].area if hypotheses[index].blob == at else 0
        if not known or blob[AREA] < (p.exposed_area if usual[0, 2] else p.blind_exposed_area) * known:
            continue
        rest = mask.copy()
        for index in range(len(hypotheses)):
            it = hypotheses[index]
            if it.blob == at:
                for v in range(max(0, int(it.y - it.h / 2) - 1), min(len(mask), int(it.y + it.h / 2) + 2)):
                    for u in range(
                        max(0, int(it.x - it.w / 2) - 1), min(len(mask[0]), int(it.x + it.w / 2) + 2)
                    ):
                        rest[v, u] = 0
        _tighten(blob, rest)
        if blob[AREA] > p.min_piece * known:
            mark_usual(blobs[at : at + 1], scales, usual[:1], p)
            owners[at] = not blob[USUAL] and blob[AREA] < p.unusual_rest * known


@kernel
def split(
    blobs: Array, count: int, owners: Array, scales: Array, usual: Array, mask: Image, p: Parameters
) -> int:
    """Cut usual objects off the first `count` blobs, into the rows after them. Returns the new count."""
    pieces = np.empty((2, blobs.shape[1]))
    for at in range(count):
        blob = blobs[at]
        for attempt in range(2 * len(usual)):
            kind, axis = divmod(attempt, 2)
            area = usual[kind, 2] * scales[int(blob[BOTTOM])] ** 2
            if not area or blob[USUAL] or blob[AREA] < (max(owners[at], 1) + p.split_excess) * area:
                continue
            neck = _neck(blob, axis, p.min_piece * area, mask, p.neck)
            if not neck:
                continue
            for column in range(blobs.shape[1]):
                pieces[0, column] = pieces[1, column] = blob[column]
            pieces[0, RIGHT + axis] = pieces[1, LEFT + axis] = neck
            for piece in range(2):
                _tighten(pieces[piece], mask)
                pieces[piece, CUT] = True
            mark_usual(pieces, scales, usual[kind : kind + 1], p)
            if not (pieces[0, USUAL] or pieces[1, USUAL]):
                continue
            for column in range(blobs.shape[1]):
                blob[column], blobs[count, column] = pieces[0, column], pieces[1, column]
            count += 1
            break
    return count
