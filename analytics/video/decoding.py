"""Packets in, pictures out, each marked if damage may have reached it. For files and streams alike."""

from collections import deque
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import av

from analytics.video.containers import MOST_PIXELS

Packet: TypeAlias = "av.Packet[Any]"  # generic for the type checker only

# Damage normally ends at a keyframe, but a stream that has none to give must not stay blind.
LONGEST_DAMAGE = 600  # frames


class Mark(NamedTuple):
    """Names a keyframe's packet, so that it can be found again."""

    position: int
    size: int
    pts: int | None = None

    @classmethod
    def of(cls, packet: Packet) -> "Mark":
        return cls(-1 if packet.pos is None else packet.pos, packet.size, packet.pts)


@dataclass(slots=True)
class Picture:
    source: av.VideoFrame
    stamp: float | None  # the container's seconds
    damaged: bool
    mark: Mark | None  # where decoding can begin with this picture


class Decoder:
    def __init__(self, stream: av.VideoStream) -> None:
        self._codec = stream.codec_context
        # Threads cost CPU time, and with slice threads H.264 neither conceals damage nor reports it.
        self._codec.thread_count = 1
        self._codec.options = {"max_pixels": str(MOST_PIXELS)}
        self._unit = float(stream.time_base or 0)
        # AVI and ASF store no display order, and other codecs have packets that are never shown.
        stamped = stream.container.format.name not in ("avi", "asf")
        self._shows_every_packet = stamped and self._codec.name in ("h264", "hevc")
        self.late_start = 0  # packets before the first keyframe
        self.faults = 0
        self._seen_key = self._started = False
        self._healing = True  # no fault since the last keyframe went in
        self._damage = 0  # frames still to be marked
        self._keys: deque[Mark] = deque(maxlen=32)
        self._sent: deque[int] = deque(maxlen=32)
        self._shown: int | None = None

    def decode(self, packet: "Packet | None") -> list[Picture]:
        """None gives the pictures that the decoder still holds."""
        if packet is not None:
            self._note(packet)
        try:
            sources = self._codec.decode(packet)
        except av.FFmpegError:
            # Frames that refer to something before the first keyframe fail, and that is no damage.
            if self._started or (packet is not None and packet.is_keyframe):
                self.spoil()
            return []
        return [self._picture(source) for source in sources if self._has_started(source)]

    def spoil(self) -> None:
        """Data was lost: what follows is built on it, up to the next keyframe."""
        self.faults += 1
        self._damage, self._healing = LONGEST_DAMAGE, False

    def _note(self, packet: Packet) -> None:
        if packet.is_keyframe:
            self._seen_key = self._healing = True
            self._keys.append(Mark.of(packet))
        if packet.is_discard:  # cut off by an edit list, and decoded only for the frames that need it
            self._started = True
        elif not self._seen_key:
            self.late_start += 1
        elif packet.is_corrupt:
            self.spoil()
        elif packet.pts is not None:
            self._sent.append(packet.pts)

    def _has_started(self, source: av.VideoFrame) -> bool:
        self._started = self._started or source.key_frame or self.late_start > LONGEST_DAMAGE
        return self._started

    def _picture(self, source: av.VideoFrame) -> Picture:
        if source.key_frame and self._healing:
            self._damage = 0
        swallowed = self._swallowed_before(source)
        self.faults += swallowed or source.is_corrupt
        if source.is_corrupt or (swallowed and not source.key_frame):
            self._damage = LONGEST_DAMAGE
        damaged, self._damage = self._damage > 0, max(self._damage - 1, 0)
        mark = self._mark(source) if source.key_frame else None
        stamp = source.best_effort_timestamp
        return Picture(
            source, None if stamp is None else stamp * self._unit, damaged, None if damaged else mark
        )

    def _swallowed_before(self, source: av.VideoFrame) -> bool:
        """After packet loss a decoder may drop frames without a word. Two fields make one frame, though."""
        last, now = self._shown, source.pts
        self._shown = now
        if last is None or now is None or source.interlaced_frame or not self._shows_every_packet:
            return False
        return any(last < pts < now for pts in self._sent)

    def _mark(self, source: av.VideoFrame) -> Mark | None:
        marks = [mark for mark in self._keys if mark.pts == source.pts]
        for mark in marks:
            self._keys.remove(mark)
        return marks[0] if len(marks) == 1 and marks[0].position >= 0 else None
