from django.contrib import admin
from django.contrib.auth.decorators import login_not_required
from django.urls import path

from analytics.api import api
from analytics.discovery import submodules

_api_patterns = api.urls
for pattern in _api_patterns[0]:
    # The API checks tokens and sessions itself, and answers 401 where a page would redirect.
    login_not_required(pattern.callback)  # type: ignore[type-var]

urlpatterns = [
    *(pattern for module in submodules("analytics.views") for pattern in getattr(module, "urlpatterns", [])),
    path("api/", _api_patterns),
    path("admin/", admin.site.urls),
]
