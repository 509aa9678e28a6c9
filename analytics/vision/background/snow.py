"""Snow and lit rain: many small, bright blobs that are somewhere else in every frame."""

import math
from dataclasses import dataclass

import numpy as np

from analytics.core.arrays import Array
from analytics.vision.background import parameters
from analytics.vision.background.cues import BRIGHTER, OVERLAP


@dataclass
class Snow:
    _flakes: float = 0.0  # in a frame, on average

    def flakes(self, areas: Array, cues: Array, dt: float) -> Array:
        """Which blobs are flakes. A few such blobs are not: they may be fast, distant objects."""
        p = parameters.SNOW
        alike = (areas < p.max_area) & (cues[:, BRIGHTER] > 0) & (cues[:, OVERLAP] < 0.5)
        self._flakes += (np.count_nonzero(alike) - self._flakes) * -math.expm1(-dt / p.seconds)
        return np.asarray(alike & (self._flakes > p.min_flakes))
