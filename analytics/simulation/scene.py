"""A backdrop, actors and effects, rendered to pictures, frames or H.264, with the truth about each moment."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import av
import cv2
import numpy as np

from analytics.core.arrays import Array, Image
from analytics.simulation.actors import Actor
from analytics.simulation.backdrops import Backdrop, yard
from analytics.simulation.looks import figure
from analytics.simulation.shapes import SUBPIXEL_BITS, Figure, fixed_point
from analytics.video.frame import Frame, Size
from analytics.vision.records import Box

Effect = Callable[[Image, float], Image]  # takes an RGB picture, which it may paint on, and the time

# Maps a figure's upright corners onto the ground, away from the sun.
CAST = np.array([[1.0, 0.0], [-0.55, -0.16]])


class Placed(NamedTuple):
    actor: Actor
    figure: Figure
    feet: Array  # pixels
    corners: Array


@dataclass(frozen=True)
class Scene:
    actors: Sequence[Actor] = ()
    effects: Sequence[Effect] = ()
    seconds: float = 6.0
    size: Size = (320, 240)  # both even
    rate: float = 10.0
    noise: float = 2.0  # the sensor's deviation, in grey levels
    backdrop: Backdrop = yard
    metre: float = 1 / 11  # as a share of the picture's height
    perspective: float = 0.0  # how much larger things are at the bottom than at the top
    start: float = 0.0  # the actors' and effects' time at the first frame
    seed: int = 0
    crf: int = 20
    keyframe_seconds: float = 2.0
    window: Box = (0, 0, 1, 1)  # the part of the routes' coordinates that the picture shows

    def times(self) -> list[float]:
        return [n / self.rate for n in range(round(self.seconds * self.rate))]

    def picture(self, t: float) -> Image:
        """RGB, before the sensor's noise."""
        picture, placed = self.backdrop(self.size).copy(), self._placed(t)
        for item in placed:
            _cast_shadow(picture, item)
        for item in placed:
            item.figure.paint(picture, item.corners)
        for effect in self.effects:
            picture = effect(picture, self.start + t)
        return picture

    def frames(self, times: Sequence[float] | None = None) -> Iterator[Frame]:
        """What decoding would give, without the cost and loss of encoding; at any rising `times`."""
        for index, t in enumerate(self.times() if times is None else times, start=1):
            yield Frame(index, t, self.size, self._exposed(t), rate=self.rate)

    def write(self, path: Path | str) -> Path:
        """Encode as H.264, in the container that the name implies."""
        options = {"preset": "ultrafast", "crf": str(self.crf), "x264-params": "deblock=0,0:threads=1"}
        with av.open(str(path), "w") as container:
            stream = container.add_stream("libx264", Fraction(self.rate).limit_denominator(1001), options)
            stream.width, stream.height = self.size
            stream.codec_context.gop_size = max(round(self.keyframe_seconds * self.rate), 1)
            for frame in self.frames():
                container.mux(stream.encode(frame.source))
            container.mux(stream.encode())
        return Path(path)

    def boxes(self, t: float) -> dict[Actor, Box]:
        """Of each actor in view, hidden or not, without shadows, cut to the picture and from 0 to 1."""
        boxes = {}
        for item in self._placed(t):
            inside = (item.corners / self.size).clip(0, 1)
            (left, top), (width, height) = inside.min(axis=0).tolist(), np.ptp(inside, axis=0).tolist()
            if width and height and not item.actor.scenery:
                boxes[item.actor] = (left, top, width, height)
        return boxes

    def mask(self, t: float) -> Image:
        """255 wherever an actor shows. Like the boxes, it does not follow a camera that shakes or turns."""
        mask = np.zeros(self.size[::-1], np.uint8)
        for item in self._placed(t):
            item.figure.paint(mask, item.corners, 0 if item.actor.scenery else 255)
        return np.where(mask > 127, np.uint8(255), np.uint8(0))

    def _placed(self, t: float) -> list[Placed]:
        """Furthest first."""
        now = self.start + t
        present = (actor for actor in self.actors if actor.route.start <= now <= actor.route.end)
        return sorted((self._place(actor, now) for actor in present), key=lambda item: item.feet[1])

    def _place(self, actor: Actor, now: float) -> Placed:
        (width, height), step = self.size, actor.route.step(now)
        drawn = figure(actor.look, actor.pose(now, width / height, self.metre))
        left, top, across, down = self.window
        pixels = height / down * self.metre * actor.scale * (1 + self.perspective * (step.y - 0.5))
        feet = np.array(((step.x - left) / across * width, (step.y - top) / down * height))
        return Placed(actor, drawn, feet, drawn.corners * pixels + feet)

    def _exposed(self, t: float) -> av.VideoFrame:
        planes = cv2.cvtColor(self.picture(t), cv2.COLOR_RGB2YUV_I420)
        if self.noise:
            grain = _grain(planes.size, self.noise)
            offset = np.random.default_rng((self.seed, round((self.start + t) * 1000))).integers(planes.size)
            noise = grain[offset : offset + planes.size].reshape(planes.shape)
            planes = cv2.add(planes, noise, dtype=cv2.CV_8U)
        return av.VideoFrame.from_ndarray(np.asarray(planes, np.uint8), "yuv420p")


@lru_cache(maxsize=4)
def _grain(samples: int, deviation: float) -> Array:
    """Each frame's noise is a window on this: drawing it afresh would cost more than all the rest."""
    return (
        (np.random.default_rng(0).standard_normal(2 * samples, np.float32) * deviation)
        .round()
        .astype(np.int8)
    )


def _cast_shadow(picture: Image, item: Placed) -> None:
    if not item.actor.shadow:
        return
    upright = item.corners - item.feet
    ground = np.concatenate([upright[upright[:, 1] >= 0], upright @ CAST]) + item.feet
    left, top = np.maximum(ground.min(axis=0) - 2, 0).astype(int)
    right, bottom = np.maximum(ground.max(axis=0) + 3, 0).astype(int)
    region = picture[top:bottom, left:right]
    if region.size:
        light = np.full_like(region, 255)
        outline = cv2.convexHull(fixed_point(ground - (left, top)))
        cv2.fillConvexPoly(light, outline, (255 * (1 - item.actor.shadow),) * 3, cv2.LINE_AA, SUBPIXEL_BITS)
        region[:] = cv2.multiply(region, light, scale=1 / 255)
