"""Calibrating cameras, and the plan that they share."""

from collections.abc import Mapping, Sequence

import cv2
import numpy as np
from django.db import transaction
from django.db.models import Max

from analytics.analysis import turning
from analytics.cameras import cameras
from analytics.core.errors import InputError
from analytics.ground import homography
from analytics.jobs import events
from analytics.models.cameras import Camera
from analytics.models.ground import Calibration, Plan
from analytics.video.pixels import to_jpeg

Points = Sequence[Mapping[str, Sequence[float]]]  # each has `image` and `ground`

PLAN_SIDE = 2400  # pixels that are kept
MAX_PLAN_ASPECT = 50


def fitted(points: Points, on_plan: bool = True) -> Calibration:
    """Not yet saved."""
    row = Calibration(points=[{name: list(at) for name, at in it.items()} for it in points], on_plan=on_plan)
    row.matrix = list(homography.fit(*row.pairs).entries)
    return row


@transaction.atomic
def save(camera: Camera, points: Points, on_plan: bool = True) -> Calibration:
    """Saving a stale calibration's points unchanged says that the camera has not moved after all."""
    row, old = fitted(points, on_plan), Calibration.objects.select_for_update().filter(camera=camera).first()
    row.camera, row.seen_until = camera, camera.coverage.aggregate(end=Max("end"))["end"]
    row.since = turn = turning.last_turn(camera)
    if old:
        row.id, row.since, row.earlier = old.id, old.since, old.earlier
        if old.turned_at and [it["image"] for it in old.points] != [it["image"] for it in row.points]:
            period = {"since": old.since and old.since.timestamp(), "until": old.turned_at.timestamp()}
            row.earlier = [*old.earlier, {"matrix": old.matrix, "on_plan": old.on_plan} | period]
            row.since = max(old.turned_at, turn or old.turned_at)
    row.save()
    if not old or old.homography != row.homography:
        _changed(camera)
    return row


@transaction.atomic
def delete(camera: Camera) -> None:
    if limited := camera.zones.filter(speed_limit_kmh__gt=0).first():
        raise InputError(f"The speed limit of “{limited}” needs this calibration. Remove the limit first.")
    Calibration.objects.filter(camera=camera).delete()
    _changed(camera)


def _changed(camera: Camera) -> None:
    if camera.zones.filter(speed_limit_kmh__gt=0).exists():
        cameras.outdate(camera)
    events.publish("tracks", camera.id)


@transaction.atomic
def set_plan(data: bytes, width: float, is_demo: bool = False) -> None:
    """A new picture, `width` metres across."""
    picture = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR) if data else None
    if picture is None:
        raise InputError("The plan must be a JPEG, PNG or WebP picture.")
    rows, columns = picture.shape[:2]
    if max(rows, columns) > MAX_PLAN_ASPECT * min(rows, columns):
        raise InputError("This picture is too narrow to be a plan.")
    if (scale := PLAN_SIDE / max(rows, columns)) < 1:
        picture = cv2.resize(picture, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    jpeg = to_jpeg(np.asarray(picture, np.uint8), quality=88)
    fields = {"picture": jpeg, "width": width, "height": width * rows / columns}
    Plan.objects.update_or_create(is_demo=is_demo, defaults=fields)


@transaction.atomic
def rescale_plan(width: float) -> None:
    """Corrects its scale. The cameras' points stay on the same spots of its picture."""
    if not (plan := Plan.objects.select_for_update().filter(is_demo=False).first()):
        raise InputError("Choose a picture of the site.")
    scale = width / plan.width
    Plan.objects.filter(id=plan.id).update(width=width, height=plan.height * scale)
    for row in Calibration.objects.filter(on_plan=True, camera__is_demo=False):
        scaled = fitted([it | {"ground": [scale * at for at in it["ground"]]} for it in row.points])
        for view in (it for it in row.earlier if it["on_plan"]):
            view["matrix"][:6] = [scale * entry for entry in view["matrix"][:6]]
        rows = Calibration.objects.filter(id=row.id)
        rows.update(points=scaled.points, matrix=scaled.matrix, earlier=row.earlier)
        if scale != 1:
            _changed(row.camera)
