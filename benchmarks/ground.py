"""Speeds, journeys and turning movements: python -m benchmarks.ground DATA_FOLDER

Two cuts of tracks/pets09 stand for two cameras. Each is calibrated from six points, placed by the ground
truth's own positions in metres. The junction is generated.
"""

from collections import Counter
from collections.abc import Iterator
from functools import cache
from itertools import product
from pathlib import Path
from typing import NamedTuple

import av
import click
import numpy as np

from analytics.core.arrays import Array
from analytics.ground import handovers, homography, transitions
from analytics.ground.handovers import Extent
from analytics.ground.homography import Homography
from analytics.ground.paths import MIN_SPEED, Paths
from analytics.ground.units import KMH_PER_MS
from analytics.ground.views import View
from analytics.search import movements
from analytics.tracks import simplified
from analytics.tracks.batches import Batch
from analytics.video.files import VideoFile
from analytics.video.frame import Frame
from analytics.vision import descriptors
from analytics.vision.detection.detector import Detector
from analytics.vision.records import Track, family
from benchmarks import junction
from benchmarks.tracks import follow

Cut = tuple[int, int]  # its left and right, in pixels

WIDTH, HEIGHT = 768, 576
# The first of each guided the design; the others were scored only afterwards.
OVERLAPPING = (((0, 480), (288, 768)), ((0, 560), (400, 768)))
APART = (((0, 336), (464, 768)), ((0, 432), (560, 768)), ((0, 272), (400, 768)))
CLOCK = 1.7  # seconds by which the second camera's clock is ahead, where the cuts overlap
JUNCTION_SECONDS = 1200
CLICKS = np.array([(0.1, 0.35), (0.9, 0.35), (0.9, 0.9), (0.1, 0.9), (0.5, 0.5), (0.5, 0.75)])


class Truth(NamedTuple):
    t: Array
    people: Array
    feet: Array  # pixels
    heights: Array
    places: Array  # metres


class Camera(NamedTuple):
    view: View
    people: Array  # whom each track follows for most of its time, or 0


@cache
def truth(data: Path) -> Truth:
    rows = np.loadtxt(data / "tracks/pets09/gt.txt", delimiter=",")
    with VideoFile(data / "tracks/pets09/video.mp4") as video:
        times = np.array([frame.t for frame in video.frames()])
    feet = rows[:, 2:4] + rows[:, 4:6] * (0.5, 1)
    return Truth(times[rows[:, 0].astype(int) - 1], rows[:, 1].astype(int), feet, rows[:, 5], rows[:, 7:9])


def frames(data: Path, cut: Cut) -> Iterator[Frame]:
    with VideoFile(data / "tracks/pets09/video.mp4") as video:
        for frame in video.frames():
            picture = np.ascontiguousarray(frame.source.to_ndarray(format="bgr24")[:, cut[0] : cut[1]])
            source = av.VideoFrame.from_ndarray(picture, "bgr24").reformat(format="yuv420p")
            yield Frame(frame.index, frame.t, (cut[1] - cut[0], HEIGHT), source)


@cache
def tracks_of(data: Path, cut: Cut) -> list[Track]:
    return follow(frames(data, cut), Detector(data / "models/yolox_nano.onnx"))


def to_pixels(points: Array, cut: Cut) -> Array:
    return np.asarray(points * (cut[1] - cut[0], HEIGHT) + (cut[0], 0))


def calibration(known: Truth, cut: Cut) -> Homography:
    """From the labelled feet that are nearest to where a user might click."""
    inside = np.flatnonzero((known.feet[:, 0] > cut[0]) & (known.feet[:, 0] < cut[1]))
    nearest = [
        inside[np.linalg.norm(known.feet[inside] - at, axis=1).argmin()] for at in to_pixels(CLICKS, cut)
    ]
    image = (known.feet[nearest] - (cut[0], 0)) / (cut[1] - cut[0], HEIGHT)
    return homography.fit(image.clip(0, 1), known.places[nearest])


def paths_of(tracks: list[Track]) -> Paths:
    """As the site stores them."""
    measures, corners = zip(*(simplified.read(simplified.simplify(it.points)) for it in tracks), strict=True)
    ends = np.cumsum([0, *map(len, corners)])
    return Paths(simplified.path(np.concatenate(corners)), ends, np.array([it["size"] for it in measures]))


def person_of(track: Track, known: Truth, cut: Cut, part: Array | slice = slice(None)) -> int:
    """Whom it follows for most of that part of its points, or 0."""
    votes: Counter[int] = Counter()
    for t, x, y, h in track.points[["t", "x", "y", "h"]][part].tolist():
        now = np.flatnonzero(abs(known.t - t) < 0.03)
        off = np.linalg.norm(known.feet[now] - to_pixels(np.array([x, y + h / 2]), cut), axis=1)
        near = len(now) and (off / known.heights[now]).min() < 0.4
        votes[int(known.people[now[off.argmin()]]) if near else 0] += 1
    return max(votes, key=lambda person: votes[person], default=0)


def camera(data: Path, cut: Cut, number: int, clock: float = 0) -> Camera:
    tracks, known = tracks_of(data, cut), truth(data)
    view = View(
        number,
        calibration(known, cut),
        (cut[1] - cut[0]) / HEIGHT,
        1000 * number + np.arange(len(tracks)),
        np.array([track.points["t"][0] + clock for track in tracks]),
        paths_of(tracks),
        np.array([family(track.label) for track in tracks]),
        descriptors.vectors([track.descriptor for track in tracks]),
    )
    return Camera(view, np.array([person_of(track, known, cut) for track in tracks]))


def speed_errors(data: Path, cut: Cut) -> list[float]:
    (view, people), known, errors = camera(data, cut, 0), truth(data), []
    assert view.ground
    for person, start, end, kmh in zip(
        people, view.starts, view.ends, view.paths.median_speeds(view.ground), strict=True
    ):
        own = (known.people == person) & (known.t >= start) & (known.t <= end)
        lag = round(1 / np.diff(np.unique(known.t)).min())  # a second
        if own.sum() >= 2 * lag:
            t, places = known.t[own], known.places[own]
            true = KMH_PER_MS * np.linalg.norm(places[lag:] - places[:-lag], axis=1) / (t[lag:] - t[:-lag])
            if (true >= MIN_SPEED).any():
                errors.append(abs(kmh / np.median(true[true >= MIN_SPEED]) - 1))
    return errors


def score_handovers(data: Path, cuts: tuple[Cut, Cut]) -> tuple[int, int, int, int, int]:
    """Pairs of tracks that follow one person for a second together, and how many of them are joined.

    Then joined pairs that follow two people at once; all journeys; and those that hold more than one person.
    """
    (one, people), (other, theirs) = camera(data, cuts[0], 1), camera(data, cuts[1], 2, CLOCK)
    extents = {
        track_id: Extent(view.camera_id, start, end)
        for view in (one, other)
        for track_id, start, end in zip(view.ids.tolist(), view.starts, view.ends, strict=True)
    }
    journeys = handovers.join(handovers.find([one, other]), extents)
    journey_of = {track_id: n for n, ids in enumerate(journeys) for track_id in ids}
    there = found = wrong = 0
    for a, b in product(range(len(people)), range(len(theirs))):
        joined = journey_of.get(one.ids[a], -1) == journey_of.get(other.ids[b], -2)
        since, until = max(one.starts[a], other.starts[b] - CLOCK), min(one.ends[a], other.ends[b] - CLOCK)
        if until <= since:
            continue
        first, second = (
            person_of(track, truth(data), cut, (track.points["t"] >= since) & (track.points["t"] <= until))
            for cut, row in zip(cuts, (a, b), strict=True)
            for track in [tracks_of(data, cut)[row]]
        )
        if first == second != 0 and until - since >= 1:
            there, found = there + 1, found + joined
        wrong += joined and first != second
    whose = dict(zip([*one.ids, *other.ids], [*people, *theirs], strict=True))
    mixed = sum(len({whose[track_id] for track_id in ids} - {0}) > 1 for ids in journeys)
    return there, found, wrong, len(journeys), mixed


def score_suggestions(data: Path, cuts: tuple[Cut, Cut]) -> tuple[int, int]:
    """Tracks whose person is next seen in the other cut, within 20 s; and for how many that comes first."""
    seen, known = [camera(data, cut, n).view for n, cut in enumerate(cuts, 1)], truth(data)
    rows = [
        (
            track_id,
            start,
            end,
            *(person_of(track, known, cut, part) for part in (slice(15), slice(-15, None))),
        )
        for view, cut in zip(seen, cuts, strict=True)
        for track_id, start, end, track in zip(
            view.ids, view.starts, view.ends, tracks_of(data, cut), strict=True
        )
    ]
    ranked, there, right = transitions.rank(seen, 1), 0, 0
    for track_id, _, end, _, person in rows:
        later = [
            (start, other) for other, start, _, who, _ in rows if who == person != 0 and start > end - 0.5
        ]
        start, following = min(later, default=(np.inf, 0))
        if start < end + 20 and following // 1000 != track_id // 1000:
            own = ranked.left == track_id
            there, right = there + 1, right + (ranked.came[own][ranked.chances[own].argmax()] == following)
    return there, right


def score_junction(seed: int) -> tuple[Array, int]:
    """The error of each cell that holds 50 or more, and the tracks that were not assigned."""
    tracks, true = junction_tracks(seed)
    parts = [Batch.of(simplified.simplify(track.points)) for track in tracks]
    batch = Batch(*(np.concatenate([getattr(it, name) for it in parts]) for name in ("summaries", "corners")))
    found, counted = movements.assign(batch, np.arange(len(tracks)), junction.ARMS), np.zeros((5, 5), int)
    np.add.at(counted, (found["origin"], found["destination"]), 1)
    large = true >= 50
    return counted[:4, :4][large] / true[large] - 1, int(counted.sum() - counted[:4, :4].sum())


def junction_tracks(seed: int) -> tuple[list[Track], Array]:
    scene, true = junction.scene(JUNCTION_SECONDS, seed)
    return follow(scene.frames(), None), true


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(data: Path) -> None:
    print("| Measure | Input | Result |\n|---|---|---|")
    for name, some in (("the cuts that guided the design", slice(1)), ("cuts set aside", slice(1, None))):
        cuts = {cut for pair in OVERLAPPING[some] + APART[some] for cut in pair}
        errors = [error for cut in cuts for error in speed_errors(data, cut)]
        print(
            f"| Median error of a track's speed | {name} | {np.median(errors):.1%}, of {len(errors)} tracks |"
        )
        there, found, wrong, journeys, mixed = np.sum(
            [score_handovers(data, it) for it in OVERLAPPING[some]], 0
        )
        print(f"| Hand-overs found | {name} | {found / there:.0%}: {found} of {there} |")
        print(f"| Wrong for each right one | {name} | {wrong / found:.2f}: {wrong} |")
        print(f"| Journeys that hold a second person | {name} | {mixed} of {journeys} |")
        there, right = np.sum([score_suggestions(data, it) for it in APART[some]], 0)
        print(
            f"| The right track is the first suggestion | {name} | {right / there:.0%}: {right} of {there} |"
        )
    cells, unassigned = score_junction(0)
    result = f"{abs(cells).max():.1%} at worst, {abs(cells).mean():.1%} on average, in {len(cells)} cells"
    print(f"| Error of a turning movement | the junction | {result}; {unassigned} tracks not assigned |")


if __name__ == "__main__":
    main()
