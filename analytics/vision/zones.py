"""Regions drawn on the picture, and the hours in which they apply."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

import cv2
import numpy as np

from analytics.core.arrays import Image
from analytics.core.schedules import Schedule, in_schedule
from analytics.ground.homography import Homography
from analytics.ground.units import SpeedUnit
from analytics.vision.records import Label, Polygon


class ZoneKind(StrEnum):
    WATCH = "watch"
    IGNORE = "ignore"
    PRIVACY = "privacy"
    NO_PARKING = "no_parking"
    INTRUSION = "intrusion"
    LOITERING = "loitering"
    LINE = "line"  # its polygon is the two ends


UNTRACKED = (ZoneKind.IGNORE, ZoneKind.PRIVACY)

# Across a line that is drawn downwards, forward is left to right.
WAYS = {"forward": 1, "backward": -1}
DIRECTIONS = {0: ""} | {way: name for name, way in WAYS.items()}


@dataclass(frozen=True)
class Zone:
    id: int
    kind: ZoneKind
    name: str
    polygon: Polygon
    wait: float = 0.0  # seconds
    schedule: Schedule = ()
    labels: tuple[Label, ...] = ()  # that raise its intrusion, loitering or line alarms; all, if empty
    way: int = 0  # across a line, as in WAYS; 0 for both
    speed_limit: float = 0.0  # km/h that a crossing must exceed, if not 0
    ground: Homography | None = None  # to measure that
    unit: SpeedUnit = SpeedUnit.KMH  # to tell it in

    def admits(self, label: Label) -> bool:
        return not self.labels or label in self.labels

    def contains(self, x: float, y: float) -> bool:
        return cv2.pointPolygonTest(np.array(self.polygon, np.float32), (float(x), float(y)), False) >= 0

    def applies(self, local: datetime | None) -> bool:
        return in_schedule(self.schedule, local)


def raster(zones: Iterable[Zone], size: tuple[int, int]) -> Image:
    """A picture of this width and height that is 255 inside any of the zones."""
    mask = np.zeros(size[::-1], np.uint8)
    for zone in zones:  # One call for all would leave their overlaps empty.
        corners = np.array(zone.polygon) * size - 0.5
        cv2.fillPoly(mask, [np.rint(corners).astype(np.int32)], 255)
    return mask
