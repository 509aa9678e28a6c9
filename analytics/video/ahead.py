"""Decoding a file ahead of its reader, on the other cores.

Closed groups of pictures go to the decoders in turn. FFmpeg's own threads would share
every frame's references between cores, which costs up to a third more CPU time.
"""

import math
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, repeat
from typing import NamedTuple

import av

from analytics.core import cpus
from analytics.video.containers import RAW
from analytics.video.decoding import Decoder, Packet, Picture
from analytics.video.entries import EntryPoints
from analytics.video.sampling import EARLY

MAX_DECODERS = 4  # with more, the analysis is the bottleneck
BATCH_PIXELS = 8_000_000  # packets cross in batches, since waking a thread costs as much as a small frame
MIN_BATCHES = 3
MAX_PIXELS = 75_000_000  # of pictures that wait for the reader


class Demuxed(NamedTuple):
    packet: Packet
    after_loss: bool


class Dropped(NamedTuple):
    """An undamaged picture that is not needed. It is freed at once, so its memory is reused while cached."""

    stamp: float | None
    skipped: list[float]


Decoded = Picture | Dropped


class DecoderThread:
    def __init__(self, stream: av.VideoStream, needed_rate: float | None) -> None:
        self.decoder = Decoder(stream, needed_rate)
        self.executor = ThreadPoolExecutor(1, "decoder")
        self._rate = None if stream.container.format.name in RAW else needed_rate
        self._origin = float((stream.start_time or 0) * (stream.time_base or 0))
        self._last: float | None = None

    def decode(self, batch: list[Demuxed]) -> list[Decoded]:
        decoded: list[Decoded] = []
        for packet, after_loss in batch:
            if after_loss:
                self.decoder.note_loss()
            decoded += map(self._drop_if_unneeded, self.decoder.decode(packet))
        return decoded

    def finish(self, following: "Packet | None") -> list[Decoded]:
        return list(map(self._drop_if_unneeded, self.decoder.finish(following)))

    def _drop_if_unneeded(self, picture: Picture) -> Decoded:
        last, stamp, self._last = self._last, picture.stamp, picture.stamp
        if not self._rate or last is None or stamp is None or picture.damaged or picture.source.key_frame:
            return picture
        before, now = (math.floor((each - self._origin) * self._rate + EARLY) for each in (last, stamp))
        return Dropped(stamp, picture.skipped) if last < stamp and before == now else picture


class DecoderPool:
    """`reopen` gives the same stream with a codec of its own."""

    def __init__(
        self, stream: av.VideoStream, reopen: Callable[[], av.VideoStream], needed_rate: float | None
    ) -> None:
        self.threads = [DecoderThread(stream, needed_rate)]
        self._reopen, self._needed_rate = reopen, needed_rate
        self._entries, self._count = EntryPoints(stream), min(cpus.available(), MAX_DECODERS)
        self._batch = min(max(BATCH_PIXELS // max(stream.width * stream.height, 1), 1), 16)

    def close(self) -> None:
        for thread in self.threads:
            thread.executor.shutdown(cancel_futures=True)

    def pictures(self, packets: Iterator[Demuxed]) -> Iterator[Decoded]:
        """It runs further ahead only when the reader has had to wait, and another core could help."""
        pending, depth, largest = deque[Future[list[Decoded]]](), 1, 1
        for batch in self._submitted(packets):
            pending.append(batch)
            while len(pending) >= depth:
                waited, decoded = not pending[0].done(), pending.popleft().result()
                largest = max(largest, _pixels(decoded))
                max_depth = max(MAX_PIXELS // largest, MIN_BATCHES) if self._count > 1 else MIN_BATCHES
                depth = min(depth + waited, max_depth)
                yield from decoded
        while pending:
            yield from pending.popleft().result()

    def _submitted(self, packets: Iterator[Demuxed]) -> Iterator[Future[list[Decoded]]]:
        sizes = chain([1, 1, 1, 2], repeat(self._batch))  # most callers want only its first picture
        thread, size, batch, length = self.threads[0], next(sizes), list[Demuxed](), 0
        for demuxed in packets:
            if self._count > 1 and self._entries.is_entry(demuxed.packet) and length >= self._batch:
                yield thread.executor.submit(thread.decode, batch)
                yield thread.executor.submit(thread.finish, demuxed.packet)
                thread, batch, length = self._after(thread), [], 0
            batch.append(demuxed)
            length += 1
            if len(batch) >= size:
                yield thread.executor.submit(thread.decode, batch)
                size, batch = next(sizes), []
        yield thread.executor.submit(thread.decode, batch)
        yield thread.executor.submit(thread.finish, None)

    def _after(self, thread: DecoderThread) -> DecoderThread:
        if len(self.threads) < self._count:
            self.threads.append(DecoderThread(self._reopen(), self._needed_rate))
        return self.threads[(self.threads.index(thread) + 1) % self._count]


def _pixels(decoded: list[Decoded]) -> int:
    return sum(each.source.width * each.source.height for each in decoded if isinstance(each, Picture))
