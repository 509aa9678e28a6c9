"""Unusual paths on UCSD Ped2, through `surveil analyze` and `surveil learn`: python -m benchmarks.ped2 DATA

A frame scores as its most unusual track, and the lowest score of all if it has none.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import click
import numpy as np
from sklearn.metrics import roc_auc_score

from analytics.core.arrays import Array
from analytics.learning.trackfile import read_tracks
from benchmarks.masks import COPIES, write_copy
from benchmarks.routes import learn


def frame_auc(rows: Array, scores: dict[int, float], truth: Array) -> float:
    """`rows` are those of tracks.txt."""
    frames = np.full(len(truth), min(scores.values()))
    np.maximum.at(frames, rows[:, 0].astype(int) - 1, [scores[int(each)] for each in rows[:, 1]])
    return float(roc_auc_score(truth, frames))


def measure(folder: Path, video: Path, out: Path, detector: str) -> tuple[int, float, float]:
    command = [sys.executable, "-m", "surveil_site", "analyze", str(video), "--out", str(out)]
    subprocess.run(command, check=True, capture_output=True, env=os.environ | {"SURVEIL_DETECTOR": detector})
    table, rows = read_tracks(out / "tracks.csv"), np.loadtxt(out / "tracks.txt", delimiter=",")
    truth = np.loadtxt(folder / "labels.csv", delimiter=",", skiprows=1)[:, 1]
    paths, first, last = table.paths, table.paths.runs.first, table.paths.runs.last
    moves = np.hypot(np.diff(paths.x, prepend=0), np.diff(paths.y, prepend=0)).cumsum()
    speeds = (moves[last] - moves[first]) / np.maximum(paths.t[last] - paths.t[first], 0.1)
    scores = learn(out / "tracks.csv", out).unusual, speeds
    unusual, speed = (
        frame_auc(rows, dict(zip(map(int, table.ids), each, strict=True)), truth) for each in scores
    )
    return len(table.ids), unusual, speed


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(data: Path) -> None:
    print("| Ped2 | Tracks | Frame AUC |", " | ".join(COPIES), "| Of the mean speed alone |")
    print("|---|" + "--:|" * (3 + len(COPIES)))
    folder = data / "unusual/ped2"
    with tempfile.TemporaryDirectory() as scratch:
        out, video = Path(scratch), folder / "video.mp4"
        for copy, change in COPIES.items():
            write_copy(video, change, out / f"{copy}.nut")
        for name, model in {"with the detector": data / "models/yolox_nano.onnx", "without": "off"}.items():
            tracks, unusual, speed = measure(folder, video, out, str(model))
            copies = (f"{measure(folder, out / f'{copy}.nut', out, str(model))[1]:.3f}" for copy in COPIES)
            print(f"| {name} | {tracks} | {unusual:.3f} | {' | '.join(copies)} | {speed:.3f} |")


if __name__ == "__main__":
    main()
