"""The last moments of a stream, still compressed, in pieces that each play by themselves."""

from collections.abc import Sequence
from contextlib import suppress
from fractions import Fraction
from io import BytesIO
from typing import NamedTuple

import av

from analytics.video.connections import Arrival

Period = tuple[float, float]

SECONDS = 45.0
LONGEST_WAIT = SECONDS + 10  # for the piece that holds a moment to be closed and written
MAX_BYTES = 64 * 2**20
SHORTEST_PIECE = 2.0  # seconds; each begins at a keyframe
_UNIT = Fraction(1, 1000)


class Piece(NamedTuple):
    start: float
    end: float
    matroska: bytes

    def touches(self, periods: Sequence[Period]) -> bool:
        return any(self.start < end and start < self.end for start, end in periods)


class Buffer:
    """One thread adds to it and another takes. `pieces` and `pinned` are replaced, and never changed."""

    def __init__(self) -> None:
        self.pieces: list[Piece] = []
        self.pinned: Sequence[Period] = ()  # kept however old: the causes of alarms that may yet come
        self.wanted: list[Period] = []
        self._handed: set[float] = set()  # the starts of pieces
        self._open: _OpenPiece | None = None

    def hand_over(self, now: float) -> list[Piece]:
        """The pieces of what is `wanted`, each once. A period is forgotten when no more of it can come."""
        pieces = self.pieces
        due = [piece for piece in pieces if piece.touches(self.wanted) and piece.start not in self._handed]
        self._handed = {piece.start for piece in pieces} & self._handed | {piece.start for piece in due}
        reached = max(pieces[-1].end if pieces else 0, now - LONGEST_WAIT)
        self.wanted = [period for period in self.wanted if period[1] > reached]
        return due

    def add(self, stream: av.VideoStream, arrival: Arrival) -> None:
        is_key = arrival.packet.is_keyframe
        if piece := self._open:
            age = abs(arrival.t - piece.start)
            if (is_key and age >= SHORTEST_PIECE) or age > SECONDS or piece.size > MAX_BYTES / 2:
                self.cut()
        with suppress(av.FFmpegError):  # a packet that the muxer refuses costs a clip one frame
            if is_key and not self._open:
                self._open = _OpenPiece(stream, arrival.t)
            if self._open:
                self._open.add(arrival)

    def cut(self) -> None:
        piece, self._open = self._open, None
        with suppress(av.FFmpegError):
            if piece and (closed := piece.close()):
                self.pieces = self._trimmed([*self.pieces, closed])

    def _trimmed(self, pieces: list[Piece]) -> list[Piece]:
        """Recent pieces and pinned ones each have an allowance, so that neither crowds the other out."""
        recent = _newest([piece for piece in pieces if piece.end > pieces[-1].end - SECONDS])
        older = pieces[: len(pieces) - len(recent)]
        return _newest([piece for piece in older if piece.touches(self.pinned)]) + recent


def _newest(pieces: list[Piece]) -> list[Piece]:
    while sum(len(piece.matroska) for piece in pieces) > MAX_BYTES:
        pieces = pieces[1:]
    return pieces


class _OpenPiece:
    def __init__(self, template: av.VideoStream, start: float) -> None:
        self.start = self._last = start
        self.size = self._count = 0
        self._file = BytesIO()
        self._output = av.open(self._file, "w", "matroska")
        self._stream = self._output.add_stream_from_template(template, opaque=True)

    def add(self, arrival: Arrival) -> None:
        source = arrival.packet
        delay = (
            0 if source.pts is None or source.dts is None else (source.pts - source.dts) * source.time_base
        )
        packet = av.Packet(bytes(source))  # muxing changes a packet, and the decoder has yet to see this one
        packet.stream, packet.time_base, packet.is_keyframe = self._stream, _UNIT, source.is_keyframe
        packet.pts = round((arrival.t - self.start) * 1000)
        packet.dts = packet.pts - round(delay * 1000)
        self._output.mux_one(packet)
        self._last = max(self._last, arrival.t)
        self._count, self.size = self._count + 1, self.size + source.size

    def close(self) -> Piece | None:
        self._output.close()
        if self._count < 2:
            return None
        step = (self._last - self.start) / (self._count - 1)
        return Piece(self.start, self._last + step, self._file.getvalue())
