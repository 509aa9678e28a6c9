"""A live camera as frames, for as long as it is wanted: it reconnects, and drops what it is late for."""

import logging
import random
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack
from queue import Empty, SimpleQueue

from analytics.core.errors import InputError
from analytics.video import logins
from analytics.video.addresses import Address
from analytics.video.clock import MIN_GAP, TICK
from analytics.video.connections import HLS_PATIENCE, PATIENCE, SILENT, Arrival, Connection, connect
from analytics.video.containers import nominal_rate
from analytics.video.decoding import Decoder, Picture
from analytics.video.frame import Frame
from analytics.video.pixels import upright_size
from analytics.video.recorder import Recorder
from analytics.video.sampling import even_rate

logger = logging.getLogger(__name__)

BEHIND = 1.0  # seconds; later frames are decoded but not given
FAR_BEHIND = 3.0  # and these are not even decoded
FIRST_RETRY, LAST_RETRY = 0.5, 10.0
MAX_WAITING = 2000  # packets
MAX_KEYFRAME_GAP = 130.0  # seconds; smart codecs send one a minute
STALLED_AFTER = PATIENCE + 1  # seconds, by when a silent socket would have timed out by itself
NO_KEYFRAME = "Waiting for the camera's next keyframe."

_have_stalled: set[Address] = set()  # their reads are timed from then on: see `connect`


class VideoStream:
    """A thread of its own only receives, so that the age of a packet here is all of the delay that we add."""

    def __init__(self, address: Callable[[], Address], needed_rate: float, recorder: Recorder) -> None:
        self.recorder = recorder
        self.problem = ""  # why there are no frames
        self.dropped = 0.0  # frames, of those that would have been analysed
        self.lag = 0.0  # seconds
        self.alive_at = 0.0  # when the camera last gave a picture, or was on its way to one
        self._address, self._needed_rate, self._source_rate = address, needed_rate, 0.0
        self._queue: SimpleQueue[tuple[Connection, Decoder, Arrival]] = SimpleQueue()
        self._closed = threading.Event()
        self._decoder: Decoder | None = None
        self._skipping = self._broken = False
        self._index, self._t, self._given = 0, 0.0, 0.0
        self._late = 0.0  # seconds dropped in a row
        self._pictured_at = time.time()
        self._untimed_read: tuple[Address, float] | None = None  # the one under way, and since when
        self._start_receiver()

    def close(self) -> None:
        self._closed.set()

    def read(self, timeout: float) -> list[Frame]:
        """The frames of the next packet, if one comes in time. Their `t` is seconds since 1970."""
        try:
            connection, decoder, arrival = self._queue.get(timeout=timeout)
        except Empty:
            self._replace_stalled_receiver()
            return []
        self.lag = time.monotonic() - arrival.at
        if decoder is not self._decoder:
            self._decoder, self._broken = decoder, True
        self._skipping = self._must_skip(arrival)
        if self._skipping:
            self._drop(arrival.t)
            return []
        pictures = decoder.decode(arrival.packet)
        if self.lag > BEHIND:
            for picture in pictures:
                self._drop(_time(picture, arrival))
            return []
        return [self._frame(picture, _time(picture, arrival), connection) for picture in pictures]

    def _must_skip(self, arrival: Arrival) -> bool:
        """Where decoding alone cannot catch up, only a fresh keyframe leads to any frame being given."""
        if self._skipping:
            return not (arrival.packet.is_keyframe and self.lag < BEHIND / 2)
        return self.lag > FAR_BEHIND or (self.lag > BEHIND and self._late > FAR_BEHIND)

    def _drop(self, t: float) -> None:
        self.dropped += min(max(t - self._t, 0) * even_rate(self._needed_rate, self._source_rate), 1)
        self._late += min(max(t - self._t, 0), BEHIND)
        self._t = max(self._t, t)
        self.alive_at = self._pictured_at = time.time()

    def _frame(self, picture: Picture, t: float, connection: Connection) -> Frame:
        # When our own clock is put back, t steps back with it, once, and the frame says so.
        stepped_back = t < self._t - 2 * HLS_PATIENCE
        self._t = t if stepped_back else max(t, self._t + TICK)
        after_gap = self._broken or stepped_back or self._t - self._given > MIN_GAP
        self._index, self._given, self._broken = self._index + 1, self._t, False
        self.alive_at = self._pictured_at = time.time()
        self.problem, self._late = "", 0.0
        size = upright_size(picture.source, connection.pixel_aspect)
        return Frame(
            self._index, self._t, size, picture.source, after_gap, picture.damaged, self._source_rate
        )

    def _start_receiver(self) -> None:
        self._receiver = threading.Thread(target=self._keep_receiving, name="receiver", daemon=True)
        self._receiver.start()

    def _replace_stalled_receiver(self) -> None:
        """An untimed read cannot be interrupted. Its thread ends when the camera sends video or hangs up."""
        if (read := self._untimed_read) and time.monotonic() - read[1] > STALLED_AFTER:
            _have_stalled.add(read[0])
            self._untimed_read, self.problem = None, SILENT
            self._start_receiver()

    def _keep_receiving(self) -> None:
        delay = FIRST_RETRY
        self.recorder.cut()
        while not self._closed.is_set():
            began, problem = time.time(), self._receive()
            if threading.current_thread() is not self._receiver:
                return
            self._untimed_read, self.problem = None, problem
            self.recorder.cut()
            delay = FIRST_RETRY if self._pictured_at > began + LAST_RETRY else min(2 * delay, LAST_RETRY)
            # Cameras behind one recorder fail together, and must not all come back at once.
            self._closed.wait(delay * random.uniform(0.5, 1))

    def _receive(self) -> str:
        """Until something goes wrong, and then say what."""
        try:
            address = self._address()
            is_timed = address in _have_stalled or not address.scheme.startswith("rtsp")
            with ExitStack() as stack:
                with logins.account(address).trying(address):
                    connection = stack.enter_context(connect(address, is_timed))
                return self._pass_on(connection, address, is_timed)
        except InputError as error:
            return str(error)
        except Exception as error:  # its text may quote the address
            logger.error("Receiving from a camera failed with %s", type(error).__name__)
            return "The stream could not be read."

    def _pass_on(self, connection: Connection, address: Address, is_timed: bool) -> str:
        self._source_rate = nominal_rate(connection.stream)
        decoder = Decoder(connection.stream, even_rate(self._needed_rate, self._source_rate))
        began = time.time()
        account, has_keyframe = logins.account(address), False
        self._untimed_read = None if is_timed else (address, time.monotonic())
        for arrival in connection.arrivals():
            is_replaced = threading.current_thread() is not self._receiver
            if is_replaced or self._closed.is_set() or self._queue.qsize() > MAX_WAITING:
                return "The analysis has stalled."
            self._untimed_read = None if is_timed else (address, arrival.at)
            now = account.worked_at = time.time()
            if now - max(self._pictured_at, began) > MAX_KEYFRAME_GAP:
                return "The camera sends video that cannot be decoded."
            has_keyframe |= arrival.packet.is_keyframe
            if not has_keyframe and now - MAX_KEYFRAME_GAP < self._pictured_at < began:
                self.alive_at, self.problem = now, NO_KEYFRAME  # it is not offline
            self._queue.put((connection, decoder, arrival))
            self.recorder.add(connection.stream, arrival)
        return SILENT


def _time(picture: Picture, arrival: Arrival) -> float:
    """The decoder may be giving out a picture from a few packets back."""
    if picture.stamp is None or arrival.offset is None:
        return arrival.t
    t = picture.stamp + arrival.offset
    return t if abs(t - arrival.t) < MIN_GAP else arrival.t
