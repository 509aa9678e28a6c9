"""Line counts against the truth, by direction: python -m benchmarks.counts DATA_FOLDER

Scores each tracks/NAME/{video.mp4,gt.txt} in the folder, and the generated site, with default settings and
the counting that the pages and the API use.
"""

import tempfile
from pathlib import Path

import click
import numpy as np

from analytics.core.arrays import Array
from analytics.simulation.site import site_scene
from analytics.tracks.batches import Batch
from analytics.tracks.simplified import simplify
from analytics.video.files import VideoFile
from analytics.vision.detection.detector import Detector
from benchmarks import mot
from benchmarks.tracks import SITE_SECONDS, follow, truth_rows

# The axis that a line divides, and where. The site's horizontal ones are where people cross the forecourt.
MIN_CROSSINGS = 10  # of a line, for its error to mean much
LINES = [(0, 0.25), (0, 0.5), (0, 0.75), (1, 0.4), (1, 0.5), (1, 0.6)]
SITE_LINES = [(0, 0.25), (0, 0.5), (0, 0.75), (1, 0.3), (1, 0.4)]


def counted(batches: list[Batch], axis: int, at: float) -> tuple[int, int]:
    """Rightwards and leftwards, or downwards and upwards."""
    line = ((1, at), (0, at)) if axis else ((at, 0), (at, 1))
    ways = np.concatenate([batch.meet(np.arange(1), line)["way"] for batch in batches])
    return int((ways > 0).sum()), int((ways < 0).sum())


def true(rows: Array, axis: int, at: float) -> tuple[int, int]:
    """From every labelled box, by other code than the product's. A wobble of a tenth of a box is ignored."""
    changes = []
    for track in np.unique(rows[:, mot.ID]):
        own = rows[rows[:, mot.ID] == track]
        left, top, width, height = own[np.argsort(own[:, mot.FRAME]), mot.BOX].T
        beyond = (left + width / 2, top + height)[axis] - at
        changes += np.diff(np.sign(beyond[abs(beyond) > 0.1 * np.sqrt(width * height)])).tolist()
    return changes.count(2), changes.count(-2)


def report(
    name: str, path: Path, truth: Array, lines: list[tuple[int, float]], detector: Detector | None = None
) -> None:
    with VideoFile(path) as video:
        tracks = follow(video.frames(), detector)
    batches = [Batch.of(simplify(track.points)) for track in tracks]
    for axis, at in lines:
        pairs = list(zip(counted(batches, axis, at), true(truth, axis, at * video.size[axis]), strict=True))
        if sum(real for _, real in pairs) < MIN_CROSSINGS:
            continue
        cells = " | ".join(f"{found} of {real}" for found, real in pairs)
        worst = max(abs(found - real) / max(real, 1) for found, real in pairs)
        print(f"| {name} | {'xy'[axis]} = {at} | {cells} | {worst:.1%} |")


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(data: Path) -> None:
    print("| Clip | Line | Right or down | Left or up | Worse error |\n|---|---|--:|--:|--:|")
    detector = Detector(data / "models" / "yolox_nano.onnx")
    for path in sorted(data.glob("tracks/*/gt.txt")):
        truth = np.loadtxt(path, delimiter=",", ndmin=2)
        report(path.parent.name, path.with_name("video.mp4"), truth, LINES, detector)
    site = site_scene(SITE_SECONDS, seed=7)
    with tempfile.TemporaryDirectory() as folder:
        report("generated site", site.write(Path(folder, "site.mp4")), truth_rows(site), SITE_LINES)


if __name__ == "__main__":
    main()
