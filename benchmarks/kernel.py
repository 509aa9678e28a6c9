"""The cost of the mixture and of a clean mask, beside OpenCV's MOG2: python -m benchmarks.kernel DATA_FOLDER

Both are timed inside the running pipeline, on one core. MOG2 gets the same frames in a second reading.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import Any
from unittest.mock import patch

import click
import cv2
import numpy as np

from analytics.core.arrays import Array
from analytics.video.files import VideoFile
from analytics.video.frame import Size
from analytics.video.pixels import to_bgr
from analytics.vision.background.foreground import Foreground
from analytics.vision.background.mixture import Mixture
from analytics.vision.pipeline import Pipeline
from analytics.vision.records import Snapshot
from analytics.vision.settings import Settings

SCALED_FRAMES = 200


@contextmanager
def timing(stage: type) -> Iterator[list[tuple[float, float]]]:
    """The CPU seconds of each `update`, with its second argument: for the mixture, the learning rate."""
    calls, update = [], vars(stage)["update"]

    def timed(*arguments: Any) -> Any:
        start = time.thread_time()
        result = update(*arguments)
        calls.append((time.thread_time() - start, arguments[2]))
        return result

    with patch.object(stage, "update", timed):
        yield calls


def analysed(path: Path, size: Size | None) -> Iterator[Snapshot]:
    pipeline = Pipeline(Settings(analysis_size=max(size)) if size else Settings())
    with VideoFile(path) as video:
        pushes = (pipeline.push(replace(frame, size=size or frame.size)) for frame in video.frames())
        records = chain(chain.from_iterable(pushes), pipeline.flush())
        yield from (record for record in records if isinstance(record, Snapshot))


def mog2_seconds(path: Path, indices: set[int], size: Size) -> float:
    subtractor, seconds = cv2.createBackgroundSubtractorMOG2(), []
    with VideoFile(path) as video:
        for frame in islice((frame for frame in video.frames() if frame.index in indices), len(indices)):
            picture, start = to_bgr(frame.yuv(size)), time.thread_time()
            subtractor.apply(picture)
            seconds.append(time.thread_time() - start)
    return np.mean(seconds[1:])  # the first frame only makes the model


def measure(path: Path, size: Size | None) -> tuple[str, Array]:
    """Nanoseconds a pixel for MOG2, for the mixture when it also learns as MOG2 does, and for a mask."""
    with timing(Mixture) as mixture, timing(Foreground) as foreground:
        shapes = {
            shot.index: shot.mask.shape for shot in islice(analysed(path, size), size and SCALED_FRAMES)
        }
    (seconds, alphas), (whole, _) = (np.array(calls[-len(shapes) :]).T for calls in (mixture, foreground))
    [(height, width)] = set(shapes.values())
    costs = mog2_seconds(path, set(shapes), (width, height)), seconds[alphas > 0].mean(), whole.mean()
    return f"{width} x {height}", np.array(costs) * 1e9 / (width * height)


def show(name: str, size: str, costs: Array) -> Array:
    mog2, mixture, whole = costs
    print(
        f"| {name} | {size} | {mog2:.1f} | {mixture:.2f} | {mog2 / mixture:.1f}x "
        f"| {whole:.1f} | {whole / mog2:.2f} |"
    )
    return costs


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(data: Path) -> None:
    clips = {path.parent.name: path for path in sorted(data.glob("masks/*/video.mp4"))}
    clips |= {path.stem: path for path in sorted(data.glob("speed/*.mp4"))}
    if not clips:
        raise click.ClickException(f"There is no masks/NAME/video.mp4 or speed/NAME.mp4 in {data}.")
    cv2.setNumThreads(1)
    print("| Clip | Analysed at | MOG2 | Mixture | Speed | Clean mask | Share of MOG2 |")
    print("|---|---|--:|--:|--:|--:|--:|")
    costs = [show(name, *measure(path, None)) for name, path in clips.items()]
    show("**mean**", "default size", np.mean(costs, axis=0))
    name, path = clips.popitem()
    for size in ((768, 576), (1920, 1080)):
        show(f"{name}, scaled", *measure(path, size))
    print("\nCosts are nanoseconds a pixel. The mixture's is for a pass that both compares and learns, as")
    print("MOG2's does. A clean mask's is the mean over all analysed frames, with every step included.")


if __name__ == "__main__":
    main()
