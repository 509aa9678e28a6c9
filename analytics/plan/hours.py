"""Results that span cameras are worked out for each hour of the clock, and cached until its tracks change."""

import threading
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import replace

import numpy as np
from cachetools import LRUCache

from analytics.core.errors import InputError
from analytics.ground.views import spans
from analytics.models.cameras import Camera
from analytics.plan import views
from analytics.search import scan
from analytics.search.query import Query, Range, overlapping
from analytics.search.scan import Partial
from analytics.tracks import index
from analytics.tracks.batches import Batch

HOUR = 3600
MAX_HOURS = 24 * 366

_cache: LRUCache[Hashable, Partial] = LRUCache(32 << 20, lambda part: 500 + sum(a.nbytes for a in part))
_lock = threading.Lock()


def partials(
    cameras: Sequence[Camera],
    period: Range,
    compute: Callable[..., Partial],
    *args: Hashable,
    archived: bool = False,
) -> Iterator[Partial]:
    """`compute(views, hour, period, *args)` for each hour that has tracks. The views hold all of the hour."""
    whole = views.query(cameras, period)
    pages = index.pages(whole.cameras, (period[0] - HOUR, period[1] + HOUR), undated=False)
    grounds = tuple((views.on_plan(camera), camera.aspect) for camera in cameras)
    for hour in _hours(whole):
        own = (
            it for it in pages if not it.written or ((it.first or 0) < hour[1] and (it.last or 0) >= hour[0])
        )
        query = replace(whole, period=hour)
        # All periods that hold the whole hour share its result.
        window = (period[0] if period[0] >= hour[0] else -np.inf), min(period[1], hour[1])
        key = (sum(page.stamp.int for page in own), query, window, grounds, compute, args, archived)
        with _lock:
            part = _cache.get(key)
        if part is None:
            part = compute(views.read(cameras, query, archived=archived), hour, window, *args)
            with _lock:
                _cache[key] = part
        yield part


def extent(cameras: Sequence[Camera], period: Range) -> Range | None:
    """From the first track's start to the last one's end, within the period."""
    bounds = [part[1] for part in scan.partials(views.query(cameras, period), _times) if len(part[0])]
    return (max(float(np.min(bounds)), period[0]), min(float(np.max(bounds)), period[1])) if bounds else None


def _hours(query: Query) -> list[Range]:
    numbers = sorted({number for part in scan.partials(query, _times) for number in part[0].tolist()})
    hours = [(float(n * HOUR), float((n + 1) * HOUR)) for n in numbers]
    hours = [hour for hour in hours if hour[0] < query.period[1] and hour[1] > query.period[0]]
    if len(hours) > MAX_HOURS:
        raise InputError("The plan shows a year at most. Choose a shorter period.")
    return hours


def _times(batch: Batch, query: Query) -> Partial:
    """The numbers of the hours in which tracks were in view, and their first and last moments."""
    tracks = batch.summaries[overlapping(batch, query)["row"]]
    starts, ends = tracks["start"], tracks["start"] + tracks["duration"]
    first, last = (starts // HOUR).astype(int), (ends // HOUR).astype(int)
    bounds = np.array([starts.min(initial=np.inf), ends.max(initial=-np.inf)])
    return np.unique(spans(first, last - first + 1)[1]), bounds
