"""The pixel models and the pipeline on a CUDA card, beside one core: python -m benchmarks.cuda DATA_FOLDER

Takes the first speed/*.mp4 in the folder, scaled to the analysis size. Times are wall-clock, with all copies.
"""

import time
from collections.abc import Callable
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path

import click
import numpy as np
from numba import cuda

from analytics.core.arrays import Image
from analytics.core.errors import InputError
from analytics.video.files import VideoFile
from analytics.video.frame import Frame
from analytics.vision.background.mixture import FULL_RATE, STEPS, Mixture
from analytics.vision.background.parameters import MIXTURE
from analytics.vision.devices import require, version_for
from analytics.vision.pipeline import Pipeline
from analytics.vision.records import Snapshot
from analytics.vision.settings import Settings
from analytics.vision.stationary.dual import DualForeground

BATCH, ALPHA, DT, LONG_SAMPLES = 16, 0.01, 0.1, 0.1


def pixel_models(pictures: Image, device: str, batch: int) -> tuple[float, Image]:
    mixture = version_for(device, Mixture)(pictures[0], Settings.gaussians, Settings.background_share)
    dual = version_for(device, DualForeground)(pictures[0])
    rates, held = np.full_like(pictures[0, 0], FULL_RATE), np.zeros(pictures.shape[2:], bool)

    def step(n: int) -> tuple[Image, Image]:
        if batch == 1:
            return mixture.update(pictures[n], ALPHA, rates)[None], dual.compare(
                pictures[n], DT, LONG_SAMPLES, held
            )[None]
        some = pictures[n : n + batch]
        return mixture.update_batch(some, ALPHA, rates), dual.compare_batch(some, DT, LONG_SAMPLES, held)

    results, start = [step(0)], time.perf_counter()  # the first step moves the models to the card
    results += map(step, range(batch, len(pictures), batch))
    seconds = (time.perf_counter() - start) / (len(pictures) - batch)
    return seconds, np.concatenate(
        [(distances >= MIXTURE.match * STEPS) + 2 * states for distances, states in results]
    )


def pipeline(frames: list[Frame], device: str) -> tuple[float, Image]:
    analysis = Pipeline(Settings(analysis_size=max(*frames[0].size, 128)), every_frame=True, device=device)
    start = time.perf_counter()
    steps = chain(chain.from_iterable(map(analysis.push, frames)), analysis.flush())
    masks = [record.mask for record in steps if isinstance(record, Snapshot)]
    return (time.perf_counter() - start) / len(frames), np.array(masks)


def compare(name: str, run: Callable[[str], tuple[float, Image]]) -> None:
    run("cpu"), run("cuda")  # to compile
    (cpu, expected), (card, found) = run("cpu"), run("cuda")
    agreement = np.mean(expected == found)
    print(f"| {name} | {cpu * 1e3:.2f} | {card * 1e3:.2f} | {cpu / card:.2f}x | {agreement:.3%} |")


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--size", type=(int, int), default=(1920, 1080), show_default=True)
@click.option("--frames", "count", type=click.IntRange(BATCH + 1), default=160, show_default=True)
def main(data: Path, size: tuple[int, int], count: int) -> None:
    try:
        require("cuda")
    except InputError as error:
        raise click.ClickException(str(error)) from error
    with VideoFile(min(data.glob("speed/*.mp4"))) as video:
        frames = [replace(frame, size=size) for frame in islice(video.frames(), count)]
    pictures = cuda.pinned_array((len(frames), 3, *size[::-1]), np.uint8)
    pictures[:] = [frame.yuv(size) for frame in frames]
    print(f"| At {size[0]} x {size[1]} | CPU, ms a frame | CUDA, ms a frame | Gain | Pixels that agree |")
    print("|---|--:|--:|--:|--:|")
    compare("Pixel models, frame by frame", lambda device: pixel_models(pictures, device, 1))
    compare(
        f"Pixel models, {BATCH} at a time",
        lambda device: pixel_models(pictures, device, 1 if device == "cpu" else BATCH),
    )
    compare("Whole pipeline", lambda device: pipeline(frames, device))


if __name__ == "__main__":
    main()
