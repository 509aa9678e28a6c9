"""What a lasting change of the picture is: light, a new thing, or the gap that one has left."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from analytics.arrays import Array, Image
from analytics.vision.static.layers import BLACK
from analytics.vision.static.patches import Edges, Patch, difference, grown, likeness, middle, patches, solid

FAINTEST = 14  # levels of Y, U and V together
LARGEST = 0.3  # of the picture


@dataclass(frozen=True)
class Change:
    patch: Patch  # without its shadow and reflection
    edges: Edges
    light: bool
    opaque: bool  # no lamp or shadow could look like this

    @property
    def gap(self) -> bool:
        return self.edges.then > self.edges.now

    @property
    def distinct(self) -> bool:
        """Its outline is more than the scene's own edges, shifted or relit, and it is no sliver."""
        own = min(self.edges.now, self.edges.then)
        return self.edges.step > max(0.8 * own, FAINTEST + 0.4 * own) and self.patch.fill > 0.35


def examine(region: Patch, now: Image, then: Image, covered: Array) -> Change:
    """Find the matter in a region, if it has any: light fades out at its edge, or lets the texture through.

    `covered` is where the ground cannot be seen, so that an outline there says nothing.
    """
    new, old = region.crop(now), region.crop(then)
    change = difference(new, old)
    gain = np.maximum(new[0] - BLACK[0], 4) / np.maximum(old[0] - BLACK[0], 4)
    grey = BLACK[1]
    tint = np.abs(new[1:] - grey - (old[1:] - grey) * np.minimum(gain, 1)).sum(axis=0)
    peak = middle(change[region.mask], 0.9)
    shadow = (change < 0.45 * peak) & (tint < 12) & (gain > 0.5)
    hidden = region.crop(covered) & ~region.mask
    first = Edges.of(region.mask, hidden, new, old)
    for mask in (~shadow, change > 0.6 * peak) if region.area < LARGEST * covered.size else ():
        core = _main_parts(region.mask & mask)
        if not core.any():
            continue
        edges = Edges.of(core, hidden, new, old)
        if (
            edges.step < max(FAINTEST, 0.45 * middle(change[core]))
            or likeness(new, old, ~grown(~core, 2)) > 0.75
        ):
            continue
        gain_inside = middle(gain[core]) ** (-1 if edges.then > edges.now else 1)
        opaque = gain_inside < 0.5 or middle(tint[core]) > 15 * max(gain_inside, 1) ** 2
        return Change(Patch(region.left, region.top, core), edges, light=False, opaque=opaque)
    return Change(region, first, light=True, opaque=False)


def _main_parts(mask: Array) -> Array:
    parts = list(patches(solid(mask), 1))
    largest = max((part.area for part in parts), default=0)
    main = np.zeros_like(mask)
    for part in parts:
        if part.area > largest / 4:
            part.crop(main)[part.mask] = True
    return main


def first_background(early: Sequence[Image], pictures: Sequence[Image]) -> Image:
    """The median of the warm-up, but for what was put down after its first few pictures."""
    usual, first = _median(pictures), _median(early)
    differs = solid(difference(usual, first) > FAINTEST)
    for region in patches(differs, 4):
        change = examine(region, usual, first, differs)
        if not change.light and not change.gap:
            np.copyto(region.crop(usual), region.crop(first), where=grown(region.mask, 1))
    return usual


def _median(pictures: Sequence[Image]) -> Image:
    ordered = list(pictures)
    for turn in range(len(ordered)):  # An odd-even sort of whole pictures: twenty times np.median's speed.
        for i in range(turn % 2, len(ordered) - 1, 2):
            ordered[i : i + 2] = np.minimum(*ordered[i : i + 2]), np.maximum(*ordered[i : i + 2])
    return ordered[len(ordered) // 2].copy()
