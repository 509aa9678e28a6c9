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
    """One for each camera that has tracks then. With `archived`, expired tracks are included."""
    pages = index.pages(asked.cameras, asked.period, undated=False, archived=None if archived else False)
    parts = [_part(batch, overlapping(batch, asked)["row"]) for batch in index.batches(pages, True, looks)]
    if not parts:
        return []
    batch = Batch(*map(np.concatenate, zip(*parts, strict=True)))
    found = (_view(batch, camera) for camera in cameras)
    return [view for view in found if len(view.ids)]


def on_plan(camera: Camera) -> Homography | None:
    return camera.ground if camera.ground and camera.calibration.on_plan else None


def _part(batch: Batch, rows: Array) -> scan.Partial:
    kept = np.isin(np.arange(len(batch.summaries)), rows)
    corners = batch.corners[np.repeat(kept, batch.summaries["corners"])]
    return batch.summaries[kept], corners, batch.descriptors[kept], batch.cameras[kept]


def _view(batch: Batch, camera: Camera) -> View:
    """Of a camera on the plan, only the tracks of its calibrated view, if it has any."""
    own, ground = batch.cameras == camera.id, on_plan(camera)
    if ground and (measured := own & ground.holds(batch.summaries["start"])).any():
        return of_batch(batch, np.flatnonzero(measured), camera.id, ground, camera.aspect)
    return of_batch(batch, np.flatnonzero(own), camera.id, None, camera.aspect)
