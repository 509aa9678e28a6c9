"""What a file's opening tells: its length, its start, and which view it shows."""

from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np

from analytics.core.arrays import Array
from analytics.video.files import VideoFile
from analytics.video.frame import Size

Jpeg = bytes | memoryview

PICTURE_SIDE = 192  # pixels
BLOCKS, BLOCK_SIDE = 6, 12  # a picture is compared in so many blocks each way, of so many pixels
MIN_TEXTURE = 1.5  # a block's mean gradient, in grey levels a pixel
MIN_TEXTURED_BLOCKS = 4
MIN_CORRELATION = 0.6  # of a block's gradients
MIN_MATCHING = 0.25  # the share of textured blocks; people and vehicles hide the rest
MAX_SWAY = 4  # pixels
NOISE = 25  # grey levels


@dataclass(frozen=True)
class Survey:
    size: Size
    duration: float
    recorded_at: datetime | None
    picture: bytes  # a small JPEG of the first frame


def survey(path: Path, rate: float | None = None) -> Survey:
    with VideoFile(path, rate) as video:
        picture = next(video.frames()).jpeg(longest=PICTURE_SIDE)
        return Survey(video.size, video.duration or 0.0, video.recorded_at, picture)


def same_view(picture: Jpeg, other: Jpeg) -> bool | None:
    """Light changes a view's levels but not its edges. None if either JPEG is missing or blank."""
    if not (picture and other):
        return None
    ours, theirs = _grey(bytes(picture)), _grey(bytes(other))
    return _edges_match(ours, theirs) or _edges_match(ours, _aligned(theirs, ours))


def _aligned(grey: Array, to: Array) -> Array:
    """Undo the sway of a mount."""
    (dx, dy), _ = cv2.phaseCorrelate(grey, to)
    if max(abs(dx), abs(dy)) > MAX_SWAY:
        return grey
    return cv2.warpAffine(
        grey, np.array([[1, 0, dx], [0, 1, dy]]), grey.shape, borderMode=cv2.BORDER_REPLICATE
    )


def _edges_match(grey: Array, other: Array) -> bool | None:
    ours, theirs = _gradients(grey), _gradients(other)
    lengths = np.linalg.norm([ours, theirs], axis=2)
    textured = lengths > MIN_TEXTURE * BLOCK_SIDE
    if textured.sum(axis=1).min() < MIN_TEXTURED_BLOCKS:
        return None
    matching = textured.all(axis=0) & ((ours * theirs).sum(axis=1) > MIN_CORRELATION * lengths.prod(axis=0))
    return bool(matching.sum() >= MIN_MATCHING * textured.sum(axis=1).min())


def same_moment(picture: Jpeg, other: Jpeg) -> bool:
    return bool(np.abs(_grey(bytes(picture)) - _grey(bytes(other))).max() < NOISE)


@lru_cache(maxsize=64)
def _grey(jpeg: bytes) -> Array:
    grey = cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_GRAYSCALE)
    assert grey is not None
    return cv2.resize(grey, (BLOCKS * BLOCK_SIDE,) * 2, interpolation=cv2.INTER_AREA).astype(np.float32)


def _gradients(grey: Array) -> Array:
    """A row for each block."""
    gradients = np.array(np.gradient(grey)).reshape(2, BLOCKS, BLOCK_SIDE, BLOCKS, BLOCK_SIDE)
    return gradients.transpose(1, 3, 0, 2, 4).reshape(BLOCKS**2, -1)
