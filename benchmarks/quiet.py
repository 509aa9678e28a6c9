"""Tracks on footage that has no truth: python -m benchmarks.quiet DATA_FOLDER [--pictures FOLDER]

For each quiet/NAME/video.mp4 it counts labels, and the two signs of a false track: going nowhere, and turning
round in the distance. Neither proves a fault, so look at the pictures.
"""

import tempfile
from collections import Counter
from pathlib import Path

import click
import cv2
import numpy as np

from analytics.video.files import VideoFile
from analytics.video.pixels import fit, to_bgr
from analytics.vision.detection.detector import Detector
from analytics.vision.records import Track
from analytics.vision.settings import Settings
from benchmarks.clips import repeated
from benchmarks.tracks import follow

LONG_SECONDS = 10


def goes_nowhere(track: Track) -> bool:
    points = track.points
    return bool(all(np.ptp(points[centre]) < np.median(points[length]) for centre, length in ("xw", "yh")))


def turns_round(track: Track) -> bool:
    """At its farthest it has under half the height that it has both before and after."""
    heights = track.points["h"]
    far = (track.points["y"] + heights / 2).argmin()
    return bool(heights[far] < min(heights[: far + 1].max(), heights[far:].max()) / 2)


def longest_rest(track: Track) -> float:
    """In seconds, within a third of its height of one place."""
    longest, start = 0.0, track.points[0]
    for point in track.points:
        if np.hypot(point["x"] - start["x"], point["y"] - start["y"]) > start["h"] / 3:
            start = point
        longest = max(longest, point["t"] - start["t"])
    return longest


def draw(video: Path, tracks: list[Track], out: Path) -> None:
    with VideoFile(video) as source:
        size = fit(source.size, 640)
        picture = to_bgr(next(source.frames()).yuv(size))
    for track in tracks:
        path = np.column_stack([track.points["x"] * size[0], track.points["y"] * size[1]]).astype(np.int32)
        colour = np.random.default_rng(track.id).integers(60, 256, 3).tolist()
        cv2.polylines(picture, [path], False, colour)
        cv2.putText(picture, f"{track.id} {track.label}", path[len(path) // 2].tolist(), 0, 0.4, colour)
    out.parent.mkdir(parents=True, exist_ok=True)
    cv2.imwrite(str(out), picture)


def tracks_of(video: Path, detector: Detector | None) -> list[Track]:
    with VideoFile(video, needed_rate=Settings.analysis_rate, needed_side=Settings.analysis_size) as source:
        return follow(source.frames(), detector)


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--pictures", type=Path, help="A folder in which to draw each clip's tracks.")
@click.option("--minutes", default=30.0, show_default=True, help="For which caviar2 is looped.")
def main(data: Path, pictures: Path | None, minutes: float) -> None:
    detector = Detector(data / "models" / "yolox_nano.onnx")
    print("| Clip | Tracks | Labels | Go nowhere | Turn round |\n|---|--:|---|--:|--:|")
    for video in sorted(data.glob("quiet/*/video.mp4")):
        name, tracks = video.parent.name, tracks_of(video, detector)
        labels = ", ".join(f"{n} {label}" for label, n in Counter(it.label for it in tracks).most_common())
        signs = " | ".join(str(sum(map(sign, tracks))) for sign in (goes_nowhere, turns_round))
        print(f"| {name} | {len(tracks)} | {labels} | {signs} |", flush=True)
        if pictures:
            draw(video, tracks, pictures / f"{name}.png")
    with tempfile.TemporaryDirectory() as folder:
        loop = repeated(data / "masks" / "caviar2" / "video.mp4", Path(folder, "loop.mp4"), 60 * minutes)
        tracks = tracks_of(loop, detector)
        resting = [track for track in tracks if longest_rest(track) > LONG_SECONDS]
        if pictures:
            draw(loop, resting, pictures / "caviar2.png")
    print(f"\n`caviar2` looped for {minutes:g} minutes has {len(tracks)} tracks.", end=" ")
    print(f"{len(resting)} stay in one place for over {LONG_SECONDS} s, as one on a ghost would.", end=" ")
    print(f"The longest stay is {max(map(longest_rest, tracks)):.1f} s.")


if __name__ == "__main__":
    main()
