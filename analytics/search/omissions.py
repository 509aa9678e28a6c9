"""What a query leaves out without having been asked to, so that pages and the API can say so."""

from dataclasses import dataclass, replace

import numpy as np

from analytics.core.arrays import Array
from analytics.search import scan
from analytics.search.query import ANY, Query, firsts, hits, in_classes
from analytics.search.scan import Partial
from analytics.tracks.batches import Batch


@dataclass(frozen=True)
class Omissions:
    """How many more there would be with each of these."""

    clutter: int = 0
    undated: int = 0
    ongoing: int = 0
    expired: int = 0  # counted and mapped, but in no list


def of(query: Query, *, visits: bool, listed: bool = False) -> Omissions:
    """In visits, or else in tracks. Only what is `listed` lacks the expired tracks."""
    totals = np.zeros(3, int)
    if query.without or query.period != ANY:
        with_undated, archived = replace(query, undated=True), False if listed else None
        for (part,) in scan.partials(with_undated, _omitted, query.undated, visits, archived=archived):
            totals += part
    expired = scan.partials(query, _total, visits, archived=True) if listed else ()
    clutter, undated, ongoing = totals.tolist()
    return Omissions(clutter, undated, ongoing, sum(int(total) for (total,) in expired))


def _omitted(batch: Batch, query: Query, undated: bool, visits: bool) -> Partial:
    query, starts = replace(query, undated=undated), batch.summaries["start"]

    def more(wider: Query, among: Array) -> int:
        if wider == query or not among.any():
            return 0
        return _count(batch, wider, visits, among) - _count(batch, query, visits, among)

    clutter = more(replace(query, without=()), in_classes(batch.summaries, query.without))
    no_start = more(replace(query, undated=True), np.isnan(starts))
    return (np.array([clutter, no_start, more(replace(query, ongoing=True), starts < query.period[0])]),)


def _total(batch: Batch, query: Query, visits: bool) -> Partial:
    return (np.array(_count(batch, query, visits)),)


def _count(batch: Batch, query: Query, visits: bool, among: Array | bool = True) -> int:
    found = hits(batch, query, among)
    return len(found if visits else firsts(found))
