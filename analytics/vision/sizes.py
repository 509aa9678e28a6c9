"""How large things usually are at each row of the picture, learned from the objects that pass."""

import numpy as np

from analytics.arrays import Array, State

SAMPLE_SECONDS = 0.5
MOST_SAMPLES = 1024
FEWEST_SAMPLES = 6
UPRIGHT = 1.6  # height over width, above which an object is taken for a person
_ID, _FOOT, _WIDTH, _HEIGHT, _AREA = range(5)


class Sizes:
    """On flat ground size is linear in the row of the feet, so one slope serves people and vehicles alike."""

    def __init__(self, rows: int) -> None:
        self._rows = rows
        self._samples = np.zeros((0, 5))
        self.due = -np.inf
        self._unfitted = 0
        self.slope = 0.0  # scale is 1 at the middle row, and grows by this over the picture's height
        self.scales = self._scales()
        # Width, height and area at the middle row, of upright things and of the others; 0 until known.
        self.usual = np.zeros((2, 3))

    def learn(self, t: float, objects: Array) -> None:
        """Takes objects that are moving and seen whole."""
        self.due = t + SAMPLE_SECONDS
        columns = objects["id"], objects["y"] + objects["h"] / 2, objects["w"], objects["h"], objects["area"]
        self._samples = np.concatenate([self._samples, np.column_stack(columns)])[-MOST_SAMPLES:]
        self._unfitted += len(objects)
        if self._unfitted >= max(FEWEST_SAMPLES, len(self._samples) / 4):
            self._unfitted = 0
            self._fit_slope()
            self.scales = self._scales()
            self._fit_usual()

    def _fit_slope(self) -> None:
        """From how each object grew as it went, which does not depend on what it is."""
        samples = self._samples[np.argsort(self._samples[:, _ID], kind="stable")]
        early, late = samples[:-2], samples[2:]
        row, next_row = early[:, _FOOT] / self._rows - 0.5, late[:, _FOOT] / self._rows - 0.5
        moved = abs(late[:, _FOOT] - early[:, _FOOT]) > 0.15 * early[:, _HEIGHT] + 2
        lever = early[:, _HEIGHT] * next_row - late[:, _HEIGHT] * row
        usable = (early[:, _ID] == late[:, _ID]) & moved & (lever != 0)
        if usable.sum() >= FEWEST_SAMPLES:
            growth = late[usable, _HEIGHT] - early[usable, _HEIGHT]
            self.slope = float(np.clip(np.median(growth / lever[usable]), 0, 20))

    def _scales(self) -> Array:
        return np.maximum(1 + self.slope * np.linspace(-0.5, 0.5, self._rows + 1), 0.05)

    def _fit_usual(self) -> None:
        sizes = self._samples[:, _WIDTH:] / self.scales[
            self._samples[:, _FOOT, None].astype(int).clip(0, self._rows)
        ] ** (1, 1, 2)
        upright = self._samples[:, _HEIGHT] > UPRIGHT * self._samples[:, _WIDTH]
        for kind, own in enumerate((upright, ~upright)):
            self.usual[kind] = _usual(sizes[own]) if own.sum() >= max(FEWEST_SAMPLES, len(own) / 6) else 0

    def state(self) -> State:
        numbers = np.array([self.due, self._unfitted, self.slope])
        return {"samples": self._samples, "numbers": numbers, "usual": self.usual.copy()}

    def restore(self, state: State) -> None:
        self.due, unfitted, self.slope = state["numbers"].tolist()
        self._samples, self._unfitted, self.usual = state["samples"], int(unfitted), state["usual"].copy()
        self.scales = self._scales()


def _usual(sizes: Array) -> Array:
    """The median size, if most are near it."""
    median = np.median(sizes, axis=0)
    alike = (abs(sizes / median - 1) < 0.35).all(axis=1)
    return np.asarray(median * (alike.mean() >= 0.5))
