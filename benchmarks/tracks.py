"""How well `surveil analyze` follows and counts: python -m benchmarks.tracks DATA_FOLDER

Scores each tracks/NAME/{video.mp4,gt.txt} in the folder, and the generated site, with default settings.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import click
import numpy as np

from analytics.core.arrays import Array
from analytics.simulation import Scene
from analytics.simulation.site import site_scene
from benchmarks import mot

SITE_SECONDS = 600
# Lines right across the picture, as the axis they divide and where.
LINES = [(0, 0.2), (0, 0.35), (0, 0.5), (0, 0.65), (0, 0.8), (1, 0.35), (1, 0.5), (1, 0.65)]


def truth_rows(scene: Scene) -> Array:
    """A generated scene's truth, as MOTChallenge rows."""
    actors = {actor: number for number, actor in enumerate(scene.actors, start=1)}
    return np.array(
        [
            (frame, actors[actor], *np.multiply(box, scene.size * 2), 1)
            for frame, t in enumerate(scene.times(), start=1)
            for actor, box in scene.boxes(t).items()
        ]
    )


def row(name: str, video: Path, truth: Array, out: Path) -> str:
    command = [sys.executable, "-m", "surveil_site", "analyze", str(video), "--out", str(out)]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    summary = json.loads((out / "summary.json").read_text())
    found = np.loadtxt(out / "tracks.txt", delimiter=",", ndmin=2).reshape(-1, 10)
    size = summary["width"], summary["height"]
    real, counted = (
        np.array([mot.crossings(rows, axis, at * size[axis]) for axis, at in LINES])
        for rows in (truth, found)
    )
    score = mot.score(truth, found)
    return (
        f"| {name} | {score.mota:.3f} | {score.idf1:.3f} | {score.misses} | {score.false_boxes} "
        f"| {score.switches} | {summary['tracks']} of {len(np.unique(truth[:, mot.ID]))} "
        f"| {counted.sum()} of {real.sum()} | {abs(counted - real).sum() / max(real.sum(), 1):.1%} |"
    )


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(data: Path) -> None:
    print("| Clip | MOTA | IDF1 | Misses | False boxes | Switches | Tracks | Crossings | Crossing error |")
    print("|---|--:|--:|--:|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder)
        for path in sorted(data.glob("tracks/*/gt.txt")):
            truth = np.loadtxt(path, delimiter=",", ndmin=2)
            print(row(path.parent.name, path.with_name("video.mp4"), truth, out))
        site = site_scene(SITE_SECONDS, seed=7)
        print(row("generated site", site.write(out / "site.mp4"), truth_rows(site), out))
    print(f"\nBoxes match at IoU 0.5. Crossing error sums the miscounts on {len(LINES)} lines, one by one.")


if __name__ == "__main__":
    main()
