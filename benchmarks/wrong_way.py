"""Wrong-way vehicles in real traffic: python -m benchmarks.wrong_way DATA

Each clip is played forwards for at least 100 s, and then some seconds of it backwards. The tracks are scored
as a site scores them at its default budget: with a tree learned before the wrong-way ones came, and with a
first tree that has learned from them too.
"""

import tempfile
from fractions import Fraction
from math import ceil
from pathlib import Path

import av
import click
import numpy as np

from analytics.core.arrays import Array
from analytics.learning.activities import Activities
from analytics.learning.tracklets import Tracklets
from analytics.vision.records import Track
from benchmarks.activities import PATHS_A_DAY, tracks_in

# Each clip, and the second from which a part of it is taken to be reversed.
CLIPS = {
    "masks/highway/video.mp4": 30,
    "quiet/motorway/video.mp4": 12,
    "quiet/avenue/video.mp4": 20,
    "speed/traffic_720p.mp4": 8,
}
RATE, FORWARDS, BACKWARDS, GAP = 10, 100, 8, 10  # frames a second, and seconds
MIN_TRAVEL = 0.2  # of the picture, for a track to count as a vehicle that drove the wrong way


def write_video(clip: Path, start: int, path: Path) -> tuple[float, float]:
    """Gives the time at which the backward part begins, and the picture's aspect."""
    with av.open(clip) as source:
        size = source.streams.video[0].width, source.streams.video[0].height
        width, height = (round(side * min(640 / size[0], 1) / 2) * 2 for side in size)
        frames = []
        for frame in source.decode(video=0):
            if frame.time >= len(frames) / RATE:
                frames.append(frame.to_ndarray(width=width, height=height, format="yuv420p"))
    parts = [frames] * ceil(FORWARDS * RATE / len(frames)) + [
        frames[start * RATE :][: BACKWARDS * RATE][::-1]
    ]
    with av.open(path, "w") as output:
        stream = output.add_stream(
            "libx264", RATE, {"preset": "ultrafast", "crf": "18"}, width=width, height=height
        )
        # A gap in the timestamps ends the tracks at each cut.
        for number, part in enumerate(parts):
            first = number * (len(frames) + GAP * RATE)
            for pts, picture in enumerate(part, first):
                frame = av.VideoFrame.from_ndarray(picture, "yuv420p")
                frame.pts, frame.time_base = pts, Fraction(1, RATE)
                output.mux(stream.encode(frame))
        output.mux(stream.encode(None))
    return first / RATE, width / height


def alarms(tracks: list[Track], aspect: float, training: Array) -> Array:
    tracklets = Tracklets.of(tracks, aspect)
    model = Activities.learn(tracklets.longest().take(np.flatnonzero(training)))
    threshold = model.scorer.threshold(PATHS_A_DAY / (training.sum() / FORWARDS * 86400))
    return np.array([each.unusual > threshold for each in tracklets.classify(model)])


def score(tracks: list[Track], turn: float, aspect: float) -> list[int]:
    backwards = np.array([track.points["t"][0] > turn - 1 for track in tracks])
    travel = np.array([np.hypot(np.ptp(each.points["x"]), np.ptp(each.points["y"])) for each in tracks])
    wrong = backwards & (travel > MIN_TRAVEL)
    before, among = alarms(tracks, aspect, ~backwards), alarms(tracks, aspect, np.ones(len(tracks), bool))
    counted = ~backwards, wrong, before & wrong, among & wrong, (before | among) & ~backwards
    return [int(each.sum()) for each in counted]


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(data: Path) -> None:
    print("| | Normal tracks | Wrong-way | Alarms, earlier tree | Alarms, first tree | False alarms |")
    print("|---|--:|--:|--:|--:|--:|")
    for clip, start in CLIPS.items():
        with tempfile.TemporaryDirectory() as folder:
            turn, aspect = write_video(data / clip, start, Path(folder, "video.mkv"))
            counts = score(
                tracks_in(Path(folder, "video.mkv"), data / "models/yolox_nano.onnx"), turn, aspect
            )
        print(f"| {clip.split('/')[1].removesuffix('.mp4')} | {' | '.join(map(str, counts))} |")


if __name__ == "__main__":
    main()
