"""Reading cameras' tracks from the index, as the matching takes them."""

from collections.abc import Sequence

import numpy as np

from analytics.core.arrays import Array
from analytics.ground.homography import Homography
from analytics.ground.views import View
from analytics.models.cameras import Camera
from analytics.search import filters, scan
from analytics.search.query import Query, Range, overlapping
from analytics.tracks import index, measures
from analytics.tracks.batches import LABELS, Batch
from analytics.vision import descriptors
from analytics.vision.records import family

_FAMILIES = np.array([family(label) for label in LABELS])


def of_batch(batch: Batch, rows: Array, camera_id: int, ground: Homography | None, aspect: float) -> View:
    tracks = batch.summaries[rows]
    kinds = _FAMILIES[tracks["label"]], descriptors.unit_rows(batch.descriptors[rows])
    return View(camera_id, ground, aspect, tracks["id"], tracks["start"], measures.paths(batch, rows), *kinds)


def query(cameras: Sequence[Camera], period: Range) -> Query:
    ids = tuple(camera.id for camera in cameras)
    return Query(ids, period, undated=False, ongoing=True, without=filters.clutter(ids))


def read(cameras: Sequence[Camera], asked: Query, looks: bool = False, archived: bool = False) -> list[View]:
    """One for each camera's view that has tracks then. With `archived`, expired tracks are included."""
    pages = index.pages(asked.cameras, asked.period, undated=False, archived=None if archived else False)
    parts = [_part(batch, overlapping(batch, asked)["row"]) for batch in index.batches(pages, True, looks)]
    if not parts:
        return []
    batch = Batch(*map(np.concatenate, zip(*parts, strict=True)))
    return [view for camera in cameras for view in _views(batch, camera) if len(view.ids)]


def on_plan(camera: Camera) -> tuple[Homography, ...]:
    return camera.calibration.grounds(on_plan=True) if camera.ground else ()


def _part(batch: Batch, rows: Array) -> scan.Partial:
    kept = np.isin(np.arange(len(batch.summaries)), rows)
    corners = batch.corners[np.repeat(kept, batch.summaries["corners"])]
    return batch.summaries[kept], corners, batch.descriptors[kept], batch.cameras[kept]


def _views(batch: Batch, camera: Camera) -> list[View]:
    """Of a camera on the plan, only the tracks of its calibrated views, if it has any."""
    own, starts = np.flatnonzero(batch.cameras == camera.id), batch.summaries["start"]
    measured = [
        of_batch(batch, rows, camera.id, ground, camera.aspect)
        for ground in on_plan(camera)
        if len(rows := own[ground.holds(starts[own])])
    ]
    return measured or [of_batch(batch, own, camera.id, None, camera.aspect)]
