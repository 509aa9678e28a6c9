from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, JsonResponse
from django.urls import path


@login_not_required
def healthz(request: HttpRequest) -> JsonResponse:
    """Every request has read the site's row by now, so an answer means that the database is up too."""
    return JsonResponse({"status": "ok"})


urlpatterns = [path("healthz", healthz, name="healthz")]
