"""Whether "More like this" finds the same person: python -m benchmarks.similar DATA_FOLDER

`pets09`'s tracks are cut every few seconds, and each person's pieces are joined into two halves, which are
stored as tracks. Each half is then the example, and the other half should come first.
"""

import os
import tempfile
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path
from uuid import uuid4

import click
import django
import numpy as np

from analytics.video.files import VideoFile
from analytics.vision import descriptors, exchange
from analytics.vision.detection.detector import Detector
from analytics.vision.records import Track
from benchmarks import mot
from benchmarks.tracks import follow

PIECE_SECONDS = 4
START = datetime(2026, 1, 5, tzinfo=UTC)
# The seconds of path that are lost at the cut, and whether the second halves are another camera's.
CASES = {
    "On one camera": (0, False),
    "On one camera, with 3 s lost at the cut": (3, False),
    "With the second halves on another camera an hour later, and only that one searched": (0, True),
}


def halves(data: Path) -> list[tuple[Track, Track]]:
    clip, people = data / "tracks" / "pets09", defaultdict(list)
    truth = np.loadtxt(clip / "gt.txt", delimiter=",", ndmin=2)
    with VideoFile(clip / "video.mp4") as video:
        size, rate = video.size, video.rate
        frames = (replace(it, after_gap=it.index % round(PIECE_SECONDS * rate) == 0) for it in video.frames())
        pieces = follow(frames, Detector(data / "models" / "yolox_nano.onnx"))
    for piece in sorted(pieces, key=lambda it: it.points["t"][0]):
        times = piece.points["t"]
        who = mot.identity(truth, exchange.mot_rows(0, piece.points, size, np.rint(times * rate) + 1, times))
        if who and piece.descriptor:
            people[who].append(piece)
    return [(joined(it[: len(it) // 2]), joined(it[len(it) // 2 :])) for it in people.values() if len(it) > 1]


def joined(pieces: Sequence[Track]) -> Track:
    shares = descriptors.vectors([it.descriptor for it in pieces]) ** 2
    counts = np.dot([len(it.points) for it in pieces], shares).reshape(descriptors.BANDS, -1)
    points = np.sort(np.concatenate([it.points for it in pieces]), order="t")
    longest = max(pieces, key=lambda it: len(it.points))
    return replace(longest, points=points, descriptor=descriptors.encode(counts))


def ranks(pairs: Sequence[tuple[Track, Track]], lost: float, apart: bool) -> list[int]:
    """Where the other half comes, from 1, for each half."""
    from analytics.models.cameras import Camera
    from analytics.search import matches
    from analytics.search.appearance import Example
    from analytics.search.query import Query
    from analytics.tracks import writer
    from analytics.tracks.sources import Source

    def shortened(track: Track) -> Track:
        times = track.points["t"]
        return replace(track, points=track.points[times >= min(times[0] + lost, times[-2])])

    one = Source(Camera.objects.create(name="One"), uuid4(), START)
    other = Source(Camera.objects.create(name="Other"), uuid4(), START + timedelta(hours=1)) if apart else one
    firsts = writer.store(one, [first for first, _ in pairs])
    seconds = writer.store(other, [shortened(second) for _, second in pairs])
    found = []
    for example, wanted in zip(firsts + seconds, seconds + firsts, strict=True):
        results = matches.find(Query((wanted.camera_id,), but=example.id), Example.of(example), limit=1000)
        found.append([match.track.id for match in results.matches].index(wanted.id) + 1)
    return found


def report(pairs: Sequence[tuple[Track, Track]]) -> None:
    from django.core.management import call_command

    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(SURVEIL_DATA_DIR=folder, DATABASE_URL="", REDIS_URL="")
        os.environ["DJANGO_SETTINGS_MODULE"] = "surveil_site.settings"
        django.setup()
        call_command("migrate", verbosity=0)
        print(f"| The other half, for {2 * len(pairs)} halves | Comes first | In the first five |")
        print("|---|--:|--:|")
        for name, case in CASES.items():
            found = np.array(ranks(pairs, *case))
            print(f"| {name} | {np.mean(found == 1):.0%} | {np.mean(found <= 5):.0%} |")


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(data: Path) -> None:
    report(halves(data))


if __name__ == "__main__":
    main()
