"""The binary columns of a stored track."""

import numpy as np

from analytics.core.arrays import Array
from analytics.vision.records import POINT, SILHOUETTE_SIDE

VERSION = b"\x01"
_FRACTIONS = ("x", "y", "w", "h")
_PACKED = np.dtype(
    [("t", "<f4"), *((name, "<u2") for name in _FRACTIONS), ("dx", "<f2"), ("dy", "<f2"), ("area", "<f2")]
)


def pack_points(points: Array) -> bytes:
    packed = np.empty(len(points), _PACKED)
    packed["t"] = points["t"] - points["t"][0]
    for name in _FRACTIONS:
        packed[name] = np.rint(points[name].clip(0, 1) * 65535)
    for name in ("dx", "dy", "area"):
        packed[name] = points[name]
    return VERSION + packed.tobytes()


def unpack_points(data: bytes | memoryview) -> Array:
    if data[:1] != VERSION:
        raise ValueError(f"Unknown format of packed points: {bytes(data[:1])!r}")
    points = np.frombuffer(data, _PACKED, offset=1).astype(POINT)
    for name in _FRACTIONS:
        points[name] /= 65535
    return points


def pack_silhouettes(silhouettes: Array) -> bytes:
    return np.packbits(silhouettes).tobytes()


def unpack_silhouettes(data: bytes | memoryview) -> Array:
    bits = np.unpackbits(np.frombuffer(data, np.uint8))
    return bits.reshape(-1, SILHOUETTE_SIDE, SILHOUETTE_SIDE).astype(bool)
