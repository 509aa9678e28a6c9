"""Packets in, pictures out, each marked if damage may have reached it. For files and streams alike."""

import math
from collections import deque
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import av

from analytics.video.containers import MAX_PIXELS, nominal_rate

Packet: TypeAlias = "av.Packet[Any]"  # generic for the type checker only

# A keyframe ends damage, but may be a minute away. By this time, what is left of it no longer moves.
MAX_DAMAGE_SECONDS = 2.0
PADDING = 1.1  # the decoder counts the rows and columns that it adds for alignment
REORDERED = 32  # packets that a decoder may hold at once
PROGRESSIVE = 1  # FFmpeg's AV_FIELD_PROGRESSIVE; 0 is unknown


class KeyPacket(NamedTuple):
    """Identifies a keyframe's packet, so that it can be found again."""

    position: int
    size: int
    pts: int | None = None

    @classmethod
    def of(cls, packet: Packet) -> "KeyPacket":
        return cls(-1 if packet.pos is None else packet.pos, packet.size, packet.pts)


@dataclass(slots=True)
class Picture:
    source: av.VideoFrame
    stamp: float | None  # the container's seconds
    damaged: bool
    mark: KeyPacket | None  # where decoding can begin with this picture
    skipped: list[float]  # stamps of the frames just before it that were left undecoded


def has_pts(stream: av.VideoStream) -> bool:
    return stream.container.format.name not in ("avi", "asf")


class Decoder:
    """B-frames that nothing refers to are left undecoded, as long as `needed_rate` a second remain.

    Without `deblock`, only keyframes are exact, and the error grows with each frame after one.
    """

    def __init__(
        self, stream: av.VideoStream, needed_rate: float | None = None, deblock: bool = True
    ) -> None:
        self._codec = codec = stream.codec_context
        # Threads cost CPU time, and with slice threads H.264 neither conceals damage nor reports it.
        codec.thread_count = 1
        codec.options = {"max_pixels": str(int(PADDING * MAX_PIXELS))}
        codec.options["skip_loop_filter"] = "default" if deblock else "nokey"
        self._max_damage = math.ceil(MAX_DAMAGE_SECONDS * nominal_rate(stream))  # frames
        self._unit = float(stream.time_base or 0)
        self._has_pts = has_pts(stream)
        # Two fields make one frame, and other codecs have packets that are never shown.
        self._frame_a_packet = (
            self._has_pts and codec.name in ("h264", "hevc") and codec.field_order <= PROGRESSIVE
        )
        self._max_step = (
            1.01 / needed_rate if needed_rate and self._frame_a_packet and codec.has_b_frames else 0
        )
        self._has_joins = stream.container.format.name in ("mpegts", "hls")
        self._flagged: deque[bool] = deque(maxlen=3)
        self.late_start = 0  # packets before the first keyframe
        self.faults = 0
        self._seen_key = self._started = False
        self._clean_since_key = True  # no fault since the last keyframe went in
        self._damage = 0  # frames still to be marked
        self._keys: deque[KeyPacket] = deque(maxlen=REORDERED)
        self._wanted: deque[int] = deque(maxlen=REORDERED)  # pts, as are the next two
        self._skipped: deque[int] = deque(maxlen=REORDERED)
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
                self.note_loss()
            return []
        return [self._picture(source) for source in sources if self._has_started(source)]

    def finish(self, following: "Packet | None") -> list[Picture]:
        """Flush the decoder. `following` is the next packet, which another decoder takes."""
        pictures = self.decode(None)
        self._codec.flush_buffers()
        if following is not None and self._frame_a_packet:
            self.faults += bool(self._passed(self._wanted, following.pts))
        self._wanted.clear()
        self._skipped.clear()
        self._keys.clear()
        self._shown = None
        return pictures

    def note_loss(self) -> None:
        """Data was lost: the frames that follow are predicted from it."""
        self.faults += 1
        self._damage, self._clean_since_key = self._max_damage, False

    def _note(self, packet: Packet) -> None:
        if packet.is_keyframe and self._wanted and (packet.pts or 0) <= self._wanted[-1]:
            self._wanted.clear()  # the timestamps have restarted
            self._skipped.clear()
        skip = self._can_skip(packet)
        self._codec.skip_frame = "NONREF" if skip else "DEFAULT"
        if packet.is_keyframe:
            self._seen_key = self._clean_since_key = True
            self._keys.append(KeyPacket.of(packet))
        if packet.is_discard:  # cut off by an edit list, and decoded only for the frames that need it
            self._started = True
        elif not self._seen_key:
            self.late_start += 1
        elif self._is_corrupt(packet):
            self.note_loss()
        elif packet.pts is not None:
            (self._skipped if skip else self._wanted).append(packet.pts)

    def _is_corrupt(self, packet: Packet) -> bool:
        """MPEG-TS also flags a packet up to two before a join, where a keyframe begins another recording."""
        if not self._has_joins:
            return packet.is_corrupt
        if packet.is_keyframe:
            self._flagged.clear()
        self._flagged.append(packet.is_corrupt)
        return len(self._flagged) == self._flagged.maxlen and self._flagged[0]

    def _can_skip(self, packet: Packet) -> bool:
        """A B-frame arrives after the frames on either side of it, so the hole it would leave is known."""
        if not self._max_step or (pts := packet.pts) is None:
            return False
        before = max((other for other in self._wanted if other < pts), default=None)
        after = min((other for other in self._wanted if other >= pts), default=None)
        return before is not None and after is not None and (after - before) * self._unit <= self._max_step

    def _has_started(self, source: av.VideoFrame) -> bool:
        """Older codecs give grey pictures until a keyframe. H.264 waits by itself, and may never have one."""
        self._started = self._started or source.key_frame or self._codec.name == "h264"
        return self._started

    def _picture(self, source: av.VideoFrame) -> Picture:
        damaged = self._is_damaged(source)
        mark = self._mark(source) if source.key_frame else None
        skipped = [pts * self._unit for pts in self._passed(self._skipped, source.pts)]
        stamp = source.best_effort_timestamp if self._has_pts else source.dts
        self._shown = source.pts
        seconds = None if stamp is None else stamp * self._unit
        return Picture(source, seconds, damaged, None if damaged else mark, skipped)

    def _is_damaged(self, source: av.VideoFrame) -> bool:
        if source.key_frame and self._clean_since_key:
            self._damage = 0
        # After packet loss a decoder may drop frames without an error.
        dropped = (
            self._frame_a_packet and not source.interlaced_frame and self._passed(self._wanted, source.pts)
        )
        self.faults += bool(dropped or source.is_corrupt)
        if source.is_corrupt or (dropped and not source.key_frame):
            self._damage = self._max_damage
        damaged, self._damage = self._damage > 0, max(self._damage - 1, 0)
        return damaged

    def _passed(self, sent: deque[int], now: int | None) -> list[int]:
        """The timestamps in `sent` that lie between the last decoded frame and this one."""
        last = self._shown
        return [] if last is None or now is None else sorted({pts for pts in sent if last < pts < now})

    def _mark(self, source: av.VideoFrame) -> KeyPacket | None:
        marks = [mark for mark in self._keys if mark.pts == source.pts]
        for mark in marks:
            self._keys.remove(mark)
        return marks[0] if len(marks) == 1 and marks[0].position >= 0 else None
