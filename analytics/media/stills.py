"""An alarm's pictures, and where to look in them. The `hidden` polygons are blacked out in each."""

import cv2
import numpy as np

from analytics.core.arrays import Array, Image
from analytics.media import privacy
from analytics.models.alarms import Alarm, Pictures
from analytics.video.pixels import fit, to_jpeg
from analytics.video.redaction import Polygons
from analytics.vision.records import Box

THUMBNAIL_SIDE = 200
MAX_PATH_POINTS = 300
_RED, _AMBER = (70, 60, 255), (60, 200, 255)


def picture(alarm: Alarm, name: str, hidden: Polygons) -> bytes:
    """The JPEG from "before", "after" or "scene", if there is one."""
    return privacy.picture(_stored(alarm, name), hidden)


def _stored(alarm: Alarm, name: str) -> bytes:
    return bytes(Pictures.objects.filter(alarm=alarm).values_list(name, flat=True).first() or b"")


def who(alarm: Alarm, hidden: Polygons) -> bytes:
    return privacy.thumbnail(alarm.who, hidden) if alarm.who else b""


def outline(alarm: Alarm) -> list[list[float]]:
    if alarm.outline or not alarm.box:
        return list(alarm.outline)
    return corners(alarm.box)


def corners(box: Box) -> list[list[float]]:
    x, y, w, h = box
    return [[x, y], [x + w, y], [x + w, y + h], [x, y + h]]


def path(alarm: Alarm) -> list[list[float]]:
    """Where the feet of its track went."""
    if alarm.who is None:
        return []
    points = alarm.who.points
    points = points[np.linspace(0, len(points) - 1, min(len(points), MAX_PATH_POINTS)).astype(int)]
    return [[round(float(it["x"]), 4), round(float(it["y"] + it["h"] / 2), 4)] for it in points]


def close_up(box: Box | None) -> Box:
    """The object with its surroundings, in the shape of the whole picture."""
    x, y, w, h = box or (0, 0, 1, 1)
    side = min(max(2.5 * w, 2.5 * h, 0.3), 1)
    left, top = (min(max(middle - side / 2, 0), 1 - side) for middle in (x + w / 2, y + h / 2))
    return left, top, side, side


def marked(alarm: Alarm, hidden: Polygons) -> bytes:
    """The scene with the outline and the path drawn on it. Empty if the camera has never given a picture."""
    if (image := _decoded_scene(alarm, hidden)) is None:
        return b""
    _draw(image, np.array(path(alarm)), _AMBER, closed=False)
    _draw(image, np.array(outline(alarm)), _RED, closed=True)
    return to_jpeg(image)


def thumbnail(alarm: Alarm, hidden: Polygons) -> bytes:
    if not _stored(alarm, "after") and alarm.who:
        return who(alarm, hidden)
    if (image := _decoded_scene(alarm, hidden)) is None:
        return b""
    height, width = image.shape[:2]
    left, top, side, _ = close_up(alarm.box)
    image = image[
        int(top * height) : round((top + side) * height), int(left * width) : round((left + side) * width)
    ]
    image = np.asarray(
        cv2.resize(image, fit((width, height), THUMBNAIL_SIDE), interpolation=cv2.INTER_AREA), np.uint8
    )
    _draw(image, (np.reshape(outline(alarm), (-1, 2)) - (left, top)) / side, _RED, closed=True)
    return to_jpeg(image)


def scene(alarm: Alarm, hidden: Polygons) -> bytes:
    return privacy.picture(_stored_scene(alarm), hidden)


def has_scene(alarm: Alarm) -> bool:
    return bool(_stored_scene(alarm))


def _stored_scene(alarm: Alarm) -> bytes:
    return _stored(alarm, "after") or _stored(alarm, "scene") or bytes(alarm.camera.picture)


def _decoded_scene(alarm: Alarm, hidden: Polygons) -> Image | None:
    data = scene(alarm, hidden)
    return (
        np.asarray(cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR), np.uint8) if data else None
    )


def _draw(image: Image, line: Array, colour: tuple[int, int, int], closed: bool) -> None:
    if len(line):
        pixels = np.rint(line * image.shape[1::-1]).astype(np.int32)
        cv2.polylines(image, [pixels], closed, colour, 2, cv2.LINE_AA)
