"""The boxes of hypotheses and detections, in pixels of the analysed picture."""

from analytics.core.kernels import rule
from analytics.vision.tracking.hypotheses import Hypothesis

Corners = tuple[float, float, float, float]  # left, top, right, bottom


@rule
def corners(it: Hypothesis) -> Corners:
    """Of a detection, too."""
    x, y, across, down = it["x"], it["y"], it["w"] / 2, it["h"] / 2
    return x - across, y - down, x + across, y + down


@rule
def containment(box: Corners, other: Corners) -> float:
    """The share of the box that is inside the other."""
    width = max(min(box[2], other[2]) - max(box[0], other[0]), 0)
    height = max(min(box[3], other[3]) - max(box[1], other[1]), 0)
    return width * height / ((box[2] - box[0]) * (box[3] - box[1]) + 1e-9)


@rule
def region(box: Corners) -> tuple[slice, slice]:
    left, top, right, bottom = box
    return slice(max(round(top), 0), max(round(bottom), 0)), slice(max(round(left), 0), max(round(right), 0))
