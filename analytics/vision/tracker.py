"""The multiple-hypothesis tracker: one `update` takes a mask and brings every hypothesis up to date."""

import numpy as np

from analytics.arrays import Array, Image, State
from analytics.video.frame import Size
from analytics.vision import kalman, matching
from analytics.vision.blobs import find_blobs
from analytics.vision.hypotheses import ALONE, FOLLOWED, HIDDEN, HYPOTHESIS, MOST_HYPOTHESES
from analytics.vision.journeys import Sighting


class Tracker:
    def __init__(self, size: Size, smallest: float) -> None:
        """`smallest` is the least area of an object, in pixels."""
        self._size, self._smallest = size, smallest
        self._pool = np.zeros(MOST_HYPOTHESES, HYPOTHESIS)
        self.hypotheses = self._pool[:0]
        self._serials = self._ids = 0

    @property
    def objects(self) -> Array:
        """The hypotheses that are confirmed."""
        return self.hypotheses[self.hypotheses["id"] > 0]

    def update(self, t: float, dt: float, picture: Image, mask: Image) -> None:
        kalman.predict(self.hypotheses, dt, 0.0, 0.0)
        blobs = find_blobs(mask, self._smallest / 3)
        blobs = blobs[: matching.join_fragments(self.hypotheses, t, blobs)]
        load = self._match(t, blobs, picture, mask)
        kalman.correct(self.hypotheses, t, dt)
        load[blobs[:, 4] < self._smallest] = 1
        count = kalman.hypothesise(self._pool, len(self.hypotheses), t, blobs, load)
        self.hypotheses = self._pool[: kalman.prune(self._pool[:count], t, *self._size)]
        matching.remember(self.hypotheses, dt, picture, mask)
        self._confirm(t)

    def _match(self, t: float, blobs: Array, picture: Image, mask: Image) -> Array:
        hypotheses, taken = self.hypotheses, np.zeros_like(mask)
        costs, load = np.empty((len(hypotheses), len(blobs))), np.zeros(len(blobs))
        matching.price(hypotheses, t, blobs, picture, mask, taken, costs)
        matching.assign(hypotheses, blobs, costs, load)
        nearest_first = np.argsort(-hypotheses["y"] - hypotheses["h"] / 2)
        matching.measure(hypotheses, nearest_first, blobs, picture, mask, taken)
        return load

    def _confirm(self, t: float) -> None:
        for it in self.hypotheses:
            if it["hits"] >= FOLLOWED and not it["serial"]:
                it["serial"] = self._serials = self._serials + 1
            travel = np.hypot(it["x"] - it["first_x"], it["y"] - it["first_y"])
            if not it["id"] and it["fitness"] > 0.6 and travel > 0.6 * np.sqrt(it["w"] * it["h"]):
                it["id"] = self._ids = self._ids + 1

    def held(self) -> Array:
        """Boxes in which the background should not learn."""
        it = self.objects
        it = it[it["sight"] != HIDDEN]
        return np.column_stack([it["x"] - it["w"] / 2, it["y"] - it["h"] / 2, it["w"], it["h"]])

    def sightings(self) -> list[Sighting]:
        width, height = self._size
        found = []
        for it in self.hypotheses[self.hypotheses["serial"] > 0]:
            left, right = np.clip([it["x"] - it["w"] / 2, it["x"] + it["w"] / 2], 0, width) / width
            top, bottom = np.clip([it["y"] - it["h"] / 2, it["y"] + it["h"] / 2], 0, height) / height
            seen = it["sight"] != HIDDEN and right > left and bottom > top
            found.append(
                Sighting(
                    int(it["serial"]),
                    int(it["id"]),
                    seen,
                    seen and it["sight"] == ALONE,
                    (left + right) / 2,
                    (top + bottom) / 2,
                    right - left,
                    bottom - top,
                    it["dx"] / width,
                    it["dy"] / height,
                    it["area"] / width / height,
                )
            )
        return found

    def clear(self) -> None:
        self.hypotheses = self._pool[:0]

    def state(self) -> State:
        return {"hypotheses": self.hypotheses.copy(), "counts": np.array([self._serials, self._ids])}

    def restore(self, state: State) -> None:
        self.hypotheses = self._pool[: len(state["hypotheses"])]
        self.hypotheses[:] = state["hypotheses"]
        self._serials, self._ids = state["counts"].tolist()
