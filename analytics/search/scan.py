"""Running a query over a camera's track index, a page at a time."""

import threading
from collections.abc import Callable, Hashable, Iterator
from dataclasses import replace

from cachetools import LRUCache

from analytics.core.arrays import Array
from analytics.models.index import IndexPage
from analytics.search.query import ANY, Query
from analytics.tracks import index
from analytics.tracks.batches import Batch

Partial = tuple[Array, ...]  # one page's part of a result

# These hold until their page's stamp changes, so a live dashboard recomputes only the newest page.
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
    """`compute(batch, query, *args)` for each page of the period, in no order.

    `archived` limits them to the archive's pages, or to the others.
    """
    missing = []
    for page in _pages(query, archived):
        key = (page.stamp, _narrowed(query, page), compute, args)
        with _lock:
            cached = _cache.get(key)
        if cached is None:
            missing.append((page, key))
        else:
            yield cached
    loaded = index.batches([page for page, _ in missing], corners or bool(query.place), descriptors)
    for (_, key), batch in zip(missing, loaded, strict=True):
        fresh = compute(batch, query, *args)
        with _lock:
            _cache[key] = fresh
        yield fresh


def clear_cache() -> None:
    with _lock:
        _cache.clear()


def batches(query: Query) -> Iterator[Batch]:
    """Of the tracks that still have rows."""
    return index.batches(_pages(query, archived=False), corners=bool(query.place))


def _pages(query: Query, archived: bool | None) -> list[IndexPage]:
    pages = index.pages(query.camera_id)
    return [page for page in pages if archived in (None, page.number < 0) and _may_match(page, query)]


def _may_match(page: IndexPage, query: Query) -> bool:
    if not page.written or (page.undated and query.undated):
        return True
    start, end = query.period
    return page.first is not None and page.last is not None and page.last >= start and page.first < end


def _narrowed(query: Query, page: IndexPage) -> Query:
    """All periods that hold the whole page share its cached result."""
    start, end = query.period
    whole = page.written and start <= (page.first or start) and (page.last or start) < end
    return replace(query, period=ANY) if whole else query
