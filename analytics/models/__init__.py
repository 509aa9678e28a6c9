"""The stored rows, one module for each subject. Django finds the models that are imported here."""

from analytics.models import (  # noqa: F401
    accounts,
    alarms,
    cameras,
    digests,
    footage,
    ground,
    imports,
    index,
    jobs,
    maintenance,
    notifications,
    places,
    previews,
    recordings,
    site,
    streams,
    submissions,
    tracks,
    trees,
    zones,
)
