"""Walk round each blob, and judge by its outline whether it is an object.

An object's outline is an edge in the picture, and a ghost's an edge in the background. Blobs lie on a sheet,
which has an empty margin all round and a width of whole words. It is one kernel, since finding, passing and
filling OpenCV's contours cost a quarter of the whole mask and held the GIL.
"""

import numpy as np

from analytics.core.arrays import Array, Image
from analytics.core.kernels import pixel_kernel, rule

MARGIN = 4
# On the sheet. A blob is painted over with its verdict, so only those still to be judged have the top bit.
ROW_END, NOTHING, SCENERY, OBJECT = 1, 32, 64, 127
UNJUDGED = np.uint64(0x8080808080808080)
DOWN, RIGHT, UP, LEFT = range(4)

SPECK = 20  # pixels
THREAD, SLENDER = 120, 1.9  # a longer outline, with less area than this for each step, is a wire or a web
CAPTION_BAND = 0.15  # of the height
WHITE, CONTRAST, SAME_INK = 170, 100, 30  # levels; shrinking greys thin letters
OUTLINED, ARRIVED = 0.2, 0.25  # shares of an outline
SWAYED = 0.7  # leaves and trembling edges show nothing that the background has not got close by
CRISP = 0.8  # light has no such outline, so this is an object however slowly it crept in


@pixel_kernel
def judge_blobs(
    sheet: Image,
    picture: Image,
    background: Image,
    arrived: Image,
    edge: float,
    steps: Array,
    boxes: Array,
    objects: Image,
) -> tuple[int, bool]:
    """Fills in `objects` and their `boxes`. Gives their number, and whether any blob is scenery."""
    words, count, scenery = sheet.view(np.uint64), 0, False
    for y in range(len(words)):
        for word in range(words.shape[1]):
            for x in range(8 * word, 8 * word + 8 if words[y, word] & UNJUDGED else 0):
                if sheet[y, x] <= OBJECT:
                    continue
                length, area = _walk(sheet, x, y, steps)
                solid = area >= (SLENDER * length if length > THREAD else SPECK)
                solid = solid and not _is_caption(steps[:length], picture[0], background[0])
                verdict = _judge(steps[:length], picture, background, arrived, edge) if solid else NOTHING
                _paint(steps[:length], verdict, sheet, objects, boxes[count])
                count, scenery = count + (verdict == OBJECT), scenery or verdict == SCENERY
    return count, scenery


@rule
def _walk(sheet: Image, x: int, y: int, steps: Array) -> tuple[int, int]:
    """Anticlockwise along the sides of pixels, from a blob's first. A step is a pixel and a heading."""
    first_x, first_y, heading, dx, dy = x, y, DOWN, 0, 1
    length = area = 0
    while True:
        steps[length, 0], steps[length, 1], steps[length, 2] = x - MARGIN, y - MARGIN, heading
        length, area = length + 1, area - dy * x + (heading == UP)
        if heading == UP:
            sheet[y, x] = ROW_END
        if sheet[y + dy + dx, x + dx - dy]:  # ahead and to the right
            x, y, heading, dx, dy = x + dx - dy, y + dy + dx, (heading + 3) % 4, -dy, dx
        elif sheet[y + dy, x + dx]:
            x, y = x + dx, y + dy
        else:
            heading, dx, dy = (heading + 1) % 4, dy, -dx
        if x == first_x and y == first_y and heading == DOWN:
            return length, area


@rule
def _is_caption(steps: Array, luma: Image, background: Image) -> bool:
    """A burnt-in clock changes no more than the shapes of its white letters, near the top or the bottom."""
    height, width = luma.shape
    left, top, right, bottom = width, height, 0, 0
    for j in range(len(steps)):
        left, right = min(left, max(steps[j, 0] - 2, 0)), max(right, min(steps[j, 0] + 3, width))
        top, bottom = min(top, max(steps[j, 1] - 2, 0)), max(bottom, min(steps[j, 1] + 3, height))
    if bottom > CAPTION_BAND * height and top < (1 - CAPTION_BAND) * height:
        return False
    now, before = _levels(luma[top:bottom, left:right]), _levels(background[top:bottom, left:right])
    lettered = min(now[1], before[1]) > WHITE and min(now[1] - now[0], before[1] - before[0]) > CONTRAST
    return lettered and max(abs(now[0] - before[0]), abs(now[2] - before[2])) < SAME_INK


@rule
def _levels(luma: Image) -> tuple[float, float, float]:
    """The darkest, the lightest and the mean."""
    darkest, lightest, total = 255.0, 0.0, 0.0
    for y in range(len(luma)):
        for x in range(luma.shape[1]):
            level = float(luma[y, x])
            darkest, lightest, total = min(darkest, level), max(lightest, level), total + level
    return darkest, lightest, total / luma.size


@rule
def _edge(picture: Image, x: int, y: int, other_x: int, other_y: int) -> np.int64:
    edge = np.int64(0)
    for c in range(3):
        edge += (2 if c else 1) * abs(np.int64(picture[c, y, x]) - np.int64(picture[c, other_y, other_x]))
    return edge


@rule
def _is_nearby(picture: Image, background: Image, x: int, y: int, slack: float) -> bool:
    """Whether a pixel lies within the range of the background's three by three around it."""
    for c in range(3):
        around = _levels(background[c, max(y - 1, 0) : y + 2, max(x - 1, 0) : x + 2])
        if not around[0] - slack <= picture[c, y, x] <= around[1] + slack:
            return False
    return True


@rule
def _judge(steps: Array, picture: Image, background: Image, arrived: Image, edge: float) -> int:
    right, bottom = arrived.shape[1] - 1, arrived.shape[0] - 1
    seen = new = gone = came = swayed = 0
    for j in range(0, len(steps), 2):
        x, y = steps[j - 2, 0], steps[j - 2, 1]
        if not (0 < x < right and 0 < y < bottom):
            continue
        dx, dy = steps[j, 1] - steps[j - 4, 1], steps[j - 4, 0] - steps[j, 0]
        dx, dy = min(max(dx, -2), 2), min(max(dy, -2), 2)  # two pixels inwards
        inner_x, inner_y = min(max(x + dx, 0), right), min(max(y + dy, 0), bottom)
        outer_x, outer_y = min(max(x - dx, 0), right), min(max(y - dy, 0), bottom)
        now = _edge(picture, inner_x, inner_y, outer_x, outer_y)
        before = _edge(background, inner_x, inner_y, outer_x, outer_y)
        seen += 1
        new += 1 if now > 1.5 * before + edge else 0
        gone += 1 if before > 1.5 * now + edge else 0
        came += arrived[inner_y, inner_x]
        swayed += 1 if _is_nearby(picture, background, inner_x, inner_y, edge / 2) else 0
    if gone > max(1.5 * new, OUTLINED * seen) or (came < ARRIVED * seen and new < CRISP * seen):
        return SCENERY
    return OBJECT if new > OUTLINED * seen and swayed < SWAYED * seen else NOTHING


@rule
def _paint(steps: Array, verdict: int, sheet: Image, objects: Image, box: Array) -> None:
    """Each step down starts a row, which runs over any holes to its marked end."""
    left, top, right, bottom = objects.shape[1], len(objects), 0, 0
    for j in range(len(steps)):
        if steps[j, 2] != DOWN:
            continue
        start, y = steps[j, 0], steps[j, 1]
        row, stop = sheet[y + MARGIN, MARGIN:], start + 1
        while row[stop - 1] != ROW_END:
            stop += 1
        row[start:stop], objects[y, start:stop] = verdict, 255 if verdict == OBJECT else 0
        left, top, right, bottom = min(left, start), min(top, y), max(right, stop), max(bottom, y + 1)
    box[0], box[1], box[2], box[3] = left, top, right - left, bottom - top
