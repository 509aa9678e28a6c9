"""Text drawn into a video's frames."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

import av
import cv2

from analytics.video.pixels import planes

MIN_WIDTH = 120  # pixels; in a narrower picture, legible text would cover everything
_FONT = cv2.FONT_HERSHEY_SIMPLEX
_BLACK, _WHITE, _NO_COLOUR = 16, 235, 128


def draw(frame: av.VideoFrame, lines: Sequence[str]) -> None:
    """Into a yuv420p frame, at the top in the middle: cameras put their own clock in a corner."""
    if frame.width < MIN_WIDTH:
        return
    luma, *chroma = planes(frame)
    scale, top = max(frame.width / 1500, 0.33), 0
    for line in lines:
        (width, height), _ = cv2.getTextSize(line, _FONT, scale, 1)
        margin, left = height // 2, max((frame.width - width) // 2, height // 2)
        bottom, right = top + height + 2 * margin, left + width + margin
        luma[top:bottom, left - margin : right] = _BLACK
        for plane in chroma:
            plane[top // 2 : bottom // 2, (left - margin) // 2 : right // 2] = _NO_COLOUR
        cv2.putText(luma, line, (left, bottom - margin), _FONT, scale, (_WHITE,), 1, cv2.LINE_AA)
        top = bottom


def clock(zero: datetime | float, seconds: float) -> str:
    """The time some seconds after `zero`, which is a date, or else seconds into an undated file."""
    if isinstance(zero, datetime):
        moment = zero.astimezone(UTC) + timedelta(seconds=seconds)
        return f"{moment.astimezone(zero.tzinfo):%Y-%m-%d %H:%M:%S %Z}"
    return f"{timedelta(seconds=int(max(zero + seconds, 0)))} into the file"


def jump(seconds: float) -> str:
    return f">> {seconds:.0f} s later" if seconds < 120 else f">> {seconds / 60:.0f} min later"
