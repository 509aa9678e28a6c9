"""Tracks along known routes, stored as an analysis stores them but without any video."""

from datetime import UTC, datetime, timedelta
from itertools import count
from uuid import uuid4

import cv2
import numpy as np

from analytics.tracks import coverage, index, writer
from analytics.tracks.sources import Source
from analytics.vision import records

NOON = datetime(2026, 6, 1, 12, tzinfo=UTC)
THUMBNAIL = cv2.imencode(".jpg", np.full((24, 16), 90, np.uint8))[1].tobytes()


def track_along(number, route, size=(0.04, 0.12), jitter=0.0, **appearance):
    times = np.linspace(route.start, route.end, min(round((route.end - route.start) * 10), 3000) + 1)
    times = np.union1d(times, [step.t for step in route.steps])
    points = np.zeros(len(times), records.POINT)
    noise = np.random.default_rng(number).normal(0, jitter, (2, len(times)))
    at, xs, ys, _ = np.array(route.steps).T
    points["t"], points["w"], points["h"] = times, *size
    points["x"] = np.interp(times, at, xs) + noise[0]
    points["y"] = np.interp(times, at, ys) + noise[1] - size[1] / 2
    return records.Track(
        number, points, np.array([[0, len(times)]]), np.ones((1, 32, 32), bool), THUMBNAIL, **appearance
    )


class Recorder:
    """Routes' times are seconds after the origin."""

    def __init__(self, camera, origin=NOON, footage=None):
        self.camera, self.origin, self.numbers = camera, origin, count(1)
        self.source = Source(camera, footage.run if footage else uuid4(), origin, footage)

    def add(self, *routes, **looks):
        return writer.store(
            self.source, [track_along(next(self.numbers), route, **looks) for route in routes]
        )

    def watched(self, start, end):
        coverage.extend(self.camera, *(self.origin + timedelta(seconds=t) for t in (start, end)))

    def write_index(self):
        for page in index.blank_pages():
            index.write(page)
