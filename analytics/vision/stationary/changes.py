"""What a lasting change of the picture is: light, a new thing, or the gap that one has left."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from analytics.core.arrays import Array, Image
from analytics.vision.background.warmup import median
from analytics.vision.stationary.layers import BLACK
from analytics.vision.stationary.regions import (
    Edges,
    Patch,
    difference,
    grown,
    likeness,
    middle,
    patches,
    solid,
    union,
)

FAINTEST = 14  # levels of Y, U and V together
SMALLEST = 10  # pixels, below which an outline says nothing
OPEN = 0.6  # of an outline must border on the ground, or the rest of the thing is still moving
LARGEST = 0.3  # of the picture


@dataclass(frozen=True)
class Change:
    patch: Patch  # without its shadow and reflection
    edges: Edges
    opaque: bool  # no lamp or shadow could look like this

    @property
    def gap(self) -> bool:
        return self.edges.then > self.edges.now

    @property
    def distinct(self) -> bool:
        """Its outline is more than the scene's own edges, shifted or relit, and it is no sliver."""
        own, outline = sorted((self.edges.now, self.edges.then))
        clear = outline > (1.7 if self.opaque else 2.3) * own or self.edges.step > max(90, 0.8 * own)
        return (
            clear
            and self.edges.step > FAINTEST + 0.4 * own
            and self.patch.fill > 0.35
            and min(self.patch.rect[2:]) >= 3
        )


def examine(region: Patch, now: Image, then: Image, covered: Array) -> list[Change]:
    """The matter in a region, if it has any: light fades out at its edge, or lets the texture through.

    `covered` is where the ground cannot be seen, so that an outline there says nothing.
    """
    if region.area > LARGEST * covered.size:
        return []
    hidden = covered.copy()
    region.crop(hidden)[region.mask] = False
    found = []
    for piece in _joined(patches(_unshaded(region, now, then), SMALLEST / 2, region.at)):
        found += _matter(piece, now, then, hidden) or _strongest(piece, now, then, hidden)
    return found


def _unshaded(region: Patch, now: Image, then: Image) -> Array:
    """A region without its shadows and reflections: the colourless parts that are faint, or fade out."""
    new, old = region.crop(now), region.crop(then)
    change, gain, tint = _compare(new, old)
    peak = middle(change[region.mask], 0.9)
    strong = region.mask & ((change > 0.65 * peak) | (tint > 14))
    kept = strong | region.mask & ((change > 0.45 * peak) | (gain < 0.45))
    for piece in patches(solid(kept & ~grown(solid(strong), 1)), SMALLEST):
        edges = Edges.of(piece.mask, piece.crop(strong), piece.crop(new), piece.crop(old))
        if edges.step < 0.6 * middle(piece.crop(change)[piece.mask]):
            piece.crop(kept)[piece.padded & ~piece.crop(strong)] = False
    return solid(kept)


def _joined(pieces: Iterable[Patch]) -> list[Patch]:
    """A person in a coat as grey as the floor is a head above a pair of legs, and not two things."""
    groups: list[list[Patch]] = []
    for piece in pieces:
        close = [group for group in groups if any(_belong(piece, other) for other in group)]
        groups = [group for group in groups if not any(group is one for one in close)]
        groups.append([piece, *chain(*close)])
    wholes = (
        union([p for p in group if 10 * p.area > sum(q.area for q in group)] or group) for group in groups
    )
    return [whole for whole in wholes if whole.area >= SMALLEST]


def _belong(a: Patch, b: Patch) -> bool:
    small, large = sorted((a, b), key=lambda piece: piece.area)
    return a.distance(b.rect) <= min(2 * max(small.width, small.height), large.height / 2 + 4, 10)


def _compare(new: Image, old: Image) -> tuple[Array, Array, Array]:
    """The size of the change, its gain, and the change of colour that a shadow would not make."""
    black, grey = BLACK[:2]
    gain = np.maximum(new[0] - black, 4) / np.maximum(old[0] - black, 4)
    return (
        difference(new, old),
        gain,
        np.abs(new[1:] - grey - (old[1:] - grey) * np.minimum(gain, 1)).sum(axis=0),
    )


def _matter(patch: Patch, now: Image, then: Image, hidden: Array) -> list[Change]:
    new, old = patch.crop(now), patch.crop(then)
    change, gain, tint = _compare(new[:, patch.mask], old[:, patch.mask])
    edges = Edges.of(patch.mask, patch.crop(hidden), new, old)
    if edges.open >= OPEN and edges.step < max(FAINTEST, 0.45 * middle(change)):
        return []
    inside = ~grown(~patch.mask, 2)
    if np.count_nonzero(inside) > 40 and likeness(new, old, inside) > 0.75:
        return []
    darkening = middle(gain) ** (-1 if edges.then > edges.now else 1)
    return [Change(patch, edges, opaque=darkening < 0.5 or middle(tint) > 15 * max(darkening, 1) ** 2)]


def _strongest(patch: Patch, now: Image, then: Image, hidden: Array) -> list[Change]:
    """A thing may stand in a pool of light, or on its own deep reflection."""
    change = difference(patch.crop(now), patch.crop(then))
    strong = solid(patch.mask & (change > 0.6 * middle(change[patch.mask], 0.9)))
    found = (c for piece in patches(strong, SMALLEST, patch.at) for c in _matter(piece, now, then, hidden))
    return [c for c in found if c.opaque and c.edges.step > 2 * min(c.edges.now, c.edges.then)]


def first_background(early: Sequence[Image], pictures: Sequence[Image]) -> Image:
    """The median of the warm-up, but for what was put down after its first few pictures."""
    usual, first = median(pictures), median(early)
    differs = solid(difference(usual, first) > FAINTEST)
    for region in patches(differs, SMALLEST):
        if any(not change.gap for change in examine(region, usual, first, differs)):
            np.copyto(region.crop(usual), region.crop(first), where=grown(region.mask, 1))
    return usual
