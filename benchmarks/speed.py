"""The cost of a whole default analysis, beside its peers: python -m benchmarks.speed DATA [--peers VENV]

Every figure is of a whole process, start-up included, so kernels are compiled first. The peers' environment
holds `dvr-scan`, and what `bytetrack.py` needs.
"""

import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import median
from typing import NamedTuple

import click

from benchmarks.clips import encoded
from benchmarks.clips import repeated as repeated

ROUNDS = 3  # a shared machine's speed drifts by a tenth from one minute to the next
DECODE = """
import av, sys
with av.open(sys.argv[1]) as container:
    container.streams.video[0].thread_count = 1
    for frame in container.decode(video=0): pass
"""
DVR_SCAN = (
    "-so",
    "-q",
    "--ignore-user-config",
    "-df",
    "3",
    "-fs",
    "2",
)  # it shrinks and skips, as Surveil does


class Cost(NamedTuple):
    cpu: float
    wall: float


def cost(*command: str | Path, one_core: bool = False, **environment: str) -> Cost:
    before, started = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    options = {"preexec_fn": _pin if one_core else None, "env": os.environ | environment}
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL, **options)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return Cost(cpu, time.perf_counter() - started)


def _pin() -> None:
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})


def analysis(video: Path, out: Path, one_core: bool = False, **environment: str) -> Cost:
    command = sys.executable, "-m", "surveil_site", "analyze", video, "--out", out
    return cost(*command, one_core=one_core, **environment)


def clips(data: Path, folder: Path, seconds: float) -> Iterator[tuple[str, Path]]:
    source, short, long = min(data.glob("speed/*.mp4")), folder / "short.mp4", folder / "long.mp4"
    yield "Busy 720p, 15 fps", repeated(encoded(source, short, (1280, 720), 1, rate=15), long, seconds)
    yield "Busy 720p, 25 fps", repeated(source, long, seconds)
    yield "Busy 1080p, 25 fps", repeated(encoded(source, short, (1920, 1080), 4), long, seconds / 2)
    yield "`ir_yard`, mostly empty", data / "quiet" / "ir_yard" / "video.mp4"


def runs(video: Path, out: Path, model: Path, peers: Path | None) -> dict[str, Callable[[], Cost]]:
    ours = {
        "bare": partial(cost, sys.executable, "-c", DECODE, video),
        "on": partial(analysis, video, out, SURVEIL_DETECTOR=str(model)),
        "off": partial(analysis, video, out, SURVEIL_DETECTOR="off"),
    }
    if not peers:
        return ours
    return ours | {
        "dvr": partial(cost, peers / "bin/dvr-scan", "-i", video, *DVR_SCAN),
        "byte": partial(cost, peers / "bin/python", Path(__file__).with_name("bytetrack.py"), model, video),
    }


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--peers", type=click.Path(exists=True, path_type=Path), envvar="PEERS", help="Their venv.")
@click.option("--minutes", default=5.0, show_default=True, help="The length of each busy clip.")
def main(data: Path, peers: Path | None, minutes: float) -> None:
    print(
        "| CPU time over bare decoding | Decoding, s | Surveil | With no detector | DVR-Scan | ByteTrack |",
        end="",
    )
    print(" ByteTrack over Surveil |\n|---|" + "--:|" * 6)
    model = data / "models" / "yolox_nano.onnx"
    with tempfile.TemporaryDirectory() as name:
        for number, (clip, video) in enumerate(clips(data, Path(name), 60 * minutes)):
            analysis(min(data.glob("speed/*.mp4")), Path(name), SURVEIL_DETECTOR=str(model))
            commands = runs(video, Path(name), model, None if number else peers)
            rounds = [{name: run().cpu for name, run in commands.items()} for _ in range(ROUNDS)]
            pairs = [(name, "bare") for name in ("on", "off", "dvr", "byte")] + [("byte", "on")]
            ratios = (
                f"{median(it[one] / it[other] for it in rounds):.2f}" if one in commands else ""
                for one, other in pairs
            )
            print(
                f"| {clip} | {median(it['bare'] for it in rounds):.1f} |", " | ".join(ratios), "|", flush=True
            )


if __name__ == "__main__":
    main()
