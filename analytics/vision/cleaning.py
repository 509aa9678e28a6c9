"""From each pixel's distance from the background to the silhouettes of objects."""

from collections.abc import Sequence

import cv2
import numpy as np

from analytics.arrays import Array, Image
from analytics.kernels import pixel_kernel, rule
from analytics.vision.mixture import MATCH, STEPS

# In the mixture's steps, at the middle sensitivity.
ALONE, TOGETHER, CERTAIN = 4.25 * STEPS, 3.6 * STEPS, 8 * STEPS
AROUND = 5
GAPS = np.ones((AROUND, AROUND), np.uint8)
SPECK = 12  # pixels
THREAD, SLENDER = 60, 1.5  # a longer outline, with less area for each of its pixels, is a wire or a web
EDGE, JUMP = 12, 12  # levels
OUTLINED, ARRIVED = 0.2, 0.25  # shares of an outline
CRISP = 0.8  # light has no such outline, so this is an object however slowly it crept in
NOTHING, OBJECT, SCENERY = range(3)


def changed_pixels(distances: Image, watched: Image, strictness: float) -> Image:
    """A pixel needs its neighbours' support, and none counts for much: that drops rain and noise."""
    alone, certain = np.uint8(strictness * ALONE), np.uint8(strictness * CERTAIN)
    together = np.uint16(strictness * TOGETHER * AROUND**2)
    changed, columns = (
        np.zeros(distances.shape, np.uint8),
        np.empty(distances.shape[1] + AROUND - 1, np.uint16),
    )
    _threshold(distances, watched, alone, together, certain, columns, changed)
    return np.asarray(cv2.morphologyEx(changed, cv2.MORPH_CLOSE, GAPS), np.uint8)


def note_arrivals(
    picture: Image, earlier: Image, background: Image, distances: Image, arrived: Image, strictness: float
) -> None:
    """Objects arrive at a pixel with a jump, where light fades in. The mark lasts while the pixel differs."""
    planes = picture.reshape(3, -1), earlier.reshape(3, -1), background.reshape(3, -1)
    _note_arrivals(*planes, distances.ravel(), np.uint8(MATCH), np.int16(strictness * JUMP), arrived.ravel())


def sort_outlines(
    changed: Image, picture: Image, background: Image, arrived: Image, strictness: float
) -> tuple[list[Array], list[Array]]:
    """The outlines of objects, and those of changes to the scenery, which the background should take in."""
    found = cv2.findContours(changed, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]
    outlines = [outline for outline in found if len(outline) >= SPECK]
    if not outlines:
        return [], []
    ends, verdicts = (
        np.array([len(outline) for outline in outlines]).cumsum(),
        np.empty(len(outlines), np.uint8),
    )
    _judge(
        np.concatenate(outlines).reshape(-1, 2),
        ends,
        picture,
        background,
        arrived,
        strictness * EDGE,
        verdicts,
    )
    judged = list(zip(outlines, verdicts.tolist(), strict=True))
    return [o for o, verdict in judged if verdict == OBJECT], [
        o for o, verdict in judged if verdict == SCENERY
    ]


def filled(outlines: Sequence[Array], like: Image) -> Image:
    return np.asarray(
        cv2.drawContours(np.zeros(like.shape, np.uint8), outlines, -1, 255, cv2.FILLED), np.uint8
    )


@pixel_kernel
def _threshold(
    distances: Image,
    watched: Image,
    alone: np.uint8,
    together: np.uint16,
    certain: np.uint8,
    columns: Array,
    changed: Image,
) -> None:
    (height, width), half = distances.shape, AROUND // 2
    for y in range(height):
        farthest = np.uint8(0)
        for x in range(width):
            farthest = max(farthest, distances[y, x])
        if farthest < alone:
            continue
        for x in range(width):
            total = np.uint16(0)
            for j in range(AROUND):
                total = np.uint16(total + min(distances[min(max(y + j - half, 0), height - 1), x], certain))
            columns[x + half] = total
        for j in range(half):
            columns[j], columns[width + half + j] = columns[half], columns[width + half - 1]
        for x in range(width):
            total = np.uint16(0)
            for j in range(AROUND):
                total = np.uint16(total + columns[x + j])
            changed[y, x] = watched[y, x] & (255 * ((total > together) & (distances[y, x] >= alone)))


@rule
def _apart(one: Image, other: Image, i: int) -> np.int16:
    y = np.uint8(max(one[0, i], other[0, i]) - min(one[0, i], other[0, i]))
    u = np.uint8(max(one[1, i], other[1, i]) - min(one[1, i], other[1, i]))
    v = np.uint8(max(one[2, i], other[2, i]) - min(one[2, i], other[2, i]))
    return np.int16(y + u + v)


@pixel_kernel
def _note_arrivals(
    picture: Image,
    earlier: Image,
    background: Image,
    distances: Image,
    match: np.uint8,
    least: np.int16,
    arrived: Image,
) -> None:
    for i in range(len(arrived)):
        jump = _apart(picture, earlier, i)
        sudden = (jump > least) & (np.int16(jump + jump) > _apart(picture, background, i))
        arrived[i] = (distances[i] >= match) & (sudden | (arrived[i] > 0))


@rule
def _edge(picture: Image, x: int, y: int, other_x: int, other_y: int) -> int:
    edge = np.int64(0)
    for c in range(3):
        edge += (2 if c else 1) * abs(np.int64(picture[c, y, x]) - np.int64(picture[c, other_y, other_x]))
    return int(edge)


@pixel_kernel
def _judge(
    points: Array,
    ends: Array,
    picture: Image,
    background: Image,
    arrived: Image,
    edge: float,
    verdicts: Image,
) -> None:
    """An object's outline is an edge in the picture; a ghost's is an edge in the background."""
    right, bottom = arrived.shape[1] - 1, arrived.shape[0] - 1
    for blob in range(len(ends)):
        outline = points[ends[blob - 1] if blob else 0 : ends[blob]]
        area = seen = new = gone = came = 0
        for j in range(len(outline)):
            x, y = outline[j - 2, 0], outline[j - 2, 1]
            area += x * outline[j - 1, 1] - y * outline[j - 1, 0]
            if j % 2 or not (0 < x < right and 0 < y < bottom):
                continue
            # Contours run anticlockwise, so this leads about two pixels inwards.
            dx, dy = (outline[j, 1] - outline[j - 4, 1]) / 2, (outline[j - 4, 0] - outline[j, 0]) / 2
            inner_x, inner_y = min(max(x + round(dx), 0), right), min(max(y + round(dy), 0), bottom)
            outer_x, outer_y = min(max(x - round(dx), 0), right), min(max(y - round(dy), 0), bottom)
            now = _edge(picture, inner_x, inner_y, outer_x, outer_y)
            before = _edge(background, inner_x, inner_y, outer_x, outer_y)
            seen += 1
            new += now > 1.5 * before + edge
            gone += before > 1.5 * now + edge
            came += arrived[inner_y, inner_x] > 0
        if abs(area) / 2 < (SLENDER * len(outline) if len(outline) > THREAD else SPECK):
            verdicts[blob] = NOTHING
        elif gone > max(1.5 * new, OUTLINED * seen) or (came < ARRIVED * seen and new < CRISP * seen):
            verdicts[blob] = SCENERY
        else:
            verdicts[blob] = OBJECT if new > OUTLINED * seen else NOTHING
