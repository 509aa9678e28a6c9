"""Running an iterator ahead of its reader, on another core."""

from collections import deque
from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from typing import TypeVar

T = TypeVar("T")

BATCHES = 3


def ahead(items: Iterator[T], batch: int) -> Generator[T, None, None]:
    """Items cross in batches, since waking a thread costs about as much as decoding a small frame."""

    def take() -> list[T]:
        return list(islice(items, batch))

    pool = ThreadPoolExecutor(1, "decoder")
    try:
        pending = deque(pool.submit(take) for _ in range(BATCHES))
        while ready := pending.popleft().result():
            pending.append(pool.submit(take))
            yield from ready
    finally:
        pool.shutdown(cancel_futures=True)
