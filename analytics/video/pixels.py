"""A decoder's picture as arrays: read in place, shrunk cheaply, turned upright."""

import threading
from typing import cast

import av
import cv2
import numpy as np
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter

from analytics.core.arrays import Array, Image
from analytics.video.shrinking import resize

Size = tuple[int, int]  # width, height
Region = tuple[float, float, float, float]  # left, top, width, height, from 0 to 1

# OpenCV's own pool would fight the cameras' threads for the cores, and spins while it waits.
cv2.setNumThreads(1)

_PLANAR = {f"yuv{full}{sampling}p" for full in ("", "j") for sampling in (411, 420, 422, 440, 444)}
_LEVELS = np.arange(256)
_LUMA = np.rint(16 + _LEVELS * 219 / 255).astype(np.uint8)
_CHROMA = np.rint(128 + (_LEVELS - 128) * 224 / 255).astype(np.uint8)
_TO_VIDEO_RANGE = (_LUMA, _CHROMA, _CHROMA)
_BT709 = 1  # FFmpeg's AVCOL_SPC_BT709


class _Converters(threading.local):
    """Setting a converter up costs more than using it, and it cannot be shared between threads."""

    def __init__(self) -> None:
        self.planar = VideoReformatter()


_converters = _Converters()


def upright_size(source: av.VideoFrame, pixel_aspect: float) -> Size:
    # Scalers leave aspects such as 316:315 behind, which no camera meant.
    width = source.width if abs(pixel_aspect - 1) < 0.01 else max(round(source.width * pixel_aspect), 1)
    return (source.height, width) if _turns(source) % 2 else (width, source.height)


def fit(size: tuple[float, float], longest: int) -> Size:
    """The same shape, made smaller if need be."""
    scale = min(longest / max(*size, 1), 1)
    return max(round(size[0] * scale), 1), max(round(size[1] * scale), 1)


def inside(box: Region) -> Region:
    """The part of it that is in the picture."""
    left, top, width, height = map(float, box)
    right, bottom = min(left + width, 1), min(top + height, 1)
    left, top = max(left, 0), max(top, 0)
    return left, top, right - left, bottom - top


def to_yuv(source: av.VideoFrame, size: Size, region: Region | None = None, count: int = 3) -> Image:
    """The first `count` planes."""
    picture = np.empty((count, size[1], size[0]), np.uint8)
    _draw(source, list(picture), region)
    return picture


def sparse_luma(source: av.VideoFrame, longest: int) -> Array:
    """Evenly spaced pixels as they are stored, neither averaged nor turned."""
    luma = planes(_planar(source))[0]
    return cv2.resize(luma, fit((source.width, source.height), longest), interpolation=cv2.INTER_NEAREST)


def to_encodable(source: av.VideoFrame, size: Size) -> av.VideoFrame:
    """A new, upright frame in the format that every player takes."""
    frame = av.VideoFrame(*size, "yuv420p")
    _draw(source, planes(frame))
    return frame


def to_bgr(picture: Image, colorspace: int = 0) -> Image:
    """From a (3, height, width) array of video-range YUV to OpenCV's order."""
    matrix = _HD_TO_BGR if colorspace == _BT709 else _SD_TO_BGR
    return np.asarray(cv2.transform(cv2.merge(list(picture)), matrix), np.uint8)


def to_jpeg(picture: Image, quality: int = 85) -> bytes:
    """From grey or BGR."""
    return cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()


def yuv_to_jpeg(picture: Image) -> bytes:
    return to_jpeg(to_bgr(picture))


def _draw(source: av.VideoFrame, outs: list[Image], region: Region | None = None) -> None:
    turns = _turns(source)
    source = _planar(source)
    for plane, out, levels in zip(planes(source), outs, _TO_VIDEO_RANGE, strict=False):
        if region:
            plane = np.rot90(_crop(np.rot90(plane, turns), region), -turns)
        if turns:  # after shrinking, when there is less to turn
            sideways = np.empty(np.rot90(out, turns).shape, np.uint8)
            resize(plane, sideways)
            out[:] = np.rot90(sideways, turns)
        else:
            resize(plane, out)
        if source.color_range == ColorRange.JPEG:
            cv2.LUT(out, levels, out)


def _turns(source: av.VideoFrame) -> int:
    return round(source.rotation / 90) % 4


def _planar(source: av.VideoFrame) -> av.VideoFrame:
    if source.format.name in _PLANAR:
        return source
    # Chroma keeps its rows, so that fields stay apart.
    return _converters.planar.reformat(
        source,
        format="yuv422p" if source.interlaced_frame else "yuv444p" if source.format.is_rgb else "yuv420p",
        src_color_range=source.color_range,
        dst_color_range=ColorRange.MPEG,
        dst_colorspace=Colorspace.ITU601 if source.format.is_rgb else None,
        threads=1,
    )


def planes(source: av.VideoFrame) -> list[Array]:
    """Views of the decoder's memory. Of two fields, which show two moments, only one is taken."""
    step = 2 if source.interlaced_frame else 1
    return [
        np.frombuffer(cast(bytes, plane), np.uint8).reshape(plane.height, -1)[
            :: step if plane.line_size > 0 else -step, : plane.width
        ]
        for plane in source.planes
    ]


def _crop(plane: Array, region: Region) -> Array:
    left, top, width, height = region
    rows, columns = plane.shape
    return plane[_span(top, height, rows), _span(left, width, columns)]


def _span(start: float, length: float, count: int) -> slice:
    first = min(max(round(start * count), 0), count - 1)
    return slice(first, max(round((start + length) * count), first + 1))


def _bgr_matrix(red: float, blue: float) -> Array:
    """From the weights that a standard gives red and blue in luma."""
    green = 1 - red - blue
    u, v = 2 * (1 - blue), 2 * (1 - red)
    mix = np.array([[1, u, 0], [1, -u * blue / green, -v * red / green], [1, 0, v]])
    mix *= (255 / 219, 255 / 224, 255 / 224)
    return np.column_stack([mix, -mix @ (16, 128, 128)])


_SD_TO_BGR = _bgr_matrix(0.299, 0.114)
_HD_TO_BGR = _bgr_matrix(0.2126, 0.0722)
