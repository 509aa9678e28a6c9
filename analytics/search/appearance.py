"""Ranking tracks by how likely they are to be the same object as one track, and saying why."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta

import numpy as np

from analytics.core.arrays import Array
from analytics.models.tracks import Track
from analytics.tracks import index, simplified
from analytics.tracks.batches import LABELS, Batch
from analytics.vision import descriptors
from analytics.vision.descriptors import BANDS
from analytics.vision.records import Label, family

# Histograms of unrelated objects overlap this much, so similarity is counted from here.
UNRELATED = 0.75
ALIKE = 0.75  # the similarity from which an upper or lower half is said to match
# These are added to the similarity.
OTHER_FAMILY, SIDE_BY_SIDE, CONTINUES = -0.5, -0.2, 0.2
MAX_OVERLAP, MAX_GAP = 1.0, 10.0  # seconds, between a track and one that continues it
LOOK_BACK = 600.0  # seconds before the example, for tracks that may last into it


@dataclass(frozen=True)
class Example:
    """The track to compare with."""

    descriptor: bytes
    label: Label
    colours: str
    neighbours: tuple[tuple[int, float], ...]  # tracks' ids, and what their time and place add

    @classmethod
    def of(cls, track: Track) -> "Example":
        return cls(bytes(track.descriptor), Label(track.label), track.colours, tuple(_neighbours(track)))


def scores(example: Example, batch: Batch, rows: Array) -> Array:
    """Highest for the likeliest to be the same object."""
    overlap = descriptors.unit_rows(batch.descriptors[rows]) @ descriptors.vectors([example.descriptor])[0]
    differs = np.array([not _may_be_same(example.label, label) for label in LABELS])
    found, ids = (
        _similarity(overlap) + OTHER_FAMILY * differs[batch.summaries["label"][rows]],
        batch.summaries["id"][rows],
    )
    if example.neighbours:
        neighbours, added = map(np.array, zip(*example.neighbours, strict=True))
        places = np.searchsorted(neighbours, ids).clip(max=len(neighbours) - 1)
        found += np.where(neighbours[places] == ids, added[places], 0)
    return np.asarray(found)


def similarity(example: Example, track: Track) -> float:
    """Its score, kept between 0 and 1."""
    score = _similarity(descriptors.similarity(example.descriptor, [track.descriptor]))[0]
    score += OTHER_FAMILY * (not _may_be_same(example.label, Label(track.label)))
    return round(float(np.clip(score + dict(example.neighbours).get(track.id, 0), 0, 1)), 3)


def matched_on(example: Example, track: Track) -> list[str]:
    """In words, such as "red top", "similar legs" and "path joins up"."""
    added, found = dict(example.neighbours).get(track.id, 0), _colours_in_common(example, track)
    if found and added < 0:
        return [*found, "but seen with it"]
    return found + ["path joins up"] * (added > CONTINUES / 4)


def _colours_in_common(example: Example, track: Track) -> list[str]:
    own, other = descriptors.vectors([example.descriptor, track.descriptor]).reshape(2, BANDS, -1)
    bands = _similarity(BANDS * (own * other).sum(axis=1))
    halves = [half.mean() >= ALIKE for half in np.array_split(bands, 2)]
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


def _similarity(overlap: Array) -> Array:
    return (overlap - UNRELATED) / (1 - UNRELATED)


def _may_be_same(one: Label, other: Label) -> bool:
    return Label.UNKNOWN in (one, other) or family(one) == family(other)


def _neighbours(track: Track) -> Iterator[tuple[int, float]]:
    """Two that a camera saw at once are two objects, and a track that breaks off resumes close by."""
    rows = Track.objects.filter(camera=track.camera_id).exclude(id=track.id).exclude(simplified_path=b"")
    window = -LOOK_BACK, track.duration + MAX_GAP
    if track.started_at:
        rows = rows.filter(started_at__range=[track.started_at + timedelta(seconds=it) for it in window])
    else:
        rows = rows.filter(footage=track.footage_id, start_s__range=[track.start_s + it for it in window])
    for other in rows.only("started_at", "start_s", "duration", "simplified_path").order_by("id"):
        first, second = (track, other) if index.seconds_between(track, other) >= 0 else (other, track)
        gap = index.seconds_between(first, second) - first.duration
        if gap < MAX_GAP:
            yield (
                other.id,
                SIDE_BY_SIDE if gap < -MAX_OVERLAP else CONTINUES * _joins(first, second, max(gap, 0)),
            )


def _joins(first: Track, second: Track, gap: float) -> float:
    """From 0 to 1: whether the second begins where the first would have got to, and soon."""
    (measures, before), (_, after) = (simplified.read(it.simplified_path) for it in (first, second))
    distance = math.dist(simplified.path(before)[-1, 1:], simplified.path(after)[0, 1:])
    reach = math.sqrt(measures["size"]) + float(measures["speed"]) * gap + simplified.TOLERANCE
    return (1 - gap / MAX_GAP) * math.exp(-((distance / reach) ** 2) / 2)
