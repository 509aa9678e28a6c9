"""Files with no known start have no place in time, so they lie end to end in a lane of their own."""

from datetime import UTC, datetime
from itertools import accumulate
from typing import Any

import numpy as np

from analytics.models.alarms import State
from analytics.models.cameras import Camera
from analytics.models.footage import Footage
from analytics.search.lanes import SLOTS, Lane, Mark
from analytics.web.charts import lanes


def undated_files(camera: Camera) -> list[tuple[Footage, float]]:
    """Each with the second at which it begins in the lane."""
    files = camera.footage.filter(started_at=None).exclude(spans=[])
    listed = list(files.only("camera_id", "duration", "spans", "activity", "track_count"))
    return list(zip(listed, accumulate((file.duration for file in listed), initial=0.0), strict=False))


def undated_lane(camera: Camera) -> dict[str, Any] | None:
    if not (files := undated_files(camera)):
        return None
    length = max(sum(file.duration for file, _ in files), 1)
    activity, seen = np.zeros(SLOTS), np.zeros(SLOTS)
    for file, zero in files:
        for start, end in file.spans:
            seen[_slots(zero + start, zero + end, length)] = 1
        step = file.duration / max(len(file.activity), 1)
        for n in np.flatnonzero(file.activity).tolist():
            slots = _slots(zero + n * step, zero + (n + 1) * step, length)
            activity[slots] = np.maximum(activity[slots], file.activity[n])
    zeros = {file.id: zero for file, zero in files}
    lane = Lane(
        camera, sum(file.track_count for file, _ in files), activity, seen, _marks(camera, zeros), None
    )
    return lanes.drawing([lane], (0, length), elapsed=True) | {"zeros": zeros}


def _slots(start: float, end: float, length: float) -> slice:
    return slice(int(SLOTS * start / length), int(np.ceil(SLOTS * end / length)))


def _marks(camera: Camera, zeros: dict[int, float]) -> list[Mark]:
    alarms = camera.alarms.filter(raised_at=None).exclude(state=State.DISMISSED)
    return [
        Mark(alarm_id, kind, datetime.fromtimestamp(zeros[file_id] + max(second, 0), UTC), 1)
        for alarm_id, kind, file_id, second in alarms.values_list("id", "kind", "footage", "raised_s")[:SLOTS]
        if file_id in zeros
    ]
