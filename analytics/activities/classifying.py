"""Giving stored tracks, and objects in view, their classes and their scores."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from functools import lru_cache

from django.db import connection
from django.db.models import Max
from django.utils import timezone

from analytics.activities import anomalies, classes
from analytics.activities.training import ActivityModel, Result, StoredTrack
from analytics.jobs import child, events
from analytics.jobs.leases import Lease, job
from analytics.learning.online import OnlineClassifier
from analytics.learning.tracklets import Classification
from analytics.models.cameras import Camera
from analytics.models.tracks import Track
from analytics.models.trees import Learning, NormalExample, Tree
from analytics.tracks import index

BATCH = 1000


def in_use(camera_id: int) -> tuple[Learning, Tree, ActivityModel] | None:
    rows = Learning.objects.select_related("tree", "camera").defer("tree__data", "camera__picture")
    learning = rows.filter(camera_id=camera_id).first()
    return (learning, learning.tree, model_of(learning.tree)) if learning and learning.tree else None


def model_of(tree: Tree) -> ActivityModel:
    return _model(tree.id, tree.created_at)


@lru_cache(maxsize=64)
def _model(tree_id: int, created_at: datetime) -> ActivityModel:
    """The time is part of the key because a database may give a deleted row's id out again."""
    return ActivityModel.loads(bytes(Tree.objects.values_list("data", flat=True).get(id=tree_id)))


def classify(camera: Camera, tracks: Sequence[Track]) -> None:
    """For tracks that have just been stored, in the same transaction."""
    if tracks and (found := in_use(camera.id)):
        learning, tree, model = found
        normal = anomalies.called_normal(learning.camera)
        results = model.classify(list(map(StoredTrack.of, tracks)), learning.camera.aspect, normal)
        scored = _record(tree, tracks, results)[0]
        anomalies.raise_alarms(learning, model.activities, scored, late=False)


def online_classifier(camera_id: int) -> OnlineClassifier | None:
    """For an analysis that is under way, which should ask again now and then."""
    if not (found := in_use(camera_id)):
        return None
    learning, tree, model = found
    rows, now = classes.of_leaves(tree, "activity"), timezone.now()
    return OnlineClassifier(
        model.activities,
        learning.camera.aspect,
        [row.name for row in rows],
        anomalies.threshold(learning, model.activities),
        [row.always_alarm or anomalies.empty_slot(learning, row.id, now) is not None for row in rows],
        anomalies.called_normal(learning.camera),
    )


def start_over(learning: Learning) -> None:
    """Have every track classified by the tree in use. The caller saves the row."""
    learning.unclassified_below = (learning.camera.tracks.aggregate(last=Max("id"))["last"] or 0) + 1
    reclassify.request(learning.camera_id)


@job("reclassify_tracks", queue="batch")
def reclassify(lease: Lease) -> float | None:
    """One batch, the newest first. Tracks from before the camera was turned keep their classes."""
    found = in_use(lease.subject)
    if not found or found[0].unclassified_below is None:
        return None
    before, tree, model = found
    camera, examples = before.camera, _example_ids(before)
    waiting = camera.tracks.filter(id__gte=tree.first_track, id__lt=before.unclassified_below)
    tracks = list(waiting.defer("thumbnail").order_by("-id")[:BATCH])
    arguments = list(map(StoredTrack.of, tracks)), camera.aspect, anomalies.called_normal(camera)
    results = child.call(lease.beat, model.classify, *arguments) if tracks else []
    with lease.writing():
        learning = classes.locked(camera)
        unchanged = (learning.tree_id, learning.unclassified_below) == (tree.id, before.unclassified_below)
        if unchanged and _example_ids(learning) == examples:
            tree.refresh_from_db(fields=["leaves"])
            _write_batch(before, tree, model, tracks, results)
    return 0


def _example_ids(learning: Learning) -> set[int]:
    return set(NormalExample.objects.filter(camera=learning.camera_id).values_list("id", flat=True))


def _write_batch(
    learning: Learning, tree: Tree, model: ActivityModel, tracks: list[Track], results: list[Result]
) -> None:
    rows = Track.objects.filter(id__in=[track.id for track in tracks])
    # Those stored before there was a tree have never had their chance of an alarm.
    unscored = set(rows.filter(unusual=None).values_list("id", flat=True))
    scored, changed = _record(tree, tracks, results)
    if changed:
        index.touch(rows)
    anomalies.raise_alarms(
        learning, model.activities, [each for each in scored if each[0].id in unscored], late=True
    )
    learning.unclassified_below = tracks[-1].id if len(tracks) == BATCH else None
    learning.save(update_fields=["unclassified_below"])
    events.publish("learning" if learning.unclassified_below is None else "tracks", learning.camera_id)


def _record(
    tree: Tree, tracks: Sequence[Track], results: Sequence[Result]
) -> tuple[list[tuple[Track, Classification]], bool]:
    """Rows are large, and a new tree changes few of them enough to be worth writing. Tells if any changed."""
    leaves, scored, changed = classes.leaf_ids(tree), [], []
    normal = set(NormalExample.objects.filter(camera=tree.camera_id).values_list("track", flat=True))
    for track, (found, leaf) in zip(tracks, results, strict=True):
        found = replace(found, unusual=0, reason="") if track.id in normal else found
        columns = (
            leaves["activity"][found.leaf],
            None if leaf is None else leaves["shape"][leaf],
            str(found.reason),
        )
        same = (track.activity_id, track.shape_id, track.reason) == columns
        if not same or track.unusual is None or abs(track.unusual - found.unusual) > 0.5:
            (track.activity_id, track.shape_id, track.reason), track.unusual = columns, found.unusual
            changed.append((*columns, track.unusual, track.id))
        scored.append((track, found))
    # `bulk_update` spends far longer building its statement than the database does running it.
    with connection.cursor() as cursor:
        update = "UPDATE analytics_track SET activity_id = %s, shape_id = %s, reason = %s, unusual = %s"
        cursor.executemany(f"{update} WHERE id = %s", changed)
    return scored, bool(changed)
