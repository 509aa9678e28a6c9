"""Blacking out parts of the camera's view, in pictures and in frames."""

import struct
from collections.abc import Iterable
from functools import lru_cache

import av
import cv2
import numpy as np

from analytics.core.arrays import Array
from analytics.video.pixels import Region, Size, planes, to_jpeg

Polygons = tuple[tuple[tuple[float, float], ...], ...]  # with corners from 0 to 1

WHOLE: Region = (0, 0, 1, 1)
_BLACK = (16, 128, 128)  # in Y, U and V
_OUTLINE = 3  # pixels wide, since scaling mixes what is just inside an edge into what is just outside
_PNG = b"\x89PNG"
# A JPEG's comment segment, with its length, and the marker that ends the file.
_COMMENT, _END, _REGION = b"\xff\xfe\x00\x18region", b"\xff\xd9", struct.Struct(">4f")


def black_out_frame(frame: av.VideoFrame, polygons: Polygons) -> None:
    """In place, in an upright yuv420p frame."""
    for plane, black in zip(planes(frame), _BLACK, strict=True) if polygons else ():
        np.copyto(plane, black, where=_whole_mask(polygons, (plane.shape[1], plane.shape[0])))


def black_out_picture(data: bytes, polygons: Polygons, regions: Iterable[Region] = (WHOLE,)) -> bytes:
    """Of a JPEG or PNG that shows one of the `regions` of the view. With several, it is safe for each."""
    if not (data and polygons):
        return data
    if (image := cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_ANYCOLOR)) is None:
        return b""
    hidden = _mask(polygons, (image.shape[1], image.shape[0]), regions)
    if not hidden.any():
        return data
    image[hidden] = 0
    return cv2.imencode(".png", image)[1].tobytes() if data.startswith(_PNG) else to_jpeg(np.asarray(image))


def with_region(jpeg: bytes, region: Region) -> bytes:
    """Note in a JPEG which part of the view it shows, for privacy zones that are drawn later."""
    return jpeg and jpeg.removesuffix(_END) + _COMMENT + _REGION.pack(*region) + _END


def region_of(jpeg: bytes) -> Region | None:
    note = jpeg[-len(_COMMENT) - _REGION.size - len(_END) :]
    return _REGION.unpack_from(note, len(_COMMENT)) if note.startswith(_COMMENT) else None


@lru_cache(maxsize=8)
def _whole_mask(polygons: Polygons, size: Size) -> Array:
    return _mask(polygons, size, [WHOLE])


def _mask(polygons: Polygons, size: Size, regions: Iterable[Region]) -> Array:
    mask = np.zeros(size[::-1], np.uint8)
    for left, top, width, height in regions:
        for polygon in polygons:  # One call for all would leave their overlaps empty.
            corners = (np.array(polygon) - (left, top)) / np.maximum((width, height), 1e-3) * size - 0.5
            outline = [np.rint(corners).astype(np.int32)]
            cv2.fillPoly(mask, outline, 1)
            cv2.polylines(mask, outline, True, 1, _OUTLINE)
    return mask.view(bool)
