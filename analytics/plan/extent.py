"""What the plan shows whatever the time: its picture, its bounds, and each camera's field of view."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from django.db.models import QuerySet
from django.urls import reverse

from analytics.models.cameras import Camera
from analytics.models.ground import Plan

BLANK = (0.0, 0.0, 60.0, 40.0)  # metres, while there is neither a picture nor a camera
MARGIN = 0.15


def on_plan(cameras: QuerySet[Camera]) -> list[Camera]:
    return list(cameras.filter(calibration__on_plan=True).select_related("calibration").defer("picture"))


def describe(cameras: Sequence[Camera], is_demo: bool) -> dict[str, Any]:
    """`bounds` are west, south, width and height, in metres."""
    plan = Plan.objects.filter(is_demo=is_demo).defer("picture").first()
    return {
        "picture": plan and f"{reverse('api:plan-picture')}?demo={str(is_demo).lower()}",
        "bounds": (0.0, 0.0, plan.width, plan.height) if plan else _around(cameras),
        "cameras": [_view(camera) for camera in cameras],
    }


def _view(camera: Camera) -> dict[str, Any]:
    ground = camera.calibration.homography
    geometry = {"view": ground.footprint().round(2).tolist(), "matrix": ground.entries, "min_w": ground.min_w}
    return {"id": camera.id, "name": camera.name, "stale": camera.calibration.stale} | geometry


def _around(cameras: Sequence[Camera]) -> tuple[float, ...]:
    if not cameras:
        return BLANK
    corners = np.concatenate([camera.calibration.homography.footprint() for camera in cameras])
    margin = MARGIN * np.ptp(corners, axis=0).max()
    return tuple(
        np.concatenate([corners.min(axis=0) - margin, np.ptp(corners, axis=0) + 2 * margin]).tolist()
    )
