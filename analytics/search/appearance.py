"""Ranking tracks by how much they look like one track, and saying what they have in common with it."""

import math
from dataclasses import dataclass

import numpy as np

from analytics.core.arrays import Array
from analytics.models.tracks import Track
from analytics.tracks.batches import LABELS, Batch
from analytics.vision import descriptors
from analytics.vision.descriptors import BANDS
from analytics.vision.records import Label

# The detector confuses labels within a family: a rider with a walker, a van with a car.
_FAMILIES = ({Label.PERSON, Label.BICYCLE, Label.MOTORCYCLE}, {Label.CAR, Label.TRUCK, Label.BUS})
OTHER_FAMILY = 0.5  # taken off the similarity
SIDE_BY_SIDE = 0.1  # taken off where a camera saw both at once, so that they are two objects
MIN_OVERLAP = 1.0  # seconds
ALIKE = 0.8  # the similarity from which a half counts as matching


@dataclass(frozen=True)
class Example:
    """The track to compare with."""

    id: int
    descriptor: bytes
    label: Label
    colours: str
    camera_id: int
    start: float  # Unix time, or infinite
    duration: float

    @classmethod
    def of(cls, track: Track) -> "Example":
        start = track.started_at.timestamp() if track.started_at else math.inf
        looks = bytes(track.descriptor), Label(track.label), track.colours
        return cls(track.id, *looks, track.camera_id, start, track.duration)


def scores(example: Example, batch: Batch, rows: Array) -> Array:
    """Highest for the likeliest to be the same object."""
    tracks = batch.summaries[["id", "label", "start", "duration"]][rows]
    similarity = descriptors.unit_rows(batch.descriptors[rows]) @ descriptors.vectors([example.descriptor])[0]
    differs = np.array([not _may_be_same(example.label, label) for label in LABELS])[tracks["label"]]
    ends = np.minimum(tracks["start"] + tracks["duration"], example.start + example.duration)
    together = ends - np.maximum(tracks["start"], example.start) > MIN_OVERLAP
    together &= (batch.cameras[rows] == example.camera_id) & (tracks["id"] != example.id)
    return np.asarray(similarity - OTHER_FAMILY * differs - SIDE_BY_SIDE * together)


def matched_on(example: Example, track: Track) -> list[str]:
    """In words, such as "red top" and "similar legs"."""
    own, other = descriptors.vectors([example.descriptor, track.descriptor]).reshape(2, 2, BANDS // 2, -1)
    halves = (2 * (own * other).sum(axis=(1, 2)) >= ALIKE).tolist()
    pairs = list(zip(example.colours.split(), track.colours.split(), strict=False))
    if example.label == track.label == Label.PERSON and len(pairs) == 2:
        return [
            f"{colour if colour == theirs else 'similar'} {part}"
            for (colour, theirs), part, alike in zip(pairs, ("top", "legs"), halves, strict=True)
            if alike or colour == theirs
        ]
    if shared := [name for name in dict.fromkeys(example.colours.split()) if name in track.colours.split()]:
        return shared
    names = ["similar upper half", "similar lower half"]
    return ["similar shades"] if all(halves) else [it for it, ok in zip(names, halves, strict=True) if ok]


def _may_be_same(one: Label, other: Label) -> bool:
    return one == other or Label.UNKNOWN in (one, other) or any({one, other} <= it for it in _FAMILIES)
