"""Running a query over the track index, a batch at a time."""

import threading
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import replace

from cachetools import LRUCache

from analytics.core.arrays import Array
from analytics.search.query import ANY, Query
from analytics.tracks import index
from analytics.tracks.batches import Batch
from analytics.tracks.index import Page

Partial = tuple[Array, ...]  # one batch's part of a result

# These hold until a page's stamp changes, so a live dashboard recomputes only the newest batch.
_cache: LRUCache[Hashable, Partial] = LRUCache(64 << 20, lambda part: 500 + sum(a.nbytes for a in part))
_lock = threading.Lock()


def partials(
    query: Query,
    compute: Callable[..., Partial],
    *args: Hashable,
    archived: bool | None = None,
    corners: bool = False,
    descriptors: bool = False,
) -> Iterator[Partial]:
    """`compute(batch, query, *args)` for each batch of the period, in no order.

    `archived` limits them to the archive's, or to the others.
    """
    missing, keys = [], []
    for pages in index.by_number(index.pages(query.cameras, query.period, query.undated, archived)):
        # A new stamp is random, so the sum changes with it.
        key = (sum(page.stamp.int for page in pages), _narrowed(query, pages), compute, args)
        with _lock:
            cached = _cache.get(key)
        if cached is None:
            missing += pages
            keys.append(key)
        else:
            yield cached
    loaded = index.batches(missing, corners or query.needs_corners, descriptors)
    for key, batch in zip(keys, loaded, strict=True):
        fresh = compute(batch, query, *args)
        with _lock:
            _cache[key] = fresh
        yield fresh


def clear_cache() -> None:
    with _lock:
        _cache.clear()


def batches(query: Query) -> Iterator[Batch]:
    """Of the tracks that still have rows."""
    pages = index.pages(query.cameras, query.period, query.undated, archived=False)
    return index.batches(pages, corners=query.needs_corners)


def _narrowed(query: Query, pages: Sequence[Page]) -> Query:
    """All periods that hold the whole batch share its cached result."""
    start, end = query.period
    whole = all(it.written and start <= (it.first or start) and (it.last or start) < end for it in pages)
    return replace(query, period=ANY) if whole else query
