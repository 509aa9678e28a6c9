"""When and where the detector looks. It depends on the video alone, so a resumed run looks at the same."""

import math
from collections.abc import Callable

import numpy as np

from analytics.core.arrays import Array, Image
from analytics.core.kernels import pixel_kernel, rule
from analytics.video.frame import Size
from analytics.vision.detection.windows import Window, merged
from analytics.vision.tracking.blobs import AREA, BOTTOM, LEFT, RIGHT, TOP, find_blobs
from analytics.vision.tracking.boxes import containment, corners, region
from analytics.vision.tracking.fusion import Look
from analytics.vision.tracking.hypotheses import ALONE, COVERED, FOLLOWED, Hypothesis
from analytics.vision.tracking.parameters import Parameters

# Runs the detector on windows of the current frame. It gives rows of DETECTION, in analysed pixels.
Detect = Callable[[list[Window]], Array]
MIN_HEIGHT, MAX_HEIGHT = 28, 260  # pixels of the detector's input, between which it finds an object
MAX_ZOOM = 6.0
EARLY = 0.6  # of its interval, after which an object joins the look that another needs


@rule
def _interval(it: Hypothesis, t: float, thrift: float, p: Parameters) -> float:
    """Seconds between looks. It doubles each time that the detector finds nothing there."""
    patience = 2.0 ** min(it.misses, 1 if it.occluded else 6)
    if it.h > 1.5 * it.looked_h:  # it has come nearer
        patience = 1.0
    resting = 1 + min(t - it.rest_since, 10.0) / 2
    interval = p.check_interval * thrift * resting
    if it.sight != ALONE and it.h > p.upright * it.w:
        interval = p.ambiguous_interval * thrift * resting
    elif it.sight != ALONE and math.hypot(it.dx, it.dy) < p.queue_speed * it.h:
        interval = p.queue_interval * thrift * resting
    if it.votes[it.label] < p.sure_votes:
        urgent = it.id and it.votes[it.label] < p.label_votes
        interval = min(interval, p.label_interval * (1 if urgent else thrift))
    return float(interval * patience)


@rule
def _is_worth_a_look(it: Hypothesis, t: float, thrift: float, p: Parameters) -> bool:
    present = it.sight > COVERED or (it.score and t - it.seen < p.redetect_seconds)
    lasting = it.hits > 2 * FOLLOWED and it.h > MIN_HEIGHT
    promising = it.id or it.score or it.evidence > p.promising_evidence or lasting
    # A speck is costly to name, and often comes nearer. It waits once it has a label or the budget is low.
    speck = max(it.w, it.h) < p.speck_pixels and (thrift > 1 or it.votes[it.label] >= p.label_votes)
    return bool(present and promising and not speck)


@pixel_kernel
def _lateness(hypotheses: Array, t: float, thrift: float, out: Array, p: Parameters) -> float:
    """The time since each was looked at, in its own intervals; and the greatest."""
    latest = 0.0
    for index in range(len(hypotheses)):
        it = hypotheses[index]
        waited = t - max(it.looked, it.born - p.label_interval)
        out[index] = waited / _interval(it, t, thrift, p) if _is_worth_a_look(it, t, thrift, p) else 0.0
        latest = max(latest, out[index])
    return latest


@pixel_kernel
def _mark_examined(hypotheses: Array, windows: Array, width: int, height: int, out: Array) -> None:
    """Those that lie in a window whose scale suits them."""
    for index, it in enumerate(hypotheses):
        left, top, right, bottom = corners(it)
        in_view = max(left, 0), max(top, 0), min(right, width), min(bottom, height)
        for left, top, right, bottom, zoom in windows:
            length = max(it.w, it.h) * zoom
            suited = (length > MIN_HEIGHT or zoom >= MAX_ZOOM) and length < MAX_HEIGHT
            out[index] |= suited and containment(in_view, (left, top, right, bottom)) > 0.9


class Steering:
    """Spends a budget of input pixels. As it runs low, looks that are not for a first label grow rarer."""

    _credit: float
    _credited: float  # when
    _surveyed: float
    _survey_interval: float

    def __init__(self, size: Size, parameters: Parameters) -> None:
        self._size, self._p = size, parameters
        self._credit = parameters.first_credit
        self._credited = self._surveyed = -math.inf
        self._survey_interval = parameters.min_survey_interval

    def look(self, hypotheses: Array, t: float, mask: Image, detect: Detect) -> Look | None:
        p = self._p
        earned = 0 if self._credited == -math.inf else (t - self._credited) * p.pixel_rate
        self._credit, self._credited = min(self._credit + earned, p.pixel_reserve), t
        if self._credit <= 0 or not (windows := self._windows(hypotheses, t, mask)):
            return None
        self._credit -= sum(window.cost for window in windows)
        examined = np.zeros(len(hypotheses), bool)
        _mark_examined(hypotheses, np.array(windows), *self._size, examined)
        return Look(detect(windows), examined)

    def _windows(self, hypotheses: Array, t: float, mask: Image) -> list[Window]:
        p = self._p
        thrift = max(1.0, p.pixel_reserve / 4 / self._credit)
        lateness = np.empty(len(hypotheses))
        first = self._surveyed == -math.inf
        if _lateness(hypotheses, t, thrift, lateness, p) < 1 and not first:
            return []
        windows = [self._window(hypotheses[at], thrift) for at in np.flatnonzero(lateness > EARLY).tolist()]
        # In a crowd the mask misses people, and hides them in the blobs of others.
        upright = hypotheses["h"] > p.upright * hypotheses["w"]
        crowd = hypotheses["area"][hypotheses["anchored"] & (hypotheses["sight"] != ALONE) & upright]
        if len(crowd) and thrift < 2:
            windows += self._unexplained(hypotheses, mask, float(np.median(crowd)))
        if first or (len(crowd) > 1 and t - self._surveyed > self._survey_interval * thrift):
            self._surveyed = t
            self._survey_interval = min(2 * self._survey_interval, p.max_survey_interval)
            windows.append(Window(0, 0, *self._size, math.sqrt(p.survey_pixels / math.prod(self._size))))
        return merged(windows)

    def economise(self) -> None:
        """Give up most of the savings, so that little is looked at but what has no label yet."""
        self._credit = min(self._credit, self._p.pixel_reserve / 32)

    def found_someone(self, t: float) -> None:
        """Surveys that find what the blobs did not are worth repeating."""
        if t == self._surveyed:
            self._survey_interval = self._p.min_survey_interval

    def _window(self, it: Hypothesis, thrift: float) -> Window:
        """Around an object, with room for where it may have gone, and for its neighbours in a blob."""
        x, y, w, h = (float(it[name]) for name in "xywh")
        margin = 0.15 * h + min(math.sqrt(it["var_position"]), 0.5 * h) + 2
        across, down = max(w / 2 + margin, 0.6 * h), h / 2 + margin
        left, top, right, bottom = x - across, y - down, x + across, y + down
        if it["blob"] >= 0:
            left = min(left, max(it["blob_left"] - margin, left - h))
            right = max(right, min(it["blob_right"] + margin, right + h))
            top = min(top, max(it["blob_top"] - margin, top - h / 2))
            bottom = max(bottom, min(it["blob_bottom"] + margin, bottom + h / 2))
        height = self._p.known_height if it["score"] and it["misses"] < 2 else self._p.unknown_height
        height *= max(self._p.min_detail, thrift**-0.5)
        zoom = min(height / max(h, min(1.3 * w, 2 * h)), MAX_ZOOM)
        return Window(left, top, right, bottom, zoom).fitted(self._size)

    def _unexplained(self, hypotheses: Array, mask: Image, area: float) -> list[Window]:
        """Around foreground that is in nobody's box, and large enough to be someone like the others."""
        rest = mask.copy()
        for it in hypotheses[hypotheses["anchored"] | (hypotheses["sight"] == ALONE)]:
            rest[region(corners(it))] = 0
        blobs = find_blobs(rest, area / 2)
        windows = []
        for left, top, right, bottom in blobs[np.argsort(-blobs[:, AREA])[:3]][
            :, [LEFT, TOP, RIGHT, BOTTOM]
        ].tolist():
            h = bottom - top
            zoom = min(self._p.unknown_height / max(h, 0.3 * (right - left)), MAX_ZOOM)
            windows.append(
                Window(left - 0.4 * h, top - 0.2 * h, right + 0.4 * h, bottom + 0.2 * h, zoom).fitted(
                    self._size
                )
            )
        return windows
