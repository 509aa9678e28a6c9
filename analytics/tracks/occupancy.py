"""How many objects are in view over the course of a file."""

import numpy as np

from analytics.core.arrays import Array
from analytics.media import playback
from analytics.models.footage import Footage

MAX_PARTS_A_FILE = 600


def of_footage(footage: Footage) -> tuple[int, list[float]]:
    """How many tracks began in the file, and the mean number in view in equal parts of it."""
    in_view = playback.tracks_in(footage, 0, footage.duration)
    starts, lengths = np.array(in_view.values_list("begins", "duration")).reshape(-1, 2).T
    parts = int(np.clip(footage.duration, 1, MAX_PARTS_A_FILE))
    edges = np.linspace(0, max(footage.duration, 1e-3), parts + 1)
    seen = _time_since(starts, edges) - _time_since(starts + lengths, edges)
    return footage.tracks.count(), (np.diff(seen) / np.diff(edges)).clip(0).round(2).tolist()


def _time_since(moments: Array, edges: Array) -> Array:
    """At each edge, the time since each of the moments before it, added up."""
    moments = np.sort(moments)
    passed = np.searchsorted(moments, edges)
    return np.asarray(passed * edges - np.concatenate([[0], moments.cumsum()])[passed])
