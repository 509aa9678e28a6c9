"""Classes as users know them: their choices, and how those pass from one tree to the next."""

from collections.abc import Iterable

from django.db.models import QuerySet

from analytics.models.trees import Learning, TrackClass


def current(camera_ids: Iterable[int], kind: str) -> QuerySet[TrackClass]:
    """The classes of the trees in use."""
    trees = Learning.objects.filter(camera_id__in=camera_ids).values_list("tree__leaves", flat=True)
    return TrackClass.objects.filter(id__in=[each for leaves in trees if leaves for each in leaves[kind]])
