"""A track's appearance in a few bytes, for finding the same object again.

A descriptor is a version byte, then the square roots of a colour histogram in bands from top to bottom. The
dot product of two is their Bhattacharyya coefficient.
"""

from collections.abc import Sequence

import numpy as np

from analytics.core.arrays import Array

VERSION = b"\x01"
BANDS, BINS = 4, 32
LENGTH = len(VERSION) + BANDS * BINS


def encode(histogram: Array) -> bytes:
    """From counts of shape (BANDS, BINS). Every band weighs the same."""
    if not histogram.any():
        return b""
    shares = histogram / histogram.sum(axis=1, keepdims=True).clip(1e-9)
    return VERSION + bytes(np.rint(255 * np.sqrt(shares)).astype(np.uint8))


def vectors(descriptors: Sequence[bytes | memoryview]) -> Array:
    """One row of unit length for each. An empty descriptor, or one of another version, gives zeros."""
    data = b"".join(it if len(it) == LENGTH and it[:1] == VERSION else bytes(LENGTH) for it in descriptors)
    rows = np.frombuffer(data, np.uint8).reshape(-1, LENGTH)[:, len(VERSION) :].astype(np.float32)
    return np.asarray(rows / np.linalg.norm(rows, axis=1, keepdims=True).clip(1))


def similarity(descriptor: bytes | memoryview, others: Sequence[bytes | memoryview]) -> Array:
    """For each of the others, from 0 (nothing in common, or not known) to 1 (the same)."""
    return np.asarray(vectors(others) @ vectors([descriptor])[0])
