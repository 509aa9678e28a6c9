"""How well `surveil analyze --masks` finds foreground, beside OpenCV: python -m benchmarks.masks DATA_FOLDER

Scores each masks/NAME/{video.mp4,truth.mkv} in the folder, with default settings. Truth is lossless grey,
frame for frame: 255 is foreground, 0 is background, and anything else is not scored.
"""

import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path

import av
import click
import cv2
import numpy as np

from analytics.core.arrays import Image

CLOSING = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (5, 5))


def f_measure(masks: Iterable[Image], truths: Iterable[Image]) -> float:
    hits = errors = 0
    for mask, truth in zip(masks, truths, strict=True):
        found = cv2.resize(mask, truth.shape[::-1], interpolation=cv2.INTER_NEAREST) > 127
        hits += np.count_nonzero(found & (truth == 255))
        errors += np.count_nonzero(truth == np.where(found, np.uint8(0), np.uint8(255)))
    return 2 * hits / max(2 * hits + errors, 1)


def pictures(path: Path, pixels: str) -> Iterator[Image]:
    with av.open(path) as video:
        for frame in video.decode(video=0):
            yield frame.to_ndarray(format=pixels)


def surveil(video: Path) -> Iterator[Image]:
    with tempfile.TemporaryDirectory() as out:
        command = [sys.executable, "-m", "surveil_site", "analyze", str(video), "--out", out, "--masks"]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        yield from pictures(Path(out, "masks.mkv"), "gray")


def opencv(create: Callable[[], cv2.BackgroundSubtractor], video: Path) -> Iterator[Image]:
    subtractor = create()
    for picture in pictures(video, "bgr24"):
        mask = cv2.compare(subtractor.apply(picture), 255, cv2.CMP_EQ)
        yield cv2.morphologyEx(cv2.medianBlur(mask, 5), cv2.MORPH_CLOSE, CLOSING)


METHODS = {
    "Surveil": surveil,
    "OpenCV MOG2": partial(opencv, cv2.createBackgroundSubtractorMOG2),
    "OpenCV KNN": partial(opencv, cv2.createBackgroundSubtractorKNN),
}


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--peers/--no-peers", default=True, help="Whether to score OpenCV's methods too.")
def main(data: Path, peers: bool) -> None:
    truths = sorted(data.glob("masks/*/truth.mkv"))
    if not truths:
        raise click.ClickException(f"There is no masks/NAME/truth.mkv in {data}.")
    cv2.setNumThreads(1)
    print("| F-measure |", " | ".join(truth.parent.name for truth in truths), "| Mean |")
    print("|---|" + "--:|" * (len(truths) + 1))
    for name, method in list(METHODS.items())[: None if peers else 1]:
        scores = [f_measure(method(path.with_name("video.mp4")), pictures(path, "gray")) for path in truths]
        print(f"| {name} |", " | ".join(f"{score:.3f}" for score in scores), f"| **{np.mean(scores):.3f}** |")
    print("\nOpenCV's masks have their shadows dropped, then a 5 x 5 median and closing.")


if __name__ == "__main__":
    main()
