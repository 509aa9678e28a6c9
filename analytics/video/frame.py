"""One decoded frame, as the vision pipeline sees it."""

from dataclasses import dataclass

import av

from analytics.core.arrays import Image
from analytics.video.pixels import Region, fit, inside, to_bgr, to_jpeg, to_yuv
from analytics.video.pixels import Size as Size


@dataclass(slots=True)
class Frame:
    index: int  # counts decoded frames from 1
    t: float  # seconds; always rises
    size: Size  # of the upright picture, with square pixels
    source: av.VideoFrame
    after_gap: bool = False  # nothing was seen between the last frame and this one
    damaged: bool = False  # decoded from incomplete data, so it may be smeared
    rate: float = 0  # frames a second, as the source states it; 0 if unknown

    def yuv(self, size: Size) -> Image:
        """The upright picture as a fresh (3, height, width) array of Y, U and V, in video range."""
        return to_yuv(self.source, size)

    def luma(self, size: Size) -> Image:
        return to_yuv(self.source, size, count=1).squeeze(0)

    def jpeg(self, box: Region | None = None, longest: int = 1280) -> bytes:
        """The picture, or a box of it, from the source's full resolution. It is never enlarged."""
        box = box and inside(box)
        width, height = box[2:] if box else (1, 1)
        size = fit((width * self.size[0], height * self.size[1]), longest)
        return to_jpeg(to_bgr(to_yuv(self.source, size, box), self.source.colorspace))
