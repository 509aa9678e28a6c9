"""Writes a digest's video. This runs in a child process, without Django."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from analytics.jobs import child
from analytics.video.clips import Progress, Stretch, write_clip
from analytics.video.redaction import Polygons

MAX_PIECE = 30.0  # seconds of video between reports of progress


def write_summary(
    path: Path, stretches: Sequence[Sequence[float]], out: Path, rate: float | None, hidden: Polygons = ()
) -> Iterator[float]:
    """Gives the share that is done, now and then."""
    total = sum(end - start for start, end in stretches)

    def pieces(report: Progress) -> Iterator[Stretch]:
        done = 0.0
        for start, end in stretches:
            for first in np.arange(start, end - 1e-6, MAX_PIECE).tolist():
                report(done / total)
                last = min(first + MAX_PIECE, end)
                done += last - first
                yield path, first, last

    return child.reporting(lambda report: write_clip(pieces(report), out, rate, hidden))
