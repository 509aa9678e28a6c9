"""The packets of H.264 and H.265 at which a new decoder gives the same pictures as one that saw them all.

A container's keyframes are not enough: after an open one, frames may still refer to earlier frames.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

import av

from analytics.video.decoding import PROGRESSIVE, Packet


class Syntax(NamedTuple):
    """Where a codec's NAL units state their type, and the types that matter here."""

    shift: int
    mask: int
    refreshes: set[int]  # instantaneous decoder refresh
    parameters: set[int]
    length_at: int  # the byte of the codec's configuration that tells how long a unit's length is


SYNTAXES = {"h264": Syntax(0, 0x1F, {5}, {7, 8}, 4), "hevc": Syntax(1, 0x3F, {19, 20}, {32, 33, 34}, 21)}
_START_CODE = re.compile(b"\0\0\1(.)", re.DOTALL)


class EntryPoints:
    def __init__(self, stream: av.VideoStream) -> None:
        codec = stream.codec_context
        plain = codec.pix_fmt in ("yuv420p", "yuvj420p", "yuv420p10le") and codec.field_order <= PROGRESSIVE
        self._syntax = SYNTAXES.get(codec.name) if plain else None
        self._configuration = codec.extradata or b""
        self._stale = not self._configuration  # the header's parameters, which a new decoder starts with

    def is_entry(self, packet: Packet) -> bool:
        """Give it every packet, in order."""
        if not (self._syntax and packet.is_keyframe):
            return False
        if packet.has_sidedata("new_extradata"):
            self._syntax = None
            return False
        types = {(head >> self._syntax.shift) & self._syntax.mask for head in self._heads(bytes(packet))}
        self._stale |= bool(types & self._syntax.parameters)
        has_parameters = types >= self._syntax.parameters or not self._stale
        return has_parameters and bool(types & self._syntax.refreshes) and not packet.is_corrupt

    def _heads(self, data: bytes) -> Iterator[int]:
        """Each NAL unit's first byte. Units follow a start code or, in MP4 and Matroska, their length."""
        assert self._syntax
        if self._configuration[:1] != b"\1" or len(self._configuration) <= self._syntax.length_at:
            yield from map(ord, _START_CODE.findall(data))
            return
        at, width = 0, (self._configuration[self._syntax.length_at] & 3) + 1
        while at + width < len(data):
            yield data[at + width]
            at += width + int.from_bytes(data[at : at + width])
