"""What is usual at each place of a scene: the direction, speed, size and label of what passes there.

A few wrong-way drivers or a dozen cyclists get prototypes of their own, under which they look ordinary.
These cues compare a path with everything that passes the same place, so a rare kind stays rare.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import ndimage, special

from analytics.core.arrays import Array
from analytics.learning.paths import DX, DY, LABELS, PLACE, SIZE, SPEED, Steps, Y
from analytics.vision.records import VEHICLES, Label

CELLS, REACH = 56, 2.1  # the grid's side, and half its width in radii of the scene
# The share of a one-way route's paths that may go the wrong way, before and after those are left out.
UNSCREENED, SCREENED = 0.07, 0.005
NARROW, WIDE = 0.7, 3.0  # cells of smoothing: about a lane, and about a road
HEADINGS = 8
ROUTE_TRACKS = 15  # so many going one way are a route, however busy the other way is
PRIOR_TRACKS = 6  # the weight of the wider surroundings in a place's speed and size
# Detectors confuse the labels within a group, so only the group counts. Unknown is in none.
_GROUPS = [{Label.PERSON}, {Label.BICYCLE}, VEHICLES, {Label.ANIMAL}]
_MEMBERSHIP = np.array([[label in group for group in _GROUPS] for label in LABELS], np.float32)


@dataclass(frozen=True)
class Places:
    """Grids, in units of paths that pass."""

    one_way: Array  # [x, y, heading], from 0 to 1: how surely that heading is the wrong way
    usual: Array  # [x, y, 2]: log speed and log size
    groups: Array  # [x, y, group of labels]

    @classmethod
    def count(cls, steps: Steps, length: float, chosen: Array, screening: bool) -> Self:
        """From the chosen paths. `length` is a step's.

        While `screening`, wrong-way paths may still be among them, and any likely one is flagged.
        """
        steps = steps.take(np.flatnonzero(chosen))[0]
        cells = np.ravel_multi_index(_cells(steps), (CELLS, CELLS))

        def passing(values: Array, width: float) -> Array:
            grid = np.stack([np.bincount(cells, column, CELLS**2) for column in values.T], axis=-1)
            smooth = ndimage.gaussian_filter(
                grid.reshape(CELLS, CELLS, -1), (width, width, 0), mode="constant"
            )
            return np.asarray(smooth * width * np.sqrt(2 * np.pi) * length * CELLS / (2 * REACH), np.float32)

        headings = np.eye(HEADINGS, dtype=bool)[_headings(steps)]
        one_way = np.maximum(*(_one_way(passing(headings, width), screening) for width in (NARROW, WIDE)))
        measures = steps.states[:, [SPEED, SIZE]]
        usual = _by_row(steps.states[:, Y], measures)
        for width in (WIDE, NARROW):
            totals = passing(
                np.column_stack([np.ones(len(cells)), measures - usual.reshape(-1, 2)[cells]]), width
            )
            usual += totals[..., 1:] / (totals[..., :1] + PRIOR_TRACKS)
        return cls(one_way, usual, passing(_MEMBERSHIP[steps.runs.spread(steps.labels)], WIDE))

    def wrong_way(self, steps: Steps) -> Array:
        """For each path, how many steps it surely went against the traffic."""
        return steps.runs.sum(self.one_way[*_cells(steps), _headings(steps)])

    def ratios(self, steps: Steps) -> Array:
        """(steps, 2): the log of the speed and the size over the usual."""
        return np.asarray(steps.states[:, [SPEED, SIZE]] - self.usual[_cells(steps)])

    def label_surprise(self, steps: Steps) -> Array:
        """For each path, in nats. 0 if its label is unknown."""
        counts = steps.runs.sum(self.groups[_cells(steps)]) / steps.runs.lengths[:, None]
        own = _MEMBERSHIP[steps.labels]
        return np.asarray(
            own.sum(axis=1) * np.log((counts.sum(axis=1) + 1) / ((counts * own).sum(axis=1) + 1))
        )


def _cells(steps: Steps) -> tuple[Array, Array]:
    x, y = ((steps.states[:, PLACE] / REACH + 1) * CELLS / 2).clip(0, CELLS - 1).astype(int).T
    return x, y


def _headings(steps: Steps) -> Array:
    turns = np.arctan2(steps.states[:, DY], steps.states[:, DX]) / (2 * np.pi)
    return np.asarray(np.rint(turns * HEADINGS).astype(int) % HEADINGS)


def _one_way(counts: Array, screening: bool) -> Array:
    along = counts + np.roll(counts, 1, axis=-1) + np.roll(counts, -1, axis=-1)
    against = np.roll(along, HEADINGS // 2, axis=-1)
    # The log odds of a one-way route against one that is used equally in both directions.
    violators = UNSCREENED if screening else SCREENED
    support = against * np.log(2 - 2 * violators) - 3
    chance = special.expit(support + along * np.log(2 * violators))
    if not screening:
        # On a footpath some strips are one-way by chance, so the traffic around must keep to lanes too.
        traffic = np.roll(counts, HEADINGS // 2, axis=-1)
        kept, possible = ((traffic * each).sum(axis=-1) for each in (chance, special.expit(support)))
        lanes = ndimage.gaussian_filter(kept, WIDE) / (ndimage.gaussian_filter(possible, WIDE) + 1e-6)
        chance *= lanes[..., None] ** 3
    return np.asarray(chance / (1 + (2 * along / ROUTE_TRACKS) ** 4), np.float32)


def _by_row(y: Array, measures: Array) -> Array:
    """Perspective: a straight line through the measures against the row, as a grid."""
    slopes = (y - y.mean()) @ (measures - measures.mean(axis=0)) / (((y - y.mean()) ** 2).sum() + 1)
    rows = ((np.arange(CELLS) + 0.5) * 2 / CELLS - 1) * REACH
    line = measures.mean(axis=0) + (rows.clip(y.min(), y.max())[:, None] - y.mean()) * slopes
    return np.tile(line, (CELLS, 1, 1)).astype(np.float32)
