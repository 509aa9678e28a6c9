"""Analysis of inputs that nothing was tuned on: python -m benchmarks.inputs DATA_FOLDER

CPU time and peak memory are of a whole `surveil analyze`, start-up included, beside bare decoding.
"""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import click

from analytics.simulation import Route, Scene, walker
from analytics.simulation.site import site_scene
from benchmarks.clips import encoded, repeated
from benchmarks.speed import DECODE, cost
from tests.support import effects

# In a small process of its own, since a child's peak memory starts from its parent's.
MEASURE = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, capture_output=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_utime + used.ru_stime, used.ru_maxrss / 1024)
"""


def inputs(source: Path, folder: Path) -> Iterator[tuple[str, Path, int]]:
    """Each with the minutes that it is repeated to."""
    out = folder / "short.mp4"
    crowd = [walker(Route.across(0.3 + n % 13 / 20, n / 4 - 10, (-1) ** n * 0.08), n) for n in range(160)]
    yield (
        "A generated crowd of 50, 360p",
        Scene(crowd, seconds=30, size=(640, 360), metre=1 / 16).write(out),
        5,
    )
    night = Scene([], [effects.light(0.15)], seconds=30, size=(640, 360), noise=5)
    yield "A generated empty night, 360p", night.write(out), 5
    yield "1080p HEVC", encoded(source, out, (1920, 1080), 3, codec="libx265", seconds=4), 2
    yield "4K H.264", encoded(source, out, (3840, 2160), 12, seconds=4), 1
    site_scene(60).write(out)
    yield "The generated site, 360p", out, 6
    yield "The generated site, 360p", out, 60


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(data: Path) -> None:
    print("| Input | Minutes | Decoding, CPU s | Surveil, CPU s | Over decoding | Peak memory, MB |")
    print("|---|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        for name, short, minutes in inputs(min(data.glob("speed/*.mp4")), Path(folder)):
            video = repeated(short, Path(folder, "long.mp4"), 60 * minutes)
            bare = cost(sys.executable, "-c", DECODE, video).cpu
            command = [sys.executable, "-m", "surveil_site", "analyze", str(video), "--out", folder]
            measured = subprocess.run(
                [sys.executable, "-c", MEASURE, *command], check=True, capture_output=True
            )
            cpu, megabytes = map(float, measured.stdout.split())
            print(
                f"| {name} | {minutes} | {bare:.1f} | {cpu:.1f} | {cpu / bare:.2f} | {megabytes:.0f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
