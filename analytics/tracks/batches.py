"""Many tracks as a few arrays."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Any

import numpy as np

from analytics.core.arrays import Array
from analytics.tracks import geometry, simplified
from analytics.tracks.simplified import MEASURES
from analytics.vision import lines
from analytics.vision.records import Colour, Label, Polygon

# Stored pages hold positions in these, so new entries go at the end.
LABELS = (Label.UNKNOWN, *(label for label in Label if label is not Label.UNKNOWN))
COLOURS = ("", *Colour)
MAX_COLOURS = 3

# A missing value is NaN, or 0 for a foreign key.
COLUMNS = np.dtype(
    [("id", "<i8"), ("start", "<f8"), ("duration", "<f4"), ("unusual", "<f4")]
    + [(link, "<i4") for link in ("footage", "activity", "shape")]
)
# `remains` means that the object stopped and has not been seen to leave.
SUMMARY = np.dtype(
    [*COLUMNS.descr, *MEASURES.descr, ("remains", "?"), ("label", "u1"), ("colours", "u1", (MAX_COLOURS,))]
)


@cache
def colour_codes(names: str) -> bytes:
    return bytes(map(COLOURS.index, names.split()[:MAX_COLOURS])).ljust(MAX_COLOURS, b"\0")


def colour_names(codes: Iterable[int]) -> str:
    return " ".join(COLOURS[code] for code in codes if code)


@dataclass(frozen=True)
class Batch:
    """A summary of each track, and the corners of all their simplified paths, concatenated."""

    summaries: Array
    corners: Array
    descriptors: Array = field(default_factory=lambda: np.zeros((0, 0), np.uint8))  # a row for each track
    cameras: Array = field(default_factory=lambda: np.zeros(0, int))  # each track's, as the index reads them

    @classmethod
    def of(cls, simplified_path: bytes | memoryview) -> "Batch":
        measures, corners = simplified.read(simplified_path)
        summaries = np.zeros(1, SUMMARY)
        summaries[list(MEASURES.names or ())] = measures
        return cls(summaries, corners)

    @cached_property
    def ends(self) -> Array:
        """Track n's corners are from ends[n] to ends[n + 1]."""
        return np.concatenate([[0], np.cumsum(self.summaries["corners"], dtype=np.int64)])

    def travel(self, hits: Array) -> Array:
        """Each hit's dx and dy, from where it began to where it ended."""
        moves = np.empty((len(hits), 2))
        geometry.travel(self.corners, self.ends, hits, moves)
        return moves

    def meet(self, rows: Array, place: Polygon) -> Array:
        """Those rows' `geometry.HIT`s: crossings of a line, stays in a region, or else whole tracks."""
        found = np.zeros(len(rows), geometry.HIT)
        if not place:
            found["row"], found["stay"] = rows, self.summaries["duration"][rows]
            return found
        margins = lines.margin(self.summaries["size"])
        find: Any = geometry.crossings if len(place) == 2 else geometry.stays
        outline = np.array(place, float)
        while (count := find(self.corners, self.ends, rows, margins, outline, found)) > len(found):
            found = np.zeros(count, geometry.HIT)
        return found[:count]
