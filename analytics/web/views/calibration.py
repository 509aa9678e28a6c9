from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path

from analytics.accounts import access
from analytics.models.accounts import Role
from analytics.models.ground import Calibration
from analytics.plan import extent


def editor(request: HttpRequest, camera_id: int) -> HttpResponse:
    camera = access.camera(request, camera_id, Role.ADMIN)
    row = Calibration.objects.filter(camera=camera).first()
    saved = {"points": row.points, "on_plan": row.on_plan} if row else {"points": [], "on_plan": True}
    cameras = access.cameras(access.require(request)).filter(is_demo=camera.is_demo)
    plan = extent.describe(extent.on_plan(cameras), camera.is_demo)
    context = {"camera": camera, "calibration": row, "plan": plan, "setup": saved | {"plan": plan}}
    return render(request, "ground/calibration.html", context)


def plan_setup(request: HttpRequest) -> HttpResponse:
    cameras = access.cameras(access.require(request, Role.ADMIN)).filter(is_demo=False)
    plan = extent.describe(extent.on_plan(cameras), is_demo=False)
    return render(request, "ground/plan_setup.html", {"plan": plan, "cameras": cameras})


urlpatterns = [
    path("cameras/<int:camera_id>/calibration", editor, name="calibration"),
    path("plan/setup", plan_setup, name="plan-setup"),
]
