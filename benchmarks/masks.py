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
SET_ASIDE = {"canoe", "caviar1", "hallandmonitor", "traffic"}  # scored only once a design is finished
COPIES: dict[str, Callable[[Image], Image]] = {
    "mirrored": lambda plane: plane[:, ::-1],
    "cropped": lambda plane: plane[len(plane) // 10 :, plane.shape[1] // 8 :],
    "rescaled": lambda plane: cv2.resize(plane, None, fx=0.7, fy=0.7, interpolation=cv2.INTER_AREA),
}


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


def score(method: Callable[[Path], Iterator[Image]], clip: Path) -> float:
    return f_measure(method(clip / "video.mp4"), pictures(clip / "truth.mkv", "gray"))


def score_copy(name: str, clip: Path) -> float:
    """A rescaled copy is scored against the truth at its full size."""
    change, truths = COPIES[name], pictures(clip / "truth.mkv", "gray")
    with tempfile.TemporaryDirectory() as folder:
        write_copy(clip / "video.mp4", change, copy := Path(folder, "copy.nut"))
        return f_measure(surveil(copy), truths if name == "rescaled" else map(change, truths))


def write_copy(video: Path, change: Callable[[Image], Image], path: Path) -> None:
    """Uncompressed, so that the change is all that differs."""
    with av.open(video) as source, av.open(path, "w") as copy:
        stream = copy.add_stream("rawvideo", source.streams.video[0].average_rate, pix_fmt="yuv444p")
        stream.codec_context.time_base = source.streams.video[0].time_base
        for frame in source.decode(video=0):
            planes = np.array([change(plane) for plane in frame.to_ndarray(format="yuv444p")])
            if not stream.codec_context.is_open:
                stream.height, stream.width = planes.shape[1:]
            changed = av.VideoFrame.from_ndarray(planes, "yuv444p")
            changed.pts, changed.time_base = frame.pts, frame.time_base
            copy.mux(stream.encode(changed))
        copy.mux(stream.encode(None))


PEERS = {"OpenCV MOG2": cv2.createBackgroundSubtractorMOG2, "OpenCV KNN": cv2.createBackgroundSubtractorKNN}


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--peers/--no-peers", default=True, help="Whether to score OpenCV's methods too.")
@click.option("--copies/--no-copies", default=True, help="And mirrored, cropped and rescaled copies.")
def main(data: Path, peers: bool, copies: bool) -> None:
    clips = sorted(truth.parent for truth in data.glob("masks/*/truth.mkv"))
    if not clips:
        raise click.ClickException(f"There is no masks/NAME/truth.mkv in {data}.")
    cv2.setNumThreads(1)
    columns = {"Surveil": partial(score, surveil)}
    columns |= {name: partial(score_copy, name) for name in COPIES if copies}
    columns |= {name: partial(score, partial(opencv, create)) for name, create in PEERS.items() if peers}
    print("| F-measure |", " | ".join(columns), "|\n|---|" + "--:|" * len(columns))
    scores = {}
    for clip in clips:
        scores[clip.name] = [scorer(clip) for scorer in columns.values()]
        show(clip.name + " (set aside)" * (clip.name in SET_ASIDE), scores[clip.name])
    if aside := [row for name, row in scores.items() if name in SET_ASIDE]:
        show("**Mean of those set aside**", np.mean(aside, axis=0))
    show("**Mean of all**", np.mean(list(scores.values()), axis=0))
    if peers:
        print("\nOpenCV's masks have their shadows dropped, then a 5 x 5 median and closing.")


def show(name: str, scores: Iterable[float]) -> None:
    print(f"| {name} |", " | ".join(f"{each:.3f}" for each in scores), "|", flush=True)


if __name__ == "__main__":
    main()
