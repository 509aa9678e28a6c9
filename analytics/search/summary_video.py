"""Writes a digest's video. This runs in a child process, without Django."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from queue import SimpleQueue

import numpy as np

from analytics.video.clips import Stretch, write_clip

MAX_PIECE = 30.0  # seconds of video between reports of progress


def write_summary(
    path: Path, stretches: Sequence[Sequence[float]], out: Path, rate: float | None
) -> Iterator[float]:
    """Gives the share that is done, now and then."""
    shares: SimpleQueue[float | None] = SimpleQueue()
    total = sum(end - start for start, end in stretches)

    def pieces() -> Iterator[Stretch]:
        done = 0.0
        for start, end in stretches:
            for first in np.arange(start, end - 1e-6, MAX_PIECE).tolist():
                shares.put(done / total)
                last = min(first + MAX_PIECE, end)
                done += last - first
                yield path, first, last

    with ThreadPoolExecutor(1) as pool:
        writing = pool.submit(write_clip, pieces(), out, rate)
        writing.add_done_callback(lambda _: shares.put(None))
        yield from iter(shares.get, None)
        writing.result()
