"""The multiple-hypothesis tracker: one `update` takes a mask and brings every hypothesis up to date."""

import numpy as np

from analytics.core.arrays import Array, Image
from analytics.video.frame import Size
from analytics.vision.tracking import appearance, groups, kalman, matching, objects, splitting
from analytics.vision.tracking.blobs import find_blobs
from analytics.vision.tracking.groups import Division
from analytics.vision.tracking.hypotheses import ALONE, HYPOTHESIS, MAX_HYPOTHESES
from analytics.vision.tracking.objects import IDS, SERIALS, SIGHTING, Sighting
from analytics.vision.tracking.sizes import Sizes


class Tracker:
    hypotheses: Array
    _counts: Array
    sizes: Sizes

    def __init__(self, size: Size, smallest: float) -> None:
        """`smallest` is the least area of an object, in pixels."""
        self._size, self._smallest = size, smallest
        self._pool = np.zeros(MAX_HYPOTHESES, HYPOTHESIS)
        self._sightings = np.zeros(2 * MAX_HYPOTHESES, SIGHTING)
        self._counts = np.zeros(2, np.int64)
        self.hypotheses = self._pool[:0]
        self.divisions: list[Division] = []  # made by the latest update
        self.sizes = Sizes(size[1])

    def update(self, t: float, dt: float, picture: Image, mask: Image) -> list[Sighting]:
        self.divisions = []
        blobs = find_blobs(mask, self._smallest / 3)  # a fragment may be smaller than an object
        if not len(blobs) and not len(self.hypotheses):
            return []
        kalman.predict(self.hypotheses, dt, self.sizes.slope, self._size[1])
        blobs, owners = self._match(t, blobs, picture, mask)
        kalman.correct(self.hypotheses, t, dt, self.sizes.scales, self.sizes.usual[0])
        splitting.expose(self.hypotheses, blobs, owners, mask)
        count = kalman.hypothesise(self._pool, len(self.hypotheses), t, blobs, owners, self._smallest)
        appearance.remember(self._pool[:count], dt, picture, mask)
        objects.confirm(self.hypotheses, self._counts, self._size[1])
        self.hypotheses = self._pool[: kalman.prune(self._pool[:count], t, *self._size)]
        if t >= self.sizes.due:
            self._size_up(t)
        count = objects.report(self.hypotheses, t, self._counts, *self._size, self._sightings)
        return list(map(Sighting._make, self._sightings[:count].tolist()))

    def _match(self, t: float, blobs: Array, picture: Image, mask: Image) -> tuple[Array, Array]:
        """Returns the blobs as they were joined and cut, and how many hypotheses are in each."""
        hypotheses, taken, prior = self.hypotheses, np.zeros_like(mask), (self.sizes.scales, self.sizes.usual)
        splitting.mark_usual(blobs, *prior)
        blobs = blobs[: matching.join_halves(blobs, self.sizes.scales, self.sizes.usual[0])]
        blobs = blobs[: matching.join_fragments(hypotheses, t, blobs)]
        splitting.mark_usual(blobs, *prior)
        owners = self._assign(t, blobs, picture, mask, taken)
        pieces = np.concatenate([blobs, blobs])
        if (count := splitting.split(pieces, len(blobs), owners, *prior, mask)) > len(blobs):
            blobs = pieces[:count]
            owners = self._assign(t, blobs, picture, mask, taken)
        nearest_first = np.argsort(-hypotheses["y"] - hypotheses["h"] / 2)
        appearance.measure(hypotheses, t, nearest_first, blobs, owners, picture, mask, taken)
        matching.cover(hypotheses, blobs)
        return blobs, owners

    def _assign(self, t: float, blobs: Array, picture: Image, mask: Image, taken: Image) -> Array:
        costs, owners = np.empty((len(self.hypotheses), len(blobs))), np.zeros(len(blobs), np.int64)
        appearance.price(self.hypotheses, t, blobs, picture, mask, taken, costs)
        matching.assign(self.hypotheses, blobs, costs, owners)
        return owners

    def _size_up(self, t: float) -> None:
        it = self.hypotheses
        clear_of_sides = abs(it["x"] - self._size[0] / 2) < (self._size[0] - it["w"]) / 2 - 1
        plain = np.flatnonzero(
            (it["id"] > 0) & (it["sight"] == ALONE) & clear_of_sides & (it["rest_since"] > t - 2)
        )
        moving = it[plain]
        self.sizes.learn(t, moving[~moving["at_edge"]])
        if not self.sizes.knows_people or moving["usual"].all():
            it["abreast"] = 0
            return
        counts = groups.headcounts(moving, self.sizes)
        it["abreast"][plain] = (moving["abreast"] + 1) * (counts > 1)
        for index, count in zip(plain.tolist(), counts.tolist(), strict=True):
            if it["abreast"][index] >= groups.CHECKS and len(self.hypotheses) + count <= MAX_HYPOTHESES:
                self._divide(index, count)

    def _divide(self, index: int, count: int) -> None:
        """The first member keeps the group's row and id."""
        group, end = self._pool[index].copy(), len(self.hypotheses)
        width = 1.2 / (count + 0.2)  # neighbours overlap a little, or there would be a gap
        offsets = np.linspace(width - 1, 1 - width, count) / 2
        for row, offset in zip([index, *range(end, end + count - 1)], offsets.tolist(), strict=True):
            self._counts += 1, row != index
            self._pool[row] = group
            self._pool[row]["id"] = group["id"] if row == index else self._counts[IDS]
            self.divisions.append(Division(int(group["serial"]), int(self._counts[SERIALS]), offset, width))
            groups.narrow(self._pool[row], self.divisions[-1], count)
        self.hypotheses = self._pool[: end + count - 1]

    def hold(self, t: float, longest_rest: float) -> tuple[Array, Array]:
        """Pixel boxes of the objects in view, and of those that end here for having rested so long."""
        boxes = np.empty((len(self.hypotheses), 4))
        held, retired = objects.hold(self.hypotheses, t, longest_rest, boxes)
        return boxes[:held], boxes[len(boxes) - retired :]

    def number_after(self, track_id: int) -> None:
        self._counts[IDS] = max(self._counts[IDS], track_id)

    def clear(self) -> None:
        self.hypotheses = self._pool[:0]

    def after_restore(self) -> None:
        self._pool[: len(self.hypotheses)] = self.hypotheses
        self.hypotheses = self._pool[: len(self.hypotheses)]
