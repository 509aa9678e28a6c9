"""All cameras' tracks and alarms on the plan. Where views overlap, an object counts once."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from analytics.core.arrays import Array
from analytics.core.errors import InputError
from analytics.ground.paths import MIN_SPEED
from analytics.ground.units import KMH_PER_MS
from analytics.ground.views import View, moments
from analytics.models.alarms import Alarm, State
from analytics.models.cameras import Camera
from analytics.plan import hours, journeys, views
from analytics.search.maps import Maps
from analytics.search.query import Range
from analytics.search.scan import Partial
from analytics.tracks.geometry import HEADINGS
from analytics.tracks.periods import utc

Bounds = tuple[float, ...]  # west, south, width and height

CELLS, FLOW_STEP = 120, 3  # along the plan's longer side; and how many make one cell of flow
MAX_ALARMS = 200
MAX_PATH_SECONDS = 3600


def maps(cameras: Sequence[Camera], period: Range, bounds: Bounds) -> Maps:
    rows, columns = _shape(bounds)
    heat, flow = np.zeros(rows * columns), np.zeros(rows * columns * HEADINGS // FLOW_STEP**2)
    count = 0
    for part in hours.partials(cameras, period, _spread, bounds, archived=True):
        heat[part[0]] += part[1]
        flow[part[2]] += part[3]
        count += int(part[4])
    headings = flow.reshape(rows // FLOW_STEP, columns // FLOW_STEP, HEADINGS)
    return Maps(heat.reshape(rows, columns), np.zeros(0), headings, count)


def paths(cameras: Sequence[Camera], period: Range) -> list[dict[str, Any]]:
    """Each track's corners as Unix time, east and north. A journey is named by its first track."""
    if period[1] - period[0] > MAX_PATH_SECONDS:
        raise InputError("Paths are given for an hour at most. Give `since` and `until`.")
    firsts = {n: it.track_ids[0] for it in journeys.find(cameras, period) for n in it.track_ids}
    return [
        {
            "track_id": track_id,
            "camera_id": view.camera_id,
            "journey": firsts.get(track_id, track_id),
            "path": path,
        }
        for view in views.read(cameras, views.query(cameras, period), archived=True)
        for track_id, path in zip(view.ids.tolist(), ground_paths(view), strict=True)
        if path
    ]


def ground_paths(view: View) -> list[Any]:
    corners = _corners(view).round(2)
    return [part[~np.isnan(part[:, 1])].tolist() for part in np.split(corners, view.paths.ends[1:-1])]


def alarms(cameras: Sequence[Camera], period: Range) -> list[dict[str, Any]]:
    """The latest that have a place and were not dismissed."""
    by_id = {camera.id: camera for camera in cameras}
    edges = {
        name: utc(at)
        for name, at in zip(("raised_at__gte", "raised_at__lt"), period, strict=True)
        if math.isfinite(at)
    }
    rows = Alarm.objects.filter(camera__in=cameras, raised_at__isnull=False, box__isnull=False, **edges)
    found = []
    for alarm in rows.exclude(state=State.DISMISSED).order_by("-raised_at")[:MAX_ALARMS]:
        assert alarm.box and alarm.raised_at
        at = np.array(alarm.raised_at.timestamp())
        if ground := next((it for it in views.on_plan(by_id[alarm.camera_id]) if it.holds(at)), None):
            left, top, width, height = alarm.box
            place = ground.to_ground(np.array([(left + width / 2, top + height)]))[0].round(2)
            about = {"id": alarm.id, "kind": alarm.kind, "reason": alarm.reason, "raised_at": alarm.raised_at}
            found += [] if np.isnan(place[0]) else [about | {"ground": place.tolist()}]
    return found


def _shape(bounds: Bounds) -> tuple[int, int]:
    columns, rows = (FLOW_STEP * math.ceil(CELLS / FLOW_STEP * side / max(bounds[2:])) for side in bounds[2:])
    return rows, columns


def _corners(view: View) -> Array:
    corners = view.paths.corners
    places = view.ground.to_ground(corners[:, 1:]) if view.ground else np.full((len(corners), 2), np.nan)
    return np.column_stack([view.starts[view.paths.rows] + corners[:, 0], places])


def _spread(seen: Sequence[View], hour: Range, period: Range, bounds: Bounds) -> Partial:
    """Cells and their counts, of heat and then of flow; and how many objects first came in this hour."""
    window, (_, columns) = (max(hour[0], period[0]), min(hour[1], period[1])), _shape(bounds)
    firsts = {track_id: ids[0] for ids in journeys.in_views(seen) for track_id in ids}
    steps, count = [np.zeros((0, 5), int)], 0
    for view in (view for view in seen if view.ground):
        objects = np.array([firsts.get(track_id, track_id) for track_id in view.ids.tolist()])
        steps.append(_steps(view, objects, (period[0], window[1]), hour[0], bounds))
        came = np.maximum(view.starts, period[0])
        count += (
            (objects == view.ids) & (came >= window[0]) & (came < window[1]) & (view.ends >= came)
        ).sum()
    who, row, column, heading, early = np.concatenate(steps).T
    coarse = (row // FLOW_STEP * (columns // FLOW_STEP) + column // FLOW_STEP) * HEADINGS + heading
    heat = _once(who, row * columns + column, early)
    flow = _once(*(each[heading >= 0] for each in (who, coarse, early)))
    return *heat, *flow, np.array(count)


def _steps(view: View, objects: Array, window: Range, hour: float, bounds: Bounds) -> Array:
    """Rows of: an object, a cell's row and column, its heading or -1 if it stood, and 1 before the hour."""
    (west, south, width, height), (rows, columns) = bounds, _shape(bounds)
    corners = _corners(view)
    moves = np.diff(corners, axis=0)
    legs = np.flatnonzero((np.diff(view.paths.rows) == 0) & ~np.isnan(moves[:, 1]))
    metres = np.hypot(*moves[legs, 1:].T)
    owners, along, _ = moments(0 * metres, metres + 1e-6, width / columns / 2, 4 * CELLS)
    legs, metres = legs[owners], metres[owners] + 1e-6
    t, east, north = (corners[legs] + (along / metres)[:, None] * moves[legs]).T
    row, column = (
        np.floor((south + height - north) / height * rows),
        np.floor((east - west) / width * columns),
    )
    heading = np.rint(np.arctan2(-moves[legs, 2], moves[legs, 1]) / math.tau * HEADINGS) % HEADINGS
    heading[metres * KMH_PER_MS < MIN_SPEED * moves[legs, 0]] = -1
    kept = (t >= window[0]) & (t < window[1]) & (row >= 0) & (row < rows) & (column >= 0) & (column < columns)
    return (
        np.array([objects[view.paths.rows[legs]], row, column, heading, t < hour])
        .T.compress(kept, 0)
        .astype(int)
    )


def _once(who: Array, cells: Array, early: Array) -> Partial:
    """The cells that were visited, and by how many objects that an earlier hour has not counted there."""
    visits = who * CELLS**2 + cells
    return np.unique(np.setdiff1d(visits, visits[early > 0]) % CELLS**2, return_counts=True)
