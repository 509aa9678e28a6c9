from dataclasses import fields

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path

from analytics.accounts import access
from analytics.analysis.preview import job, process
from analytics.models.accounts import Role
from analytics.vision.settings import Settings

FILES_OFFERED = 30


def page(request: HttpRequest, camera_id: int) -> HttpResponse:
    camera = access.camera(request, camera_id, Role.OPERATOR)
    settings = [
        {
            "name": it.name,
            "usual": it.default,
            "value": getattr(camera.settings, it.name),
            "whole": it.type is int,
            **it.metadata,
        }
        for it in fields(Settings)
    ]
    context = {
        "camera": camera,
        "settings": settings,
        "files": job.recent_files(camera).only("name", "camera_id")[:FILES_OFFERED],
        "live": job.is_live(camera),
        "seconds": process.SECONDS,
    }
    return render(request, "tuning/page.html", context)


urlpatterns = [path("cameras/<int:camera_id>/tuning/", page, name="tuning")]
