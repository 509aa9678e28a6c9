"""How a region came about, from the last seconds of the foreground and of the tracks. Times are ticks ago."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from analytics.core.arrays import Array, Image
from analytics.vision.records import Label
from analytics.vision.stationary import parameters as p
from analytics.vision.stationary.cues import Cues, Shape, ramp
from analytics.vision.stationary.dual import HISTORY, DualForeground
from analytics.vision.stationary.regions import (
    Rect,
    Region,
    around,
    box_iou,
    despeckled,
    distance,
    grown,
    quantile,
    regions,
    widened,
)

RECENT = (4, 7, 10)  # when to look for someone who stood by it and has just gone
LUMA_BINS, CHROMA_BINS = (70, 120, 175), (106, 120, 137, 151)


class Sighting(NamedTuple):
    track_id: int
    rect: Rect
    label: Label


class Origin(NamedTuple):
    """Lengths and areas are in pixels, since the object's own size may yet change."""

    stature: float = 0  # the height of the blob that brought it or took it
    bulk: float = 0  # that blob's area outside the region
    arrived: float = 0  # foreground around it before it began
    departed: float = 0  # and afterwards, that has gone since
    flood: float = 0  # the share of the picture that changed when it did
    known: float = 0  # seconds for which the background there had been seen
    unseen: float = 0  # 1 if it began in a gap of the video

    def cues(self, shape: Shape) -> Cues:
        return {
            "carrier_taller": max(ramp(self.stature / max(shape.rect[2:]), 1, 2.2), self.unseen),
            "carrier_larger": max(ramp(self.bulk / shape.area, 0.7, 2.5), self.unseen),
            "arrived": max(ramp(self.arrived / shape.area, 0.15, 1), self.unseen),
            "departed": max(ramp(self.departed / shape.area, 0.3, 2), self.unseen),
            "carrier_huge": ramp(self.stature / max(shape.rect[2:]), 5, 12),
            "flood": ramp(self.flood, 0.02, 0.15),
            "unknown_ground": ramp(self.known, 8, 1),
        }


def onset(region: Region, dual: DualForeground) -> int | None:
    """The last tick at which most of the region was still background, if the history goes back so far."""
    bits = np.unpackbits(region.values(dual.history).view(np.uint8), bitorder="little").reshape(-1, HISTORY)
    return next(iter((np.flatnonzero(bits.mean(axis=0)[2:-4] < 0.4) + 2).tolist()), None)


def trace(region: Region, dual: DualForeground, scenery: Array, since_gap: int) -> tuple[Origin, Array]:
    """`scenery` is what stood there before and still does, and so did not bring it."""
    own, began = region.spread(scenery.shape), onset(region, dual)
    size = max(*region.rect[2:], 0.04 * max(own.shape))
    history, near = dual.history * ~scenery, np.zeros_like(own)

    def foreground(ago: int, lasting: int = 1) -> Array:
        bits = np.uint32((2**lasting - 1) << ago)
        return despeckled(history & bits == bits)

    def mass(ago: int) -> int:
        return int(np.count_nonzero(foreground(ago) & near))

    moments = [(ago, 3) for ago in RECENT] + [(began + ago, 1) for ago in (-1, 0, 1) if began]
    touching = {
        blob: ago
        for ago, lasting in moments
        for blob in regions(foreground(ago, lasting), region.area / 3, 1, widened(region.rect, size / 4))
    }
    colours = np.zeros(1, np.float32)
    if seen := [blob for blob, ago in touching.items() if ago < len(dual.pictures) and blob.share(own) < 0.6]:
        carrier = max(seen, key=lambda blob: blob.area * (0.3 + blob.share(own)))
        colours = histogram(Region.of(carrier.spread(own.shape) & ~own), dual.pictures[touching[carrier]])
    start, stature = began or RECENT[-1], max((blob.rect[3] for blob in touching), default=0)
    near[around(region.rect, max(1.5 * size, min(stature, 4 * size)))] = True
    near &= ~grown(own, 1)
    before, after = (np.mean(foreground(max(start + ago, 0)) & ~near) for ago in (1, -3))
    origin = Origin(
        stature=stature,
        bulk=max((blob.area * (1 - blob.share(own)) for blob in touching), default=0),
        arrived=max(mass(start) - region.area, *map(mass, (start + 1, start + 2, start + 3))),
        departed=max(map(mass, range(0, max(start - 2, 1), 2))),
        flood=float(after - before),
        known=quantile(region.values(dual.known)),
        unseen=float(began is not None and abs(began - since_gap) <= 1),
    )
    return origin, colours


def histogram(region: Region, picture: Image) -> Array:
    y, u, v = region.values(picture)
    bins = 25 * np.digitize(y, LUMA_BINS) + 5 * np.digitize(u, CHROMA_BINS) + np.digitize(v, CHROMA_BINS)
    return np.bincount(bins, minlength=100) / region.area


def occupant(rect: Rect, sightings: list[list[Sighting]]) -> int | None:
    """The track that has come to rest there."""
    return next((one.track_id for tick in sightings for one in tick if box_iou(one.rect, rect) > 0.5), None)


def visitors(region: Region, dual: DualForeground, sightings: list[list[Sighting]]) -> tuple[list[int], bool]:
    """The tracks that were within reach as it began, closest first, and whether the first alone can be meant.

    `sightings` has a list for each tick, latest first.
    """
    began = onset(region, dual)
    ticks = sightings[max(began - 3, 0) : began + 2] if began else sightings[RECENT[0] : RECENT[-1] + 3]
    votes: Counter[int] = Counter()
    for track_id, rect, _ in (sighting for tick in ticks for sighting in tick):
        # A track that has stayed behind on the object is not its owner.
        if rect[3] > 0.7 * region.rect[3] and box_iou(rect, region.rect) < 0.6:
            votes[track_id] += max(round(10 - 20 * distance(rect, region.rect) / max(rect[2:])), 0)
    ranked = (+votes).most_common(4)
    (_, best), (_, second), *_ = *ranked, (0, 0), (0, 0)
    # A box as wide as two people may hold both, under the id of either.
    shapes = [
        one.rect[2] / one.rect[3] for tick in ticks for one in tick if ranked and one.track_id == ranked[0][0]
    ]
    single = quantile(np.array(shapes)) < p.MAX_PERSON_WIDTH
    return [track_id for track_id, _ in ranked], single and best >= max(4 * second, 10)
