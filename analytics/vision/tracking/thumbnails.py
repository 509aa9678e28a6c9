"""A thumbnail, silhouettes and colours of an object, taken as it passes: live footage cannot be revisited."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import cv2
import numpy as np

from analytics.core.arrays import Array, Image
from analytics.video.pixels import inside
from analytics.video.redaction import with_region
from analytics.vision.records import MAX_SILHOUETTES, SILHOUETTE_SIDE, Box
from analytics.vision.tracking.colours import Palette
from analytics.vision.tracking.sightings import Sighting

# The best view is encoded only when no better one has come for this long; until then its frame is held.
SETTLE_SECONDS = 0.7
SAMPLE_SECONDS = 0.4  # at first; it doubles as a track grows long
COLOURS_SHARE = 0.1  # of the best view's worth, below which a view adds little to the colours
MARGIN = 0.1  # around the box, as a share of it
# What a view is worth when the object is partly hidden, or the source frame is no longer at hand.
HIDDEN_WEIGHT, BLURRED_WEIGHT = 0.1, 0.3


class View(NamedTuple):
    """One analysed frame."""

    picture: Image
    mask: Image
    jpeg: Callable[[Box], bytes] | None  # None if no thumbnails are wanted
    sharp: bool  # the JPEG is from the source
    coloured: bool = True


@dataclass(slots=True)
class Appearance:
    sample_due: float = 0.0
    colours_due: float = 0.0
    sample_every: float = SAMPLE_SECONDS
    best_view: float = 0.0
    settled_at: float = np.inf
    samples: list[Array] = field(default_factory=list)
    palette: Palette = field(default_factory=Palette)
    jpeg: bytes = b""
    encode: Callable[[], bytes] | None = field(default=None, init=False)  # a better view, not yet encoded

    def offer(self, sighting: Sighting, view: View) -> None:
        worth = sighting.w * sighting.h * (1 if sighting.clean else HIDDEN_WEIGHT)
        if sighting.clean and sighting.t >= self.sample_due:
            self._sample(sighting, view.mask)
        if sighting.t >= self.colours_due and worth > COLOURS_SHARE * self.best_view:
            self.colours_due = sighting.t + 2 * self.sample_every
            weight = sighting.h * self.sample_every * (1 if sighting.clean else HIDDEN_WEIGHT)
            self.palette.add(view.picture, view.mask, sighting.box, weight, view.coloured)
        self._keep_best(sighting, worth * (1 if view.sharp else BLURRED_WEIGHT), view.jpeg)

    def _keep_best(self, sighting: Sighting, worth: float, jpeg: Callable[[Box], bytes] | None) -> None:
        if worth > 1.1 * self.best_view:
            self.best_view, self.settled_at = worth, sighting.t + SETTLE_SECONDS
            self.encode = partial(_thumbnail, jpeg, _widened(sighting.box, MARGIN)) if jpeg else None
        elif sighting.t > self.settled_at:  # only a far better view is worth encoding again
            self.best_view, self.settled_at = 1.6 * self.best_view, np.inf
            self.thumbnail()

    def _sample(self, sighting: Sighting, mask: Image) -> None:
        """From all along the way, and of its whole blob, so that a group is seen as one."""
        left, right = sighting.outline_left, sighting.outline_right
        outline = left, sighting.box[1], right - left, sighting.h
        self.samples.append(_silhouette(crop(mask, _widened(outline, MARGIN))))
        if len(self.samples) == 2 * MAX_SILHOUETTES:
            self.samples, self.sample_every = self.samples[::2], 2 * self.sample_every
        self.sample_due = sighting.t + self.sample_every

    def merge(self, earlier: "Appearance") -> None:
        self.samples = _spread(earlier.samples + self.samples)
        self.palette.merge(earlier.palette)
        if earlier.best_view > self.best_view:
            self.best_view, self.jpeg, self.encode = earlier.best_view, earlier.thumbnail(), None

    def thumbnail(self) -> bytes:
        if self.encode:
            self.jpeg, self.encode = self.encode(), None
        return self.jpeg

    def silhouettes(self) -> Array:
        return np.array(_spread(self.samples), bool).reshape(-1, SILHOUETTE_SIDE, SILHOUETTE_SIDE)

    def before_save(self) -> None:
        self.thumbnail()


def _thumbnail(jpeg: Callable[[Box], bytes], box: Box) -> bytes:
    return with_region(jpeg(box), inside(box))


def _spread(silhouettes: list[Array]) -> list[Array]:
    count = min(len(silhouettes), MAX_SILHOUETTES)
    return [silhouettes[index * len(silhouettes) // count] for index in range(count)]


def _widened(box: Box, margin: float) -> Box:
    left, top, width, height = box
    return left - margin * width, top - margin * height, (1 + 2 * margin) * width, (1 + 2 * margin) * height


def crop(image: Image, box: Box) -> Image:
    rows, columns = image.shape[-2:]
    left, top, width, height = box
    across = slice(max(0, int(left * columns)), int((left + width) * columns) + 1)
    return image[..., max(0, int(top * rows)) : int((top + height) * rows) + 1, across]


def _silhouette(mask: Image) -> Array:
    """Centred in a square, so that it keeps its proportions."""
    left, top, width, height = cv2.boundingRect(mask)
    scale = max(width, height, 1) / SILHOUETTE_SIDE
    middle = (SILHOUETTE_SIDE - 1) / 2 * scale
    source = np.array(
        [[scale, 0, left + (width - 1) / 2 - middle], [0, scale, top + (height - 1) / 2 - middle]]
    )
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return np.asarray(cv2.warpAffine(mask, source, (SILHOUETTE_SIDE, SILHOUETTE_SIDE), flags=flags) > 127)
