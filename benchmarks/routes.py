"""How well and how fast `surveil learn` learns: python -m benchmarks.routes DATA_FOLDER [--million]

Scores each routes/NAME/{tracks.csv.gz,labels.csv} in the folder beside its peers, which need scikit-learn.
"""

import csv
import os
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import click
import numpy as np
from sklearn.cluster import HDBSCAN, AgglomerativeClustering
from sklearn.metrics import normalized_mutual_info_score, roc_auc_score
from sklearn.neighbors import NearestNeighbors

from analytics.core.arrays import Array
from analytics.learning.trackfile import read_tracks


class Run(NamedTuple):
    classes: list[str]
    unusual: list[float]
    seconds: float
    megabytes: float


def learn(tracks: Path, out: Path, classes: int | None = None) -> Run:
    command = [sys.executable, "-m", "surveil_site", "learn", str(tracks), "--out", str(out)]
    process = subprocess.Popen(
        command + (["--classes", str(classes)] if classes else []), stdout=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise click.ClickException(f"surveil learn failed on {tracks}")
    with (out / "labels.csv").open() as file:
        _, labels, scores = zip(*list(csv.reader(file))[1:], strict=True)
    return Run(
        list(labels), list(map(float, scores)), usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024
    )


def halved(tracks: list[Array]) -> list[Array]:
    """The first, the middle and the last half of each track in turn."""
    halves = []
    for index, track in enumerate(tracks):
        kept = max(3, len(track) // 2)
        start = (index % 3) * (len(track) - kept) // 2
        halves.append(track[start : start + kept])
    return halves


def resampled(tracks: list[Array]) -> Array:
    """What the peers are given: 16 points evenly along each path."""
    rows = []
    for track in tracks:
        along = np.concatenate([[0], np.hypot(*np.diff(track[:, 1:], axis=0).T).cumsum()])
        rows.append([np.interp(np.linspace(0, along[-1], 16), along, track[:, axis]) for axis in (1, 2)])
    return np.reshape(rows, (len(tracks), -1))


def scores(folder: Path, out: Path) -> dict[str, float]:
    source = folder / "tracks.csv.gz"
    table, truth = (
        read_tracks(source),
        {row["track_id"]: row for row in csv.DictReader((folder / "labels.csv").open())},
    )
    labels, odd = ([int(truth[each][column]) for each in table.ids] for column in ("label", "is_anomaly"))
    tracks = np.split(np.stack([table.paths.t, table.paths.x, table.paths.y], 1), table.paths.runs.first[1:])
    halves, count = halved(tracks), len(set(labels))
    rows = np.concatenate([np.insert(half, 0, index, axis=1) for index, half in enumerate(halves)])
    np.savetxt(out / "halves.csv", rows, "%.10g", ",", header="track_id,t,x,y", comments="")
    free, points, ward = learn(source, out), resampled(tracks), AgglomerativeClustering(count)
    found = {
        "NMI, classes given: Surveil": learn(source, out, count).classes,
        "NMI, classes given: Ward": ward.fit_predict(points),
        "NMI, not given: Surveil": free.classes,
        "NMI, not given: HDBSCAN": HDBSCAN(min_cluster_size=10, copy=True).fit_predict(points),
        "NMI, half tracks: Surveil": learn(out / "halves.csv", out, count).classes,
        "NMI, half tracks: Ward": ward.fit_predict(resampled(halves)),
    }
    results = {name: normalized_mutual_info_score(labels, classes) for name, classes in found.items()}
    if any(odd):
        fifth = NearestNeighbors(n_neighbors=5).fit(points).kneighbors()[0][:, -1]
        results["Anomaly AUC: Surveil"] = roc_auc_score(odd, free.unusual)
        results["Anomaly AUC: fifth neighbour"] = roc_auc_score(odd, fifth)
    return results


def write_crowd(path: Path, count: int, points: int = 20) -> Path:
    """Tracks between the eight doors of a hall."""
    random, along = np.random.default_rng(0), np.linspace(0, 1, points)[:, None]
    doors = 500 + 450 * np.stack([np.cos(np.arange(8) * np.pi / 4), np.sin(np.arange(8) * np.pi / 4)], 1)
    with path.open("w") as file:
        file.write("track_id,t,x,y\n")
        for track in range(count):
            door = random.integers(8)
            start, end = doors[[door, (door + random.integers(3, 6)) % 8]] + random.normal(0, 15, (2, 2))
            places = (start + along * (end - start)).astype(int).tolist()
            file.writelines(f"{track},{track + t},{x},{y}\n" for t, (x, y) in enumerate(places))
    return path


def print_accuracy(folders: list[Path], out: Path) -> None:
    table: dict[str, dict[str, float]] = defaultdict(dict)
    for folder in folders:
        for measure, score in scores(folder, out).items():
            table[measure][folder.name] = score
    print(f"| | {' | '.join(folder.name for folder in folders)} | mean |\n|---|{'--:|' * (len(folders) + 1)}")
    for measure, row in table.items():
        cells = (f"{row[folder.name]:.3f}" if folder.name in row else "" for folder in folders)
        print(f"| {measure} | {' | '.join(cells)} | {np.mean(list(row.values())):.3f} |")


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--million", is_flag=True, help="Also time a million generated tracks, which takes minutes.")
def main(data: Path, million: bool) -> None:
    folders = sorted(path.parent for path in data.glob("routes/*/tracks.csv.gz"))
    labelled = [folder for folder in folders if (folder / "labels.csv").exists()]
    with tempfile.TemporaryDirectory() as temporary:
        out = Path(temporary)
        print_accuracy(labelled, out)
        timed = [(folder.name, folder / "tracks.csv.gz") for folder in folders if folder not in labelled]
        sizes = [100_000, 1_000_000] if million else [100_000]
        timed += [("generated, 20 points each", write_crowd(out / f"{size}.csv", size)) for size in sizes]
        print("\n| The command on | Tracks | Classes | CPU seconds | Peak MB |\n|---|--:|--:|--:|--:|")
        for name, path in timed:
            classes, _, seconds, megabytes = learn(path, out)
            print(f"| {name} | {len(classes):,} | {len(set(classes))} | {seconds:.1f} | {megabytes:.0f} |")


if __name__ == "__main__":
    main()
