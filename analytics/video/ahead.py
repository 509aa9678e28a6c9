"""Decoding a file ahead of its reader, on the other cores.

Closed groups of pictures go to the decoders in turn. FFmpeg's own threads would share
every frame's references between cores, which costs up to a third more CPU time.
"""

import math
import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, islice, repeat
from typing import NamedTuple

import av

from analytics.core import cpus
from analytics.video.containers import RAW
from analytics.video.decoding import Decoder, Packet, Picture
from analytics.video.entries import EntryPoints
from analytics.video.sampling import EARLY

MAX_DECODERS = 4  # with more, the analysis is the bottleneck
# A second decoder costs a tenth more CPU time, since the caches then hold less. One is added for each
# WAIT_A_DECODER seconds that the reader has lately waited, beyond IDLE_SHARE of its time.
WAIT_A_DECODER, IDLE_SHARE = 0.25, 1 / 3
BATCH_PIXELS = 8_000_000  # packets cross in batches, since waking a thread costs as much as a small frame
MIN_BATCHES = 3
MAX_UNFILTERED = 40  # frames. Deblocking is a fifth of decoding, but without it errors add up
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
    def __init__(self, stream: av.VideoStream, needed_rate: float | None, deblock: bool) -> None:
        self.decoder, self.deblock = Decoder(stream, needed_rate, deblock), deblock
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
    """`reopen` gives the same stream with a codec of its own.

    If the pictures are to be `shrunk` by far, short groups of H.264 are decoded without deblocking.
    """

    def __init__(
        self,
        stream: av.VideoStream,
        reopen: Callable[[], av.VideoStream],
        needed_rate: float | None,
        shrunk: bool,
    ) -> None:
        self.threads: list[DecoderThread] = []  # the one that was given packets last is at the end
        self._streams = chain([stream], iter(reopen, None))
        self._needed_rate = needed_rate
        self._max_group = MAX_UNFILTERED if shrunk and stream.codec_context.name == "h264" else 0
        self._entries, self._max_count = EntryPoints(stream), min(cpus.available(), MAX_DECODERS)
        self._count, self._waited, self._taken = 1, 0.0, time.monotonic()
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
                waited, decoded = not pending[0].done(), self._take(pending.popleft())
                largest = max(largest, _pixels(decoded))
                max_depth = max(MAX_PIXELS // largest, MIN_BATCHES) if self._count > 1 else MIN_BATCHES
                depth = min(depth + waited, max_depth)
                yield from decoded
        while pending:
            yield from pending.popleft().result()

    def _take(self, batch: Future[list[Decoded]]) -> list[Decoded]:
        asked, decoded, now = time.monotonic(), batch.result(), time.monotonic()
        waited = self._waited + now - asked - IDLE_SHARE * (now - self._taken)
        self._waited, self._taken = min(max(waited, 0), WAIT_A_DECODER * self._max_count), now
        self._count = min(1 + int(self._waited / WAIT_A_DECODER), self._max_count)
        return decoded

    def _submitted(self, packets: Iterator[Demuxed]) -> Iterator[Future[list[Decoded]]]:
        sizes = chain([1, 1, 1, 2], repeat(self._batch))  # most callers want only its first picture
        thread, size, batch, length = None, next(sizes), list[Demuxed](), 0
        for demuxed, is_entry, is_short in self._with_groups(packets):
            thread = thread or self._next_thread(not is_short)
            if is_entry and (thread.deblock == is_short or (self._count > 1 and length >= self._batch)):
                yield thread.executor.submit(thread.decode, batch)
                yield thread.executor.submit(thread.finish, demuxed.packet)
                thread, batch, length = self._next_thread(not is_short), [], 0
            batch.append(demuxed)
            length += 1
            if len(batch) >= size:
                yield thread.executor.submit(thread.decode, batch)
                size, batch = next(sizes), []
        if thread:
            yield thread.executor.submit(thread.decode, batch)
            yield thread.executor.submit(thread.finish, None)

    def _with_groups(self, packets: Iterator[Demuxed]) -> Iterator[tuple[Demuxed, bool, bool]]:
        """With whether each is an entry point, and one whose group is short.

        A short group has no other keyframe in it, so a resumed run gives the same pictures.
        """
        marked = ((it, self._entries.is_entry(it.packet)) for it in packets)
        ahead = deque(islice(marked, self._max_group))
        for following in chain(marked, repeat(None, len(ahead))):
            ahead += [following] if following else []
            demuxed, is_entry = ahead.popleft()
            is_short = is_entry and next((entry for it, entry in ahead if it.packet.is_keyframe), False)
            yield demuxed, is_entry, is_short

    def _next_thread(self, deblock: bool) -> DecoderThread:
        alike = [thread for thread in self.threads if thread.deblock == deblock]
        if len(alike) < self._count:
            self.threads.append(DecoderThread(next(self._streams), self._needed_rate, deblock))
        else:
            self.threads.remove(alike[0])
            self.threads.append(alike[0])
        return self.threads[-1]


def _pixels(decoded: list[Decoded]) -> int:
    return sum(each.source.width * each.source.height for each in decoded if isinstance(each, Picture))
