"""One decoded frame, as the vision pipeline sees it."""

from dataclasses import dataclass

import av

from analytics.arrays import Image

Size = tuple[int, int]  # width, height


@dataclass(slots=True)
class Frame:
    index: int  # counts decoded frames from 1
    t: float  # seconds; always rises
    size: Size  # of the upright picture, with square pixels
    source: av.VideoFrame
    after_gap: bool = False  # nothing was seen between the last frame and this one
    damaged: bool = False  # decoded from incomplete data, so it may be smeared

    def yuv(self, size: Size) -> Image:
        """The upright picture as a fresh (3, height, width) array of Y, U and V."""
        width, height = size
        return (
            self.source.reformat(width, height, "yuv444p", interpolation="AREA").to_ndarray().astype("uint8")
        )
