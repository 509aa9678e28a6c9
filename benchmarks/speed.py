"""The cost of a whole default analysis: python -m benchmarks.speed DATA_FOLDER [--dvr-scan PROGRAM]

Each speed/*.mp4 in the folder is repeated to last some minutes. One that is smaller than 1080p is also
enlarged to that. Every figure is of a whole process, start-up included, so kernels are compiled first.
"""

import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from typing import NamedTuple

import av
import click

ROUNDS = 3  # a shared machine's speed drifts by a tenth from one minute to the next
DECODE = """
import av, sys
with av.open(sys.argv[1]) as container:
    container.streams.video[0].thread_count = 1
    for frame in container.decode(video=0): pass
"""


class Cost(NamedTuple):
    cpu: float
    wall: float


def cost(*command: str | Path, one_core: bool = False) -> Cost:
    before, started = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL, preexec_fn=_pin if one_core else None)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return Cost(cpu, time.perf_counter() - started)


def _pin() -> None:
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})


def analysis(video: Path, out: Path, one_core: bool = False) -> Cost:
    return cost(sys.executable, "-m", "surveil_site", "analyze", video, "--out", out, one_core=one_core)


def one_round(video: Path, out: Path) -> tuple[Cost, Cost, Cost]:
    return (
        cost(sys.executable, "-c", DECODE, video),
        analysis(video, out),
        analysis(video, out, one_core=True),
    )


def repeated(source: Path, out: Path, seconds: float) -> Path:
    """The same packets again and again, so that they cost the decoder what they did."""
    with av.open(str(out), "w") as output, av.open(str(source)) as container:
        original = container.streams.video[0]
        stream, length = output.add_stream_from_template(original), original.duration or 0
        for turn in range(max(1, round(seconds / float(length * (original.time_base or 0))))):
            container.seek(0)
            for packet in container.demux(original):
                if packet.pts is not None and packet.dts is not None:
                    packet.pts, packet.dts = packet.pts + turn * length, packet.dts + turn * length
                    packet.stream = stream
                    output.mux(packet)
    return out


def enlarged(source: Path, out: Path) -> Path:
    """At 1080p and 4 Mbit/s with no B-frames, as cameras are commonly set."""
    with av.open(str(out), "w") as output, av.open(str(source)) as container:
        options = {"preset": "veryfast", "bf": "0", "g": "50"}
        stream = output.add_stream("libx264", container.streams.video[0].average_rate, options)
        stream.width, stream.height, stream.bit_rate = 1920, 1080, 4_000_000
        for frame in container.decode(video=0):
            output.mux(stream.encode(frame.reformat(1920, 1080)))
        output.mux(stream.encode())
    return out


def clips(data: Path, folder: Path, seconds: float) -> Iterator[tuple[str, Path, bool]]:
    """With whether each is as it was recorded. DVR-Scan is too slow to run on the others as well."""
    for source in sorted(data.glob("speed/*.mp4")):
        analysis(source, folder)
        yield source.stem, repeated(source, folder / "long.mp4", seconds), True
        with av.open(str(source)) as container:
            height = container.streams.video[0].height
        if height < 1080:
            large = enlarged(source, folder / "large.mp4")
            yield f"{source.stem}, enlarged to 1080p", repeated(large, folder / "long.mp4", seconds), False


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option(
    "--dvr-scan",
    type=click.Path(exists=True),
    default=shutil.which("dvr-scan"),
    help="That program, in an environment of its own.",
)
@click.option("--minutes", default=5.0, show_default=True, help="The length of each clip.")
def main(data: Path, dvr_scan: str | None, minutes: float) -> None:
    print("| Clip | Decoding, s | Surveil, s | Over decoding | Two-core gain | DVR-Scan over Surveil |")
    print("|---|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        for name, video, original in clips(data, Path(folder), 60 * minutes):
            rounds = [one_round(video, Path(folder)) for _ in range(ROUNDS)]
            bare, whole, pinned = (
                Cost(*map(median, zip(*runs, strict=True))) for runs in zip(*rounds, strict=True)
            )
            peer = dvr_scan and original and cost(dvr_scan, "-i", video, "-so", "-q", "--ignore-user-config")
            lead = f"{peer.cpu / whole.cpu:.1f}" if peer else "not run"
            print(
                f"| {name} | {bare.cpu:.1f} | {whole.cpu:.1f} | {whole.cpu / bare.cpu:.2f} "
                f"| {pinned.wall / whole.wall:.2f} | {lead} |",
                flush=True,
            )
    print(f"\nEach clip is repeated to last {minutes:g} minutes. Times are CPU time, start-up included,")
    print(f"and the median of {ROUNDS} rounds.")
    print("The gain is in wall time: the same analysis held to one core, over one that is not.")


if __name__ == "__main__":
    main()
