"""Lines and regions: reading, checking and saving them."""

import math
from typing import Any

import cv2
import numpy as np

from analytics.core import checks
from analytics.core.errors import InputError
from analytics.models.cameras import Camera
from analytics.models.places import Place
from analytics.vision.records import Polygon

MAX_CORNERS = 64
MAX_PLACES = 50


def parse(text: str, line: bool) -> Polygon:
    try:
        numbers = [float(number) for number in text.split(",")]
        points = tuple(zip(numbers[::2], numbers[1::2], strict=True))
    except ValueError:
        raise InputError("Points are pairs of numbers with commas between, such as 0.5,0,0.5,1.") from None
    check(points, line)
    return points


def check(points: Polygon, line: bool) -> None:
    if line != (len(points) == 2) or not 2 <= len(points) <= MAX_CORNERS:
        raise InputError(f"A line has two points, and a region from 3 to {MAX_CORNERS}.")
    if not all(0 <= number <= 1 for point in points for number in point):
        raise InputError("Coordinates run from 0 to 1, from the picture's top left corner.")
    if len(points) == 2 and math.dist(*points) < 1e-4:
        raise InputError("A line's two ends must be apart.")
    if len(points) > 2 and cv2.contourArea(cv2.convexHull(np.array(points, np.float32))) < 1e-8:
        raise InputError("A region's corners must not all lie on one line.")


def save(camera: Camera, name: str, points: Polygon, **details: Any) -> Place:
    """`details` are a line's `is_arm`, `forward_name` and `backward_name`."""
    if camera.places.count() >= MAX_PLACES:
        raise InputError(f"A camera can have {MAX_PLACES} saved lines and regions; delete one first.")
    return change(Place(camera=camera), name=name, points=points, **details)


def change(place: Place, **changes: Any) -> Place:
    for field, value in changes.items():
        setattr(place, field, value)
    place.name = checks.name(place.name, "place")
    place.forward_name = place.forward_name and checks.name(place.forward_name, "direction")
    place.backward_name = place.backward_name and checks.name(place.backward_name, "direction")
    check(place.outline, place.is_line)
    if place.is_arm and not place.is_line:
        raise InputError("An arm of a junction is a line, not a region.")
    if place.camera.places.filter(name=place.name).exclude(id=place.id).exists():
        raise InputError(f"There is already a line or region called “{place.name}”.")
    place.save(update_fields=changes if place.id else None)
    return place
