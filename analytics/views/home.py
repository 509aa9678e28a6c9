from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path

from analytics import access
from analytics.models.footage import Status


def home(request: HttpRequest) -> HttpResponse:
    busy = Q(footage__status__in=[Status.QUEUED, Status.ANALYSING])
    cameras = access.cameras(access.require(request)).annotate(
        files=Count("footage"), busy=Count("footage", filter=busy)
    )
    return render(request, "home.html", {"cameras": cameras.order_by("is_demo", "name", "id")})


urlpatterns = [path("", home, name="home")]
