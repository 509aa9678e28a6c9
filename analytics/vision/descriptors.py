"""A track's appearance in a few bytes, for finding the same object again.

It is a version byte, then the square roots of histograms of Y, U and V in bands from top to bottom.
The dot product of two is their Bhattacharyya coefficient.
"""

from collections.abc import Sequence

import numpy as np

from analytics.core.arrays import Array

VERSION = b"\x02"
BANDS = 5
# The centres of the bins. They are closest for dark and dull colours, as most clothes and cars are.
_LUMA = (16, 24, 32, 42, 54, 70, 90, 115, 145, 180, 225)
_CHROMA = tuple(128 + level for level in (-40, -18, -8, -3, 0, 3, 8, 18, 40))
BINS = len(_LUMA) + 2 * len(_CHROMA)
LENGTH = len(VERSION) + BANDS * BINS
_LUMA_WEIGHT = 0.5  # light changes it more than it changes chroma


def _shares(centres: tuple[int, ...]) -> Array:
    """How each level is shared between the two nearest bins."""
    return np.array([np.interp(np.arange(256), centres, one) for one in np.eye(len(centres))], np.float32).T


# What each level of Y, U and V adds to each bin.
SHARES = np.zeros((3, 256, BINS), np.float32)
SHARES[0, :, : len(_LUMA)] = _LUMA_WEIGHT * _shares(_LUMA)
SHARES[1, :, len(_LUMA) : -len(_CHROMA)] = SHARES[2, :, -len(_CHROMA) :] = _shares(_CHROMA)


def encode(counts: Array) -> bytes:
    """From a sum of histograms. Every band weighs the same."""
    if not counts.any():
        return b""
    shares = counts / counts.sum(axis=1, keepdims=True).clip(1e-9)
    return VERSION + bytes(np.rint(255 * np.sqrt(shares)).astype(np.uint8))


def vectors(descriptors: Sequence[bytes | memoryview]) -> Array:
    """One row of unit length for each. An empty descriptor, or one of another version, gives zeros."""
    data = b"".join(it if len(it) == LENGTH and it[:1] == VERSION else bytes(LENGTH) for it in descriptors)
    return unit_rows(np.frombuffer(data, np.uint8).reshape(-1, LENGTH))


def unit_rows(descriptors: Array) -> Array:
    """`vectors`, from an array of bytes with a row for each descriptor."""
    rows = descriptors[:, len(VERSION) :].astype(np.float32)
    lengths = np.sqrt(np.einsum("ij,ij->i", rows, rows)).clip(1)
    rows *= ((descriptors[:, 0] == VERSION[0]) / lengths)[:, None]
    return rows


def similarity(descriptor: bytes | memoryview, others: Sequence[bytes | memoryview]) -> Array:
    """For each of the others, from 0 (nothing in common, or not known) to 1 (the same)."""
    return np.asarray(vectors(others) @ vectors([descriptor])[0])
