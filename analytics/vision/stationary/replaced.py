"""The background that light replaced. When a reflection or a patch of sun goes, nothing has been taken."""

import numpy as np

from analytics.core.arrays import Array, Image
from analytics.vision.stationary import parameters as p
from analytics.vision.stationary.dual import DualForeground
from analytics.vision.stationary.regions import difference


class ReplacedBackground:
    picture: Image
    _kept_until: Array

    def __init__(self, background: Image) -> None:
        self.picture, self._kept_until = background.copy(), np.full(background.shape[1:], -np.inf)

    def remember(self, where: Array, background: Image, t: float) -> None:
        np.copyto(self.picture, background, where=where)
        self._kept_until[where] = t + p.ABSORB_AFTER

    def restore(self, dual: DualForeground, t: float) -> None:
        """Make it the background again wherever it shows."""
        where = (dual.evidence > 0) & (self._kept_until > t)
        if not where.any():
            return
        seen, replaced, known = (it[:, where] for it in (dual.picture, self.picture, dual.background))
        where[where.copy()] = p.NEARER * difference(seen, replaced) < difference(seen, known)
        dual.absorb(where, self.picture)
        self._kept_until[where] = -np.inf
