"""A question, and how it is put to a camera's ledger a page at a time."""

import math
import threading
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, replace

import numpy as np
from cachetools import LRUCache

from analytics.core.arrays import Array
from analytics.models.index import IndexPage
from analytics.tracks import index
from analytics.tracks.batches import Batch
from analytics.vision.records import Polygon

Range = tuple[float, float]
Answer = tuple[Array, ...]

ANY: Range = (-math.inf, math.inf)
HEADINGS = {"right": (1, 0), "left": (-1, 0), "down": (0, 1), "up": (0, -1)}
WAYS = {"forward": 1, "backward": -1}
SHORTEST_HEADING = 0.02  # of the picture; a track that gets less far has no direction

# A page's answers hold until its stamp changes, so a live dashboard works out only the newest page again.
_answers: LRUCache[Hashable, Answer] = LRUCache(64 << 20, lambda answer: 500 + sum(a.nbytes for a in answer))
_lock = threading.Lock()


@dataclass(frozen=True)
class Question:
    camera_id: int
    period: Range = ANY  # Unix time
    undated: bool = True  # whether tracks with no known start count too
    place: Polygon = ()  # two points for a line, more for a region
    footage: int = 0
    activity: int = 0
    shape: int = 0
    without: tuple[int, ...] = ()  # classes
    direction: str = ""
    aspect: float = 16 / 9
    speed: Range = ANY
    size: Range = ANY
    stay: Range = ANY  # in the region if there is one, otherwise in view
    unusual: Range = ANY
    archived: bool = True  # whether tracks whose rows have expired count too

    @property
    def is_line(self) -> bool:
        return len(self.place) == 2


def ask(
    question: Question, answer: Callable[..., Answer], *details: Hashable, paths: bool = False
) -> Iterator[Answer]:
    """`answer(batch, question, *details)` for each page that matters, in no order."""
    missing = []
    for page in _pages(question):
        key = (page.stamp, _narrowed(question, page), answer, details)
        with _lock:
            known = _answers.get(key)
        if known is None:
            missing.append((page, key))
        else:
            yield known
    batches = index.batches([page for page, _ in missing], corners=paths or bool(question.place))
    for (_, key), batch in zip(missing, batches, strict=True):
        fresh = answer(batch, question, *details)
        with _lock:
            _answers[key] = fresh
        yield fresh


def forget_answers() -> None:
    with _lock:
        _answers.clear()


def batches(question: Question) -> Iterator[Batch]:
    return index.batches(_pages(question), corners=bool(question.place))


def hits(batch: Batch, question: Question) -> Array:
    """Of `geometry.HIT`, track by track and in time order."""
    rows = np.flatnonzero(_passes(batch.summaries, question))
    found = batch.meet(rows, question.place)
    wanted = _in_period(batch.summaries["start"][found["row"]] + found["t"], found["stay"], question)
    if question.direction in WAYS:
        wanted &= found["way"] == WAYS[question.direction]
    if len(question.place) > 2:
        wanted &= _within(found["stay"], question.stay)
    return found.compress(wanted)


def arrivals(batch: Batch, question: Question, found: Array) -> Array:
    """Without the hits that began before the period: they take up room in it, but count where they began."""
    return found.compress(~(batch.summaries["start"][found["row"]] + found["t"] < question.period[0]))


def firsts(found: Array) -> Array:
    """Each track's first hit."""
    return found.compress(np.diff(found["row"], prepend=-1) != 0)


def _pages(question: Question) -> list[IndexPage]:
    pages = index.pages(question.camera_id)
    return [
        page
        for page in (pages if question.archived else pages.filter(number__gte=0))
        if _matters(page, question)
    ]


def _matters(page: IndexPage, question: Question) -> bool:
    if not page.written or (page.undated and question.undated):
        return True
    start, end = question.period
    return page.first is not None and page.last is not None and page.last >= start and page.first < end


def _narrowed(question: Question, page: IndexPage) -> Question:
    """To a page that lies wholly within them, all periods are the same."""
    start, end = question.period
    whole = page.written and start <= (page.first or start) and (page.last or start) < end
    return replace(question, period=ANY) if whole else question


def _passes(summaries: Array, question: Question) -> Array:
    passes = _in_period(summaries["start"], summaries["duration"], question)
    for name in ("footage", "activity", "shape"):
        if wanted := getattr(question, name):
            passes &= summaries[name] == wanted
    for name in ("speed", "size", "unusual"):
        passes &= _within(summaries[name], getattr(question, name))
    for unwanted in question.without:
        passes &= (summaries["activity"] != unwanted) & (summaries["shape"] != unwanted)
    if len(question.place) <= 2:
        passes &= _within(summaries["duration"], question.stay)
    if heading := HEADINGS.get(question.direction):
        dx, dy = summaries["dx"] * question.aspect, summaries["dy"]
        ahead, aside = dx * heading[0] + dy * heading[1], dx * heading[1] + dy * heading[0]
        passes &= (ahead >= abs(aside)) & (ahead > SHORTEST_HEADING)
    return passes


def _in_period(starts: Array, lengths: Array, question: Question) -> Array:
    start, end = question.period
    return np.where(np.isnan(starts), question.undated, (starts < end) & (starts + lengths >= start))


def _within(values: Array, bounds: Range) -> Array | bool:
    return True if bounds == ANY else (values >= bounds[0]) & (values <= bounds[1])
