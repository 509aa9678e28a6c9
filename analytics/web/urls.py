from django.contrib.auth.decorators import login_not_required
from django.urls import path

from analytics.web.admin import admin_site
from analytics.web.api import api
from analytics.web.views import (
    accounts,
    activities,
    alarms,
    arming,
    calibration,
    cameras,
    exports,
    footage,
    health,
    home,
    imports,
    moments,
    notifications,
    people,
    plan,
    player,
    privacy,
    recorders,
    report,
    review,
    search,
    setup,
    streams,
    study,
    system,
    tuning,
    uploads,
    zones,
)

_api_patterns = api.urls
for pattern in _api_patterns[0]:
    # The API checks tokens and sessions itself, and answers 401 where a page would redirect.
    login_not_required(pattern.callback)  # type: ignore[type-var]

urlpatterns = [
    *accounts.urlpatterns,
    *activities.urlpatterns,
    *alarms.urlpatterns,
    *arming.urlpatterns,
    *calibration.urlpatterns,
    *cameras.urlpatterns,
    *exports.urlpatterns,
    *footage.urlpatterns,
    *health.urlpatterns,
    *home.urlpatterns,
    *imports.urlpatterns,
    *moments.urlpatterns,
    *notifications.urlpatterns,
    *people.urlpatterns,
    *plan.urlpatterns,
    *player.urlpatterns,
    *privacy.urlpatterns,
    *recorders.urlpatterns,
    *report.urlpatterns,
    *review.urlpatterns,
    *search.urlpatterns,
    *setup.urlpatterns,
    *streams.urlpatterns,
    *study.urlpatterns,
    *system.urlpatterns,
    *tuning.urlpatterns,
    *uploads.urlpatterns,
    *zones.urlpatterns,
    path("api/", _api_patterns),
    path("admin/", admin_site.urls),
]
