"""The multiple-hypothesis tracker: one `update` takes a mask and brings every hypothesis up to date."""

from typing import ClassVar

import numpy as np

from analytics.core.arrays import Array, Image
from analytics.core.kernels import as_record
from analytics.video.frame import Size
from analytics.vision.tracking import (
    appearance,
    confirmation,
    groups,
    identity,
    kalman,
    lifecycle,
    matching,
    sightings,
    splitting,
)
from analytics.vision.tracking.appearance import Planes
from analytics.vision.tracking.blobs import find_blobs
from analytics.vision.tracking.fusion import fuse
from analytics.vision.tracking.groups import Division
from analytics.vision.tracking.hypotheses import ALONE, HYPOTHESIS, IDS, MAX_HYPOTHESES, SERIALS
from analytics.vision.tracking.parameters import Parameters
from analytics.vision.tracking.sightings import SIGHTING, Sighting
from analytics.vision.tracking.sizes import Sizes
from analytics.vision.tracking.steering import Detect, Steering

CHECK_SECONDS = 0.5  # between the slower checks: of sizes, groups and stirring
MAX_CLUTTER = 1024
DEFAULTS = Parameters()


class Tracker:
    VERSION: ClassVar = 4
    hypotheses: Array
    sizes: Sizes
    steering: Steering
    _counts: Array
    _clutter: Array
    _checked: float
    _checked_luma: Image

    def __init__(self, size: Size, smallest: float, parameters: Parameters = DEFAULTS) -> None:
        """`smallest` is the least area of an object, in pixels."""
        self._size, self._smallest, self._p = size, smallest, as_record(parameters)
        self._pool = np.zeros(MAX_HYPOTHESES + 1, HYPOTHESIS)
        self._sightings = np.zeros(2 * MAX_HYPOTHESES, SIGHTING)
        self._counts = np.zeros(3, np.int64)
        self._clutter = np.zeros((MAX_CLUTTER, 4))
        self._checked, self._checked_luma = -np.inf, np.zeros(size[::-1], np.uint8)
        self.steering = Steering(size, self._p)
        self.hypotheses = self._pool[:0]
        self.divisions: list[Division] = []  # made by the latest update
        self.sizes = Sizes(size[1], parameters)

    def update(
        self, t: float, dt: float, picture: Image, mask: Image, detect: Detect | None = None
    ) -> list[Sighting]:
        self.divisions, p = [], self._p
        blobs = find_blobs(mask, self._smallest / 3)  # a fragment may be smaller than an object
        if not len(blobs) and not len(self.hypotheses):
            return []
        frame = picture, mask, np.zeros(mask.shape, np.uint8)
        kalman.predict(self.hypotheses, t, dt, self.sizes.slope, self._size[1], p)
        blobs, owners = self._match(t, blobs, frame)
        if detect:
            self._look(t, frame, detect)
        kalman.correct(self.hypotheses, t, dt, self.sizes.scales, self.sizes.usual[0], p)
        splitting.expose(self.hypotheses, blobs, owners, self.sizes.scales, self.sizes.usual, mask, p)
        count = lifecycle.hypothesise(self._pool, len(self.hypotheses), t, blobs, owners, self._smallest, p)
        appearance.update_templates(self._pool[:count], dt, frame, p)
        confirmation.confirm(self.hypotheses, t, self._counts, self._clutter, p)
        count = lifecycle.prune(self._pool[:count], t, *self._size, self._counts, self._clutter, p)
        self.hypotheses = self._pool[:count]
        identity.note_courses(self.hypotheses, t, p)
        if t >= self._checked + CHECK_SECONDS:
            self._check_stirring(t, picture[0], mask)
            self._check_sizes(t)
        count = sightings.report(self.hypotheses, t, self._counts, *self._size, self._sightings)
        return list(map(Sighting._make, self._sightings[:count].tolist()))

    def _match(self, t: float, blobs: Array, frame: Planes) -> tuple[Array, Array]:
        """Returns the blobs as they were joined and cut, and how many hypotheses are in each."""
        hypotheses, prior, p = self.hypotheses, (self.sizes.scales, self.sizes.usual), self._p
        splitting.mark_usual(blobs, *prior, p)
        blobs = blobs[: matching.join_halves(blobs, self.sizes.scales, self.sizes.usual[0], p)]
        blobs = blobs[: matching.join_fragments(hypotheses, t, blobs, p)]
        splitting.mark_usual(blobs, *prior, p)
        owners = self._assign(t, blobs, frame)
        pieces = np.concatenate([blobs, blobs])
        if (count := splitting.split(pieces, len(blobs), owners, *prior, frame[1], p)) > len(blobs):
            blobs = pieces[:count]
            owners = self._assign(t, blobs, frame)
        nearest_first = np.argsort(-hypotheses["y"] - hypotheses["h"] / 2)
        appearance.measure(hypotheses, t, nearest_first, blobs, owners, frame, p)
        matching.cover(hypotheses, blobs, p)
        return blobs, owners

    def _assign(self, t: float, blobs: Array, frame: Planes) -> Array:
        costs, owners = np.empty((len(self.hypotheses), len(blobs))), np.zeros(len(blobs), np.int64)
        appearance.match_costs(self.hypotheses, t, blobs, frame, costs, self._p)
        matching.assign(self.hypotheses, blobs, costs, owners, self._p)
        return owners

    def _look(self, t: float, frame: Planes, detect: Detect) -> None:
        if not (look := self.steering.look(self.hypotheses, t, frame[1], detect)):
            return
        large = look.found["w"] * look.found["h"] >= self._smallest
        count = fuse(
            self._pool, len(self.hypotheses), t, look._replace(found=look.found[large]), frame, self._p
        )
        if count > len(self.hypotheses):
            self.steering.found_someone(t)
        self.hypotheses = self._pool[:count]

    def _check_stirring(self, t: float, luma: Image, mask: Image) -> None:
        it = self.hypotheses
        # Whoever put a bag down must have been gone in the earlier picture too.
        for index in np.flatnonzero((it["id"] == 0) & (it["alone_since"] < self._checked - CHECK_SECONDS)):
            share = confirmation.measure_stirring(it[index], luma, self._checked_luma, mask, self._p)
            it["stirred"][index] += share * CHECK_SECONDS
        self._checked, self._checked_luma = t, luma.copy()

    def _check_sizes(self, t: float) -> None:
        it = self.hypotheses
        clear_of_sides = abs(it["x"] - self._size[0] / 2) < (self._size[0] - it["w"]) / 2 - 1
        plain = np.flatnonzero(
            (it["id"] > 0) & (it["sight"] == ALONE) & clear_of_sides & (it["rest_since"] > t - 2)
        )
        moving = it[plain]
        self.sizes.learn(moving[~moving["at_edge"]])
        if not self.sizes.knows_people or moving["usual"].all():
            it["abreast"] = 0
            return
        counts = np.where(moving["score"] > 0, 1, groups.headcounts(moving, self.sizes, self._p))
        it["abreast"][plain] = (moving["abreast"] + 1) * (counts > 1)
        for index, count in zip(plain.tolist(), counts.tolist(), strict=True):
            if (
                it["abreast"][index] >= self._p.group_checks
                and len(self.hypotheses) + count <= MAX_HYPOTHESES
            ):
                self._divide(index, count)

    def _divide(self, index: int, count: int) -> None:
        """The first member keeps the group's row and id."""
        group, end = self._pool[index].copy(), len(self.hypotheses)
        width = (1 + self._p.group_overlap) / (count + self._p.group_overlap)
        offsets = np.linspace(width - 1, 1 - width, count) / 2
        for row, offset in zip([index, *range(end, end + count - 1)], offsets.tolist(), strict=True):
            self._counts[[SERIALS, IDS]] += 1, row != index
            self._pool[row] = group
            self._pool[row]["id"] = group["id"] if row == index else self._counts[IDS]
            self.divisions.append(Division(int(group["serial"]), int(self._counts[SERIALS]), offset, width))
            groups.narrow(self._pool[row], self.divisions[-1], count)
        self.hypotheses = self._pool[: end + count - 1]

    def hold(self, t: float, longest_rest: float) -> tuple[Array, Array]:
        """Pixel boxes of the objects in view, and of those that end here for having rested so long."""
        boxes = np.empty((len(self.hypotheses), 4))
        held, retired = sightings.hold(self.hypotheses, t, longest_rest, boxes)
        if retired:
            self._keep(self.hypotheses[~self.hypotheses["ended"]])
        return boxes[:held], boxes[len(boxes) - retired :]

    def is_at_rest(self, since: float) -> bool:
        """Whether nothing has appeared or left its place since then."""
        return max(self.hypotheses["rest_since"].tolist(), default=since) <= since

    def number_after(self, track_id: int) -> None:
        self._counts[IDS] = max(self._counts[IDS], track_id)

    def clear(self) -> None:
        self.hypotheses = self._pool[:0]

    def after_restore(self) -> None:
        self._keep(self.hypotheses)

    def _keep(self, hypotheses: Array) -> None:
        self._pool[: len(hypotheses)] = hypotheses
        self.hypotheses = self._pool[: len(hypotheses)]
